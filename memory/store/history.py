"""Which entries are current on a day, computed from the records alone and never from their order in a file."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, tzinfo
from enum import StrEnum
from graphlib import TopologicalSorter

from . import layout
from .entries import ID, Entry, normal_id, short_hash

REFERENCE = re.compile(ID.pattern + r"(?:~(\w+))?", ID.flags)
_Order = tuple[date, float, str, str]


class Status(StrEnum):
    CURRENT = "current"
    REPLACED = "replaced"
    RETRACTED = "retracted"
    PENDING = "pending"  # dated ahead, and waiting for its day


@dataclass(eq=False)
class Standing:
    """An entry and what has become of it."""

    entry: Entry
    name: str  # its ID, or `ID~hash` where that is shared
    day: date
    order: _Order
    key: str
    status: Status = Status.CURRENT
    ended: date | None = None
    successor: "Standing | None" = None
    cause: Entry | None = None  # the record that replaced or retracted it
    predecessors: tuple["Standing", ...] = ()

    @property
    def head(self) -> "Standing":
        """The end of the chain of replacements."""
        standing = self
        while standing.successor:
            standing = standing.successor
        return standing


class History:
    def __init__(self, entries: Iterable[Entry], day: date, timezone: tzinfo | None = None) -> None:
        self.day = day
        self._by_id: dict[str, list[Standing]] = defaultdict(list)
        self._by_place: dict[tuple[str, int], Standing] = {}
        self.records = self._register(entries, timezone)
        self.statements = [standing for standing in self.records if standing.entry.statement]
        self.about_lines = [  # the records in force that name lines of a plain note
            standing
            for standing in self.records
            if standing.day <= day
            and any("#" in target for target in standing.entry.replaces + standing.entry.retracts)
        ]
        self._retractions = self._first_retractions()
        self._apply_keys(self._apply_replacements())
        for target, record in self._retractions.items():
            target.status, target.ended, target.cause = Status.RETRACTED, record.day, record.entry

    def has_begun(self, standing: Standing) -> bool:
        """A plan that was called off before its day never begins, and so replaces nothing."""
        retraction = self._retractions.get(standing)
        return standing.day <= self.day and not (retraction and retraction.day < standing.day)

    def current(self) -> list[Standing]:
        return [standing for standing in self.statements if standing.status is Status.CURRENT]

    def named(self, reference: str) -> list[Standing]:
        """The records that `ID` or `ID~hash` may mean."""
        match = REFERENCE.fullmatch(reference.strip())
        found = self._by_id.get(normal_id(match), []) if match else []
        return [standing for standing in found if not (match and match[6]) or standing.entry.mark == match[6].lower()]

    def at(self, path: str, body_line: int) -> Standing | None:
        """The entry whose body starts at a line. A copy leads to the entry that counts."""
        return self._by_place.get((path, body_line))

    def chain(self, standing: Standing) -> list[Standing]:
        """Every entry that led to the same head, the head first."""
        chain = [standing.head]
        for member in chain:
            chain += sorted(member.predecessors, key=lambda older: older.order, reverse=True)
        return chain

    def targets(self, record: Standing, references: Iterable[str]) -> Iterator[Standing]:
        for reference in references:
            match = None if "#" in reference else REFERENCE.match(reference)
            named = [s for s in self.named(match[0] if match else "") if s.entry.statement and s is not record]
            if named:
                yield max(named, key=lambda target: _closeness(record.entry, target.entry))

    def _register(self, entries: Iterable[Entry], timezone: tzinfo | None) -> list[Standing]:
        unique: dict[tuple[object, ...], Standing] = {}
        for entry in sorted(entries, key=lambda entry: entry.path not in (layout.ENTRY_FILE, layout.LONG_TERM_FILE)):
            identity = (entry.id, entry.written, entry.statement, entry.reason, entry.retracts, entry.by)
            if identity not in unique:
                if any(twin.entry.mark == entry.mark for twin in self._by_id[entry.id]):
                    entry = replace(entry, mark=short_hash(*map(str, identity)))
                unique[identity] = _standing(entry, timezone)
                self._by_id[entry.id].append(unique[identity])
            if entry.body_lines:
                self._by_place[entry.path, entry.body_lines[0]] = unique[identity]
        for standing in unique.values():
            if len(self._by_id[standing.entry.id]) > 1:
                standing.name = f"{standing.entry.id}~{standing.entry.mark}"
            if standing.day > self.day:
                standing.status = Status.PENDING
        return sorted(unique.values(), key=lambda standing: standing.order)

    def _explicit_links(self) -> Iterator[tuple[Standing, Standing, Standing]]:
        """(old, new, the record that says so), for links in force."""
        for record in self.records:
            entry = record.entry
            new = record if entry.statement else next(self.targets(record, [entry.by]), None)
            if new and record.day <= self.day and self.has_begun(new):
                yield from ((old, new, record) for old in self.targets(record, entry.replaces) if old is not new)

    def _apply_replacements(self) -> dict[Standing, list[Standing]]:
        """Returns what each entry explicitly replaces."""
        replaced: dict[Standing, list[Standing]] = defaultdict(list)
        links = list(self._explicit_links())
        forward = [link for link in links if link[0].order < link[1].order]
        backward = [link for link in reversed(links) if link[0].order > link[1].order]
        for old, new, record in forward + backward:
            # Only a link from an older entry to a newer one can close a circle; the circle loses that link.
            if old.order > new.order and _reaches(replaced, old, new):
                continue
            replaced[new].append(old)
            if old.successor is None:
                _replace(old, new, record)
        return replaced

    def _apply_keys(self, replaced: dict[Standing, list[Standing]]) -> None:
        # An entry ranks just above whatever it explicitly replaces, even when it is dated earlier.
        ranks = {standing: (standing.order, 0) for standing in self.statements}
        for standing in TopologicalSorter(replaced).static_order():
            for old in replaced.get(standing, ()):
                if old.day <= self.day:
                    ranks[standing] = max(ranks[standing], (ranks[old][0], ranks[old][1] + 1))
                if same_name(old.entry.project, standing.entry.project):
                    standing.key = standing.key or old.key
        groups: dict[tuple[str, str], list[Standing]] = defaultdict(list)
        for standing in self.statements:
            if standing.key and self.has_begun(standing):
                groups[fold(standing.entry.project), fold(standing.key)].append(standing)
        for group in groups.values():
            later: list[Standing] = []
            for old in sorted(group, key=lambda standing: (ranks[standing], standing.order), reverse=True):
                rivals = (new for new in reversed(later) if not self._was_forgotten_before(new, old))
                if old.successor is None and (new := next(rivals, None)):
                    _replace(old, new, new)
                later.append(old)

    def _was_forgotten_before(self, standing: Standing, other: Standing) -> bool:
        """A mistake that was forgotten must not bury the back-dated truth that was written after it."""
        retraction = self._retractions.get(standing)
        return retraction is not None and retraction.order[1] < other.order[1]

    def _first_retractions(self) -> dict[Standing, Standing]:
        in_force = (record for record in reversed(self.records) if record.day <= self.day)
        return {target: record for record in in_force for target in self.targets(record, record.entry.retracts)}


def fold(name: str) -> str:
    return " ".join(name.casefold().split())


def same_name(one: str, other: str) -> bool:
    return fold(one) == fold(other)


def _standing(entry: Entry, timezone: tzinfo | None) -> Standing:
    written = entry.written
    if written is not None:
        written = written.astimezone(timezone) if written.tzinfo else written.replace(tzinfo=timezone)
    written_day = written.date() if written else layout.day_in(entry.id) or date(1971, 1, 2)
    moment = written or datetime.combine(max(written_day, date(1971, 1, 2)), datetime.min.time(), timezone)
    day = entry.since or written_day
    number = entry.id.rpartition("-")[2].zfill(9)
    return Standing(entry, entry.id, day, (day, moment.timestamp(), number + entry.id, entry.mark), entry.key)


def _replace(old: Standing, new: Standing, record: Standing) -> None:
    old.status, old.successor, old.cause = Status.REPLACED, new, record.entry
    old.ended = max(new.day, record.day)
    new.predecessors += (old,)


def _reaches(replaced: dict[Standing, list[Standing]], start: Standing, goal: Standing) -> bool:
    waiting, seen = [start], {start}
    while waiting and goal not in seen:
        fresh: Sequence[Standing] = [old for old in replaced.get(waiting.pop(), ()) if old not in seen]
        seen.update(fresh)
        waiting += fresh
    return goal in seen


def _closeness(record: Entry, target: Entry) -> tuple[bool, bool, bool, int]:
    """A bare ID written before a merge means the twin from its own side, which a merge keeps just above it."""
    above = target.path == record.path and target.last_line < record.last_line
    same_key = bool(record.key) and same_name(record.key, target.key)
    return same_key, target.path == record.path, above, target.last_line if above else -target.last_line
