"""Which lines of plain notes have been replaced or forgotten, wherever they have moved to."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property

from . import layout
from .anchors import Anchor, line_hash, parse_anchor
from .history import History, Standing, Status
from .notes import Note

# A shorter line, such as "- done", is too common to be recognised in another file.
DISTINCTIVE_LENGTH = 20


@dataclass(frozen=True)
class Fate:
    status: Status
    day: date
    anchor: Anchor
    record: Standing
    successor: Standing | None = None


class Corrections:
    def __init__(self, history: History, read: Callable[[str], Note | None]) -> None:
        self._history = history
        self._read = read
        self._found: dict[Anchor, tuple[set[int], set[str]]] = {}
        self._hashes: dict[str, list[str]] = {}

    def fate(self, path: str, line: int, text: str, day: date | None) -> Fate | None:
        """`day` is the line's own. What was written after a correction is a new statement."""
        if not self.all:
            return None
        if text.startswith("…") or text.endswith("…"):  # a piece of a very long line
            anchors = ((fate, _followed(fate.anchor, path)) for fate in self.all)
            return next((fate for fate, at in anchors if at.path == path and line in self._find(at)[0]), None)
        digest = line_hash(text)
        for fate in self._by_hash.get(digest, ()):
            anchor = _followed(fate.anchor, path)
            lines, departed = self._find(anchor)
            if path == anchor.path:
                if line in lines:
                    return fate
            elif digest in departed and (day is None or day <= fate.day):
                same_name = path.rpartition("/")[2] == fate.anchor.path.rpartition("/")[2]
                if same_name or len(text.strip()) >= DISTINCTIVE_LENGTH:
                    return fate
        return None

    def replaced_by(self, standing: Standing) -> list[Fate]:
        return [fate for fate in self.all if fate.successor is standing]

    def lines_of(self, fate: Fate) -> list[tuple[int, str]]:
        """The corrected lines that are still in the file where they were."""
        note = self._read(fate.anchor.path)
        return [(line, note.lines[line - 1]) for line in sorted(self._find(fate.anchor)[0])] if note else []

    @cached_property
    def all(self) -> list[Fate]:
        """Retractions first: forgetting outranks replacing."""
        return sorted(self._fates(), key=lambda fate: fate.status is not Status.RETRACTED)

    @cached_property
    def _by_hash(self) -> dict[str, list[Fate]]:
        by_hash = defaultdict(list)
        for fate in self.all:
            for digest in filter(None, set(fate.anchor.hashes)):
                by_hash[digest].append(fate)
        return by_hash

    def _fates(self) -> Iterator[Fate]:
        history = self._history
        for record in history.about_lines:
            entry = record.entry
            for anchor in filter(None, map(parse_anchor, entry.retracts)):
                yield Fate(Status.RETRACTED, record.day, anchor, record)
            new = record if entry.statement else next(history.targets(record, [entry.by]), None)
            if new and history.has_begun(new):
                for anchor in filter(None, map(parse_anchor, entry.replaces)):
                    yield Fate(Status.REPLACED, max(record.day, new.day), anchor, record, new)

    def _find(self, anchor: Anchor) -> tuple[set[int], set[str]]:
        if anchor.path not in self._hashes:
            note = self._read(anchor.path)
            self._hashes[anchor.path] = [line_hash(line) for line in note.lines] if note else []
        if anchor not in self._found:
            self._found[anchor] = anchor.find(self._hashes[anchor.path])
        return self._found[anchor]


def _followed(anchor: Anchor, path: str) -> Anchor:
    """The anchor in `path`, if that is where its log went when it was archived."""
    is_archived = path.startswith(layout.ARCHIVE_FOLDER) and path == layout.archive_path(anchor.path)
    return replace(anchor, path=path) if is_archived else anchor
