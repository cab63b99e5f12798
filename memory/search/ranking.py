"""Ranking lines: a weighted sum of named signals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from . import candidates, signals
from .library import Shelf
from .lines import Floats, Lines
from .passages import Passage
from .question import Question
from .selection import Selection
from .signals import Signals
from .tuning import BY_WORDS
from .weighting import Weights, weigh

MAX_HITS = 80
_TIE_BREAK = 0.05
_ENTRY_BONUS = 1.0  # someone chose to keep it; no public set has entries to fit this on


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


@dataclass(frozen=True)
class Measured:
    weights: Weights
    lines: Lines
    signals: Signals


def measure(shelf: Shelf, question: Question, selection: Selection) -> Measured:
    weights = weigh(question, shelf.frequency, shelf.size)
    lines = Lines(candidates.gather(shelf, question, weights.shares, selection), list(weights.shares))
    if not lines.passages:
        return Measured(weights, lines, {})
    found = signals.word_signals(lines, weights) | signals.form_signals(lines, question)
    return Measured(weights, lines, found | signals.date_signals(lines, question))


def rank(shelf: Shelf, question: Question, selection: Selection) -> Ranking:
    measured = measure(shelf, question, selection)
    lines = measured.lines
    if not lines.passages:
        return Ranking((), measured.weights, 0, 0)
    parts = {name: weight * measured.signals[name] for name, weight in BY_WORDS.items()}
    scores = sum(parts.values(), _priors(lines))
    best = np.argsort(-scores, kind="stable")[:MAX_HITS].tolist()
    worths = np.exp(scores[best] - scores[best[0]]).tolist()
    hits = []
    for place, (row, worth) in enumerate(zip(best, worths, strict=True)):
        owner = lines.passage_of[row]
        reasons = _reasons(parts, row) if place < 5 else ""
        hits.append(Hit(lines.passages[owner], int(row - lines.starts[owner]), worth, reasons))
    return Ranking(hits, measured.weights, measured.weights.held, len(lines))


def _priors(lines: Lines) -> Floats:
    """All else equal, entries and newer notes win."""
    days = np.array([passage.day.toordinal() if passage.day else 0 for passage in lines.passages])
    newness = np.where(days > 0, 1 / (1 + (days.max() - days) / 90), 0.5)
    entries = np.array([passage.is_entry for passage in lines.passages])
    priors: Floats = (_TIE_BREAK * newness + _ENTRY_BONUS * entries)[lines.passage_of]
    return priors


def _reasons(parts: Signals, row: int) -> str:
    above_average = {name: values[row] - values.mean() for name, values in parts.items()}
    names = sorted(above_average, key=lambda name: -above_average[name])[:3]
    return ", ".join(name.replace("_", " ") for name in names)
