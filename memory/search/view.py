"""One consistent look at an index, for the length of a call."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from math import log

from .analysis import indexed_terms
from .catalogue import Catalogue
from .keywords import KeywordReader
from .passages import Passage
from .periods import Span
from .selection import Selection

_TYPICAL_TERMS = 100


@dataclass(frozen=True)
class Loose:
    """A passage that the keyword index does not hold yet. These are few, and searched one by one."""

    passage: Passage
    counts: Counter[str]
    length: int

    @classmethod
    def of(cls, passage: Passage) -> "Loose":
        terms = indexed_terms(passage)
        return cls(passage, Counter(terms), len(terms))


def rarity(frequency: int, size: int) -> float:
    return log(1 + (max(size - frequency, 0) + 0.5) / (frequency + 0.5))


class View:
    def __init__(
        self,
        catalogue: Catalogue,
        keywords: KeywordReader | None,
        loose: Sequence[Loose],
        outdated: frozenset[str],
        reread: Mapping[str, Sequence[Passage]],
    ) -> None:
        """What the catalogue holds of `outdated` files is never used; `reread` has some of them afresh."""
        self._catalogue, self._keywords = catalogue, keywords
        self._outdated, self._reread = outdated, reread
        self._fresh = [passage for passages in reread.values() for passage in passages]
        self._loose = [item for item in loose if item.passage.path not in outdated] + list(map(Loose.of, self._fresh))
        self._dropped = frozenset(catalogue.dropped())
        self._frequencies: dict[str, int] = {}
        self.size = (keywords.size if keywords else 0) + len(self._loose)

    def frequency(self, term: str) -> int:
        """How many passages hold the term."""
        if term not in self._frequencies:
            indexed = self._keywords.frequency(term, self._dropped) if self._keywords else 0
            self._frequencies[term] = indexed + sum(term in item.counts for item in self._loose)
        return self._frequencies[term]

    def search(self, weights: Mapping[str, float], selection: Selection, limit: int) -> list[Passage]:
        """The passages with the best BM25 scores, best first."""
        scored = self._search_loose(weights, selection)
        if self._keywords and weights:
            hits = self._keywords.search(weights, selection, limit)
            found = self._catalogue.by_ids([passage_id for _, passage_id in hits])
            # A passage that was just replaced still takes a place among the hits.
            if len(hits) == limit and len(found) < limit * 0.8:
                hits = self._keywords.search(weights, selection, limit + len(self._dropped))
                found = self._catalogue.by_ids([passage_id for _, passage_id in hits])
            scored += [
                (score, passage)
                for score, passage_id in hits
                if (passage := found.get(passage_id))
                and passage.path not in self._outdated
                and selection.admits(passage)
            ]
        return [passage for _, passage in sorted(scored, key=lambda hit: -hit[0])[:limit]]

    def at(self, path: str, first: int, last: int) -> Sequence[Passage]:
        """A file's passages, by position."""
        if path in self._outdated:
            return self._reread.get(path, ())[max(first, 0) : last + 1]
        return self._catalogue.at(path, first, last)

    def by_digests(self, digests: Sequence[int]) -> list[Passage]:
        return [passage for passage in self._catalogue.by_digests(digests) if passage.path not in self._outdated]

    def holding(self, path: str, line: int) -> Sequence[Passage]:
        """The last passage that starts at or before a line, if there is one."""
        if path in self._outdated:
            return [passage for passage in self._reread.get(path, ()) if passage.first_line <= line][-1:]
        return self._catalogue.holding(path, line)

    def days(self, span: Span) -> set[date]:
        """The days that may have passages."""
        days = set(map(date.fromordinal, self._catalogue.days(span.first.toordinal(), span.last.toordinal())))
        return days | {passage.day for passage in self._fresh if passage.day and passage.day in span}

    def on_day(self, day: date, limit: int) -> list[Passage]:
        kept = [p for p in self._catalogue.on_day(day.toordinal(), limit) if p.path not in self._outdated]
        return kept + [passage for passage in self._fresh if passage.day == day][:limit]

    def paths(self) -> set[str]:
        """Of the files that hold something for this index's caller."""
        return (set(self._catalogue.paths()) - self._outdated) | {passage.path for passage in self._fresh}

    def _search_loose(self, weights: Mapping[str, float], selection: Selection) -> list[tuple[float, Passage]]:
        worth = {term: weight * rarity(self.frequency(term), self.size) for term, weight in weights.items()}
        scored = []
        for item in self._loose:
            counts = [(worth[term], item.counts[term]) for term in worth if term in item.counts]
            if counts and selection.admits(item.passage):
                damping = 1.2 * (0.25 + 0.75 * item.length / _TYPICAL_TERMS)  # BM25, as tantivy has it
                scored.append((sum(value * 2.2 * count / (count + damping) for value, count in counts), item.passage))
        return scored
