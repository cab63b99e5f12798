"""`purge`: really removing a secret, an entry or some lines, from the files, the backups and the cache."""

import os
import shutil
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from pathlib import Path

from ..errors import InputError, StorageError
from ..results import Report
from ..store import anchors, durable, layout, targets
from ..store.append import write_lock
from ..store.copies import source_of_copy
from ..store.decoding import decode, wide_encoding
from ..store.edits import harm_of_removing
from ..store.entries import Entry
from ..store.gate import gate
from ..store.history import REFERENCE, History, Standing
from ..store.ledger import Ledger, Record
from ..store.notes import parse_note
from ..store.rewrite import replace_file, split_lines, without_lines
from ..store.secrets import REDACTED
from ..store.workspace import Workspace

MIN_TEXT = 4
_LEGACY_ENCODINGS = ("utf-8", "cp1252", "gb18030", "utf-16-le")
_GIT_WARNING = (
    "Git history, synced copies, clients' transcripts and your own backups may still hold it. "
    "If it was a secret, revoke it."
)


@dataclass(frozen=True)
class _Edit:
    name: str
    file: Path
    old: bytes
    new: bytes
    lines: list[int]


@dataclass
class _Plan:
    edits: list[_Edit] = field(default_factory=list)
    preview: list[str] = field(default_factory=list)
    entry: Standing | None = None

    def add(self, name: str, file: Path, old: bytes, new: bytes, lines: set[int]) -> None:
        if new != old and all(edit.file != file for edit in self.edits):
            self.edits.append(_Edit(name, file, old, new, sorted(lines)))


def purge(ledger: Ledger, cache: Path, target: str, now: datetime, *, is_text: bool, apply: bool) -> Report:
    workspace = ledger.workspace
    with write_lock(workspace) if apply else nullcontext():
        record = ledger.read(now.date(), workspace.memory_files())
        if record.failures:
            raise StorageError(f"Nothing was purged: {record.failures[0]}")
        plan = _plan(workspace, record, target, is_text)
        if apply:
            if plan.entry:
                durable.outlive(ledger, record, plan.entry, now)
                plan = _plan(workspace, ledger.read(now.date(), workspace.memory_files()), target, is_text, plan.entry)
            # The note itself goes last: after a kill, a second run still finds what to look for.
            for edit in sorted(
                plan.edits, key=lambda edit: not edit.name.startswith((layout.STATE_FOLDER, layout.SHARED_FOLDER))
            ):
                _drop_cache(cache)
                replace_file(edit.file, edit.new, expected=edit.old)
            _drop_cache(cache)
    places = [
        f"  {edit.name}: {'line' if len(edit.lines) == 1 else 'lines'} {_ranges(edit.lines)}" for edit in plan.edits
    ]
    if not places:
        found = "It is in no memory file and no backup." + (" The cache was dropped." if apply else "")
        return Report("\n".join([found, *plan.preview, _GIT_WARNING]))
    ending = [] if apply else ["Nothing was changed. Repeat with --apply; that cannot be undone."]
    lines = ["Removed from the cache, and from:" if apply else "Would remove from the cache, and from:", *places]
    shown = [line for line in plan.preview if not (apply and line.startswith("  |"))]
    return Report("\n".join([*lines, *shown, _GIT_WARNING, *ending]))


def _plan(workspace: Workspace, record: Record, target: str, is_text: bool, entry: Standing | None = None) -> _Plan:
    place = anchors.RANGE.fullmatch(target)
    if not is_text and REFERENCE.fullmatch(target):
        return _plan_entry(workspace, record.history, entry or targets.one_entry("target", target, record.history))
    if not is_text and place and place[1].lower().endswith(layout.MARKDOWN_SUFFIXES):
        return _plan_lines(workspace, place[1], int(place[2]), int(place[3] or place[2]))
    return _plan_text(workspace, target)


def _our_files(workspace: Workspace) -> Iterator[tuple[str, Path, bytes]]:
    """Every file that may be edited: the notes, the synced copies and the backups."""
    notes = [path for path in workspace.memory_files().files if not path.startswith(layout.EXTRA_PREFIX)]
    backups = (workspace.root / layout.BACKUP_FOLDER).glob("**/*.md")
    for path in dict.fromkeys(
        [*notes, *layout.SYNCED_FILES.values(), *(f.relative_to(workspace.root).as_posix() for f in backups)]
    ):
        file = workspace.root / path if path.startswith(layout.STATE_FOLDER) else workspace.locate(path)
        if file.is_file() and not file.is_symlink():
            yield path, file, file.read_bytes() if path.startswith(layout.STATE_FOLDER) else workspace.read_bytes(path)


def _is_derived(path: str) -> bool:
    return path.startswith(layout.STATE_FOLDER) or path in layout.SYNCED_FILES.values()


def _plan_text(workspace: Workspace, text: str) -> _Plan:
    pieces = [line.strip() for line in text.split("\n") if line.strip()]
    if not pieces or max(map(len, pieces)) < MIN_TEXT or any(piece in REDACTED for piece in pieces):
        raise InputError(f"Give an entry's ID, path:from-to, or the exact text, of at least {MIN_TEXT} characters.")
    pieces = [piece for piece in pieces if len(piece) >= MIN_TEXT]
    plan = _Plan()
    for path, file, data in _our_files(workspace):
        old = split_lines(data)
        new = [_masked(line, pieces, wide_encoding(data)) for line in old]
        changed = {number for number, pair in enumerate(zip(old, new, strict=True), 1) if pair[0] != pair[1]}
        if changed and not _is_derived(path):
            _refuse_uncovering(path, data, b"".join(new), changed)
        plan.add(path, file, data, b"".join(new), changed)
    memory = workspace.memory_files()
    others = [
        *workspace.project_files(memory).files,
        *(path for path in memory.files if path.startswith(layout.EXTRA_PREFIX)),
    ]
    for path in others:
        with suppress(StorageError):
            if any(piece in decode(workspace.read_bytes(path)) for piece in pieces):
                plan.preview.append(f"{path} holds it too. Quoth never edits that file: do it yourself.")
    return plan


def _masked(line: bytes, pieces: list[str], wide: str | None) -> bytes:
    for encoding in [wide] if wide else _LEGACY_ENCODINGS:
        for piece in pieces:
            with suppress(UnicodeEncodeError):
                line = line.replace(piece.encode(encoding), REDACTED.encode(encoding))
    return line


def _refuse_uncovering(path: str, old: bytes, new: bytes, changed: set[int]) -> None:
    before, after = (gate(decode(data)).text.split("\n") for data in (old, new))
    if any(
        was != now and number not in changed for number, (was, now) in enumerate(zip(before, after, strict=True), 1)
    ):
        raise InputError(f"Removing only that text from {path} would uncover the masked lines near it. Purge them all.")


def _plan_lines(workspace: Workspace, given: str, first: int, last: int) -> _Plan:
    note = workspace.open(given, memory_only=True)
    numbers = set(range(first, min(last, len(note.lines)) + 1))
    if note.path.startswith(layout.EXTRA_PREFIX):
        raise InputError(f"{note.path} is in an extra folder, and those are read-only. Edit it yourself.")
    if not 1 <= first <= last <= len(note.lines):
        raise InputError(f"{note.path} has lines 1 to {len(note.lines)}. Name a range within them.")
    if entry := next((e for e in note.entries if e.first_line <= last and first <= e.last_line), None):
        raise InputError(f"Those lines belong to the entry {entry.id}. Purge it by its ID, or purge the text itself.")
    plan = _Plan(preview=[f"  | {number}: {note.lines[number - 1][:200]}" for number in sorted(numbers)[:40]])
    raw = decode(workspace.read_bytes(note.path)).split("\n")
    texts = {lines[number - 1].strip() for lines in (raw, note.lines) for number in numbers} - {""}
    hashes = set(map(anchors.line_hash, texts))
    own = workspace.locate(note.path)
    for path, file, data in sorted(_our_files(workspace), key=lambda item: item[1] == own):
        if file == own:
            found = numbers | _copies_in(data, hashes)
            _refuse_harm(path, data, found)
        elif _is_derived(path):
            found = _lines_among(data, texts) | _copies_in(data, hashes)
        else:
            found = _copies_in(data, hashes) if layout.holds_entries(path) else set()
            plan.preview += [
                f"{path}:{n} says the same, and stays." for n in _lines_among(data, {t for t in texts if len(t) >= 20})
            ]
        plan.add(path, file, data, without_lines(data, found), found)
    return plan


def _plan_entry(workspace: Workspace, history: History, standing: Standing) -> _Plan:
    entry = standing.entry
    plan = _Plan(preview=[f"  | {targets.gist(entry.statement, 300)}"], entry=standing)
    texts = {line.strip() for line in f"{entry.statement}\n{entry.reason}".split("\n")} - {""}

    def is_doomed(other: Entry) -> bool:
        # The reason given for forgetting it often repeats it.
        retracts_it = other.retracts in ((standing.name,), (entry.id,) if standing.name == entry.id else None)
        return retracts_it or (other.id, other.written, other.statement) == (entry.id, entry.written, entry.statement)

    for path, file, data in _our_files(workspace):
        found: set[int] = set()
        if path in layout.SYNCED_FILES.values():
            found = _lines_among(data, texts)
        elif layout.holds_entries(path) or _is_derived(path):
            doomed = filter(is_doomed, parse_note(layout.ENTRY_FILE, data).entries)
            found = {number for other in doomed for number in range(other.first_line, other.last_line + 1)}
            if found and not _is_derived(path):
                _refuse_harm(path, data, found)
        plan.add(path, file, data, without_lines(data, found), found)
    return plan


def _refuse_harm(path: str, data: bytes, numbers: set[int]) -> None:
    if harm := harm_of_removing(parse_note(path, data), data, numbers):
        raise InputError(f"Nothing was purged from {path}: {harm}. Purge the text itself, or edit the file by hand.")


def _lines_among(data: bytes, texts: set[str]) -> set[int]:
    return {number for number, line in enumerate(decode(data).split("\n"), 1) if line.strip().lstrip("\\") in texts}


def _copies_in(data: bytes, hashes: set[str]) -> set[int]:
    lines = enumerate(decode(data).split("\n"), 1)
    return {number for number, line in lines if (source := source_of_copy(line)) and source.hashes[0] in hashes}


def _drop_cache(folder: Path) -> None:
    """All of it: SQLite and tantivy both keep deleted text on disk."""
    for _ in range(3):  # a server may be writing to it
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return
    raise StorageError(f"The cache at {folder} cannot be removed. Stop Quoth's servers, and purge again.")


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda item: item[1] - item[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
