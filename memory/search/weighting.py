"""What each of a question's terms is worth, given how rare it is in this memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from .question import Question, Role, Word, is_everyday, is_filler
from .terms import is_unspaced
from .view import rarity

MAX_TERMS = 96
_UNSEEN_PASSAGES = 10  # in a memory of three notes, a word in all three is still not a common one
_ROLE_SHARE = {Role.SUBJECT: 1.0, Role.HINT: 0.6, Role.FRAMING: 0.3}
# A word of an unspaced script is seen several times over, as its pairs and as its characters.
PAIR_SHARE = 0.7
CHARACTER_SHARE = 0.25


@dataclass(frozen=True)
class Weights:
    shares: dict[str, float]  # of the terms that memory holds, in the question's order
    worths: dict[str, float]  # each share times the term's rarity
    found: tuple[Word, ...]  # of the words that name the subject
    missing: tuple[Word, ...]
    subject: dict[str, float]  # the worths of their terms
    subject_total: float  # with those that memory lacks
    rarest: float  # the worth of a term that stands in one passage

    @property
    def held(self) -> float:
        """The share of the question's subject that memory holds."""
        return sum(self.subject.values()) / self.subject_total if self.subject_total else 1.0


def weigh(question: Question, frequency: Callable[[str], int], size: int) -> Weights:
    size += _UNSEEN_PASSAGES
    shares: dict[str, float] = {}
    subject: dict[str, float] = {}
    found: list[Word] = []
    missing: list[Word] = []
    for word in question.words:
        parts = dict(_shares(word, frequency))
        held = {term: share for term, share in parts.items() if frequency(term)}
        shares |= {term: max(shares.get(term, 0), share * _ROLE_SHARE[word.role]) for term, share in held.items()}
        if word.role is Role.SUBJECT:
            subject |= {term: share * rarity(max(frequency(term), 1), size) for term, share in parts.items()}
            if not held and len(word.terms) == 1 and is_everyday(word.terms[0]):
                subject[word.terms[0]] *= _ROLE_SHARE[Role.FRAMING]
            # A character or two of a longer word are found anywhere.
            is_held = any(len(term) > 1 or len(parts) == 1 or not is_unspaced(term) for term in held)
            (found if is_held else missing).append(word)
    worths = {term: share * rarity(frequency(term), size) for term, share in shares.items()}
    kept = set(sorted(worths, key=lambda term: -worths[term])[:MAX_TERMS])
    return Weights(
        shares={term: share for term, share in shares.items() if term in kept},
        worths={term: worth for term, worth in worths.items() if term in kept},
        found=tuple(found),
        missing=tuple(missing),
        subject={term: worth for term, worth in subject.items() if term in shares},
        subject_total=sum(subject.values()),
        rarest=rarity(1, size),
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
