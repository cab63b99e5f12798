"""Lines that may go into a reply, labelled by what has become of them.

Every stage hands its lines to a `Witness`, so nothing forgotten is shown and nothing replaced looks current.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date

from ..results import Quote
from ..search.library import Shelf
from ..search.passages import Passage
from ..search.selection import Selection
from ..search.sieve import HEADING
from ..store.access import OWNER
from ..store.copies import source_of_copy
from ..store.entries import Entry
from ..store.history import Standing, Status
from ..store.layout import holds_entries
from ..store.ledger import Record
from ..store.markdown import Kind
from ..store.sections import PRIVATE
from . import reply

UNTRUSTED = "untrusted: written by a shared agent"
_JUST_ABOVE = 1.001
_PREDECESSOR_WORTH = 0.6  # of its successor's


@dataclass(frozen=True)
class Source:
    """What a block's header says. Evidence with the same source shares a block."""

    path: str
    labels: tuple[str, ...]
    day: date | None
    id: str = ""
    status: str = ""


@dataclass(frozen=True)
class Evidence:
    source: Source
    quotes: tuple[Quote, ...]  # one line, or an entry's body
    worth: float  # how likely it is to help, where the likeliest has 1
    parent: Quote | None = None  # a row's header, or an item's bullet
    heading: Quote | None = None
    title: str = ""
    current: "Evidence | None" = None  # the value in force, which must stand above this one
    passage: Passage | None = None

    def below(self, current: "Evidence | None") -> "Evidence":
        return replace(self, current=replace(current, worth=self.worth * _JUST_ABOVE)) if current else self


class Witness:
    def __init__(self, record: Record, access: str, selection: Selection) -> None:
        self.history, self._corrections = record.history, record.corrections
        self._copies = record.copies
        self._notes = {note.path: note for note in record.notes}
        self._access, self.selection = access, selection
        # `as_of` must not give a shared caller what has since been forgotten, or replaced in private.
        looks_back = access != OWNER and selection.until is not None
        self._later = Witness(record.in_hindsight(), access, Selection()) if looks_back else None

    @classmethod
    def of(cls, shelf: Shelf, selection: Selection) -> "Witness":
        return cls(shelf.record, shelf.access, selection)

    def line(self, passage: Passage, index: int, worth: float) -> Evidence | None:
        """None if the line is not to be shown."""
        if passage.is_entry:
            standing = self.history.at(passage.path, passage.first_line)
            return self.entry(standing, worth) if standing else None
        if self._later and not self._later.line(passage, index, worth):
            return None
        number, text = passage.number(index), passage.lines[index]
        if (source := source_of_copy(text)) and not self._copies.stands_in(source, self._access):
            return None
        fate = self._corrections.fate(passage.path, number, text, passage.day)
        if fate and not (fate.successor and self.may_show(fate.successor)):
            return None
        ending = f"replaced {fate.day}" if fate else "superseded" if index in passage.superseded else ""
        labels = (
            reply.day_label(passage.path, passage.day),
            ending,
            reply.label(passage.project),
            UNTRUSTED if passage.untrusted else "",
        )
        parent = next(((offset, line) for child, offset, line in passage.parents if child == index), None)
        evidence = Evidence(
            Source(passage.path, labels, passage.day, status=Status.REPLACED.value if ending else ""),
            (reply.quote(number, text),),
            worth,
            parent=self._context(passage, parent),
            heading=(heading := self._context(passage, passage.heading)),
            title=_title(passage) if heading else "",
            passage=passage,
        )
        return evidence.below(self.current(fate.successor)) if fate and fate.successor else evidence

    def hidden(self, passage: Passage) -> list[int]:
        """The indexes of the lines that are not to be shown."""
        if passage.is_entry:
            return [] if self.line(passage, 0, 0) else list(range(len(passage.lines)))
        if not (self._later or self._corrections.all or holds_entries(passage.path)):
            return []
        day, fate = passage.day, self._corrections.fate
        suspects = (
            index
            for index, text in enumerate(passage.lines)
            if self._later or source_of_copy(text) or fate(passage.path, passage.number(index), text, day)
        )
        has_lost_heading = passage.heading is not None and self._context(passage, passage.heading) is None
        return [index for index in suspects if not self.line(passage, index, 0)] + [HEADING] * has_lost_heading

    def lines(self, passage: Passage, worth: float) -> Iterator[Evidence]:
        for index in range(1 if passage.is_entry else len(passage.lines)):
            if passage.kinds[index] != Kind.FRONT and (evidence := self.line(passage, index, worth)):
                yield evidence

    def entry(self, standing: Standing, worth: float) -> Evidence | None:
        is_unborn = standing.status is Status.PENDING and self.selection.until is not None
        if is_unborn or not self.may_show(standing):
            return None
        evidence = Evidence(source_of(standing), self.body(standing.entry), worth)
        if standing.status is Status.PENDING:  # what it will replace still holds
            held = (s for s in self.history.targets(standing, standing.entry.replaces) if s.status is Status.CURRENT)
            return evidence.below(next(map(self.current, held), None))
        return evidence.below(self.current(standing)) if standing.successor else evidence

    def current(self, standing: Standing) -> Evidence | None:
        head = standing.head
        is_admitted = self.selection.admits_labels(head.entry.project, head.entry.visibility)
        return self.entry(head, 0) if is_admitted else None

    def predecessors(self, evidence: Evidence, shelf: Shelf) -> Iterator[Evidence]:
        """What a current entry replaced."""
        if evidence.source.status != Status.CURRENT:
            return
        standing, worth = self.history.named(evidence.source.id)[0], evidence.worth * _PREDECESSOR_WORTH
        for old in sorted(standing.predecessors, key=lambda old: old.order)[-2:]:
            if self.selection.admits_labels(old.entry.project, old.entry.visibility) and (
                shown := self.entry(old, worth)
            ):
                yield replace(shown, quotes=shown.quotes[: len(list(filter(None, old.entry.statement.split("\n"))))])
        for fate in self._corrections.replaced_by(standing)[-2:]:
            numbers = {number for number, _ in self._corrections.lines_of(fate)[:3]}
            for passage in filter(self.selection.admits, shelf.holding(fate.anchor.path, numbers)):
                yield from (old for old in self.lines(passage, worth) if old.quotes[0].line in numbers)

    def may_show(self, standing: Standing) -> bool:
        """Forgetting a value hides those before it too, and so does replacing it out of the caller's sight."""
        member: Standing | None = standing
        while member:
            if member.status is Status.RETRACTED or not self.may_see(member):
                return False
            member = member.successor
        return not self._later or any(map(self._later.may_show, self._later.history.named(standing.name)))

    def may_see(self, standing: Standing) -> bool:
        return self._access == OWNER or standing.entry.visibility != PRIVATE

    def body(self, entry: Entry) -> tuple[Quote, ...]:
        lines = self._notes[entry.path].lines
        return tuple(reply.quote(number, lines[number - 1]) for number in entry.body_lines)

    def _context(self, passage: Passage, line: tuple[int, str] | None) -> Quote | None:
        if line is None or (self._later and not self._later._context(passage, line)):
            return None
        number = passage.first_line + line[0]
        is_corrected = source_of_copy(line[1]) or self._corrections.fate(passage.path, number, line[1], passage.day)
        return None if is_corrected else reply.quote(number, line[1])


def source_of(standing: Standing) -> Source:
    entry, status = standing.entry, standing.status
    state = {Status.CURRENT: "current", Status.PENDING: f"pending until {standing.day}"}
    labels = (
        standing.name,
        state.get(status, f"{status} {standing.ended}"),
        reply.label(entry.project),
        f"key {reply.label(standing.key)}" if standing.key and status is not Status.REPLACED else "",
        f"since {entry.since}" if entry.since and status is not Status.PENDING else "",
    )
    return Source(entry.path, labels, standing.day, standing.name, status.value)


def _title(passage: Passage) -> str:
    title = passage.headings[-1]
    return "" if passage.day and title == passage.day.isoformat() else reply.label(title)
