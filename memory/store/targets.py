"""What a caller names in `replaces` or `target`: an entry by its ID, or lines of a plain note."""

from dataclasses import dataclass

from ..errors import InputError
from . import anchors
from .anchors import Anchor, line_hash
from .corrections import Corrections, Fate
from .history import REFERENCE, History, Standing, Status
from .notes import Note
from .workspace import Workspace


@dataclass(frozen=True)
class Lines:
    anchor: Anchor
    note: Note

    @property
    def numbers(self) -> list[int]:
        return [self.anchor.first + offset for offset, digest in enumerate(self.anchor.hashes) if digest]

    @property
    def text(self) -> str:
        return "\n".join(self.note.lines[number - 1] for number in self.numbers)

    def fates(self, corrections: Corrections) -> list[Fate | None]:
        note = self.note
        return [corrections.fate(note.path, n, note.lines[n - 1], note.day) for n in self.numbers]


Target = Standing | Lines


def resolve(field: str, reference: str, history: History, workspace: Workspace) -> Target:
    reference = reference.strip("`")
    if REFERENCE.fullmatch(reference):
        return one_entry(field, reference, history)
    if place := anchors.RANGE.fullmatch(reference):
        return _lines(field, workspace.open(place[1], memory_only=True), int(place[2]), int(place[3] or place[2]))
    holders = [s.name for s in history.current() if s.key.casefold() == reference.casefold()]
    raise InputError(
        f"`{field}` must be an entry's ID, such as DEC-2026-03-09-01, or lines, such as memory/2026-03-05.md:12-13."
        + (f" The current entry with that key is {', '.join(holders)}." if holders else "")
    )


def one_entry(field: str, reference: str, history: History) -> Standing:
    named = [standing for standing in history.named(reference) if standing.entry.statement]
    if len(named) > 1:
        choices = "; ".join(f"{standing.name} ({gist(standing.entry.statement)})" for standing in named)
        raise InputError(f"`{field}`: two machines gave out {reference}. Name one of: {choices}.")
    if not named:
        latest = ", ".join(standing.name for standing in history.current()[:-4:-1])
        raise InputError(
            f"`{field}`: no entry has the ID {reference}. Take the ID from a recall."
            + (f" The latest current entries are {latest}." if latest else "")
        )
    return named[0]


def no_longer_current(field: str, standing: Standing) -> InputError:
    head = standing.head
    ending = "forgotten" if standing.status is Status.RETRACTED else "replaced"
    if head.status is Status.RETRACTED:
        remedy = "No entry in its chain is current; store a new one without naming it."
    else:
        remedy = f"The current entry is {head.name} ({gist(head.entry.statement)}); name that one."
    return InputError(f"`{field}`: {standing.name} was already {ending} on {standing.ended}. {remedy}")


def reference_to(target: Target) -> str:
    return target.name if isinstance(target, Standing) else str(target.anchor)


def name_of(target: Target) -> str:
    return target.name if isinstance(target, Standing) else target.anchor.place


def text_of(target: Target) -> str:
    return target.entry.statement if isinstance(target, Standing) else target.text


def gist(text: str, length: int = 120) -> str:
    """One quoted line, for a sentence of the server's own."""
    words = " ".join(text.split())
    return f'"{words[:length]}…"' if len(words) > length else f'"{words}"'


def _lines(field: str, note: Note, first: int, last: int) -> Lines:
    if not 1 <= first <= last <= len(note.lines):
        raise InputError(f"`{field}`: {note.path} has lines 1 to {len(note.lines)}. Name a range within them.")
    if last - first >= anchors.MAX_LINES:
        raise InputError(f"`{field}` names more than {anchors.MAX_LINES} lines. Do it in several calls.")
    if entry := next((e for e in note.entries if e.first_line <= last and first <= e.last_line), None):
        raise InputError(f"`{field}`: those lines belong to the entry {entry.id}. Name it by its ID.")
    hashes = tuple(map(line_hash, note.lines[first - 1 : last]))
    if not any(hashes):
        raise InputError(f"`{field}`: those lines of {note.path} are blank. Take the numbers from a fresh recall.")
    return Lines(Anchor(note.path, first, hashes), note)
