"""What differs between clients: where their files are, and how they start a server."""

import os
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ... import openclaw
from .documents import Syntax

SERVER_NAME = "quoth"
_EVENTS = ("SessionStart", "UserPromptSubmit", "Stop")


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    config: Path
    next_step: str
    syntax: Syntax = Syntax.JSON
    servers: tuple[str, ...] = ("mcpServers",)  # the keys that lead to its servers
    defaults: Mapping[str, object] = field(default_factory=dict)  # for our entry, unless its owner set them
    follows_includes: bool = False
    inherits_environment: bool = False
    forwards_by_name: bool = False  # passes on the variables that `env_vars` lists
    expands_variables: bool = False  # `${NAME}` in its config
    starts_bare: bool = False  # in the root folder, with no PATH to speak of
    hooks: Path | None = None
    events: tuple[str, ...] = ()
    hooks_use_powershell: bool = False
    hooks_step: str = ""


def named(name: str) -> Client:
    return _CLIENTS[name]()


def _claude_desktop() -> Client:
    return Client(
        "claude-desktop",
        "Claude Desktop",
        desktop_folder(sys.platform) / "claude_desktop_config.json",
        "Quit Claude Desktop fully, then start it again.",
        starts_bare=True,
    )


def desktop_folder(platform: str) -> Path:
    if platform == "darwin":
        return Path.home() / "Library" / "Application Support" / "Claude"
    if platform != "win32":
        return _folder("XDG_CONFIG_HOME", ".config") / "Claude"
    # The Store's build has a private %APPDATA%, whose files hide those in the real one.
    usual = _folder("APPDATA", "AppData/Roaming") / "Claude"
    private = sorted(_folder("LOCALAPPDATA", "AppData/Local").glob("Packages/Claude_*/LocalCache/Roaming/Claude"))
    in_use = (folder for folder in (*private, usual) if (folder / "claude_desktop_config.json").is_file())
    return next(in_use, private[0] if private else usual)


def _claude_code() -> Client:
    return Client(
        "claude-code",
        "Claude Code",
        _folder("CLAUDE_CONFIG_DIR", "") / ".claude.json",
        "Start a new Claude Code session; `/mcp` lists Quoth.",
        defaults={"type": "stdio"},
        inherits_environment=True,
        expands_variables=True,
        hooks=_folder("CLAUDE_CONFIG_DIR", ".claude") / "settings.json",
        events=(*_EVENTS, "PreCompact"),
    )


def _codex() -> Client:
    folder = _folder("CODEX_HOME", ".codex")
    return Client(
        "codex",
        "Codex",
        folder / "config.toml",
        "Start a new Codex session; `/mcp` lists Quoth.",
        Syntax.TOML,
        ("mcp_servers",),
        # Codex begins its first turn without an optional server that takes a second to start.
        defaults={"required": True, "startup_timeout_sec": 30},
        forwards_by_name=True,
        hooks=folder / "hooks.json",
        events=_EVENTS,
        hooks_use_powershell=sys.platform == "win32",
        hooks_step="Codex runs new or changed hooks only after you trust them with `/hooks`.",
    )


def _cursor() -> Client:
    config = Path.home() / ".cursor" / "mcp.json"
    return Client("cursor", "Cursor", config, "Restart Cursor.", Syntax.JSON5, expands_variables=True)


def _openclaw() -> Client:
    return Client(
        "openclaw",
        "OpenClaw",
        openclaw.load(os.environ).config_path.absolute(),
        f"`openclaw mcp probe {SERVER_NAME}` lists Quoth's tools.",
        Syntax.JSON5,
        ("mcp", "servers"),
        follows_includes=True,
        expands_variables=True,
    )


def _folder(variable: str, in_home: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / in_home).expanduser().absolute()


_CLIENTS: dict[str, Callable[[], Client]] = {
    "claude-desktop": _claude_desktop,
    "claude-code": _claude_code,
    "codex": _codex,
    "cursor": _cursor,
    "openclaw": _openclaw,
}
