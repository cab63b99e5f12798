"""A transcript as turns: what the user said, and the agent's last words in reply."""

import json
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from ...search.question import is_filler
from ...search.terms import stem
from ...store.gate import gate
from ...store.secrets import REDACTED
from . import speech
from .records import ASSISTANT, USER, Event, event_of
from .streams import Transcript

_LONGEST_MESSAGE = 8000
_WHOLE_TURNS = 1000  # earlier ones keep only their openings, so that memory does not grow with the file
_OPENING = 400
_MAX_RECALLED = 2000
_OUR_HEADER = re.compile(r"## [^\\\"#]{1,300}?\.(?:md|markdown)\b")
_OUR_QUOTE = re.compile(r'\\n\d++: (?!#)((?:[^\\"]|\\{1,8}+[^n\\]){8,2000})')
_ESCAPE = re.compile(r"\\{1,8}+(?:u([0-9a-fA-F]{4})|.)")
_WORD = re.compile(r"[\u3041-\u30ff\u3400-\u9fff]{2}|[^\W_\u3041-\u30ff\u3400-\u9fff]{3,}")
SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b\w\.\w\.)(?<!\b[A-Z][rs]\.)(?<!\bvs\.)(?<!\betc\.)[ \t]++|(?<=[。！？])|\n++"
)


@dataclass(frozen=True)
class Mark:
    """How far into a conversation something is. A count alone fails once a conversation is rewound or resumed."""

    messages: int = 0
    milliseconds: int = 0

    def __str__(self) -> str:
        return f"{self.messages} {self.milliseconds}"

    def __or__(self, other: "Mark") -> "Mark":
        return Mark(max(self.messages, other.messages), max(self.milliseconds, other.milliseconds))

    def is_past(self, other: "Mark") -> bool:
        return self | other != other

    @classmethod
    def parse(cls, text: str) -> "Mark":
        match = re.fullmatch(r"(\d{1,18}) (\d{1,18})", text)
        return cls(int(match[1]), int(match[2])) if match else cls()


@dataclass(slots=True)
class Turn:
    mark: Mark  # of its last message
    time: datetime | None
    folders: tuple[str, ...]  # where the agent worked
    asked: str = ""
    answered: str = ""
    tools: tuple[str, ...] = ()
    is_automated: bool = False


@dataclass
class Conversation:
    client: str = ""
    session: str = ""
    cwd: str = ""  # where it began
    is_automated: bool = False
    turns: list[Turn] = field(default_factory=list)
    recalled: list[str] = field(default_factory=list)  # lines that Quoth itself brought into it
    has_messages: bool = False
    damaged: int = 0  # records that are not JSON


def read(transcript: Transcript) -> Conversation:
    """Holds only the dialogue, each message cut short. Tool output passes through line by line."""
    found, dialogue, fallback = Conversation(session=transcript.session), _Dialogue(), _Dialogue()
    recalled: deque[str] = deque(maxlen=_MAX_RECALLED)
    for line in transcript.lines():
        if _OUR_HEADER.search(line):
            recalled += _quotes_in(line)
        try:
            event = event_of(json.loads(line))
        except (ValueError, RecursionError):
            found.damaged += line.endswith("\n") and not line.isspace()  # else it may still be being written
            continue
        if event:
            found.client, found.session = found.client or event.client, found.session or event.session
            found.cwd, found.is_automated = found.cwd or event.cwd, found.is_automated or event.is_automated
            if not event.is_fallback:
                dialogue.add(event)
            if not dialogue.messages:
                fallback.add(event)
    best = dialogue if dialogue.messages else fallback
    found.turns, found.has_messages, found.recalled = best.turns, bool(best.messages), list(dict.fromkeys(recalled))
    return found


@dataclass
class _Dialogue:
    turns: list[Turn] = field(default_factory=list)
    messages: int = 0
    cwd: str = ""
    masked_words: set[str] = field(default_factory=set)

    def add(self, event: Event) -> None:
        self.cwd = event.cwd or self.cwd
        if event.text.strip():
            self.messages += 1
            mark = Mark(self.messages, int(event.time.timestamp() * 1000) if event.time else 0)
            (self._ask if event.role == USER else self._answer)(event, mark)
        if self.turns and (event.role == ASSISTANT or event.tools):
            turn = self.turns[-1]
            turn.tools = tuple(dict.fromkeys(turn.tools + event.tools))
            turn.folders = tuple(dict.fromkeys((*turn.folders, self.cwd)))

    def _ask(self, event: Event, mark: Mark) -> None:
        said = speech.spoken(event.text)
        if REDACTED in said:
            whole = speech.bounded(event.text)
            self.masked_words |= _words(whole) - _words(gate(whole).text)
        is_waiting = bool(self.turns) and not self.turns[-1].answered and not self.turns[-1].is_automated
        if is_waiting and (event.is_injected or not said):  # context for the question that was just asked
            return
        is_automated = event.is_injected or speech.is_automated(said)
        asked = "" if is_automated else speech.prose(said)[:_LONGEST_MESSAGE]
        self._begin(Turn(mark, event.time, (self.cwd,), asked, is_automated=is_automated))

    def _answer(self, event: Event, mark: Mark) -> None:
        said = speech.spoken(event.text)
        if not speech.is_automated(said) and (text := speech.prose(said)[:_LONGEST_MESSAGE]):
            if not self.turns:
                self._begin(Turn(mark, event.time, (self.cwd,)))
            if self.masked_words:  # an agent repeats what it was told in private, and without the tags
                text = "\n".join(s for s in SENTENCE_END.split(text) if self.masked_words.isdisjoint(_words(s)))
            self.turns[-1].answered, self.turns[-1].mark = text, self.turns[-1].mark | mark

    def _begin(self, turn: Turn) -> None:
        self.turns.append(turn)
        if len(self.turns) > _WHOLE_TURNS:
            old = self.turns[-_WHOLE_TURNS - 1]
            old.asked, old.answered = old.asked[:_OPENING], old.answered[:_OPENING]


def _words(text: str) -> set[str]:
    stems = (stem(word) for word in set(_WORD.findall(text.casefold())) - {"private"})
    return {term for term in stems if not is_filler(term)}


def _quotes_in(line: str) -> Iterator[str]:
    """From the record's raw JSON, wherever in it and however often escaped the reply stands."""
    for match in _OUR_QUOTE.finditer(line):
        text = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", match[1])
        yield text.encode(errors="replace").decode()
