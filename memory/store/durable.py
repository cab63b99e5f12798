"""Storing, replacing and forgetting durable entries. Every change is an append to `MEMORY.md`."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

from ..errors import InputError, StorageError
from . import entry_format, layout, targets
from .append import Appended, append, write_lock
from .history import History, Standing, Status, fold, same_name
from .ledger import Ledger, Record
from .sections import PRIVATE
from .targets import Lines, Target


@dataclass(frozen=True)
class EntryDraft:
    """Checked and gated."""

    statement: str
    type: str
    area: str = "general"
    reason: str = ""
    key: str = ""
    replaces: tuple[str, ...] = ()
    project: str | None = None  # None: that of the entry it replaces, else `default_project`
    default_project: str = ""
    since: date | None = None
    visibility: str = PRIVATE
    source: str = ""


@dataclass(frozen=True)
class Written:
    name: str
    place: Appended
    ended: tuple[Target, ...]  # what this call replaced or retracted
    record: Record  # with the write in it


def store(ledger: Ledger, draft: EntryDraft, now: datetime) -> Written:
    with write_lock(ledger.workspace):
        record = _read_whole(ledger, now, with_lines=any(":" in name for name in draft.replaces))
        history = record.history
        named = list(dict.fromkeys(draft.replaces))
        olds = [targets.resolve("replaces", name, history, ledger.workspace) for name in named]
        draft = _inherit(draft, olds)
        twin = _same_statement(history, draft, olds)
        olds = [old for old in olds if _is_still_to_replace(old, twin, record)]
        olds += [held for held in _key_holders(history, draft) if held is not twin and held not in olds]
        if twin is None:
            name, place = _append_entry(ledger, record, draft, olds, now)
        else:
            name, place = twin.name, Appended(twin.entry.path, twin.entry.first_line, created=False)
            if olds:
                fields = {
                    "replaces": ", ".join(map(targets.reference_to, olds)),
                    "by": twin.name,
                    "source": draft.source,
                }
                _append_record(ledger, record, olds[0], fields, "", now)
        return Written(name, place, tuple(olds), ledger.read(now.date()))


def forget(ledger: Ledger, reference: str, reason: str, now: datetime) -> Written:
    with write_lock(ledger.workspace):
        record = _read_whole(ledger, now, with_lines=":" in reference)
        target = targets.resolve("target", reference, record.history, ledger.workspace)
        if earlier := _retraction_of(target, record):
            place = Appended(earlier.entry.path, earlier.entry.first_line, created=False)
            return Written(earlier.name, place, (target,), record)
        if isinstance(target, Standing) and target.status is Status.REPLACED:
            raise targets.no_longer_current("target", target)
        name, place = _append_record(ledger, record, target, {"retracts": targets.reference_to(target)}, reason, now)
        return Written(name, place, (target,), ledger.read(now.date()))


def outlive(ledger: Ledger, record: Record, doomed: Standing, now: datetime) -> None:
    """Before an entry is erased, restate what it ended, so that no old value comes back. Hold the write lock."""
    ended = [old.name for old in doomed.predecessors if old.status is Status.REPLACED]
    ended += [str(fate.anchor) for fate in record.corrections.replaced_by(doomed)]
    if ended:
        names = ", ".join(ended)
        fields = {"replaces": names, "by": doomed.successor.name} if doomed.successor else {"retracts": names}
        _append_record(ledger, record, doomed, fields, "", now)


def wording(statement: str) -> str:
    """What two statements must share to be the same."""
    return fold(unicodedata.normalize("NFKC", statement)).rstrip(".。!")


def _read_whole(ledger: Ledger, now: datetime, *, with_lines: bool) -> Record:
    record = ledger.read(now.date(), ledger.workspace.memory_files() if with_lines else None)
    if record.failures:
        raise StorageError(f"Nothing was stored, because the entries cannot be read in full: {record.failures[0]}")
    return record


def _inherit(draft: EntryDraft, olds: Sequence[Target]) -> EntryDraft:
    entries = [old for old in olds if isinstance(old, Standing)]
    project = draft.project
    if project is None:
        project = entries[0].entry.project if entries else draft.default_project
    keys = (old.key for old in entries if old.key and same_name(old.entry.project, project))
    return replace(draft, project=project, key=draft.key or next(keys, ""))


def _same_statement(history: History, draft: EntryDraft, olds: Sequence[Target]) -> Standing | None:
    """The entry that makes this call a repeat. One that the call replaces is being restated on purpose."""
    words = wording(draft.statement)
    for standing in reversed(history.statements):
        same_dating = draft.since is not None and standing.entry.since == draft.since
        # A back-dated entry may be history from the moment it is written, and its repeat is still a repeat.
        is_history = standing.status is Status.REPLACED and same_dating and draft.since != history.day
        if not (standing.status is Status.CURRENT or is_history or (same_dating and standing.status is Status.PENDING)):
            continue
        other_key = draft.key and standing.key and not same_name(draft.key, standing.key)
        if other_key or standing in olds or not same_name(standing.entry.project, draft.project or ""):
            continue
        # "MySQL again from January" is news even while MySQL is current.
        is_ahead = standing.status is Status.CURRENT and (draft.since or history.day) > history.day
        if wording(standing.entry.statement) == words and not (is_ahead or (is_history and _any_current(olds))):
            return standing
    return None


def _any_current(olds: Sequence[Target]) -> bool:
    return any(isinstance(old, Lines) or old.status is Status.CURRENT for old in olds)


def _is_still_to_replace(old: Target, twin: Standing | None, record: Record) -> bool:
    if twin and twin.status is Status.PENDING and targets.reference_to(old) in twin.entry.replaces:
        return False
    if isinstance(old, Standing):
        if old.status in (Status.CURRENT, Status.PENDING):
            return True
        if twin and old.head is twin.head:
            return False
        raise targets.no_longer_current("replaces", old)
    fates = old.fates(record.corrections)
    if not all(fates):
        return True
    successor = fates[0].successor if fates[0] else None
    if twin and successor and successor.head is twin.head:
        return False
    ending = f"replaced; the current entry is {successor.head.name}, so name that one" if successor else "forgotten"
    raise InputError(f"`replaces`: {old.anchor.place} was already {ending}.")


def _key_holders(history: History, draft: EntryDraft) -> list[Standing]:
    return [
        standing
        for standing in (history.current() if draft.key else ())
        if same_name(standing.key, draft.key)
        and same_name(standing.entry.project, draft.project or "")
        and standing.day <= (draft.since or history.day)
    ]


def _retraction_of(target: Target, record: Record) -> Standing | None:
    if isinstance(target, Standing):
        cause = target.cause if target.status is Status.RETRACTED else None
        return next((standing for standing in record.history.records if standing.entry is cause), None)
    fates = [fate for fate in target.fates(record.corrections) if fate and fate.status is Status.RETRACTED]
    return fates[0].record if len(fates) == len(target.numbers) else None


def _append_entry(
    ledger: Ledger, record: Record, draft: EntryDraft, olds: Sequence[Target], now: datetime
) -> tuple[str, Appended]:
    entry_id = entry_format.next_id(draft.type, now.date(), record.notes)
    fields = {
        "project": draft.project or "",
        "key": draft.key,
        "replaces": ", ".join(map(targets.reference_to, olds)),
        "since": draft.since.isoformat() if draft.since else "",
        "visibility": "" if draft.visibility == PRIVATE else draft.visibility,
        "source": draft.source,
    }
    block = entry_format.render(entry_id, draft.type, draft.area, now, fields, draft.statement, draft.reason)
    return entry_id, _append(ledger, record, block)


def _append_record(
    ledger: Ledger, record: Record, target: Target, fields: dict[str, str], reason: str, now: datetime
) -> tuple[str, Appended]:
    type_name, area = (target.entry.type, target.entry.area) if isinstance(target, Standing) else ("fact", "general")
    entry_id = entry_format.next_id(type_name, now.date(), record.notes)
    return entry_id, _append(ledger, record, entry_format.render(entry_id, type_name, area, now, fields, "", reason))


def _append(ledger: Ledger, record: Record, block: str) -> Appended:
    known = (note for note in record.notes if note.path == layout.ENTRY_FILE)
    note = next(known, None) or ledger.workspace.read(layout.ENTRY_FILE)
    return Appended(note.path, append(ledger.workspace, note, block, opening="# Memory"), created=True)
