"""Starting the server as a client would: its command, its environment and its working folder."""

import logging
import os
import re
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TextIO

import anyio
import mcp
from mcp.client.stdio import get_default_environment, stdio_client

from ...results import Report
from .clients import Client

_SECONDS = 60  # after which clients give up
_VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")


@dataclass(frozen=True)
class Start:
    command: str
    args: list[str]
    env: dict[str, str] = field(repr=False)
    cwd: Path


def start_of(client: Client, entry: Mapping[str, Any]) -> Start:
    def expand(value: object) -> str:
        if not client.expands_variables:
            return str(value)
        return _VARIABLE.sub(lambda m: os.environ.get(m[1]) or (m[0] if m[2] is None else m[2]), str(value))

    env = dict(os.environ) if client.inherits_environment else get_default_environment()
    if client.starts_bare and sys.platform != "win32":
        env["PATH"] = ""
    if client.forwards_by_name:
        env |= {name: os.environ[name] for name in map(str, entry.get("env_vars") or ()) if name in os.environ}
    env |= {name: expand(value) for name, value in (entry.get("env") or {}).items()}
    cwd = Path(Path.home().anchor) if client.starts_bare else Path(expand(entry.get("cwd") or Path.cwd()))
    return Start(entry["command"], entry["args"], env, cwd)


@contextmanager
def environment_of(start: Start) -> Iterator[None]:
    """Lets this process read the settings that the server will, before anything is written."""
    own = dict(os.environ)
    try:
        os.environ.clear()
        os.environ.update(start.env)
        yield
    finally:
        os.environ.clear()
        os.environ.update(own)


def check(start: Start) -> Report:
    logging.getLogger("mcp").setLevel(logging.CRITICAL)  # its tracebacks would bury the server's own words
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            return anyio.run(_converse, start, log)
        except (OSError, mcp.MCPError, ExceptionGroup) as error:
            log.seek(0)
            return Report(log.read().strip()[-1000:] or _cause(error), ok=False)


async def _converse(start: Start, log: TextIO) -> Report:
    server = mcp.StdioServerParameters(command=start.command, args=start.args, env=start.env, cwd=start.cwd)
    with anyio.fail_after(_SECONDS):
        async with mcp.Client(stdio_client(server, log), mode="legacy") as session:
            tools = (await session.list_tools()).tools
            overview = await session.call_tool("memory_overview", {})
    if overview.is_error:
        return Report(" ".join(getattr(block, "text", "") for block in overview.content), ok=False)
    return Report(f"it listed {len(tools)} tools and answered `memory_overview`.")


def _cause(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return _cause(error.exceptions[0])
    return f"no answer within {_SECONDS} seconds" if isinstance(error, TimeoutError) else str(error)
