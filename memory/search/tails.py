"""Reading only the end of a long file that was appended to.

The start of the file is blanked but for the headings that the end stands under, so every line keeps its number.
A file gets a tail only after that has been seen to give the same passages as reading it whole.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass

from ..store.notes import Note
from . import passages
from .passages import Passage

WORTHWHILE_BYTES = 32_000
_MARKER_LINES = 2  # a project and a sender may follow a heading

Parse = Callable[[str, bytes], Note]


@dataclass(frozen=True)
class Reading:
    passages: list[Passage]
    from_position: int  # the catalogue's passages before this one still hold
    tail: str  # where to begin after the next append; empty to read the whole file


def read(path: str, data: bytes, parse: Parse, access: str, tail: str = "") -> Reading:
    """Give `tail` only if the data that it was made for is a prefix of this."""
    is_plain = len(data) >= WORTHWHILE_BYTES and _is_plain(data)
    line, position, context = json.loads(tail) if tail and is_plain else (1, 0, [])
    note = parse(path, _blanked(data, line, context) if line > 1 else data)
    found = _from(note, access, line, position)
    later = _next_tail(note, found, data, parse, access) if is_plain and found else ""
    return Reading(found, position, later or (tail if is_plain else ""))


def _from(note: Note, access: str, line: int, position: int) -> list[Passage]:
    found = [passage for passage in passages.split(note, access) if passage.first_line >= line]
    for offset, passage in enumerate(found):
        passage.position = position + offset
    return found


def _next_tail(note: Note, found: list[Passage], data: bytes, parse: Parse, access: str) -> str:
    # The last passage may be half a line or half a table, so begin at the one before it.
    start = found[max(len(found) - 2, 0)].first_line
    line = min((entry.first_line for entry in note.entries if entry.last_line >= start), default=start)
    line = min(line, start)
    rest = [passage for passage in found if passage.first_line >= line]
    headings = {heading.line for heading in note.section_at(line).headings}
    markers = {
        n
        for at in headings
        for n in range(at + 1, min(at + 1 + _MARKER_LINES, line))
        if note.lines[n - 1].startswith("<!--")
    }
    context = sorted({*range(1, note.front_matter.line_count + 1), *headings, *markers})
    if line in note.outline.parents:  # inside a list or a table, which the next append may go on with
        return ""
    again = parse(note.path, _blanked(data, line, context))
    is_same = again.section_at(line).headings == note.section_at(line).headings and again.closers == note.closers
    if is_same and _contents(_from(again, access, line, 0)) == _contents(rest):
        return json.dumps([line, rest[0].position, context])
    return ""


def _contents(found: list[Passage]) -> list[tuple[object, ...]]:
    return [(passage.first_line, passage.day, passage.body()) for passage in found]


def _blanked(data: bytes, first_kept: int, context: list[int]) -> bytes:
    *lines, rest = data.split(b"\n", first_kept - 1)
    start = [b""] * len(lines)
    for number in context:
        if number < first_kept:
            start[number - 1] = lines[number - 1]
    return b"\n".join([*start, rest])


def _is_plain(data: bytes) -> bool:
    """Outside UTF-8, or within a merge conflict, how a line reads depends on the rest of the file."""
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return b"\0" not in data and b"<" * 7 not in data
