"""An even overview of a period, for a question that names nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import chain, zip_longest

from ..search.library import Shelf
from ..search.periods import Span
from ..search.question import Question
from ..search.selection import Selection
from ..store.salience import DECISION, kind_of
from .evidence import Evidence, Witness
from .findings import Coverage

MAX_DAYS = 62  # of a longer period, this many are sampled
_PASSAGES_IN_ALL = 1500
_LINES_IN_ALL = 1000
_ENTRY_TYPES = {
    "decision": re.compile(r"\bdeci[sd]|\bagreed?\b|决定|决策", re.I),
    "preference": re.compile(r"\bpreferences?\b", re.I),
    "policy": re.compile(r"\bpolic(?:y|ies)\b", re.I),
    "fact": re.compile(r"\bfacts?\b", re.I),
}


def overview(
    shelf: Shelf, question: Question, selection: Selection, witness: Witness
) -> tuple[list[Evidence], Coverage]:
    """Every day's best line comes before any day's second."""
    wanted = {name for name, pattern in _ENTRY_TYPES.items() if pattern.search(question.text)}
    by_day: dict[date, list[Evidence]] = {}
    spans, unread, day_count = [], [], 1
    for readings in question.periods:
        for span in readings:  # "in March" is the latest March that has notes
            days = _spread(shelf.days(span))
            found = {day: _lines_of(shelf, day, len(days), selection, witness, wanted) for day in days[:MAX_DAYS]}
            if any(found.values()):
                by_day |= {day: lines for day, lines in found.items() if lines}
                spans.append(span)
                day_count = max(day_count, len(days))
                unread += days[MAX_DAYS:]
                break
    rounds = zip_longest(*(by_day[day] for day in _spread(sorted(by_day))))
    ordered = sorted(filter(None, chain.from_iterable(rounds)), key=lambda line: not _is_wanted(line, wanted))
    spans = spans or [question.periods[0][0]]
    whole = Span(min(span.first for span in spans), max(span.last for span in spans))
    lines = [replace(line, worth=1 / (1 + rank / 10)) for rank, line in enumerate(ordered)]
    is_sample = any(len(found) >= _day_share(day_count) for found in by_day.values())
    return lines, Coverage(whole, sorted([*by_day, *unread]), is_sample or bool(unread))


def _lines_of(
    shelf: Shelf, day: date, day_count: int, selection: Selection, witness: Witness, wanted: set[str]
) -> list[Evidence]:
    """Entries, then marked lines, then each section's first line before any section's second."""
    shares = min(day_count, MAX_DAYS)
    passages = [p for p in shelf.on_day(day, _PASSAGES_IN_ALL // shares) if selection.admits(p)]
    sections: dict[tuple[str, int], list[Evidence]] = {}
    for passage in sorted(passages, key=lambda passage: (len(passage.path), passage.path, passage.position)):
        sections.setdefault((passage.path, passage.section_line), []).extend(witness.lines(passage, 1))
    bodies = [[line for line in lines if not _is_heading(line)] or lines for lines in sections.values()]
    ordered = list(filter(None, chain.from_iterable(zip_longest(*bodies))))
    ordered.sort(key=lambda line: (not _is_wanted(line, wanted), not line.source.id, _is_heading(line)))
    return ordered[: _day_share(day_count)]


def _day_share(day_count: int) -> int:
    return _LINES_IN_ALL // min(day_count, MAX_DAYS)


def _is_heading(line: Evidence) -> bool:
    return line.heading is not None and line.heading.line == line.quotes[0].line


def _is_wanted(line: Evidence, wanted: set[str]) -> bool:
    if line.source.id:
        return any(line.source.id.startswith(name[:3].upper()) for name in wanted)
    return DECISION in wanted and kind_of(line.quotes[0].text, line.title) == DECISION


def _spread(days: Sequence[date]) -> list[date]:
    """Ordered so that any number taken from the start covers the whole period evenly."""
    return [days[-1 - index] for index in _halving(len(days))]


def _halving(count: int) -> Iterator[int]:
    bits = max(count - 1, 1).bit_length()
    reversed_bits = (int(f"{number:0{bits}b}"[::-1], 2) for number in range(1 << bits))
    return (index for index in reversed_bits if index < count)
