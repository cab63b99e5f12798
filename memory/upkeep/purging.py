"""`purge`: really removing a secret, an entry or some lines, from the files, the backups and the cache."""

import os
import shutil
import unicodedata
from collections.abc import Callable, Iterator, Mapping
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
from ..store.corrections import DISTINCTIVE_LENGTH
from ..store.decoding import decode, wide_encoding
from ..store.edits import harm_of_masking, harm_of_removing
from ..store.entries import Entry
from ..store.history import REFERENCE, History, Standing, Status
from ..store.ledger import Ledger, Record
from ..store.notes import Note, parse_note
from ..store.rewrite import replace_file, split_lines, without_lines
from ..store.secrets import REDACTED
from ..store.workspace import Workspace

MIN_TEXT = 4
_LEGACY_ENCODINGS = ("utf-8", "cp1252", "gb18030", "utf-16-le")
_GIT_WARNING = (
    "Git history, other machines, clients' transcripts and your own backups may still hold it. "
    "If it was a secret, revoke it."
)


@dataclass(frozen=True)
class _File:
    """A note, a synced copy or a backup."""

    path: str
    file: Path
    data: bytes

    @property
    def is_backup(self) -> bool:
        return self.path.startswith(layout.BACKUP_FOLDER)

    @property
    def is_synced(self) -> bool:
        return self.path in layout.SYNCED_FILES.values()

    @property
    def is_derived(self) -> bool:
        return self.is_backup or self.is_synced

    @property
    def holds_entries(self) -> bool:
        return self.is_backup or layout.holds_entries(self.path)

    def lines_where(self, matches: Callable[[str], object]) -> set[int]:
        return {number for number, line in enumerate(decode(self.data).split("\n"), 1) if matches(line)}


@dataclass(frozen=True)
class _Edit:
    old: _File
    new: bytes
    lines: list[int]


@dataclass
class _Plan:
    edits: list[_Edit] = field(default_factory=list)
    quotes: list[str] = field(default_factory=list)  # for the preview only
    notices: list[str] = field(default_factory=list)
    entry: Standing | None = None

    def remove(self, old: _File, numbers: set[int]) -> None:
        if not numbers:
            return
        if not old.is_derived and (harm := harm_of_removing(parse_note(old.path, old.data), old.data, numbers)):
            raise InputError(f"Nothing was purged from {old.path}: {harm}. Purge the text itself, or edit by hand.")
        self.edits.append(_Edit(old, without_lines(old.data, numbers), sorted(numbers)))

    def mention(self, other: _File, texts: set[str]) -> None:
        telling = [text for text in texts if len(text) >= DISTINCTIVE_LENGTH]
        numbers = other.lines_where(lambda line: any(text in line for text in telling))
        numbers -= {number for edit in self.edits if edit.old is other for number in edit.lines}
        self.notices += [f"{other.path}:{number} says the same, and stays." for number in sorted(numbers)[:10]]


def purge(ledger: Ledger, cache: Path, target: str, now: datetime, *, is_text: bool, apply: bool) -> Report:
    workspace = ledger.workspace
    with write_lock(workspace) if apply else nullcontext():
        listing = workspace.memory_files()
        record = ledger.read(now.date(), listing)
        if record.failures:
            raise StorageError(f"Nothing was purged: {record.failures[0]}")
        plan = _plan(workspace, record, target, is_text)
        if apply and plan.entry:
            durable.outlive(ledger, record, plan.entry, now)
            plan = _plan_entry(workspace, plan.entry)
        if apply:
            _drop_cache(cache)
            for edit in plan.edits:
                replace_file(edit.old.file, edit.new, expected=edit.old.data)
            _drop_cache(cache)  # again, since a running server may have indexed the old text meanwhile
    unread = [f"{item.path} was not searched: it {item.reason}." for item in listing.skipped if item.is_failure]
    return Report("\n".join([*_summary(plan, apply), *unread, *_ending(plan, apply)]), ok=not unread)


def _summary(plan: _Plan, apply: bool) -> list[str]:
    if not plan.edits:
        return ["It is in no memory file and no backup." + " The cache was dropped." * apply, *plan.notices]
    return [
        f"{'Removed' if apply else 'Would remove'} from the cache, and from:",
        *(f"  {edit.old.path}: line{'s' * (len(edit.lines) > 1)} {_ranges(edit.lines)}" for edit in plan.edits),
        *(f"  | {quote}" for quote in plan.quotes if not apply),
        *plan.notices,
    ]


def _ending(plan: _Plan, apply: bool) -> list[str]:
    is_preview = plan.edits and not apply
    return [_GIT_WARNING, *(["Nothing was changed. Repeat with --apply; that cannot be undone."] if is_preview else [])]


def _plan(workspace: Workspace, record: Record, target: str, is_text: bool) -> _Plan:
    place = None if is_text else anchors.RANGE.fullmatch(target)
    if not is_text and REFERENCE.fullmatch(target):
        return _plan_entry(workspace, targets.one_entry("target", target, record.history))
    if place and place[1].lower().endswith(layout.MARKDOWN_SUFFIXES):
        return _plan_lines(workspace, record, place[1], int(place[2]), int(place[3] or place[2]))
    if place and os.path.isfile(workspace.root / place[1]):
        raise InputError(f"{place[1]} is no memory file, and Quoth never edits those. Edit it yourself.")
    return _plan_text(workspace, record, target)


def _our_files(workspace: Workspace) -> list[_File]:
    """All that may be edited. Originals come last, so that a run after a kill still finds what to look for."""
    notes = [path for path in workspace.memory_files().files if not path.startswith(layout.EXTRA_PREFIX)]
    files = {
        file: _File(path, file, workspace.read_bytes(path))
        for path in reversed([*notes, *layout.SYNCED_FILES.values()])  # a linked file keeps its first name
        if (file := workspace.locate(path)).is_file()
    }
    return sorted(
        [*_backups(workspace), *files.values()],
        key=lambda item: (not item.is_derived, not item.holds_entries, item.path),
    )


def _backups(workspace: Workspace) -> Iterator[_File]:
    for file in (workspace.root / layout.BACKUP_FOLDER).glob("**/*"):
        path = file.relative_to(workspace.root).as_posix()
        try:
            if file.is_file() and not file.is_symlink():
                yield _File(path, file, file.read_bytes())
        except OSError as error:
            raise StorageError(f"Nothing was purged: {path} cannot be read ({error.strerror}). Delete it.") from None


def _plan_text(workspace: Workspace, record: Record, text: str) -> _Plan:
    pieces, files = _pieces(text), _our_files(workspace)
    masks = dict.fromkeys(pieces, REDACTED)
    masked = {item.path: _replaced(item.data, masks) for item in files}
    changed = [
        (parse_note(item.path, item.data), parse_note(item.path, masked[item.path]))
        for item in files
        if masked[item.path] != item.data and not item.is_derived
    ]
    _refuse_harm_of_masking(changed, record)
    # Corrections and copies know a line by its hash. Unless they follow it, a forgotten line comes back.
    hashes = {
        anchors.line_hash(old): anchors.line_hash(new)
        for note, after in changed
        for old, new in zip(note.lines, after.lines, strict=False)
        if old != new and old.strip() and new.strip()
    }
    plan = _Plan(notices=list(_held_elsewhere(workspace, pieces)))
    for item in files:
        new = _replaced(masked[item.path], hashes) if item.holds_entries else masked[item.path]
        if new != item.data:
            pairs = enumerate(zip(split_lines(item.data), split_lines(new), strict=True), 1)
            plan.edits.append(_Edit(item, new, [number for number, (was, now) in pairs if was != now]))
    return plan


def _pieces(text: str) -> list[str]:
    """Each line of the text, composed and decomposed, the longest first."""
    lines = [line for line in map(str.strip, text.split("\n")) if len(line) >= MIN_TEXT]
    if not lines or any(line in REDACTED for line in lines):
        raise InputError(f"Give an entry's ID, path:from-to, or the exact text, of at least {MIN_TEXT} characters.")
    forms = {*lines, *(unicodedata.normalize(form, line) for line in lines for form in ("NFC", "NFD"))}
    return sorted(forms, key=len, reverse=True)


def _replaced(data: bytes, replacements: Mapping[str, str]) -> bytes:
    """In whichever encoding the text stands, so that no other byte changes."""
    wide = wide_encoding(data)
    for encoding in [wide] if wide else _LEGACY_ENCODINGS:
        for old, new in replacements.items():
            with suppress(UnicodeEncodeError):
                data = data.replace(old.encode(encoding), new.encode(encoding))
    return data


def _refuse_harm_of_masking(changed: list[tuple[Note, Note]], record: Record) -> None:
    remedy = "Give the whole secret and no more, or purge its lines or its entry."
    for note, after in changed:
        if harm := harm_of_masking(note, after):
            raise InputError(f"Nothing was purged from {note.path}: {harm}. {remedy}")

    def statuses(notes: Mapping[str, Note]) -> list[tuple[str, Status]]:
        history = History((entry for note in notes.values() for entry in note.entries), record.history.day)
        return sorted((standing.entry.id, standing.status) for standing in history.statements)

    before = {note.path: note for note in record.notes}
    if statuses(before) != statuses(before | {after.path: after for _, after in changed}):
        raise InputError(f"Nothing was purged: it would change which entries are current. {remedy}")


def _held_elsewhere(workspace: Workspace, pieces: list[str]) -> Iterator[str]:
    memory = workspace.memory_files()
    extras = (path for path in memory.files if path.startswith(layout.EXTRA_PREFIX))
    for path in (*workspace.project_files(memory).files, *extras):
        with suppress(StorageError):
            text = decode(workspace.read_bytes(path))
            if any(piece in text for piece in pieces):
                yield f"{path} holds it too. Quoth never edits that file: do it yourself."
    for path in memory.files:
        if piece := next((piece for piece in pieces if piece in path), ""):
            yield f"The name of {path.replace(piece, REDACTED)} holds it too. Rename that file yourself."


def _plan_lines(workspace: Workspace, record: Record, given: str, first: int, last: int) -> _Plan:
    note = workspace.open(given, memory_only=True)
    _check_range(note, first, last)
    numbers = set(range(first, last + 1))
    raw = decode(workspace.read_bytes(note.path)).split("\n")
    texts = {lines[number - 1].strip() for lines in (raw, note.lines) for number in numbers} - {""}
    hashes = set(map(anchors.line_hash, texts))
    titles = {h.title for s in note.outline.sections for h in s.headings if h.line in numbers and h.title}
    retractions = _retractions_within(note, numbers, record)
    plan = _Plan(quotes=[f"{number}: {note.lines[number - 1][:200]}" for number in sorted(numbers)[:40]])
    own = workspace.locate(note.path)
    for item in sorted(_our_files(workspace), key=lambda item: item.file == own):
        found = set(numbers) if item.file == own else set()
        if item.holds_entries:
            found |= item.lines_where(lambda line: (source := source_of_copy(line)) and source.hashes[0] in hashes)
            found |= _entry_lines(item, lambda entry: _identity(entry) in retractions)
        if item.is_synced:
            found |= _synced_sections(item, titles - {str(note.day)})
        if item.is_synced or (item.is_backup and item.path.endswith(f"/{note.path}")):
            found |= item.lines_where(lambda line: {line.strip(), line.removeprefix("\\").strip()} & texts)
        plan.remove(item, found)
        plan.mention(item, texts)
    sources = filter(None, (source_of_copy(raw[number - 1]) for number in sorted(numbers)))
    plan.notices += [f"It was copied from {source.place}, which stays." for source in sources]
    return plan


def _check_range(note: Note, first: int, last: int) -> None:
    if note.path.startswith(layout.EXTRA_PREFIX):
        raise InputError(f"{note.path} is in an extra folder, and those are read-only. Edit it yourself.")
    if not 1 <= first <= last <= len(note.lines):
        raise InputError(f"{note.path} has lines 1 to {len(note.lines)}. Name a range within them.")
    if entry := next((e for e in note.entries if e.first_line <= last and first <= e.last_line), None):
        raise InputError(f"Those lines belong to the entry {entry.id}. Purge it by its ID, or purge the text itself.")


def _retractions_within(note: Note, numbers: set[int], record: Record) -> set[tuple[object, ...]]:
    """The records that forget these lines and no others. The reason given in one often repeats them."""
    corrections = record.corrections
    return {
        _identity(fate.record.entry)
        for fate in corrections.all
        if fate.anchor.path == note.path and len(fate.record.entry.retracts) == 1
        if sum(number in numbers for number, _ in corrections.lines_of(fate)) == sum(map(bool, fate.anchor.hashes))
    }


def _plan_entry(workspace: Workspace, standing: Standing) -> _Plan:
    entry = standing.entry
    plan = _Plan(quotes=[targets.gist(entry.statement, 300)], entry=standing)

    def is_doomed(other: Entry) -> bool:
        return other.retracts == (standing.name,) or _identity(other) == _identity(entry)

    def was_doomed(other: Entry) -> bool:
        """A backup may hold its wording from before a hand edit."""
        return is_doomed(other) or (
            entry.written is not None and (other.id, other.written) == (entry.id, entry.written)
        )

    for item in _our_files(workspace):
        if item.is_synced:
            plan.remove(item, _synced_sections(item, {f" {entry.id} "}))
        elif item.holds_entries:
            plan.remove(item, _entry_lines(item, was_doomed if item.is_backup else is_doomed))
        plan.mention(item, {line.strip().rstrip(".。") for line in entry.statement.split("\n")})
    return plan


def _identity(entry: Entry) -> tuple[object, ...]:
    return entry.id, entry.written, entry.statement, entry.retracts


def _entry_lines(item: _File, is_doomed: Callable[[Entry], bool]) -> set[int]:
    doomed = filter(is_doomed, parse_note(layout.ENTRY_FILE, item.data).entries)
    return {number for entry in doomed for number in range(entry.first_line, entry.last_line + 1)}


def _synced_sections(item: _File, titles: set[str]) -> set[int]:
    """The lines of the sections whose heading holds one of the titles."""
    numbers, is_doomed = set(), False
    for number, line in enumerate(decode(item.data).removesuffix("\n").split("\n"), 1):
        if line.startswith("## "):
            is_doomed = any(title.replace("`", "'").replace("<!--", "") in line for title in titles)
        if is_doomed:
            numbers.add(number)
    return numbers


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
