"""Gathering the passages whose lines are worth ranking."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import islice

from .library import Shelf
from .meaning import NEAREST_PASSAGES, Sense
from .passages import Passage
from .question import Question
from .selection import Selection

BY_WORDS = 120
IN_PERIOD = 25
PERSONAL = 60
ENTRIES = 8
WITH_NEIGHBOURS = 15
_FIRST_PERSON = dict.fromkeys(("i", "im", "ive", "my", "me"), 1.5)


def gather(
    shelf: Shelf, question: Question, shares: Mapping[str, float], selection: Selection, sense: Sense | None
) -> list[Passage]:
    best = shelf.search(shares, selection, BY_WORDS)
    found = list(best)
    if question.periods:
        spans = tuple(span for readings in question.periods for span in readings)
        dated = shelf.search(shares, replace(selection, within=spans), IN_PERIOD)
        found += dated
        best = dated[:5] + best
    if question.is_personal and len(found) >= BY_WORDS:  # the user's own words, among an agent's many
        found += shelf.search({**_FIRST_PERSON, **shares}, selection, PERSONAL)
    if sense:
        nearest = list(
            islice(filter(selection.admits, shelf.by_digests(sense.nearest[: 2 * NEAREST_PASSAGES])), NEAREST_PASSAGES)
        )
        found += nearest
        best = nearest[:4] + best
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
