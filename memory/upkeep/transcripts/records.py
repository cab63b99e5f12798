"""What one record of a transcript holds, in any of the three formats."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from ...openclaw import dig, epoch_seconds

USER, ASSISTANT = "user", "assistant"
_TEXT_BLOCKS = ("text", "Text", "input_text", "output_text")
_CODEX_TYPES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_CODEX_ROLES = {"user_message": USER, "agent_message": ASSISTANT, "UserMessage": USER, "AgentMessage": ASSISTANT}
_CLAUDE_NOT_DIALOGUE = ("isSidechain", "isMeta", "isCompactSummary", "isApiErrorMessage", "toolUseResult")


@dataclass(frozen=True)
class Event:
    """Any of its fields may be empty."""

    client: str
    session: str = ""
    cwd: str = ""
    time: datetime | None = None
    role: str = ""
    text: str = ""
    tools: tuple[str, ...] = ()
    is_fallback: bool = False  # Codex repeats its dialogue in these, mixed with injected context
    is_injected: bool = False  # recalled memory or another agent's words, in the user's place
    is_automated: bool = False  # the whole session is an agent's, and no person's


def event_of(record: Any) -> Event | None:
    kind = dig(record, "type")
    if kind in _CODEX_TYPES:
        return _codex(kind, record.get("payload"), _time(record.get("timestamp")))
    if kind in (USER, ASSISTANT):
        return _claude(kind, record)
    if kind == "session":
        return Event("openclaw", _string(record.get("id")), _string(record.get("cwd")), _time(record.get("timestamp")))
    return _openclaw(record) if kind == "message" else None


def _claude(role: str, record: dict[str, Any]) -> Event:
    content = dig(record, "message", "content")
    text = "" if any(map(record.get, _CLAUDE_NOT_DIALOGUE)) else _text(content)
    session, cwd = _string(record.get("sessionId")), _string(record.get("cwd"))
    return Event("claude-code", session, cwd, _time(record.get("timestamp")), role, text, tuple(_tools(content)))


def _codex(kind: str, payload: Any, time: datetime | None) -> Event | None:
    inner = dig(payload, "type")
    if kind == "session_meta":
        is_automated = dig(payload, "source", "subagent") is not None
        return Event(
            "codex", _string(dig(payload, "id")), _string(dig(payload, "cwd")), time, is_automated=is_automated
        )
    if kind == "turn_context":
        return Event("codex", cwd=_string(dig(payload, "cwd")))
    if kind == "event_msg":
        item = dig(payload, "item") if inner == "item_completed" else payload
        role = _CODEX_ROLES.get(_string(dig(item, "type")))
        return (
            Event("codex", time=time, role=role, text=_text(dig(item, "message") or dig(item, "content")))
            if role
            else None
        )
    if kind == "response_item" and inner == "message" and (speaker := dig(payload, "role")) in (USER, ASSISTANT):
        return Event("codex", time=time, role=speaker, text=_text(dig(payload, "content")), is_fallback=True)
    if kind == "response_item" and _string(inner).endswith("_call"):
        return Event("codex", time=time, tools=(_string(dig(payload, "name")) or inner.removesuffix("_call"),))
    return None


def _openclaw(record: dict[str, Any]) -> Event | None:
    message: Any = record.get("message")
    role, origin = dig(message, "role"), dig(message, "provenance")
    is_injected = bool(origin) and dig(origin, "kind") != "external_user"
    if role not in (USER, ASSISTANT) or (is_injected and role == ASSISTANT):
        return None
    time = _time(dig(message, "timestamp")) or _time(record.get("timestamp"))
    return Event(
        "openclaw",
        time=time,
        role=role,
        text=_text(message.get("content")),
        tools=tuple(_tools(message.get("content"))),
        is_injected=is_injected,
    )


def _text(content: Any) -> str:
    blocks = content if isinstance(content, list) else []
    texts = [_string(dig(block, "text")) for block in blocks if dig(block, "type") in _TEXT_BLOCKS]
    return _string(content) or "\n".join(texts)


def _tools(content: Any) -> Iterator[str]:
    for block in content if isinstance(content, list) else ():
        if dig(block, "type") in ("tool_use", "toolCall") and (name := _string(block.get("name"))):
            yield name


def _string(value: Any) -> str:
    """JSON can hold half a surrogate pair, and a file cannot."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _time(value: Any) -> datetime | None:
    with suppress(ValueError, OverflowError, OSError, TypeError):
        if isinstance(value, str):
            moment = datetime.fromisoformat(value)
        else:
            moment = datetime.fromtimestamp(epoch_seconds(value), UTC)
        if 1990 < moment.year < 2999:
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
