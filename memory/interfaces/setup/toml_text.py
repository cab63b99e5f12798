"""Editing TOML so that its comments and layout stay."""

import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any

import tomlkit
from tomlkit.items import InlineTable

from .json_text import is_same

_TABLE_DEPTH = 2  # `[mcp_servers.quoth]` has a header; what it holds is inline, so that it stays one block


def rewrite(text: str, old: Mapping[str, Any], new: Mapping[str, Any]) -> str:
    """`text`, which reads as `old`, changed to read as `new`."""
    # tomlkit would put a new table after its siblings: between the next table and the comment above that.
    added = tomlkit.dumps(_patched(tomlkit.document(), {}, _additions(old, new), 0))
    lines = text if not text or text.endswith("\n") else f"{text}\n"
    appended = f"{lines}\n{added}" if lines and added.startswith("[") else lines + added
    with suppress(tomllib.TOMLDecodeError):
        if is_same(tomllib.loads(appended), new):
            return appended
    return _with_comments(text, tomlkit.dumps(_patched(tomlkit.parse(text), old, new, 0)))


def _additions(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Any]:
    tables = (key for key, value in new.items() if isinstance(value, dict) and isinstance(old.get(key), dict))
    inner = {key: found for key in tables if (found := _additions(old[key], new[key]))}
    return {key: value for key, value in new.items() if key not in old} | inner


def _patched(
    table: MutableMapping[str, Any], old: Mapping[str, Any], new: Mapping[str, Any], depth: int
) -> MutableMapping[str, Any]:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if key in old and is_same(old[key], value):
            continue
        if not isinstance(value, dict):
            table[key] = value
        elif isinstance(old.get(key), dict):
            _patched(table[key], old[key], value, depth + 1)
        else:
            is_inline = depth >= _TABLE_DEPTH or isinstance(table, InlineTable)
            table[key] = _patched(tomlkit.inline_table() if is_inline else tomlkit.table(), {}, value, depth + 1)
    return table


def _with_comments(before: str, after: str) -> str:
    """tomlkit deletes a table with every comment up to the next one, though the last of them describe that one."""
    old, new = before.split("\n"), after.split("\n")
    lines = []
    for action, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        if action != "equal":
            lines += [line for line in old[start:end] if line.lstrip().startswith("#")]
        lines += new[new_start:new_end]
    text = "\n".join(lines)
    return text[:-1] if text.endswith("\n\n") and not before.endswith("\n\n") else text
