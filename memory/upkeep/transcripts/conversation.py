"""A transcript as turns: what the user said, and the agent's last words in reply."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from . import speech
from .records import ASSISTANT, USER, Event, event_of
from .sources import Transcript

_LONGEST_MESSAGE = 20_000
_MAX_RECALLED = 2000
_OUR_HEADER = re.compile(r"## [^\s\\]+\.md\b")
_OUR_QUOTE = re.compile(r"(?:\\+n)\d+: ((?:[^\\]|\\+[^n\\]){8,2000})")


@dataclass
class Turn:
    number: int  # of its last message, counted through the transcript
    time: datetime | None
    asked: str = ""
    answered: str = ""
    tools: list[str] = field(default_factory=list)
    is_automated: bool = False


@dataclass
class Conversation:
    client: str = ""
    session: str = ""
    cwd: str = ""
    is_automated: bool = False
    message_count: int = 0
    turns: list[Turn] = field(default_factory=list)
    recalled: list[str] = field(default_factory=list)  # lines that Quoth itself brought into it


def read(transcript: Transcript) -> Conversation:
    """Holds only the dialogue, each message cut short. Tool output passes through line by line."""
    found, fallback = Conversation(session=transcript.session), Conversation()
    for line in transcript.lines():
        if ".md" in line and _OUR_HEADER.search(line):
            found.recalled = [*found.recalled, *_quotes_in(line)][-_MAX_RECALLED:]
        try:
            event = event_of(json.loads(line))
        except (ValueError, RecursionError):  # the last line may still be being written
            continue
        if event:
            found.client, found.session = found.client or event.client, found.session or event.session
            found.cwd, found.is_automated = found.cwd or event.cwd, found.is_automated or event.is_automated
            for target in [fallback] if event.is_fallback else [found] if event.role else [found, fallback]:
                _add(target, event)
    if not found.message_count:
        found.turns, found.message_count = fallback.turns, fallback.message_count
    return found


def _add(conversation: Conversation, event: Event) -> None:
    turns = conversation.turns
    if event.text.strip():
        conversation.message_count += 1
        if event.role == USER and speech.is_automated(event.text):
            turns.append(Turn(conversation.message_count, event.time, is_automated=True))
        elif text := speech.prose(event.text)[:_LONGEST_MESSAGE]:
            if event.role == USER or not turns:
                turns.append(Turn(conversation.message_count, event.time, asked=text if event.role == USER else ""))
            if event.role == ASSISTANT:
                turns[-1].answered, turns[-1].number = text, conversation.message_count
    if turns:
        turns[-1].tools += [tool for tool in event.tools if tool not in turns[-1].tools]


def _quotes_in(line: str) -> Iterator[str]:
    """From the record's raw JSON, wherever in it and however often escaped the reply stands."""
    for match in _OUR_QUOTE.finditer(line):
        text = re.sub(r"\\+u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), match[1])
        yield text.encode(errors="replace").decode()
