"""Checking that taking lines or words out of a note changes nothing about what stays."""

import re
from collections import Counter

from .access import SHARED, runs
from .notes import Note, parse_note
from .rewrite import without_lines
from .secrets import REDACTED

_UNCOVERS = "it would uncover text that is masked now, inside `<private>` or a key"
_SHARES = "it would put private lines under a public heading"
_MASK_OR_ARMOUR = re.compile(rf"{re.escape(REDACTED)}|-----(?:BEGIN|END) [A-Z0-9 ]{{1,60}}-----")


def harm_of_removing(note: Note, data: bytes, numbers: set[int]) -> str:
    """Empty when there is none."""
    after = parse_note(note.path, without_lines(data, numbers))
    kept = [line for number, line in enumerate(note.lines, 1) if number not in numbers]
    if any(new.strip() and new.lstrip("\ufeff") != old for old, new in zip(kept, after.lines, strict=False)):
        return _UNCOVERS
    if shared_text(after) - shared_text(note):
        return _SHARES
    staying = {(e.id, e.mark, e.statement) for e in note.entries if e.last_line not in numbers}
    if staying != {(entry.id, entry.mark, entry.statement) for entry in after.entries}:
        return "it would change another entry, which a merge has tangled with it"
    return ""


def harm_of_masking(note: Note, after: Note) -> str:
    """`after` has the same lines, with some words masked. Empty when there is no harm."""
    for old, new in zip(note.lines, after.lines, strict=False):
        if old != new and any(part.strip() not in old for part in _MASK_OR_ARMOUR.split(new)):
            return _UNCOVERS
    if _shared_numbers(after) - _shared_numbers(note):
        return _SHARES
    if _structure(note) != _structure(after):
        return "it is part of an entry's structure"
    return ""


def shared_text(note: Note) -> Counter[str]:
    return Counter(
        text for run in runs(note, SHARED) for number in run.lines if (text := note.lines[number - 1].strip())
    )


def _shared_numbers(note: Note) -> set[int]:
    return {number for run in runs(note, SHARED) for number in run.lines}


def _structure(note: Note) -> list[tuple[object, ...]]:
    return [(e.id, e.body_lines, e.written, e.since, e.replaces, e.by, e.retracts, e.visibility) for e in note.entries]
