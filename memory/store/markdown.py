"""A line scanner for Markdown.

A CommonMark parser is far slower, and it hides a heading that follows an unclosed fence or an HTML block,
which would join a private section to a public one.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from .sections import PRIVATE, Section


class Kind(StrEnum):
    TEXT = "t"
    HEADING = "h"
    ROW = "r"
    CODE = "c"
    FRONT = "f"  # front matter
    COMMENT = "o"  # inside a comment of several lines
    MARKUP = "m"  # says nothing by itself: a rule, a fence, a marker
    BLANK = " "


HEADING = re.compile(r"(#{1,6})[ \t]+(.*)|(#{1,6})$")
FENCE = re.compile(r"[ \t]*+(?:[-*+] )?(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")
RULE = re.compile(r" {0,3}(?:=++|-{2,}+|\*{3,}+|_{3,}+)\s*+$")
CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7}|\|{7}|={7})(?: |$)")
_LOOKALIKE = re.compile(r"[\s>\ufeff\u200b]*+(?:[-*+] )?(?:(#{1,6}+)(?![#!\d])|<[hH]([1-6])\b)")
_SECTION_MARKER = re.compile(r"<!-- (project|from): (.{1,200}?) -->\s*$")
_SUPERSEDED = re.compile(r"\bstatus:\s*superseded\b", re.I)
_BULLET = re.compile(r"(?:[-*+•]|\d{1,3}[.)])\s")
_TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[\s|:-]++$")


@dataclass(frozen=True)
class Outline:
    """The structure of a file. Line numbers start at 1, so `kinds[n - 1]` is line n's."""

    kinds: Sequence[Kind]
    sections: Sequence[Section]
    parents: dict[int, int]  # a table row's header, an indented line's bullet
    superseded: frozenset[int]
    closer: str  # what ends the fence or comment that is still open at the end


def lookalike_rank(line: str) -> int:
    """The rank of a line that some reader could take for a heading, else 0."""
    match = _LOOKALIKE.match(line)
    return 0 if not match else len(match[1]) if match[1] else int(match[2])


def scan(
    lines: Sequence[str],
    *,
    unmasked: Sequence[str] | None = None,
    front_matter_lines: int = 0,
    visibility: str = PRIVATE,
) -> Outline:
    """Outline gated lines. `unmasked` lets a heading inside a private span still end a grant."""
    scanner = _Scanner(lines, [Section(1, (), visibility)])
    scanner.kinds += [Kind.FRONT if line.strip("-. \t") else Kind.MARKUP for line in lines[:front_matter_lines]]
    for number, line in enumerate(lines[front_matter_lines:], front_matter_lines + 1):
        scanner.kinds.append(scanner.read(number, line))
        if "\r" in line:
            scanner.read_after_returns(number, line)
        if unmasked and unmasked[number - 1] != line:
            scanner.read_hidden(number, unmasked[number - 1])
    return Outline(scanner.kinds, scanner.sections, scanner.parents, frozenset(scanner.superseded), scanner.closer)


@dataclass
class _Scanner:
    lines: Sequence[str]
    sections: list[Section]
    kinds: list[Kind] = field(default_factory=list)
    parents: dict[int, int] = field(default_factory=dict)
    superseded: set[int] = field(default_factory=set)
    closer: str = ""
    bullets: list[tuple[int, int]] = field(default_factory=list)  # (indent, line) of each open item
    table_header: int = 0
    supersede_next: bool = False
    marker_line: int = 0  # where a section marker may stand

    def read(self, number: int, line: str) -> Kind:
        stripped = line.lstrip()
        if not stripped:
            self.table_header = 0
            return Kind.BLANK
        if self.closer:
            return self._read_enclosed(number, line)
        if not stripped[0].isalnum() and (kind := self._read_structure(number, line, stripped)):
            return kind
        if self.table_header and "|" in line:
            self.parents[number] = self.table_header
            return Kind.ROW
        self._read_item(number, line, stripped)
        return Kind.TEXT

    def read_hidden(self, number: int, unmasked: str) -> None:
        if self.kinds[-1] is not Kind.HEADING:
            self._end_grants(number, unmasked)
        elif "[private]" in unmasked.lower():
            self._open(self.sections[-1].after_lookalike(number, 7, unmasked))

    def read_after_returns(self, number: int, line: str) -> None:
        """An editor breaks the line at a lone carriage return, and may show a heading there."""
        for part in line.split("\r")[1:]:
            self._end_grants(number, part)

    def _read_enclosed(self, number: int, line: str) -> Kind:
        self._end_grants(number, line)
        if self.closer == "-->":
            self.closer = "" if "-->" in line else self.closer
            return Kind.COMMENT
        fence = FENCE.match(line)
        if fence and fence[1].startswith(self.closer) and not fence[2].strip():
            self.closer = ""
            return Kind.MARKUP
        return Kind.CODE

    def _read_structure(self, number: int, line: str, stripped: str) -> Kind | None:
        if stripped[:2] == "- " and stripped[2:3].isalnum():
            return None  # by far the most common line
        if heading := HEADING.match(line):
            text = (heading[2] or "").strip()
            self._open(self.sections[-1].under(number, len(heading[1] or heading[3]), text))
            self.bullets, self.table_header, self.supersede_next = [], 0, False
            self.marker_line = number + 1
            return Kind.HEADING
        self._end_grants(number, line)
        if fence := FENCE.match(line):
            self.closer = fence[1]
            return Kind.MARKUP
        if stripped.startswith("<!--"):
            return self._read_comment(number, stripped)
        if _TABLE_RULE.match(stripped) and number > 1 and "|" in self.lines[number - 2]:
            self.table_header = number - 1
            return Kind.MARKUP
        return Kind.MARKUP if RULE.match(line) or CONFLICT_MARKER.match(line) else None

    def _read_comment(self, number: int, comment: str) -> Kind | None:
        if "-->" not in comment:
            self.closer = "-->"
            return Kind.COMMENT
        if number == self.marker_line and (marker := _SECTION_MARKER.match(comment)):
            self.sections[-1] = self.sections[-1].marked(marker[1], marker[2].strip())
            self.marker_line += 1
            return Kind.MARKUP
        if comment.partition("-->")[2].strip():
            return None
        self.supersede_next |= bool(_SUPERSEDED.search(comment))
        return Kind.MARKUP if re.match(r"<!--\s*(?:end \w+\s*-->|[\w-]+:)", comment) else None

    def _read_item(self, number: int, line: str, stripped: str) -> None:
        indent = len(line) - len(stripped)
        while self.bullets and self.bullets[-1][0] >= indent:
            self.bullets.pop()
        if self.bullets:
            self.parents[number] = self.bullets[-1][1]
        if _BULLET.match(stripped):
            self.bullets.append((indent, number))
        marked_inline = "<!--" in line and _SUPERSEDED.search(line.partition("<!--")[2])
        if self.supersede_next or marked_inline or self.parents.get(number) in self.superseded:
            self.superseded.add(number)
            self.supersede_next = False

    def _end_grants(self, number: int, line: str) -> None:
        section = self.sections[-1]
        if rank := lookalike_rank(line):
            self._open(section.after_lookalike(number, rank, line))
        elif number > 1 and self.kinds[number - 2] in (Kind.TEXT, Kind.CODE) and RULE.match(line):
            underline = line.strip()[0]
            if underline in "=-":  # the line above is a setext heading
                self._open(section.after_lookalike(number - 1, 1 if underline == "=" else 2, self.lines[number - 2]))

    def _open(self, section: Section) -> None:
        if section is self.sections[-1]:
            return
        if section.first_line <= self.sections[-1].first_line:
            self.sections.pop()
        self.sections.append(section)
