"""The evidence that memory holds an answer at all. `tuning` has the weights that make it a probability."""

import math
from collections.abc import Mapping

import numpy as np

from .lines import Floats, Lines
from .question import Question
from .signals import Signals
from .weighting import Weights

_BEST_LINES = 5
# The weights were fitted on long questions. A line that holds most of a short one is no weak match.
_WHOLE_MATCH = 0.9
_ACROSS_LINES = 0.85


def doubts(question: Question, weights: Weights, lines: Lines, signals: Signals, scores: Floats) -> dict[str, float]:
    """Shares are of the whole question, with the words that memory lacks."""
    best = np.argsort(-scores)[:_BEST_LINES]
    worths = np.array([weights.subject.get(term, 0) for term in weights.shares]) / max(weights.subject_total, 1e-9)
    on_line = np.maximum(lines.own, np.maximum(lines.in_heading, lines.in_file_name))[best]
    in_passage = np.maximum(on_line, np.minimum(lines.in_passage(lines.own)[best], 1))
    leading = np.sort(scores)[-30:]
    subject_count = max(len(weights.missing) + len(weights.found), 1)
    found = {
        "base": 1.0,
        "held": weights.held,
        "on_line": float((on_line @ worths).max()),
        "in_passage": float((in_passage @ worths).max()),
        "rare_match": math.log1p(float((on_line @ worths).max()) * weights.subject_total / weights.rarest),
        "unknown_name": float(any(word.is_name for word in weights.missing)),
        "unknown_words": len(weights.missing) / subject_count,
        "name_elsewhere": _name_elsewhere(weights, in_passage),
        "in_period": float(signals["in_period"][best].max() + signals["just_after"][best].max() > 0) - 0.5
        if question.periods
        else 0,
        "speaker": float(signals["speaker"][best].max()),
        "stands_out": float(scores[best[0]] - leading[len(leading) // 2]) / 5,
    }
    if "meaning" in signals:
        found["meaning"] = float(signals["meaning"][best].max())
    return found


def probability(found: Mapping[str, float], weights: Mapping[str, float]) -> float:
    fitted = 1 / (1 + math.exp(-sum(weight * found[name] for name, weight in weights.items())))
    is_off = found["unknown_name"] or found["name_elsewhere"] or found["in_period"] < 0
    share = max(found["on_line"], _ACROSS_LINES * found["in_passage"])
    return fitted if is_off else max(fitted, _WHOLE_MATCH * math.pow(min(share, 1), 1.5))


def _name_elsewhere(weights: Weights, in_passage: Floats) -> float:
    """Whether the question names someone or something that none of the best passages does."""
    present = {term for term, column in zip(weights.shares, in_passage.T, strict=True) if column.any()}
    return float(any(word.is_name and present.isdisjoint(word.terms) for word in weights.found))
