"""The evidence that a line answers a question, one named number at a time. `ranking` weighs them."""

import re
from collections.abc import Iterable
from datetime import date

import numpy as np

from ..store.markdown import Kind
from . import english
from .lines import Floats, Lines
from .meaning import RELATED_FROM, Sense
from .question import Question
from .terms import terms_of
from .weighting import Weights

Signals = dict[str, Floats]

_FIRST_PERSON, _SECOND_PERSON, _TIME_WORDS, _NUMBER_WORDS = (
    frozenset(terms_of(words))
    for words in (english.FIRST_PERSON, english.SECOND_PERSON, english.TIME_WORDS, english.NUMBER_WORDS)
)
_NUMBER_PAST_THE_BULLET = re.compile(r"\s*+\d*+\D++\d")
_NEARBY_LINES = 10
_USUAL_LIKENESS, _LIKENESS_OF_WORDS = 0.12, 0.45
_SHORT_PERIOD_DAYS = 7
_DAYS_STILL_TOLD = 10  # what happened on a day is often written down a little later


def word_signals(lines: Lines, weights: Weights) -> Signals:
    """Each is a share of the question's terms, found in one place or another."""
    shares = np.array(list(weights.shares.values()))
    worths = np.array(list(weights.worths.values()))
    labelled = lines.in_label.sum(axis=0)
    is_speaker = (labelled >= 3) & (labelled > 0.3 * lines.own.sum(axis=0))
    # "Thanks, Ana" says little about Ana; what she wrote after `Ana:` does.
    own = np.where(is_speaker, np.maximum(lines.in_label, 0.3 * lines.own), lines.own)
    anywhere = np.maximum(own, np.maximum(lines.in_heading, lines.in_file_name))
    by_rarity, by_count = _scaled(worths, anywhere), _scaled(shares, anywhere)
    subject = np.array([weights.subject.get(term, 0) for term in weights.shares])
    lacking = 1 - own
    words = own @ by_rarity
    above = lines.around(own, -1, -1)
    follows_question = lines.around(_flags(["?" in text or "？" in text for text in lines.texts]), -1, -1)
    in_passage = _saturated(lines.in_passage(own)) @ by_rarity
    ranked = (anywhere @ by_rarity + in_passage).round(6)
    return {
        "words": anywhere @ by_rarity,
        "own_words": own @ by_count,
        "whole_question": (own @ subject > 0.999 * weights.subject_total).astype(float),
        "diminishing": words**2,
        "line_above": (above * lacking) @ by_rarity,
        "two_above": (lines.around(own, -2, -2) * lacking) @ by_rarity,
        "answers": follows_question * (above @ by_rarity),
        "parent": (lines.in_parent * lacking) @ by_rarity,
        "passage": in_passage,
        "nearby": _saturated(lines.around(own, -_NEARBY_LINES, _NEARBY_LINES)) @ by_rarity,
        "file": lines.best_in_file(words),
        "speaker": (lines.in_label[:, is_speaker].sum(axis=1) > 0).astype(float),
        "word_rank": -np.log1p(np.searchsorted(np.sort(-ranked), -ranked)) / 3,
        "any": (words > 0).astype(float),
        "density": (own @ shares) / (5 + lines.table.lengths),
    }


def form_signals(lines: Lines, question: Question) -> Signals:
    """What a line looks like, whatever its subject."""
    table, nothing = lines.table, np.zeros(len(lines))
    first_person = table.holds_any(_FIRST_PERSON)
    has_digits = (_NUMBER_PAST_THE_BULLET.match(text) is not None for text in lines.texts)
    labelled = _flags(map(bool, lines.labels))
    length = np.log1p(table.lengths)
    return {
        "specific": table.specificity(),
        "length": np.minimum(length, 3.7) / 3,
        "long": np.maximum(length - 3.7, 0),
        "labelled": labelled,
        "indent": _flags([text[0] == " " for text in lines.texts]),
        "heading": _flags(map(Kind.HEADING.value.__eq__, "".join([passage.kinds for passage in lines.passages]))),
        "own_turn": first_person * labelled if question.is_personal else nothing,
        "addressed": table.holds_any(_SECOND_PERSON) * (1 - first_person),
        "amount": np.maximum(_flags(has_digits), table.holds_any(_NUMBER_WORDS)) if question.asks_amount else nothing,
        "time": table.holds_any(_TIME_WORDS) if question.asks_time else nothing,
    }


def date_signals(lines: Lines, question: Question) -> Signals:
    spans = [span for readings in question.periods for span in readings]
    if not spans:
        return dict.fromkeys(("in_period", "on_the_day", "just_after"), np.zeros(len(lines)))
    days = [passage.day or date.min for passage in lines.passages]
    inside = lines.by_passage([any(day in span for span in spans) for day in days])
    after = lines.by_passage([any(0 < (day - span.last).days <= _DAYS_STILL_TOLD for span in spans) for day in days])
    is_short = any((span.last - span.first).days <= _SHORT_PERIOD_DAYS for span in spans)
    return {"in_period": inside, "on_the_day": inside * is_short, "just_after": after * (1 - inside)}


def meaning_signals(lines: Lines, weights: Weights, sense: Sense, by_words: Signals) -> Signals:
    known = sense.likeness(lines.passages)
    parts = [known.get(passage.digest, ()) for passage in lines.passages]
    stored = np.concatenate(
        [v if len(v) == len(p.lines) else np.zeros(len(p.lines)) for v, p in zip(parts, lines.passages, strict=True)]
    )
    # A line with no vector yet, or in a script that the model cannot read, gets what is usual for its words.
    likeness: Floats = np.where(stored == 0, _USUAL_LIKENESS + _LIKENESS_OF_WORDS * by_words["words"], stored)
    exact, related = _related_words(lines, sense)
    shares = np.array([weights.subject.get(word.terms[0], weights.rarest) for word in sense.related])
    shares = shares / max(weights.subject_total, 1e-9)
    nearby = np.maximum.reduceat(related, lines.starts) * (1 - np.maximum.reduceat(exact, lines.starts))
    return {
        "meaning": likeness,
        "meaning_diminishing": likeness**2,
        "meaning_above": lines.around(likeness, -1, -1),
        "meaning_below": lines.around(likeness, 1, 1),
        "meaning_in_file": lines.best_in_file(likeness),
        "related": (related * (1 - exact)) @ shares,
        "related_nearby": nearby[lines.passage_of] @ shares,
    }


def _related_words(lines: Lines, sense: Sense) -> tuple[Floats, Floats]:
    """For each line and each word of the question: whether it has the word, and how near it comes."""
    exact, related = (np.zeros((len(lines), len(sense.related))) for _ in range(2))
    for column, (word, near) in enumerate(sense.related.items()):
        likeness = {word.terms[0]: 1.0, **{term: value for term, value in near.items() if term != word.terms[0]}}
        held = lines.table.matrix(list(likeness))
        exact[:, column] = held[:, 0]
        related[:, column] = (held * (np.array(list(likeness.values())) - RELATED_FROM)).max(axis=1) / (
            1 - RELATED_FROM
        )
    return exact, related


def _scaled(weights: Floats, matrix: Floats) -> Floats:
    """Between the whole question and its best-covered line, so that a wordy question still separates lines."""
    scale: float = max(float((matrix @ weights).max(initial=0) * weights.sum()), 1e-9) ** 0.5
    return weights / scale


def _saturated(counts: Floats) -> Floats:
    return counts / (counts + 2)


def _flags(values: Iterable[bool]) -> Floats:
    return np.fromiter(values, dtype=float)
