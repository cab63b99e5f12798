"""Writing an entry's text, strictly, so that it reads back as exactly what was meant."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime

from ..errors import InputError
from . import layout
from .entries import ID, PREFIXES, looks_like_structure, short_hash
from .notes import Note, parse_note

_LARGEST_NUMBER = 10**8  # an absurd number in a statement must not use up the day's IDs


def next_id(type_name: str, day: date, notes: Iterable[Note]) -> str:
    """Above every number that is defined or referred to, so a dangling reference never finds a new target."""
    prefix = PREFIXES[type_name]
    wanted = (prefix, day.year, day.month, day.day)
    numbers = [
        int(match[5])
        for note in notes
        for line in note.lines
        if f"-{day.year}-" in line
        for match in ID.finditer(line)
        if (match[1].upper(), *map(int, match.groups()[1:4])) == wanted and int(match[5]) < _LARGEST_NUMBER
    ]
    return f"{prefix}-{day.isoformat()}-{max(numbers, default=0) + 1:02}"


def render(
    entry_id: str,
    type_name: str,
    area: str,
    now: datetime,
    fields: Mapping[str, str],
    statement: str,
    reason: str,
) -> str:
    written = now.isoformat(timespec="milliseconds")
    lines = [f"## {entry_id}", f"type: {type_name}", f"area: {area}", f"written: {written}"]
    lines += [f"{name}: {value}" for name, value in fields.items() if value]
    for label, text in ((type_name.capitalize(), statement), ("Reason", reason)):
        if text:
            lines += ["", f"{label}:", *map(_escape, text.split("\n"))]
    block = "\n".join([*lines, f"<!-- end {short_hash(*lines)} -->"])
    read_back = parse_note(layout.ENTRY_FILE, block.encode())
    if [(entry.statement, entry.reason) for entry in read_back.entries] != [(statement, reason)] or read_back.closers:
        raise InputError(
            "This text would not read back as it was written, because part of it looks like a secret or a "
            "`<private>` tag. Reword it."
        )
    return block


def _escape(line: str) -> str:
    return f"\\{line}" if looks_like_structure(line) else line
