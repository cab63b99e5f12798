"""Telling a sentence that only repeats what memory or the user said from one that adds something."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..rlm.stale import subject_terms

_ECHO_SHARE = 0.7
_NEW_WORDS = 4  # make a sentence more than a rewording
_DISTINCTIVE_TERMS = 3


class Known:
    def __init__(self, lines: Iterable[str]) -> None:
        self._by_term: dict[str, list[frozenset[str]]] = defaultdict(list)
        for terms in {subject_terms(line) for line in lines}:
            for term in terms if len(terms) > 1 else ():
                self._by_term[term].append(terms)

    def holds(self, text: str) -> bool:
        """The test for the user's words, in which one changed word may be a correction."""
        terms = subject_terms(text)
        return any(terms <= other and len(other) >= _DISTINCTIVE_TERMS for other in self._alike(terms))

    def is_reworded_by(self, text: str) -> bool:
        terms = subject_terms(text)
        return any(len(terms - other) < _NEW_WORDS and not _figures(terms - other) for other in self._alike(terms))

    def is_repeated_in(self, text: str) -> bool:
        """Whatever else the text says, unless it puts a new figure in the place of the old."""
        terms = subject_terms(text)
        return self.is_reworded_by(text) or any(
            len(other) >= _DISTINCTIVE_TERMS and not (_figures(other - terms) and _figures(terms - other))
            for other in self._alike(terms)
        )

    def _alike(self, terms: frozenset[str]) -> Iterator[frozenset[str]]:
        others = {other for term in terms for other in self._by_term.get(term, ())}
        return (other for other in others if len(terms & other) >= _ECHO_SHARE * min(len(terms), len(other)))


def _figures(terms: frozenset[str]) -> bool:
    return any(term[:1].isdigit() for term in terms)
