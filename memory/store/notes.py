"""A file as the rest of Quoth sees it: decoded, gated and outlined. There is no other way to read one."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from . import layout
from .decoding import decode
from .entries import Entry, Flaw, read_entries
from .front_matter import FrontMatter, read_front_matter
from .gate import PRIVATE_END, gate
from .layout import Category
from .markdown import Kind, Outline, scan
from .sections import PRIVATE, PUBLIC, Section


@dataclass(frozen=True)
class Note:
    path: str
    category: Category
    day: date | None
    lines: Sequence[str]
    front_matter: FrontMatter
    outline: Outline
    entries: Sequence[Entry]
    flaws: Sequence[Flaw]
    closers: tuple[str, ...]  # lines that end what is still open at the end of the file

    @property
    def is_crowded(self) -> bool:
        characters = sum(map(len, self.lines)) + len(self.lines)
        return len(self.lines) > layout.CROWDED_LINES or characters > layout.CROWDED_CHARACTERS

    def section_at(self, line: int) -> Section:
        sections = self.outline.sections
        return sections[bisect_right(sections, line, key=lambda section: section.first_line) - 1]


def parse_note(path: str, data: bytes, category: Category | None = None) -> Note:
    category = category or layout.category_of(path)
    text = decode(data)
    gated = gate(text)
    lines = gated.text.split("\n")
    unmasked = text.split("\n") if gated.text != text else None
    if text.endswith("\n") or not text:
        lines.pop()
    is_markdown = path.lower().endswith(layout.MARKDOWN_SUFFIXES)
    front_matter = read_front_matter(lines) if is_markdown else FrontMatter()
    is_shared = category is not Category.WORKSPACE and path.startswith(layout.SHARED_FOLDER)
    outline = (
        scan(
            lines,
            unmasked=unmasked,
            front_matter_lines=front_matter.line_count,
            visibility=PUBLIC if is_shared else PRIVATE,
        )
        if is_markdown
        else _plain_outline(lines)
    )
    entries, flaws = read_entries(path, lines, outline.kinds) if layout.holds_entries(path) else ([], [])
    closers = (PRIVATE_END,) * gated.open_private_tags + ((outline.closer,) if outline.closer else ())
    day = layout.day_of(path) or front_matter.day
    return Note(path, category, day, lines, front_matter, outline, entries, flaws, closers)


def _plain_outline(lines: Sequence[str]) -> Outline:
    kinds = [Kind.TEXT if line.strip() else Kind.BLANK for line in lines]
    return Outline(kinds, [Section(1, (), PRIVATE)], {}, frozenset(), "")
