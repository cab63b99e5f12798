"""Recall in one call, for scripts."""

import sys
from collections.abc import Mapping
from typing import Any

from .api import Folder, Memory
from .errors import InputError
from .results import Reply

_OVERRIDES = ("keywords", "project", "as_of", "max_tokens", "max_files")


def recall(
    query: str,
    scope: str = "memory",
    workspace: Folder | None = None,
    verbose: bool = False,
    config_overrides: Mapping[str, Any] | None = None,
) -> str:
    """The reply of the `recall` tool. `config_overrides` takes its other arguments; `verbose` explains on stderr."""
    if unknown := sorted(set(config_overrides or ()) - set(_OVERRIDES)):
        raise InputError(f"`config_overrides` has unknown keys: {', '.join(unknown)}. Valid: {', '.join(_OVERRIDES)}.")
    return _text(Memory(workspace).recall(query, scope, **(config_overrides or {})), verbose)


def recall_quick(query: str, verbose: bool = False, workspace: Folder | None = None) -> str:
    """The reply of the `recall_quick` tool."""
    return _text(Memory(workspace).recall_quick(query), verbose)


def recall_deep(query: str, verbose: bool = False, workspace: Folder | None = None) -> str:
    """The reply of the `recall_deep` tool."""
    return _text(Memory(workspace).recall_deep(query), verbose)


def _text(reply: Reply, verbose: bool) -> str:
    if verbose:
        print(*reply.trace, sep="\n", file=sys.stderr)
    return reply.text
