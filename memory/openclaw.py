"""OpenClaw's own configuration: where it is, and what it says about workspaces."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .errors import SettingsError
from .store.decoding import decode

MAX_INCLUDE_DEPTH = 10
MAX_FILE_BYTES = 2_000_000
_VARIABLE = re.compile(r"\$(\$?)\{([A-Z_][A-Z0-9_]*)\}")
_DOTENV_LINE = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|(.*?))(?:[ \t]+#.*)?[ \t\r]*$""",
    re.M,
)


@dataclass(frozen=True, repr=False)
class OpenClaw:
    home: Path
    state: Path
    config_path: Path
    config: Mapping[str, Any]
    variables: Mapping[str, str]

    def get(self, *keys: str) -> Any:
        return dig(self.config, *keys)

    def expand(self, value: object) -> str:
        """A config string with `${NAME}` filled in; empty when a name is unset."""
        if not isinstance(value, str):
            return ""
        if any(not literal and name not in self.variables for literal, name in _VARIABLE.findall(value)):
            return ""
        return _VARIABLE.sub(lambda m: m[0][1:] if m[1] else self.variables[m[2]], value).strip()

    def agents(self) -> dict[str, Any]:
        entries, older = self.get("agents", "entries"), self.get("agents", "list")
        if isinstance(entries, dict):
            return entries
        listed = older if isinstance(older, list) else []
        return {str(agent.get("id", "main")): agent for agent in listed if isinstance(agent, dict)}

    def workspaces(self) -> dict[str, Path]:
        """Each agent's workspace, the default agent's first."""
        agents = self.agents() or {"main": {}}
        names = sorted(agents, key=lambda name: (not dig(agents[name], "default"), name != "main"))
        common = self._path(self.get("agents", "defaults", "workspace"))
        default = common or self._path(self.variables.get("OPENCLAW_WORKSPACE_DIR")) or self.state / "workspace"
        found = {}
        for name in names:
            separate = common / name if common else self.state / f"workspace-{name}"
            uses_default = name == names[0] and (len(names) == 1 or not separate.is_dir())
            found[name] = self._path(dig(agents[name], "workspace")) or (default if uses_default else separate)
        return found

    def agent_of(self, workspace: Path) -> str | None:
        return next((name for name, path in self.workspaces().items() if path.resolve() == workspace), None)

    def _path(self, value: object) -> Path | None:
        text = self.expand(value)
        if not text:
            return None
        return self.home / text[2:] if text[:2] in ("~", "~/", "~\\") else self.state / text


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def epoch_seconds(moment: float) -> float:
    """OpenClaw writes a time in seconds or in milliseconds."""
    return moment / 1000 if moment > 1e11 else moment


def load(environ: Mapping[str, str]) -> OpenClaw:
    home = Path(environ.get("OPENCLAW_HOME") or Path.home()).expanduser()
    state = _state_folder(environ, home)
    named = environ.get("OPENCLAW_CONFIG_PATH")
    candidates = [Path(named).expanduser()] if named else [state / "openclaw.json", state / "clawdbot.json"]
    path = next((path for path in candidates if path.is_file()), candidates[0])
    roots = [str(path.parent), *filter(None, environ.get("OPENCLAW_INCLUDE_ROOTS", "").split(os.pathsep))]
    config = _read(path, [Path(root).expanduser().resolve() for root in roots], 0) if path.is_file() else {}
    if not isinstance(config, dict):
        raise SettingsError(f"OpenClaw's config {path} is not a JSON5 object. Repair it.")
    inline = {**_strings(config.get("env")), **_strings(dig(config, "env", "vars"))}
    return OpenClaw(home, state, path, config, {**inline, **_dotenv(state / ".env"), **_strings(environ)})


def read_json5(path: Path) -> Any:
    import json

    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise ValueError("it is larger than 2 MB")
        text = decode(path.read_bytes())
        try:
            return json.loads(text)  # a hundred times faster, and most configs are plain JSON
        except ValueError:
            import json5

            return json5.loads(text)
    except (OSError, ValueError, RecursionError) as error:
        raise SettingsError(f"Cannot read {path}: {error}. Repair that file.") from None


def _state_folder(environ: Mapping[str, str], home: Path) -> Path:
    if named := environ.get("OPENCLAW_STATE_DIR"):
        return Path(named).expanduser()
    profile = environ.get("OPENCLAW_PROFILE", "")
    if profile and profile.lower() != "default":
        return home / f".openclaw-{profile}"
    current, legacy = home / ".openclaw", home / ".clawdbot"
    return legacy if legacy.is_dir() and not current.is_dir() else current


def _read(path: Path, roots: list[Path], depth: int) -> Any:
    def resolve(value: Any) -> Any:
        if isinstance(value, list):
            return [resolve(item) for item in value]
        if not isinstance(value, dict):
            return value
        own = {key: resolve(item) for key, item in value.items() if key != "$include"}
        if "$include" not in value:
            return own
        merged: Any = {}
        for name in value["$include"] if isinstance(value["$include"], list) else [value["$include"]]:
            target = (path.parent / str(name)).resolve()
            if not any(target.is_relative_to(root) for root in roots):
                raise SettingsError(f"{path} includes {name}, which is outside OpenClaw's config folder.")
            if depth >= MAX_INCLUDE_DEPTH:
                raise SettingsError(f"{path} nests $include too deeply, or in a circle. Repair that file.")
            merged = _merge(merged, _read(target, roots, depth + 1))
        return _merge(merged, own) if own else merged

    return resolve(read_json5(path))


def _merge(base: Any, over: Any) -> Any:
    if isinstance(base, dict) and isinstance(over, dict):
        return base | {key: _merge(base.get(key), value) for key, value in over.items()}
    return over


def _strings(table: object) -> dict[str, str]:
    items = table.items() if isinstance(table, Mapping) else ()
    return {name: value for name, value in items if isinstance(value, str) and value}


def _dotenv(path: Path) -> dict[str, str]:
    try:
        text = decode(path.read_bytes())
    except OSError:
        return {}
    return _strings({name: "".join(value) for name, *value in _DOTENV_LINE.findall(text)})
