"""`tidy`: keeping `MEMORY.md` small and the log folder short. Each step leaves a workspace that reads the same."""

import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from datetime import date, datetime, timedelta
from itertools import takewhile

from ..errors import StorageError
from ..results import Report
from ..store import layout
from ..store.append import encode_like, lead_in, sync_folder, write_failed, write_lock
from ..store.decoding import decode
from ..store.edits import harm_of_removing, shared_text
from ..store.entries import Entry
from ..store.history import History, Status
from ..store.layout import CROWDED_CHARACTERS, CROWDED_LINES, ENTRY_FILE, LONG_TERM_FILE
from ..store.ledger import Ledger
from ..store.markdown import CONFLICT_MARKER, Kind
from ..store.notes import Note, parse_note
from ..store.rewrite import replace_file, split_lines, without_lines
from ..store.workspace import MAX_NOTE_BYTES, Workspace
from . import consolidation, contents
from .progress_file import ProgressFile

ARCHIVE_AFTER_DAYS = 30
KEPT_BACKUPS = 10
_HEADROOM = 0.8  # so that the next entry does not call for another tidy
_MOVES_FIRST = ("fact", "decision", "preference", "policy")
_PREVIEW = "Nothing was changed. Repeat with --apply."
_STAYS_LONG = (
    f"{ENTRY_FILE} stays over {CROWDED_LINES} lines or {CROWDED_CHARACTERS:,} characters, because hand-written text "
    "is left alone. Move some of it to a note under memory/."
)


def tidy(ledger: Ledger, now: datetime, *, apply: bool) -> Report:
    workspace = ledger.workspace
    with write_lock(workspace) if apply else nullcontext():
        record = ledger.read(now.date())
        if record.failures:
            raise StorageError(f"Nothing was tidied: {record.failures[0]}")
        old = {path: workspace.read_bytes(path) for path in (LONG_TERM_FILE, ENTRY_FILE)}
        note = parse_note(ENTRY_FILE, old[ENTRY_FILE])
        moving = _to_move(note, record.history)
        new = _moved(note, old, moving)
        changed = [path for path in old if new[path] != old[path]]
        logs = list(_old_logs(workspace, now.date()))
        moves = [*((entry.id, LONG_TERM_FILE) for entry in moving), *logs]
        lines = [f"{'Moved' if apply else 'Would move'} {what} to {where}" for what, where in moves]
        if LONG_TERM_FILE in changed:
            lines.append(f"{'Updated' if apply else 'Would update'} the contents of {LONG_TERM_FILE}")
        stays_long = [_STAYS_LONG] if parse_note(ENTRY_FILE, new[ENTRY_FILE]).is_crowded else []
        if not (lines and apply):
            return Report("\n".join([*lines, *stays_long, _PREVIEW] if lines else ["Nothing to tidy.", *stays_long]))
        lines += [f"The files as they were are in {_back_up(workspace, old, now)}"] if changed else []
        for path in changed:  # an entry reaches its new file first, and identical copies count once
            replace_file(workspace.locate(path), new[path], expected=old[path])
        for path, target in logs:
            _archive(workspace, path, target)
    return Report("\n".join([*lines, *stays_long]))


def _to_move(note: Note, history: History) -> list[Entry]:
    """All that is no longer current, and then the oldest, until the file is short enough."""
    movable = _movable(note, history)
    current = [
        entry for entry in movable if entry.statement and _status(entry, history) in (Status.CURRENT, Status.PENDING)
    ]
    moving = set(movable) - set(current)

    def size(entries: Sequence[Entry] | set[Entry]) -> tuple[int, int]:
        lines = [line for entry in entries for line in note.lines[entry.first_line - 1 : entry.last_line + 1]]
        return len(lines), sum(map(len, lines)) + len(lines)

    gone = size(moving)
    lines, characters = len(note.lines) - gone[0], sum(map(len, note.lines)) + len(note.lines) - gone[1]
    if lines > CROWDED_LINES or characters > CROWDED_CHARACTERS:
        for entry in sorted(current, key=lambda entry: (_MOVES_FIRST.index(entry.type), entry.id.partition("-")[2])):
            if lines > CROWDED_LINES * _HEADROOM or characters > CROWDED_CHARACTERS * _HEADROOM:
                moving.add(entry)
                lines, characters = lines - size([entry])[0], characters - size([entry])[1]
    return [entry for entry in movable if entry in moving]


def _status(entry: Entry, history: History) -> Status | None:
    standing = history.at(entry.path, entry.body_lines[0])
    return standing.status if standing else None


def _movable(note: Note, history: History) -> list[Entry]:
    """One that is tangled by a merge, or with prose, stays where its author put it."""
    owners = Counter(line for entry in note.entries for line in range(entry.first_line, entry.last_line + 1))

    def is_movable(entry: Entry) -> bool:
        span = range(entry.first_line, entry.last_line + 1)
        following = next((n for n in range(entry.last_line + 1, len(note.lines) + 1) if note.lines[n - 1].strip()), 0)
        stands_alone = not following or (
            note.outline.kinds[following - 1] is Kind.HEADING and not note.lines[following - 1].startswith("###")
        )
        # Which of two entries with one ID a bare reference means depends on where it stands.
        is_ambiguous = any(
            len(history.named(name)) > 1 for name in (entry.id, entry.by, *entry.replaces, *entry.retracts)
        )
        is_tangled = any(owners[n] > 1 or CONFLICT_MARKER.match(note.lines[n - 1]) for n in span)
        # With no end marker, a further paragraph counts as the entry's but may be the author's own prose.
        is_plain = note.lines[entry.last_line - 1].startswith("<!-- end") or (
            bool(entry.statement) and "\n\n" not in entry.statement + entry.reason
        )
        return (
            note.lines[entry.first_line - 1].startswith("## ")
            and is_plain
            and stands_alone
            and not (is_ambiguous or is_tangled)
        )

    return list(filter(is_movable, note.entries))


def _moved(note: Note, old: dict[str, bytes], moving: Sequence[Entry]) -> dict[str, bytes]:
    raw, data = decode(old[ENTRY_FILE]).split("\n"), old[LONG_TERM_FILE]
    before = parse_note(LONG_TERM_FILE, data)
    there = set(map(_identity, before.entries))
    if blocks := ["\n".join(raw[e.first_line - 1 : e.last_line]) for e in moving if _identity(e) not in there]:
        data += encode_like(data, lead_in(decode(data), before.closers, consolidation.LONG_TERM_OPENING))
        if before.closers:  # they become part of a last entry that has no end marker
            there = set(map(_identity, parse_note(LONG_TERM_FILE, data).entries))
        data += encode_like(data, "\n\n".join(blocks) + "\n")
    data = _with_contents(data)
    numbers = {number for entry in moving for number in range(entry.first_line, entry.last_line + 1)}
    numbers |= {e.first_line - 1 for e in moving if e.first_line > 1 and not raw[e.first_line - 2].strip()}
    if 1 in numbers:  # no blank line is left to open the file
        numbers |= set(takewhile(lambda n: n in numbers or not raw[n - 1].strip(), range(1, len(note.lines) + 1)))
    after = parse_note(LONG_TERM_FILE, data)
    harm = harm_of_removing(note, old[ENTRY_FILE], numbers)
    if set(map(_identity, after.entries)) != there | set(map(_identity, moving)) or len(data) > MAX_NOTE_BYTES:
        harm = f"the entries would not read the same in {LONG_TERM_FILE}"
    if shared_text(after) - shared_text(before) - shared_text(note) - Counter(before.closers):
        harm = "it would share private lines"
    if harm:
        raise StorageError(f"Nothing was tidied: {harm}. `quoth doctor` names what to repair by hand.")
    return {LONG_TERM_FILE: data, ENTRY_FILE: without_lines(old[ENTRY_FILE], numbers)}


def _identity(entry: Entry) -> tuple[object, ...]:
    return (
        entry.id,
        entry.mark,
        entry.written,
        entry.statement,
        entry.reason,
        entry.replaces,
        entry.key,
        entry.visibility,
    )


def _with_contents(data: bytes) -> bytes:
    note = parse_note(LONG_TERM_FILE, data)
    place, lines = contents.place_of(note), split_lines(data)
    # Nothing may stand before a byte order mark.
    if place.start > len(lines) or (place.start == 1 and not data[:1].isascii()):
        return data
    return b"".join(
        [
            *lines[: place.start - 1],
            encode_like(data, contents.render(note, place), at_end=False),
            *lines[place.stop - 1 :],
        ]
    )


def _old_logs(workspace: Workspace, today: date) -> Iterator[tuple[str, str]]:
    done = ProgressFile(workspace, "consolidate").load().marks
    for _, path in consolidation.finished_logs(
        list(workspace.memory_files().files), today - timedelta(ARCHIVE_AFTER_DAYS)
    ):
        target = layout.archive_path(path)
        is_plain = path.count("/") == 1 and not (workspace.root / path).is_symlink()
        if (
            is_plain
            and not os.path.lexists(workspace.root / target)
            and consolidation.mark_of(path, workspace.read_bytes(path)) in done
        ):
            yield path, target


def _archive(workspace: Workspace, path: str, target: str) -> None:
    try:
        file = workspace.locate(target)
        file.parent.mkdir(parents=True, exist_ok=True)
        (workspace.root / path).rename(file)
    except OSError as error:
        raise write_failed(target, error) from None
    sync_folder(file.parent)


def _back_up(workspace: Workspace, files: dict[str, bytes], now: datetime) -> str:
    name = f"{layout.BACKUP_FOLDER}/{now:%Y%m%d-%H%M%S-%f}"
    try:
        (workspace.root / layout.BACKUP_FOLDER).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise write_failed(name, error) from None
    for path, data in files.items():
        if data:
            replace_file(workspace.root / name / path, data)
    for folder in sorted((workspace.root / layout.BACKUP_FOLDER).iterdir())[:-KEPT_BACKUPS]:
        shutil.rmtree(folder, ignore_errors=True)
    return name
