"""The YAML block that may open a note."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from .layout import day_in

MAX_LINES = 200
MAX_YAML_CHARACTERS = 8000
_FIELD = re.compile(r"([\w-]+)[ \t]*:[ \t]*(.*)")


@dataclass(frozen=True)
class FrontMatter:
    line_count: int = 0
    topic: str = ""
    description: str = ""
    day: date | None = None


def read_front_matter(lines: Sequence[str]) -> FrontMatter:
    if not lines or lines[0].rstrip() != "---":
        return FrontMatter()
    end = next((n for n, line in enumerate(lines[1:MAX_LINES], 1) if line.rstrip() in ("---", "...")), 0)
    body = lines[1:end] if end else []
    first = next((line for line in body if line.strip() and not line.startswith("#")), "")
    if not _FIELD.match(first) or any(line.startswith("## ") for line in body):
        return FrontMatter()  # a horizontal rule
    fields = _as_yaml("\n".join(body)) or _as_plain_lines(body)
    return FrontMatter(
        line_count=end + 1,
        topic=fields.get("topic") or fields.get("name") or fields.get("title", ""),
        description=fields.get("description", ""),
        day=day_in(fields.get("date", "")),
    )


def _as_yaml(text: str) -> dict[str, str]:
    import yaml

    if len(text) > MAX_YAML_CHARACTERS:
        return {}
    try:
        parsed = yaml.load(text, Loader=yaml.BaseLoader)  # builds only strings, lists and dicts
    except (yaml.YAMLError, RecursionError, ValueError):
        return {}
    items = parsed.items() if isinstance(parsed, dict) else ()
    return {
        key.lower(): " ".join(value.encode(errors="replace").decode().split())
        for key, value in items
        if isinstance(value, str)
    }


def _as_plain_lines(lines: Sequence[str]) -> dict[str, str]:
    """Models write front matter that is not valid YAML, such as `description: plan: phase two`."""
    return {match[1].lower(): match[2].strip(" \t\"'") for line in lines if (match := _FIELD.match(line))}
