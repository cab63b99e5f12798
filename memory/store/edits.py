"""Checking that taking lines out of a note changes nothing about the lines that stay."""

from collections import Counter

from .access import SHARED, runs
from .notes import Note, parse_note
from .rewrite import without_lines


def harm_of_removing(note: Note, data: bytes, numbers: set[int]) -> str:
    """Empty when there is none."""
    after = parse_note(note.path, without_lines(data, numbers))
    kept = [line for number, line in enumerate(note.lines, 1) if number not in numbers]
    if any(new.strip() and new.lstrip("\ufeff") != old for old, new in zip(kept, after.lines, strict=False)):
        return "it would uncover text that is masked now, inside `<private>` or a key"
    if shared_text(after) - shared_text(note):
        return "it would put private lines under a public heading"
    staying = {(e.id, e.mark, e.statement) for e in note.entries if e.last_line not in numbers}
    if staying != {(entry.id, entry.mark, entry.statement) for entry in after.entries}:
        return "it would change another entry, which a merge has tangled with it"
    return ""


def shared_text(note: Note) -> Counter[str]:
    return Counter(
        text for run in runs(note, SHARED) for number in run.lines if (text := note.lines[number - 1].strip())
    )
