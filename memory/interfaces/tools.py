"""The MCP tools: their schemas, and checking a call against them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from ..errors import InputError
from ..store.entries import PREFIXES
from ..store.layout import SCOPES
from ..store.sections import VISIBILITIES
from ..texts import prompt

REQUIRED = None
_SCOPES = list(SCOPES)
_VISIBILITIES = list(VISIBILITIES)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    method: str  # of `Memory`
    defaults: Mapping[str, str | int | None]
    choices: Mapping[str, list[str]] = field(default_factory=dict)
    writes: bool = False
    owner_only: bool = False
    may_use_llm: bool = False
    reports_progress: bool = False

    @property
    def description(self) -> str:
        return _descriptions()[self.name][""]

    def schema(self) -> dict[str, Any]:
        """Flat, with no nullable fields: some clients fail on anything else."""
        described = _descriptions()[self.name]
        properties = {
            name: {"type": "integer" if isinstance(default, int) else "string"}
            | ({} if default is REQUIRED else {"default": default})
            | ({"enum": self.choices[name]} if name in self.choices else {})
            | ({"description": described[name]} if name in described else {})
            for name, default in self.defaults.items()
        }
        required = [name for name, default in self.defaults.items() if default is REQUIRED]
        return {
            "type": "object",
            "properties": properties,
            **({"required": required} if required else {}),
            "additionalProperties": False,
        }

    def check(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Models send null for "not set", and numbers as strings; both are taken as meant."""
        if unknown := [name[:40] for name in given if name not in self.defaults][:10]:
            raise InputError(f"`{self.name}` has no argument {', '.join(unknown)}. Valid: {', '.join(self.defaults)}.")
        for name, default in self.defaults.items():
            if default is REQUIRED and given.get(name) is None:
                raise InputError(f"`{name}` is required.")
        return {name: _typed(name, value, self.defaults[name]) for name, value in given.items() if value is not None}


_READ = {"keywords": "", "project": "", "as_of": ""}
TOOLS = (
    ToolSpec(
        "recall",
        "recall",
        {"query": REQUIRED, "scope": "memory", **_READ, "max_tokens": 1500, "max_files": 0},
        {"scope": _SCOPES},
        may_use_llm=True,
        reports_progress=True,
    ),
    ToolSpec("recall_quick", "recall_quick", {"query": REQUIRED}),
    ToolSpec(
        "recall_deep",
        "recall_deep",
        {"query": REQUIRED, **_READ, "max_tokens": 3000},
        may_use_llm=True,
        reports_progress=True,
    ),
    ToolSpec(
        "store_decision",
        "store",
        {"statement": REQUIRED, "type": "decision", "area": "general"}
        | dict.fromkeys(("reason", "key", "replaces", "project", "since"), "")
        | {"visibility": "private"},
        {"type": list(PREFIXES), "visibility": _VISIBILITIES},
        writes=True,
        owner_only=True,
    ),
    ToolSpec(
        "write_daily_log",
        "log",
        {"text": REQUIRED, "title": "", "project": "", "date": "", "visibility": ""},
        writes=True,
    ),
    ToolSpec(
        "memory_search",
        "search",
        {"query": REQUIRED, "limit": 6, "scope": "memory", "collection": "all", "project": "", "as_of": ""},
        {"scope": _SCOPES, "collection": ["all", *_VISIBILITIES]},
    ),
    ToolSpec("memory_get", "get", {"path": "", "from_line": 1, "lines": 60, "id": ""}),
    ToolSpec("memory_forget", "forget", {"target": REQUIRED, "reason": ""}, writes=True, owner_only=True),
    ToolSpec("memory_overview", "overview", {"project": ""}),
)


def _typed(name: str, value: object, default: object) -> str | int:
    if not isinstance(default, int):
        if isinstance(value, bool) or not isinstance(value, str | int | float):
            raise InputError(f"`{name}` must be a string.")
        return str(value)
    if whole := re.fullmatch(r"(-?\d{1,15})(?:\.0)?", str(value).strip()):
        return int(whole[1])
    raise InputError(f"`{name}` must be a whole number.")


@cache
def _descriptions() -> dict[str, dict[str, str]]:
    """For each tool, its own description under "" and those of its arguments."""
    described = {}
    for section in prompt("tools").split("## ")[1:]:
        name, description, *_ = section.split("\n\n")
        described[name] = {"": description.strip(), **dict(re.findall(r"^- (\w+): (.*)", section, re.M))}
    return described
