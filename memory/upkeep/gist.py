"""Boiling turns of a conversation down to a few points, with no LLM."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from ..rlm.stale import subject_terms
from ..search.question import Role, content_words
from ..store.salience import kind_of
from ..store.secrets import REDACTED
from .transcripts.conversation import Turn

LONGEST_POINT = 200
_SENTENCES_A_MESSAGE = 2
_TOPICS = 5
_ECHO_SHARE = 0.7
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?=[^a-z\s])|(?<=[。！？])|\n+")
_MARKUP = re.compile(r"^(?:[\s#>*+-]|\d{1,2}[.)] )+|\*\*|<!--|-->")
_WORTH_KEEPING = re.compile(
    r"\b(?:remember|always|never|prefer|instead|actually|from now on|don't|do not|must|deadline"
    r"|due|moved|changed)\b|记住|以后|不要",
    re.I,
)
_DETAIL = re.compile(r"\d|`|(?<=\w )[A-Z]\w")
_PLEASANTRY = re.compile(
    r"(?:thanks|thank you|hi|hello|hey|let me|would you like|do you want|feel free|happy to|i'll|i will now)\b", re.I
)
_MACHINE_TEXT = re.compile(r'^[{\[<$]|[{};]$|^(?:Traceback|File "|at \S+ ?\(|\d{4}-\d\d-\d\d[T ]\d\d:)|\S{80}')


@dataclass(frozen=True)
class Point:
    label: str  # Asked or Outcome
    text: str
    weight: float = 0


@dataclass(frozen=True)
class Gist:
    topics: Sequence[str]
    points: Sequence[Point]


def gist_of(turns: Sequence[Turn], recalled: Sequence[str], limit: int, least_weight: float = 0) -> Gist:
    """The weightiest points, in the order in which they were made."""
    known = [subject_terms(line) for line in recalled]
    points = []
    for turn in turns:
        asked = _points("Asked", turn.asked, [terms for terms in known if len(terms) > 2], is_users=True)
        points += asked + _points("Outcome", turn.answered, known + [subject_terms(point.text) for point in asked])
    unique = list({point.text: point for point in points if point.weight >= least_weight}.values())
    kept = set(sorted(unique, key=lambda point: -point.weight)[:limit])
    points = [point for point in unique if point in kept]
    return Gist(topics_of(points), points)


def topics_of(points: Sequence[Point]) -> list[str]:
    words = [word for point in points for word in content_words(point.text) if word.role is Role.SUBJECT]
    words = [word for word in words if 2 < len(word.text) < 30 and not word.text[0].isdigit()]
    counts = Counter(word.terms for word in words)
    spelled = {word.terms: word for word in reversed(words)}
    best = sorted(counts, key=lambda terms: -(counts[terms] + spelled[terms].is_name + len(spelled[terms].text) / 20))
    return [spelled[terms].text for terms in best[:_TOPICS]]


def is_echo(text: str, known: Sequence[frozenset[str]]) -> bool:
    """Whether it says little beyond a line that memory holds already."""
    terms = subject_terms(text)
    return any(len(terms & other) >= _ECHO_SHARE * min(len(terms), len(other)) and len(other) > 1 for other in known)


def shortened(text: str) -> str:
    words = " ".join(_MARKUP.sub("", text).split())
    return (
        words
        if len(words) <= LONGEST_POINT
        else words[: words.rfind(" ", 100, LONGEST_POINT) % len(words)][:LONGEST_POINT] + "…"
    )


def _points(label: str, message: str, known: Sequence[frozenset[str]], *, is_users: bool = False) -> list[Point]:
    points = []
    for position, sentence in enumerate(map(shortened, filter(None, _SENTENCE_END.split(message)[:200]))):
        terms = subject_terms(sentence.replace(REDACTED, ""))
        # The user's words are an echo only when they add nothing: one changed word may be a correction.
        is_known = (
            any(terms <= other for other in known)
            if is_users
            else is_echo(sentence, known) and not _adds_detail(terms, known)
        )
        is_chatter = _PLEASANTRY.match(sentence) and not _DETAIL.search(sentence)
        if len(terms) >= 2 and not (is_known or is_chatter or _MACHINE_TEXT.search(sentence)):
            weight = (
                1 / (1 + position)
                + bool(_DETAIL.search(sentence))
                + is_users * 0.5
                - sentence.endswith(("?", ":")) * 0.5
            )
            weight += 2 * bool(kind_of(sentence, "") or (is_users and _WORTH_KEEPING.search(sentence)))
            points.append(Point(label, sentence, weight))
    best = sorted(points, key=lambda point: -point.weight)
    kept = best[:_SENTENCES_A_MESSAGE] + [point for point in best[_SENTENCES_A_MESSAGE:5] if point.weight > 2]
    return [point for point in points if point in kept]


def _adds_detail(terms: frozenset[str], known: Sequence[frozenset[str]]) -> bool:
    return len(terms.difference(*known)) >= 4
