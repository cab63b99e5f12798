"""Cutting a note into passages: a few lines of one section, with all that ranking and quoting need."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date

from ..store import layout
from ..store.access import OWNER, Run, runs, sees_front_matter
from ..store.copies import is_heading, source_of_copy
from ..store.entries import Entry
from ..store.markdown import Kind
from ..store.notes import Note

TARGET_CHARACTERS = 900
LONGEST_LINE = 2000  # a longer one is indexed in pieces
_PIECE_OVERLAP = 150
_LONGEST_CONTEXT = 300
CUT = "…"
_SILENT = (Kind.BLANK, Kind.MARKUP)


@dataclass(slots=True, eq=False)
class Passage:
    """Offsets count from `first_line`, so a passage that only moved need not be indexed again."""

    path: str
    position: int  # among the file's passages
    first_line: int
    digest: int
    day: date | None
    offsets: Sequence[int]
    lines: Sequence[str]
    kinds: str
    headings: Sequence[str]  # for an entry: its ID, key and area
    heading: tuple[int, str] | None  # the offset and text of the section's own heading line
    parents: Sequence[tuple[int, int, str]]  # a line's index, then its parent's offset and text
    superseded: Sequence[int]  # indexes of lines that OpenClaw marked so
    about: str  # the file's topic and description
    zone: int
    visibility: str
    project: str
    untrusted: bool
    is_entry: bool

    def number(self, index: int) -> int:
        return self.first_line + self.offsets[index]

    @property
    def section_line(self) -> int:
        return self.first_line + self.heading[0] if self.heading else 0

    def body(self) -> bytes:
        return _encode(
            [
                *(
                    self.offsets,
                    self.lines,
                    self.kinds,
                    self.headings,
                    self.heading,
                    self.parents,
                    self.superseded,
                ),
                *(self.about, self.zone, self.visibility, self.project, self.untrusted, self.is_entry),
            ]
        ).encode()


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), check_circular=False).encode


def digest_of(body: bytes, day: int) -> int:
    return int.from_bytes(hashlib.blake2b(body, digest_size=7, salt=day.to_bytes(4)).digest())


def from_body(path: str, position: int, first_line: int, digest: int, day: int, body: bytes) -> Passage:
    return Passage(path, position, first_line, digest, date.fromordinal(day) if day else None, *json.loads(body))


def day_number(passage: Passage) -> int:
    return passage.day.toordinal() if passage.day else 0


def split(note: Note, access: str) -> list[Passage]:
    """The passages of a note that a caller may see. The catalogue fills in their digests."""
    matter = note.front_matter
    about = f"{matter.topic} {matter.description}".strip()[:500] if sees_front_matter(note, access) else ""
    zone = int(layout.zone_of(note.path, note.category))
    passages = [
        _passage(note, run, group, about, zone) for run in _searchable(note, access) for group in _groups(note, run)
    ]
    passages.sort(key=lambda passage: passage.first_line)
    for position, passage in enumerate(passages):
        passage.position = position
    return passages


def _searchable(note: Note, access: str) -> Iterator[Run]:
    """A shared caller's index holds no consolidated copy: its source may have been made private since."""
    for run in runs(note, access):
        if not run.entry and is_heading(note.lines[run.lines[0] - 1]):  # it says nothing without its copies
            run = replace(run, lines=run.lines[1:])
        if access == OWNER or run.entry:
            yield run
        else:
            yield replace(run, lines=[number for number in run.lines if not source_of_copy(note.lines[number - 1])])


def _groups(note: Note, run: Run) -> Iterator[list[tuple[int, str]]]:
    lines, kinds = note.lines, note.outline.kinds
    if run.entry:
        yield [(number, lines[number - 1].rstrip()) for number in run.lines]
        return
    group: list[tuple[int, str]] = []
    size = 0
    for number in run.lines:
        if kinds[number - 1] in _SILENT:
            continue
        text = lines[number - 1].rstrip()
        if group and (size >= TARGET_CHARACTERS or len(text) > LONGEST_LINE):
            yield group
            group, size = [], 0
        if len(text) > LONGEST_LINE:
            yield from ([(number, piece)] for piece in _pieces(text))
        else:
            group.append((number, text))
            size += len(text)
    is_bare_date = len(group) == 1 and kinds[group[0][0] - 1] is Kind.HEADING and not any(map(str.isalpha, group[0][1]))
    if group and not is_bare_date:
        yield group


def _pieces(line: str) -> Iterator[str]:
    step = LONGEST_LINE // 2
    for start in range(0, len(line) - _PIECE_OVERLAP, step):
        end = start + step + _PIECE_OVERLAP
        # Cuts fall between words where there are any, or half a word would become a term.
        first = line.find(" ", start, start + 40) + 1 or start if start else 0
        last = max(line.rfind(" ", end - 40, end), 0) or end if end < len(line) else end
        yield (CUT if first else "") + line[first:last] + (CUT if last < len(line) else "")


def _shortened(line: str, length: int) -> str:
    return line[:length] + CUT if len(line) > length else line.rstrip()


def _passage(note: Note, run: Run, group: list[tuple[int, str]], about: str, zone: int) -> Passage:
    first, outline, section, entry = group[0][0], note.outline, run.section, run.entry
    titled = [heading for heading in section.headings if heading.title]
    parents = [
        (index, parent - first, _shortened(note.lines[parent - 1], _LONGEST_CONTEXT))
        for index, (number, _) in enumerate(group if outline.parents and not entry else ())
        if (parent := outline.parents.get(number, 0)) >= run.lines[0]
    ]
    own = titled[-1].line if titled else 0
    return Passage(
        path=note.path,
        position=0,
        first_line=first,
        digest=0,
        day=_entry_day(entry) if entry else note.day or section.day,
        offsets=[number - first for number, _ in group],
        lines=[text for _, text in group],
        kinds="".join([outline.kinds[number - 1] for number, _ in group]),
        headings=_entry_names(entry) if entry else [heading.title for heading in titled],
        heading=(own - first, _shortened(note.lines[own - 1], _LONGEST_CONTEXT)) if own else None,
        parents=parents,
        superseded=[i for i, (number, _) in enumerate(group) if number in outline.superseded]
        if outline.superseded
        else [],
        about=about,
        zone=int(layout.Zone.IDENTITY) if entry else zone,
        visibility=run.visibility,
        project=run.project,
        untrusted=section.untrusted,
        is_entry=entry is not None,
    )


def _entry_day(entry: Entry) -> date | None:
    return entry.since or (entry.written.date() if entry.written else layout.day_in(entry.id))


def _entry_names(entry: Entry) -> list[str]:
    area = "" if entry.area == "general" else entry.area
    return [" ".join(filter(None, (entry.id, entry.type, entry.key, area, entry.project)))]
