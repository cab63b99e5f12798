"""Boiling turns of a conversation down to a few points, with no LLM."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..rlm.stale import subject_terms
from ..search.question import Role, content_words
from ..store.salience import kind_of
from ..store.secrets import REDACTED
from .echoes import Known
from .transcripts.conversation import SENTENCE_END, Turn
from .transcripts.speech import UNSPACED

LONGEST_POINT = 200
WEIGHTY = 2  # worded as a decision, a lesson, a fix, a figure or a standing order
ASKED, OUTCOME = "Asked", "Outcome"
_SENTENCES_A_MESSAGE = 2
_WEIGHTY_A_MESSAGE = 5
_SENTENCES_READ = 60
_SUBSTANTIAL_TERMS = 3
_TOPICS = 5
_MARKUP = re.compile(r"^(?:[\s#>*+-]|\d{1,2}[.)] )++|\*\*|<!--|-->")
_WORTH_KEEPING = re.compile(
    r"\b(?:remember|always|never|prefer|instead|actually|from now on|must|deadline|due|moved|changed)\b"
    r"|(?:^|[,;] |please |and )(?:don't|do not)\b|记住|以后|不要",
    re.I,
)
_DETAIL = re.compile(r"\d|`|(?<=\w )[A-Z]\w")
_OPENER = re.compile(r"^(?:(?:hey|hi|ok|okay|so|btw|got it|sure|done|great|perfect|understood)\b[,!.:]?\s++)++", re.I)
_CHATTER = re.compile(
    r"(?:thanks|thank you|hello|(?:now )?let me|feel free|happy to|here's what|can you take a look"
    r"|(?:(?:first|next|now),? )?i'll|(?:first|next|now),? i will|i will now"
    r"|you're (?:\w+ )?(?:right|welcome)|(?:good|great|nice) (?:question|catch|call|point|work)|have a \w+ day"
    r"|(?:\w+ )?(?:looks|sounds) (?:good|great)|yes\W+(?:go|do)|(?:run|commit|push|try)(?: \w+){1,3}\W*$)\b",
    re.I,
)
_NO_TOPIC = re.compile(r"^\d|'(?!s$)|^(?:https?|use[sd]?|add(?:ed)?|fix(?:ed)?|now|new)$", re.I)
_MACHINE_TEXT = re.compile(
    r'^[{<$]|^\[(?!redacted\])|[{};]$|^(?:Traceback|File "|at \S+ ?\(|\d{4}-\d\d-\d\d[T ]\d\d:)|\S{80}'
    r"|^(?:E  |(?:ERROR|FAILED|FATAL|WARN(?:ING)?|INFO|DEBUG|PASSED)\b|npm ERR|\w+(?:Error|Exception): |\S+:\d+:)"
    r"|^(?:\w+\.)+[A-Z]\w+: "
    r"|^(?:(?:def|class) \w+[(:]|import [\w.]+$|from [\w.]+ import |[\w.]+ ?= ?\S+$|[=_@]{2})"
)


@dataclass(frozen=True)
class Point:
    label: str
    text: str
    weight: float

    @property
    def is_weighty(self) -> bool:
        return self.weight >= WEIGHTY


@dataclass(frozen=True)
class Gist:
    topics: Sequence[str]
    points: Sequence[Point]


def gist_of(turns: Sequence[Turn], recalled: Sequence[str], limit: int) -> Gist:
    """The weightiest points, in the order in which they were made. Of equals, the later is kept: it may correct."""
    known = Known(recalled)
    found = {point.text: point for turn in turns for point in _points_of(turn, known)}
    kept = set(sorted(found.values(), key=lambda point: point.weight)[-limit:])
    points = [point for point in found.values() if point in kept]
    return Gist(topics_of(points), points)


def topics_of(points: Sequence[Point]) -> list[str]:
    words = [word for point in points for word in content_words(point.text) if word.role is Role.SUBJECT]
    words = [word for word in words if 2 < len(word.text) < 30 and not _NO_TOPIC.search(word.text)]
    counts = Counter(word.terms for word in words)
    spelled = {word.terms: word for word in reversed(words)}
    best = sorted(counts, key=lambda terms: -(counts[terms] + spelled[terms].is_name + len(spelled[terms].text) / 20))
    return [spelled[terms].text.removesuffix("'s") for terms in best[:_TOPICS]]


def shortened(text: str) -> str:
    words = " ".join(_MARKUP.sub("", text).split())
    if len(words) <= LONGEST_POINT:
        return words
    gap = words.rfind(" ", LONGEST_POINT // 2, LONGEST_POINT)
    return words[: gap if gap > 0 else LONGEST_POINT] + "…"


def point_of(label: str, sentence: str, position: int = 0) -> Point:
    """All else together weighs less than the wording does."""
    is_users = label == ASKED
    is_marked = kind_of(sentence, "") or (is_users and "?" not in sentence and _WORTH_KEEPING.search(sentence))
    weight = 0.7 / (1 + position) + 0.6 * bool(_DETAIL.search(sentence)) + 0.3 * is_users
    return Point(label, sentence, weight + 0.3 * (sentence[-1:] not in "?？") + WEIGHTY * bool(is_marked))


def _points_of(turn: Turn, known: Known) -> list[Point]:
    asked = _best(ASKED, [sentence for sentence in _sentences(turn.asked) if not known.holds(sentence)])
    # An answer shares its question's words, and still is news.
    stated = Known(point.text for point in asked if not point.text.endswith(("?", "？")))
    outcomes = [
        sentence
        for sentence in _sentences(turn.answered)
        if not sentence.endswith(("?", "？"))
        and _has_substance(sentence)
        and not (known.is_repeated_in(sentence) or stated.is_reworded_by(sentence))
    ]
    return asked + _best(OUTCOME, outcomes)


def _sentences(message: str) -> Iterator[str]:
    for part in filter(None, SENTENCE_END.split(message)[:_SENTENCES_READ]):
        sentence = _OPENER.sub("", shortened(part))
        is_chatter = _CHATTER.match(sentence) and not (_DETAIL.search(sentence) or _WORTH_KEEPING.search(sentence))
        is_lead_in = sentence.endswith((":", "：")) and not _has_substance(sentence, _SUBSTANTIAL_TERMS + 2)
        if _term_count(sentence) > 1 and not (is_chatter or is_lead_in or _MACHINE_TEXT.search(sentence)):
            yield sentence


def _term_count(sentence: str) -> int:
    return len(subject_terms(sentence.replace(REDACTED, "")))


def _has_substance(sentence: str, terms: int = _SUBSTANTIAL_TERMS) -> bool:
    is_detailed = bool(_DETAIL.search(sentence)) and not sentence.endswith((":", "："))
    return is_detailed or _term_count(sentence) >= terms * (2 if UNSPACED.search(sentence) else 1)


def _best(label: str, sentences: Sequence[str]) -> list[Point]:
    points = [point_of(label, sentence, position) for position, sentence in enumerate(sentences)]
    best = sorted(points, key=lambda point: -point.weight)
    kept = best[:1] + [point for point in best[1:_SENTENCES_A_MESSAGE] if _has_substance(point.text)]
    kept += [point for point in best[:_WEIGHTY_A_MESSAGE] if point.is_weighty]
    return [point for point in points if point in kept]
