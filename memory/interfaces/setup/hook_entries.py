"""Quoth's hooks among the others in a client's hook file."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from typing import Any

from .documents import Document

KEYS = ("hooks",)
_SECONDS = 10  # a person is waiting; the hook leaves long work to a process of its own
_OURS = re.compile(r"""(?:^|[\s/\\'"])quoth(?:\.exe)?['"]?\s+hook(?:\s|$)""", re.I)
_BARE_WORD = re.compile(r"[\w:/.-]+")


def command_line(words: Sequence[str], *, for_powershell: bool) -> str:
    if sys.platform == "win32":  # Git Bash, which Claude Code uses there, reads a backslash as an escape
        words = [word.replace("\\", "/") for word in words]
    if not for_powershell:
        return shlex.join(words)
    quoted = (word if _BARE_WORD.fullmatch(word) else "'" + re.sub("(['‘’])", r"\1\1", word) + "'" for word in words)
    line = " ".join(quoted)
    return f"& {line}" if line.startswith("'") else line  # without `&`, PowerShell prints a quoted path


def are_installed(document: Document) -> bool:
    return any(any(_ours(groups)) for groups in document.table(KEYS).values())


def with_ours(document: Document, events: Sequence[str], command: str) -> dict[str, Any]:
    """Those that are there keep their position, by which Codex remembers its trust in every hook."""
    table = document.table(KEYS)
    for event in events:
        if not isinstance(groups := table.setdefault(event, []), list):
            raise document.malformed((*KEYS, event), "a list")
        if not any(_ours(groups)):
            groups.append({"hooks": [{"type": "command", "command": command, "timeout": _SECONDS}]})
    for groups in table.values():
        for _, hook in _ours(groups):
            hook["command"] = command
    return table


def without_ours(document: Document) -> dict[str, Any]:
    table = document.table(KEYS)
    for event, groups in list(table.items()):
        for group, hook in list(_ours(groups)):
            group["hooks"].remove(hook)
            if not group["hooks"]:
                groups.remove(group)
            if not groups:
                del table[event]
    return table


def _ours(groups: object) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each of our hooks for one event, with its group."""
    for group in _objects(groups):
        yield from ((group, hook) for hook in _objects(group.get("hooks")) if _OURS.search(str(hook.get("command"))))


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
