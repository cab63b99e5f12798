"""Finding plain lines that still state a value which an entry has since replaced."""

from collections import defaultdict
from functools import lru_cache

from ..search.analysis import line_terms
from ..search.question import is_filler
from ..store.history import History, Standing
from .evidence import Evidence, Witness

# How much of the old statement a line must repeat, when the question did not itself lead to that entry.
_ENOUGH_OVERLAP = 0.6


def put_below_corrections(found: list[Evidence], witness: Witness) -> list[Evidence]:
    by_term = _replaced_by_term(witness.history)
    if not by_term:
        return found
    asked_about = {(evidence.current or evidence).source.id for evidence in found}
    return [evidence.below(_correction(evidence, by_term, asked_about, witness)) for evidence in found]


def subject_terms(text: str) -> frozenset[str]:
    return frozenset(term for term in line_terms(text) if not is_filler(term))


def _correction(
    evidence: Evidence, by_term: dict[str, list[Standing]], asked_about: set[str], witness: Witness
) -> Evidence | None:
    if evidence.passage is None or evidence.current:
        return None
    day, terms = evidence.passage.day, line_terms(evidence.quotes[0].text)
    for old in dict.fromkeys(old for term in sorted(terms & by_term.keys()) for old in by_term[term]):
        stated = subject_terms(old.entry.statement)
        is_relevant = old.head.name in asked_about or len(stated & terms) >= _ENOUGH_OVERLAP * len(stated)
        is_older = day is None or old.ended is None or day <= old.ended
        if is_relevant and is_older and witness.may_show(old) and (current := witness.current(old)):
            return current
    return None


@lru_cache(maxsize=2)
def _replaced_by_term(history: History) -> dict[str, list[Standing]]:
    """Replaced entries, under each term that the value now in force no longer has."""
    by_term = defaultdict(list)
    for old in reversed(history.statements):
        if old.successor:
            for term in subject_terms(old.entry.statement) - subject_terms(old.head.entry.statement):
                by_term[term].append(old)
    return dict(by_term)
