"""Getting the JSON object out of what a model wrote, and the schemas that ask for one."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

STRINGS = {"type": "array", "items": {"type": "string"}}
INTEGERS = {"type": "array", "items": {"type": "integer"}}
_MARK = re.compile(r"\{|</?think(?:ing)?>")
_MAX_STARTS = 200


def object_of(**properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def parse(text: str, schema: Mapping[str, Any]) -> dict[str, Any] | None:
    """The first whole object whose leading property is a list, outside any reasoning. None for a bad reply."""
    leading, decoder = next(iter(schema["properties"])), json.JSONDecoder(strict=False)
    answer: dict[str, Any] | None = None
    is_thinking, at, starts = False, 0, 0
    while mark := _MARK.search(text, at):
        at = mark.end()
        if mark[0].startswith("</"):  # a server may have swallowed the opening tag
            answer, is_thinking = None, False
        elif mark[0] != "{":
            is_thinking = True
        elif answer is None and not is_thinking and (starts := starts + 1) <= _MAX_STARTS:
            with suppress(ValueError, RecursionError):
                found, end = decoder.raw_decode(text, mark.start())
                if isinstance(found.get(leading), list):
                    answer, at = found, end  # a tag within it is the notes' subject, and no reasoning
    return answer


def strings(value: object, limit: int) -> list[str]:
    items = value if isinstance(value, list) else []
    return list(dict.fromkeys(item.strip() for item in items if isinstance(item, str) and item.strip()))[:limit]


def integers(value: object) -> list[int]:
    """Also from `"12"` and `"12-14"`."""
    numbers: list[int] = []
    for item in value if isinstance(value, list) else []:
        if span := re.fullmatch(r"(\d{1,6})(?:\s*-\s*(\d{1,6}))?", str(item).strip()):
            numbers += range(int(span[1]), min(int(span[2] or span[1]), int(span[1]) + 50) + 1)
    return list(dict.fromkeys(numbers))
