"""Ranking lines: a weighted sum of named signals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import candidates, confidence, signals, tuning
from .library import Shelf
from .lines import Floats, Lines
from .passages import Passage
from .question import Question, Role
from .selection import Selection
from .sieve import Hidden, sift
from .signals import Signals
from .weighting import Weights, weigh

MAX_HITS = 70
# No public set has entries or a history of use to fit these on. The last two only break ties.
_ENTRY_BONUS = 1.0
_NEWER_BONUS = 0.05
_RECALLED_BONUS = 0.03
# Below these, against the best line, a line would only pad the reply.
_LEAST_WORTH, _LEAST_WORDLESS_WORTH = 0.0002, 0.004
_LEAST_MEANING = 0.2
_EVERYWHERE = 0.3  # the share of passages above which a name is that of a speaker


@dataclass(frozen=True)
class Hit:
    passage: Passage
    index: int
    worth: float  # its odds of being evidence, against the best line's
    reasons: str = ""


@dataclass(frozen=True)
class Ranking:
    hits: Sequence[Hit]
    weights: Weights
    confidence: float
    line_count: int
    used_meaning: bool = False


@dataclass(frozen=True)
class Measured:
    weights: Weights
    lines: Lines
    signals: Signals


def measure(shelf: Shelf, question: Question, selection: Selection, hidden: Hidden = lambda _: ()) -> Measured:
    weights = weigh(question, shelf.frequency, shelf.size)
    sense = (
        shelf.meaning.sense(question, _as_its_subject_would_ask(question, shelf), selection.zones)
        if shelf.meaning
        else None
    )
    passages, lost = sift(candidates.gather(shelf, question, weights.shares, selection, sense), hidden)
    lines = Lines(passages, list(weights.shares))
    if len(passages) < candidates.BY_WORDS:  # so these are all: any other use of a term is out of this call's reach
        present = (lines.own + lines.in_heading + lines.in_file_name).sum(axis=0)
        lost.update(
            {term: shelf.frequency(term) for term, is_here in zip(weights.shares, present, strict=True) if not is_here}
        )
    if not lost.keys().isdisjoint(weights.shares):
        weights = weigh(question, lambda term: max(shelf.frequency(term) - lost[term], 0), shelf.size)
        lines = Lines(passages, list(weights.shares))
    if not lines.passages:
        return Measured(weights, lines, {})
    found = (
        signals.word_signals(lines, weights)
        | signals.form_signals(lines, question)
        | signals.date_signals(lines, question)
    )
    return Measured(weights, lines, found | (signals.meaning_signals(lines, weights, sense, found) if sense else {}))


def rank(shelf: Shelf, question: Question, selection: Selection, hidden: Hidden) -> Ranking:
    measured = measure(shelf, question, selection, hidden)
    lines, used_meaning = measured.lines, "meaning" in measured.signals
    if not (lines.passages and (related := _is_related(measured.signals)).any()):
        return Ranking((), measured.weights, 0, 0)
    line_weights = tuning.LINES_WITH_MEANING if used_meaning else tuning.LINES_BY_WORDS
    answer_weights = tuning.ANSWER_WITH_MEANING if used_meaning else tuning.ANSWER_BY_WORDS
    parts = {name: weight * measured.signals[name] for name, weight in line_weights.items()}
    scores = sum(parts.values(), _priors(lines, shelf.usage.warmth(passage.digest for passage in lines.passages)))
    order = np.argsort(-scores, kind="stable")
    worths = np.exp(scores - scores[related].max())
    is_worthwhile = related & (worths >= np.where(measured.signals["any"] > 0, _LEAST_WORTH, _LEAST_WORDLESS_WORTH))
    best = order[is_worthwhile[order]][:MAX_HITS]
    owners = lines.passage_of[best]
    places = zip(
        owners.tolist(),
        (best - lines.starts[owners]).tolist(),
        worths[best].tolist(),
        strict=True,
    )
    reasons = _reasons(parts, best[:5].tolist()) + [""] * MAX_HITS
    hits = [
        Hit(lines.passages[owner], index, worth, why)
        for (owner, index, worth), why in zip(places, reasons, strict=False)
    ]
    doubts = confidence.doubts(question, measured.weights, lines, measured.signals, scores)
    return Ranking(hits, measured.weights, confidence.probability(doubts, answer_weights), len(lines), used_meaning)


def _is_related(found: Signals) -> NDArray[np.bool_]:
    """In a small memory every line is a candidate, and looking like an answer is no reason to be shown."""
    related = found["words"] + found["passage"] + found["nearby"] + found["parent"] > 0
    return related | (found["meaning"] > _LEAST_MEANING) | (found["related"] > 0) if "meaning" in found else related


def _as_its_subject_would_ask(question: Question, shelf: Shelf) -> str:
    """Ana's own lines say "I". A name that is everywhere would otherwise pull in each "Thanks, Ana"."""
    text = question.text
    for word in question.words:
        if word.is_name and shelf.size > 20 and shelf.frequency(word.terms[0]) > _EVERYWHERE * shelf.size:
            text = text.replace(word.text, "my" if word.text.endswith("'s") else "I")
    hints = " ".join(word.text for word in question.words if word.role is Role.HINT)
    return f"{text} {hints}".strip()


def _priors(lines: Lines, warmth: Mapping[int, float]) -> Floats:
    days = np.array([passage.day.toordinal() if passage.day else 0 for passage in lines.passages])
    newness = np.where(days > 0, 1 / (1 + (days.max() - days) / 90), 0.5)
    others = [_ENTRY_BONUS * p.is_entry + _RECALLED_BONUS * warmth.get(p.digest, 0) for p in lines.passages]
    newness += np.linspace(0, 1e-3, len(days))  # within a day, later in the file
    priors: Floats = (_NEWER_BONUS * newness + others)[lines.passage_of]
    return priors


def _reasons(parts: Signals, rows: list[int]) -> list[str]:
    """The signals that lift each of these lines furthest above the average one."""
    matrix, names = np.array(list(parts.values())), list(parts)
    lifts = matrix[:, rows] - matrix.mean(axis=1, keepdims=True)
    return [", ".join(names[index] for index in np.argsort(-column)[:3]) for column in lifts.T]
