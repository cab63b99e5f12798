"""Gathering the passages whose lines are worth ranking."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from .library import Shelf
from .passages import Passage
from .question import Question
from .selection import Selection

BY_WORDS = 100
IN_PERIOD = 25
ENTRIES = 8
WITH_NEIGHBOURS = 15


def gather(shelf: Shelf, question: Question, shares: Mapping[str, float], selection: Selection) -> list[Passage]:
    best = shelf.search(shares, selection, BY_WORDS)
    found = list(best)
    if question.periods:
        spans = tuple(span for readings in question.periods for span in readings)
        dated = shelf.search(shares, replace(selection, within=spans), IN_PERIOD)
        found += dated
        best = dated[:5] + best
    if shelf.record.history.statements:  # ten years of logs must not crowd out a decision
        found += shelf.search(shares, replace(selection, entries_only=True), ENTRIES)
    return with_neighbours(shelf, found, best[:WITH_NEIGHBOURS], selection)


def with_neighbours(
    shelf: Shelf, found: Iterable[Passage], best: Iterable[Passage], selection: Selection
) -> list[Passage]:
    """In file order. An answer often stands just below the line that has the question's words."""
    places = {(passage.path, passage.position): passage for passage in found}
    for passage in best:
        sides = [(passage.path, passage.position + step) for step in (-1, 1)]
        if not passage.is_entry and not all(side in places or side[1] < 0 for side in sides):
            for other in shelf.at(passage.path, passage.position - 1, passage.position + 1):
                if other.section_line == passage.section_line and not other.is_entry and selection.admits(other):
                    places.setdefault((other.path, other.position), other)
    return [places[place] for place in sorted(places)]
