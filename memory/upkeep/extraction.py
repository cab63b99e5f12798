"""An LLM's digest of some turns, and the entries that the user's own words back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..llm import answers
from ..llm.model import Choice, LlmError
from ..llm.session import Session
from ..rlm import briefs
from ..rlm.tokens import estimate
from ..settings import Settings
from ..store.entries import PREFIXES
from ..store.gate import clean_line
from ..store.history import fold
from .echoes import Known
from .gist import ASKED, OUTCOME, Gist, Point, point_of, shortened
from .transcripts.conversation import Turn

_CHARACTERS_A_CALL = 24_000
_SHORTEST_QUOTE = 8
_TEXT = {"type": "string"}
_SCHEMA = answers.object_of(
    points={"type": "array", "items": answers.object_of(label=_TEXT, text=_TEXT)},
    topics=answers.STRINGS,
    entries={
        "type": "array",
        "items": answers.object_of(type=_TEXT, statement=_TEXT, reason=_TEXT, key=_TEXT, quote=_TEXT),
    },
)


@dataclass(frozen=True)
class Stated:
    type: str
    statement: str
    reason: str
    key: str


def extract(
    choice: Choice, settings: Settings, turns: Sequence[Turn], recalled: Sequence[str]
) -> tuple[Gist, list[Stated]]:
    """Raises `LlmError`."""
    if choice.main is None or choice.worker is None:
        raise LlmError(choice.origin)
    known = Known(recalled)
    points: list[Point] = []
    topics: list[str] = []
    stated: list[Stated] = []
    for text, asked in _batches(turns):
        with Session(choice.main, choice.worker, settings.llm, settings.cache) as session:
            answer = session.ask(briefs.brief("digest", _SCHEMA, text, [], estimate))
        for item in answer["points"][:12]:
            label, words = ASKED if _field(item, "label") == ASKED else OUTCOME, shortened(_field(item, "text"))
            if words and not (known.holds if label == ASKED else known.is_repeated_in)(words):
                points.append(point_of(label, words))
        topics += [shortened(_clean(topic))[:30] for topic in answers.strings(answer.get("topics"), 5)]
        entries = answer.get("entries")
        stated += filter(
            None, (_stated(item, asked, known) for item in (entries[:10] if isinstance(entries, list) else ()))
        )
    return Gist(list(dict.fromkeys(topics))[:5], points), stated


def _batches(turns: Sequence[Turn]) -> Iterator[tuple[str, str]]:
    """The dialogue, and the user's part of it."""
    text = asked = ""
    for turn in turns:
        text += f"User: {' '.join(turn.asked.split())[:3000]}\nAgent: {' '.join(turn.answered.split())[:1200]}\n"
        asked += f"{turn.asked}\n"
        if len(text) > _CHARACTERS_A_CALL or turn is turns[-1]:
            yield text, asked
            text = asked = ""


def _stated(item: object, asked: str, known: Known) -> Stated | None:
    type_name, statement, quote = _field(item, "type").lower(), _field(item, "statement"), _field(item, "quote")
    is_backed = len(quote.encode()) >= _SHORTEST_QUOTE and fold(quote) in fold(asked)
    if not (is_backed and statement) or known.holds(quote):
        return None
    type_name = type_name if type_name in PREFIXES else "fact"
    reason = _field(item, "reason") or ("The user gave none." if type_name == "decision" else "")
    return Stated(type_name, statement[:500], reason[:500], _field(item, "key")[:60])


def _field(item: object, name: str) -> str:
    value = item.get(name) if isinstance(item, dict) else None
    return _clean(value) if isinstance(value, str) else ""


def _clean(text: str) -> str:
    return clean_line(text[:4000].encode(errors="replace").decode())
