"""Getting the JSON object out of what a model wrote, and the schemas that ask for one."""

import json
import re
from collections.abc import Mapping
from typing import Any

STRINGS = {"type": "array", "items": {"type": "string"}}
INTEGERS = {"type": "array", "items": {"type": "integer"}}
_THOUGHT_END = re.compile(r"</think(?:ing)?>")
_MAX_STARTS = 20


def object_of(**properties: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def parse(text: str, schema: Mapping[str, Any]) -> dict[str, Any] | None:
    """The first whole object whose leading property is a list, outside any reasoning. None for a bad reply."""
    # A server may have swallowed the opening tag, and an unclosed one means that the reply never began.
    return _first_object(_THOUGHT_END.split(text)[-1].partition("<think")[0], schema)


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


def _first_object(text: str, schema: Mapping[str, Any]) -> dict[str, Any] | None:
    leading = next(iter(schema["properties"]))
    for brace in list(re.finditer(r"\{", text))[:_MAX_STARTS]:
        try:
            found, _ = json.JSONDecoder(strict=False).raw_decode(text, brace.start())
        except (ValueError, RecursionError):
            continue
        if isinstance(found.get(leading), list):
            return dict(found)
    return None
