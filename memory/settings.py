"""Settings, from three places: a flag beats the environment, which beats `config.toml`."""

import os
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

import platformdirs

from . import openclaw
from .errors import InputError, SettingsError
from .store.access import ACCESS_LEVELS, OWNER
from .store.decoding import decode

NAMES = (
    *("workspace", "extra_dirs", "project", "cache", "models", "embedder", "access"),
    *("llm", "worker_llm", "llm_base_url", "llm_api_key", "llm_max_calls", "llm_max_tokens", "llm_deadline"),
    *("hook_min_score", "capture_exclude"),
)
HOOK_LOG = "hook.log"  # in the cache folder
DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
WORKSPACE_VARIABLES = ("QUOTH_WORKSPACE", "RECALL_WORKSPACE", "OPENCLAW_WORKSPACE")
_WINDOWS_PATH = re.compile(r"[A-Za-z]:[\\/]|\\\\")


@dataclass(frozen=True)
class LlmSettings:
    model: str
    origin: str  # of `model`
    worker: str
    base_url: str = field(repr=False)
    api_key: str = field(repr=False)
    max_calls: int  # these three bound one question
    max_tokens: int
    deadline: float


@dataclass(frozen=True)
class Settings:
    workspace: Path
    workspace_origin: str
    workspace_is_default: bool
    extra_dirs: tuple[Path, ...]
    project: str
    cache: Path
    models: str
    embedder: str
    access: str
    llm: LlmSettings
    hook_min_score: float
    capture_exclude: tuple[Path, ...]
    openclaw_agent: str  # whose workspace this is, if any
    timezone: tzinfo | None

    def require_workspace(self) -> None:
        """Only the default workspace may be missing: the first write makes it."""
        if not os.path.isdir(self.workspace) and (not self.workspace_is_default or os.path.lexists(self.workspace)):
            raise SettingsError(
                f"The workspace {self.workspace} (from {self.workspace_origin}) is not a folder. "
                f'Correct the path, or create it with `quoth init "{self.workspace}"`.'
            )

    def require_owner(self) -> None:
        if self.access != OWNER:
            raise InputError("A shared caller can only read, and add `learning` logs with `write_daily_log`.")
        self.require_workspace()

    def now(self) -> datetime:
        return datetime.now().astimezone(self.timezone)


@dataclass(frozen=True)
class _Value:
    text: str
    origin: str
    base: Path | None = None  # what a relative path is relative to; None for the working directory


def config_folder() -> Path:
    return platformdirs.user_config_path("quoth", appauthor=False)


def load(**flags: str | os.PathLike[str] | None) -> Settings:
    if unknown := sorted(set(flags) - set(NAMES)):
        raise SettingsError(f"Unknown settings: {', '.join(unknown)}. Valid: {', '.join(NAMES)}.")
    values = _from_file(config_folder() / "config.toml") | _from_environment(os.environ)
    values |= {name: _Value(os.fspath(value), f"the `{name}` argument") for name, value in flags.items() if value}
    workspace, origin = _workspace(values.get("workspace"))
    cache = values.get("cache")
    agent, zone = _as_openclaw_knows(workspace)

    def text(name: str) -> str:
        return values[name].text if name in values else ""

    return Settings(
        workspace=workspace,
        workspace_origin=origin,
        workspace_is_default="workspace" not in values,
        extra_dirs=_paths(values.get("extra_dirs")),
        project=text("project"),
        cache=_path(cache) if cache else platformdirs.user_cache_path("quoth", appauthor=False),
        models=_choice(values.get("models"), "auto", "cached", "off"),
        access=_choice(values.get("access"), *ACCESS_LEVELS),
        embedder=_embedder(values.get("embedder")),
        llm=LlmSettings(
            model=text("llm"),
            origin=values["llm"].origin if "llm" in values else "",
            worker=text("worker_llm"),
            base_url=text("llm_base_url"),
            api_key=text("llm_api_key"),
            max_calls=int(_number(values.get("llm_max_calls"), 30, 1)),
            max_tokens=int(_number(values.get("llm_max_tokens"), 60_000, 1000)),
            deadline=_number(values.get("llm_deadline"), 45, 0.1),
        ),
        hook_min_score=_number(values.get("hook_min_score"), 0.45, 0, 1),
        capture_exclude=_paths(values.get("capture_exclude")),
        openclaw_agent=agent,
        timezone=_timezone(zone),
    )


def _from_environment(environ: Mapping[str, str]) -> dict[str, _Value]:
    variables = [("workspace", variable) for variable in reversed(WORKSPACE_VARIABLES)]
    variables += [(name, f"QUOTH_{name.upper()}") for name in NAMES]
    return {name: _Value(text, var) for name, var in variables if (text := environ.get(var, "").strip())}


def _from_file(path: Path) -> dict[str, _Value]:
    try:
        table = tomllib.loads(decode(path.read_bytes()))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, tomllib.TOMLDecodeError) as error:
        raise SettingsError(f"Cannot read {path}: {error}. Repair or remove that file.") from None
    if unknown := sorted(set(table) - set(NAMES)):
        raise SettingsError(f"{path} has unknown settings: {', '.join(unknown)}. Valid: {', '.join(NAMES)}.")
    texts = {
        name: os.pathsep.join(map(str, value)) if isinstance(value, list) else str(value).strip()
        for name, value in table.items()
    }
    return {name: _Value(text, f"`{name}` in {path}", path.parent) for name, text in texts.items() if text}


def _choice(value: _Value | None, default: str, *others: str) -> str:
    if value and value.text.lower() not in (default, *others):
        raise SettingsError(f"{value.origin} is {value.text!r}; use one of: {', '.join((default, *others))}.")
    return value.text.lower() if value else default


def _number(value: _Value | None, default: float, least: float, most: float = 1e9) -> float:
    if value is None:
        return default
    with suppress(ValueError):
        if least <= (number := float(value.text)) <= most:
            return number
    bounds = f"{least:g} or more" if most >= 1e9 else f"from {least:g} to {most:g}"
    raise SettingsError(f"{value.origin} is {value.text!r}; use a number, {bounds}.")


def _embedder(value: _Value | None) -> str:
    if value is None:
        return DEFAULT_EMBEDDER
    is_hub_name = re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", value.text) and not _path(value).is_dir()
    return value.text if is_hub_name else str(_path(value))


def _path(value: _Value) -> Path:
    if os.name != "nt" and _WINDOWS_PATH.match(value.text):
        raise SettingsError(
            f"{value.origin} is {value.text}, a Windows path, and this is not Windows. "
            "Give the folder as this system names it (under WSL: /mnt/c/…)."
        )
    # MCP clients start servers without a shell, so nothing has expanded these yet.
    path = os.path.expanduser(os.path.expandvars(value.text))
    return Path(os.path.realpath(os.path.join(value.base or "", path)))


def _paths(value: _Value | None) -> tuple[Path, ...]:
    if value is None:
        return ()
    parts = [value.text] if os.name != "nt" and _WINDOWS_PATH.match(value.text) else value.text.split(os.pathsep)
    paths = (_path(_Value(part.strip(), value.origin, value.base)) for part in parts if part.strip())
    return tuple(dict.fromkeys(paths))


def _workspace(named: _Value | None) -> tuple[Path, str]:
    if named:
        return _path(named), named.origin
    default = Path.home() / ".quoth" / "workspace"
    if not default.is_dir():
        theirs = next(iter(openclaw.load(os.environ).workspaces().values()))
        if theirs.is_dir():
            return theirs.resolve(), "OpenClaw's workspace"
    return default.resolve(), "the default"


def _as_openclaw_knows(workspace: Path) -> tuple[str, str]:
    """The agent whose workspace this is, and its user's time zone."""
    try:
        claw = openclaw.load(os.environ)
    except SettingsError:  # another tool's broken config must not stop a workspace that was named
        return "", ""
    agent = claw.agent_of(workspace) or ""
    return agent, claw.expand(claw.get("agents", "defaults", "userTimezone")) if agent else ""


def _timezone(theirs: str) -> tzinfo | None:
    """None stands for the host's zone, looked up at each call so that it follows daylight saving."""
    for name in filter(None, (theirs, os.environ.get("TZ", "").lstrip(":"))):
        try:
            return ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            continue
    return None
