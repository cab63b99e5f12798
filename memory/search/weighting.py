"""What each of a question's terms is worth, given how rare it is in this memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .question import Question, Role, Word, is_filler
from .terms import is_unspaced
from .view import rarity

MAX_TERMS = 96
_ROLE_SHARE = {Role.SUBJECT: 1.0, Role.HINT: 0.6, Role.FRAMING: 0.3}
# A word of an unspaced script is seen several times over, as its pairs and as its characters.
PAIR_SHARE = 0.7
CHARACTER_SHARE = 0.25


@dataclass(frozen=True)
class Weights:
    shares: dict[str, float]  # of the terms that memory holds, in the question's order
    worths: dict[str, float]  # each share times the term's rarity
    missing: tuple[Word, ...]  # subject words that it does not hold
    held: float  # the share of the question's subject, by worth, that it does hold


def weigh(question: Question, frequency: Callable[[str], int], size: int) -> Weights:
    shares: dict[str, float] = {}
    missing = []
    held = total = 0.0
    for word in question.words:
        found = False
        for term, share in _shares(word, frequency):
            count = frequency(term)
            if count:
                shares[term] = max(shares.get(term, 0), share * _ROLE_SHARE[word.role])
                found = found or share != CHARACTER_SHARE or not is_unspaced(term)
            if word.role is Role.SUBJECT:
                worth = share * rarity(max(count, 1), size + 1)
                held, total = held + worth * bool(count), total + worth
        if not found and word.role is Role.SUBJECT:
            missing.append(word)
    rarities = {term: rarity(frequency(term), size + 1) for term in shares}
    kept = set(sorted(shares, key=lambda term: -shares[term] * rarities[term])[:MAX_TERMS])
    shares = {term: share for term, share in shares.items() if term in kept}
    return Weights(
        shares,
        {term: share * rarities[term] for term, share in shares.items()},
        tuple(missing),
        held / total if total else 1.0,
    )


def _shares(word: Word, frequency: Callable[[str], int]) -> Iterator[tuple[str, float]]:
    whole, *parts = word.terms
    if not parts:
        yield whole, 1.0
    elif is_unspaced(word.text):
        yield from ((term, PAIR_SHARE if len(term) == 2 else CHARACTER_SHARE) for term in word.terms)
    else:
        parts = [part for part in parts if not is_filler(part)] or parts
        # A version or an ID is not found by its digits: `3.4.12` is not `3.12.4`.
        is_exact = frequency(whole) or sum(part.isdigit() for part in parts) > 1
        if is_exact:
            yield whole, 1.0
        yield from ((part, (0.7 if is_exact else 1.4) / max(len(parts), 2)) for part in parts)
