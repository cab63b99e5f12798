"""Cutting a long line down to the part that matches."""

import re
from collections.abc import Mapping

from ..results import Quote
from ..search.passages import CUT
from ..search.terms import terms_of

_STEP = re.compile(r"\s*\S{1,24}")  # a word, or a stretch of unspaced text
_SENTENCE_END = re.compile(r"[.!?;]\s+|[。！？；]")
_SLACK = 1.1  # a cut that saves less than this is not worth the loss


def excerpt(quoted: Quote, worths: Mapping[str, float], length: int) -> Quote:
    """About `length` characters around the most valuable run of terms."""
    text = quoted.text
    if len(text) <= length * _SLACK:
        return quoted
    start = _best_start(text, worths, length)
    end = start + length
    if end < len(text) and (space := text.find(" ", end, end + 20)) > 0:
        end = space
    piece = text[start:end].strip(CUT + " ")
    cut_before, cut_after = start or text.startswith(CUT), end < len(text) or text.endswith(CUT)
    return Quote(quoted.line, f"{CUT if cut_before else ''}{piece}{CUT if cut_after else ''}")


def _best_start(text: str, worths: Mapping[str, float], length: int) -> int:
    matches = [(step.start(), term) for step in _STEP.finditer(text) for term in terms_of(step[0]) if term in worths]
    if not matches:
        return 0

    def covered(first: int) -> float:
        reach = matches[first][0] + length * 0.8
        return sum(worths[term] for term in {term for at, term in matches[first : first + 40] if at < reach})

    match_start = matches[max(range(min(len(matches), 400)), key=covered)][0]
    earliest = max(min(match_start - length // 5, len(text) - length), 0)
    if earliest < 40:
        return 0
    sentence = _SENTENCE_END.search(text, earliest, match_start + 1)
    if sentence and sentence.end() + length <= len(text):
        return sentence.end()
    return text.rfind(" ", earliest - 20, earliest) + 1 or earliest
