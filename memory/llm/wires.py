"""The four wire formats: building a request, and reading the text out of a response."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from ..openclaw import dig
from .model import LlmError, Model
from .providers import Wire

MAX_OUTPUT_TOKENS = 6000  # most of it is room for reasoning
_OLLAMA_OUTPUT_TOKENS = 1024
_OLLAMA_CONTEXT_STEP = 8192  # each new size makes Ollama load the model again
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens")
_UNFINISHED = ("length", "max_tokens", "model_length", "model_context_window_exceeded", "incomplete")
_REFUSED = ("refusal", "content_filter", "schema_enforcement_failed")
_JSON_MODE_WORDS = r"response_format|json_schema|json_object|schema|\bformat\b|output_config|structured"


@dataclass(frozen=True)
class Prompt:
    system: str
    user: str
    schema: Mapping[str, Any]
    tokens: int


@dataclass(frozen=True)
class Completion:
    text: str
    tokens: int  # in and out, as the provider counted them; 0 if it did not say


def url(model: Model) -> str:
    parts = urlsplit(model.base_url)
    path = re.sub(r"/(?:chat/completions|responses|messages|api/chat)/?$", "", parts.path)
    match model.wire:
        case Wire.ANTHROPIC:
            path = f"{path.removesuffix('/v1')}/v1/messages"
        case Wire.OLLAMA:
            path = f"{path.removesuffix('/v1').removesuffix('/api')}/api/chat"
        case _:
            path += "/responses" if model.wire is Wire.RESPONSES else "/chat/completions"
    return parts._replace(path=path).geturl()


def headers(model: Model) -> dict[str, str]:
    if model.wire is Wire.ANTHROPIC:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": model.key} if model.key else {}), **model.headers}
    return {**({"Authorization": f"Bearer {model.key}"} if model.key else {}), **model.headers}


def options(model: Model) -> dict[str, str]:
    """What a request can do without, in the order to give it up, each with the words of a refusal that name it."""
    extras = ["effort"] if model.wire is Wire.ANTHROPIC else list(_extras(model))
    modes = {"schema": ["schema", "object"], "object": ["object"], "prompt": []}[model.provider.json_mode]
    modes = [mode for mode in modes if mode == "schema" or model.wire is not Wire.ANTHROPIC]
    own = {
        Wire.CHAT: {"limit": "|".join(_LIMIT_FIELDS), "size": "|".join(_LIMIT_FIELDS)},
        Wire.RESPONSES: {"store": r"\bstore\b"},
    }
    return {name: re.escape(name) for name in extras} | dict.fromkeys(modes, _JSON_MODE_WORDS) | own.get(model.wire, {})


def body(model: Model, prompt: Prompt, dropped: Collection[str]) -> dict[str, Any]:
    kept = [name for name in options(model) if name not in dropped]
    mode = next((name for name in kept if name in ("schema", "object")), "")
    messages = [{"role": "system", "content": prompt.system}, {"role": "user", "content": prompt.user}]
    named_schema = {"name": "reply", "strict": True, "schema": prompt.schema}
    common = {"model": model.id, **{name: value for name, value in _extras(model).items() if name in kept}}
    if model.wire is Wire.ANTHROPIC:
        config: dict[str, Any] = {"effort": "low"} if "effort" in kept else {}
        config |= {"format": {"type": "json_schema", "schema": prompt.schema}} if mode else {}
        rest: dict[str, Any] = {"system": prompt.system, "messages": messages[1:], "max_tokens": MAX_OUTPUT_TOKENS}
        return common | rest | ({"output_config": config} if config else {})
    if model.wire is Wire.OLLAMA:
        # Left to itself, Ollama cuts a long prompt without a word. Its tokens can be smaller than ours.
        needed = int(prompt.tokens * 1.4) + _OLLAMA_OUTPUT_TOKENS
        sizes = {
            "num_ctx": -(-needed // _OLLAMA_CONTEXT_STEP) * _OLLAMA_CONTEXT_STEP,
            "num_predict": _OLLAMA_OUTPUT_TOKENS,
        }
        rest = {"messages": messages, "stream": False, "truncate": False, "options": sizes | {"temperature": 0}}
        return common | rest | ({"format": prompt.schema if mode == "schema" else "json"} if mode else {})
    if model.wire is Wire.RESPONSES:
        shape: dict[str, Any] = {"type": "json_schema", **named_schema} if mode == "schema" else {"type": "json_object"}
        rest = {"instructions": prompt.system, "input": prompt.user, "max_output_tokens": MAX_OUTPUT_TOKENS}
        return (
            common
            | rest
            | ({"store": False} if "store" in kept else {})
            | ({"text": {"format": shape}} if mode else {})
        )
    shape = {"type": "json_schema", "json_schema": named_schema} if mode == "schema" else {"type": "json_object"}
    other_field = next(name for name in _LIMIT_FIELDS if name != model.provider.limit_field)
    limit = (
        {model.provider.limit_field if "limit" in kept else other_field: MAX_OUTPUT_TOKENS} if "size" in kept else {}
    )
    return common | {"messages": messages} | limit | ({"response_format": shape} if mode else {})


def completion(model: Model, data: Any) -> Completion:
    match model.wire:
        case Wire.ANTHROPIC:
            content, ending = dig(data, "content"), dig(data, "stop_reason")
        case Wire.OLLAMA:
            content, ending = dig(data, "message", "content"), dig(data, "done_reason")
        case Wire.RESPONSES:
            messages = [item for item in _items(dig(data, "output")) if dig(item, "type") == "message"]
            content, ending = [part for item in messages for part in _items(item.get("content"))], dig(data, "status")
        case _:
            choice = next(iter(_items(dig(data, "choices"))), None)
            content, ending = dig(choice, "message", "content"), dig(choice, "finish_reason")
    if ending in _UNFINISHED + _REFUSED:
        raise LlmError(f"{model.name} {'was cut off' if ending in _UNFINISHED else 'refused to answer'}")
    parts = (dig(part, "text") for part in _items(content) if dig(part, "type") in ("text", "output_text"))
    text = content if isinstance(content, str) else "".join(part for part in parts if isinstance(part, str))
    usage = dig(data, "usage") or data
    counts = ("input_tokens", "output_tokens", "prompt_tokens", "completion_tokens", "prompt_eval_count", "eval_count")
    return Completion(text, sum(count for name in counts if isinstance(count := dig(usage, name), int)))


def error_in(data: Any) -> Any:
    """The error that a body holds, also one sent with status 200 or as a list."""
    data = next(iter(data), None) if isinstance(data, list) else data
    return dig(data, "error") or (dig(data, "base_resp") if dig(data, "base_resp", "status_code") else None)


def _extras(model: Model) -> Mapping[str, object]:
    return model.provider.extras if model.wire is model.provider.wire else {}


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
