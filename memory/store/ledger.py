"""The workspace's entries and corrections, read from the files themselves and kept until those change."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, tzinfo
from functools import cache, partial
from threading import RLock

from ..errors import StorageError
from . import layout
from .copies import Copies
from .corrections import Corrections
from .history import History
from .notes import Note, parse_note
from .scan import Listing, Signature, is_settled
from .workspace import Workspace


@dataclass(frozen=True)
class _Kept:
    signature: Signature | None  # None while the file may still change unseen
    checksum: int
    note: Note


@dataclass(frozen=True)
class Record:
    """What the entry files say on one day."""

    history: History
    corrections: Corrections
    copies: Copies
    notes: tuple[Note, ...]
    failures: tuple[str, ...]  # with any, the history may lack a correction
    in_hindsight: Callable[[], "Record"]  # with every record in force, whatever its day


class Ledger:
    def __init__(self, workspace: Workspace, timezone: tzinfo | None) -> None:
        self.workspace = workspace
        self._timezone = timezone
        self._kept: dict[str, _Kept] = {}
        self._latest: Record | None = None
        self._lock = RLock()

    def read(self, day: date, listing: Listing | None = None) -> Record:
        """`listing` holds every memory file. Without it, corrections of plain lines are not looked up."""
        files = listing or self.workspace.entry_files()
        failures = [f"{s.path} {s.reason}." for s in files.skipped if s.is_failure and layout.holds_entries(s.path)]
        with self._lock:
            notes = []
            for path in sorted(filter(layout.holds_entries, files.files)):
                try:
                    notes.append(self._note(path, files.files[path]))
                except StorageError as error:
                    failures.append(str(error))
            history = self._history(notes, day)
            read = partial(self._note_or_none, listing=files)
            corrections = Corrections(history, read)
            copies, in_hindsight = Copies(files.files, read, corrections), cache(lambda: self.read(date.max, listing))
            self._latest = Record(history, corrections, copies, tuple(notes), tuple(failures), in_hindsight)
            return self._latest

    def _history(self, notes: list[Note], day: date) -> History:
        latest = self._latest
        if latest and latest.history.day == day and list(map(id, latest.notes)) == list(map(id, notes)):
            return latest.history
        return History((entry for note in notes for entry in note.entries), day, self._timezone)

    def _note_or_none(self, path: str, listing: Listing) -> Note | None:
        try:
            with self._lock:
                return self._note(path, listing.files[path]) if path in listing.files else None
        except StorageError:
            return None

    def _note(self, path: str, signature: Signature) -> Note:
        kept = self._kept.get(path)
        if kept and kept.signature == signature:
            return kept.note
        settled = is_settled(signature)
        data = self.workspace.read_bytes(path)
        checksum = zlib.crc32(data)
        note = kept.note if kept and kept.checksum == checksum else parse_note(path, data)
        self._kept[path] = _Kept(signature if settled else None, checksum, note)
        return note
