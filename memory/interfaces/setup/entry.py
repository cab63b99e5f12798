"""A client's entry for Quoth: what set-up writes into it, and what its owner wrote there that stays."""

import os
from dataclasses import dataclass
from typing import Any

from ...errors import SettingsError
from ...llm.providers import PROVIDERS, provider_named
from ...settings import WORKSPACE_VARIABLES, Settings
from ...store.access import OWNER
from .clients import SERVER_NAME, Client
from .places import Place

# Without these, a client that filters the environment would find another `config.toml`, index or OpenClaw.
_LOCATIONS = (
    *("XDG_CONFIG_HOME", "XDG_CACHE_HOME", "TIKTOKEN_CACHE_DIR", "HF_HOME"),
    *("OPENCLAW_HOME", "OPENCLAW_STATE_DIR", "OPENCLAW_CONFIG_PATH", "OPENCLAW_WORKSPACE_DIR"),
)
_WORKSPACE_FLAGS = ("--workspace", "-w")


@dataclass(frozen=True)
class Options:
    workspace: str | None = None
    llm: str | None = None
    access: str | None = None
    hooks: bool = False


def build(client: Client, place: Place, command: tuple[str, ...], options: Options, shell: Settings) -> dict[str, Any]:
    entry = _checked(place)
    workspace, flags = _serve_options(entry.get("args") or [])
    env = (entry.get("env") or {}) | _carried(shell) | ({"QUOTH_WORKSPACE": workspace} if workspace else {})
    # The client's own variables would beat what these flags put into `config.toml`.
    for name in (*(WORKSPACE_VARIABLES if options.workspace else ()), *(["QUOTH_LLM"] if options.llm else ())):
        env.pop(name, None)
    if options.access and (options.access != OWNER or shell.access != OWNER):
        env["QUOTH_ACCESS"] = options.access
    elif options.access:
        env.pop("QUOTH_ACCESS", None)
    elif os.environ.get("QUOTH_ACCESS", "").strip() and shell.access != OWNER:  # only a flag widens access
        env["QUOTH_ACCESS"] = shell.access
    entry |= {"command": command[0], "args": [*command[1:], "serve", *flags]}
    entry |= {name: value for name, value in client.defaults.items() if name not in entry}
    if env or entry.get("env"):
        entry["env"] = env
    if client.forwards_by_name and (names := _key_variables(options.llm or shell.llm.model)):
        listed = entry.get("env_vars") or []
        entry["env_vars"] = [*listed, *(name for name in names if name not in listed)]
    if entry.get("enabled") is False:
        entry["enabled"] = True
    return entry


def _checked(place: Place) -> dict[str, Any]:
    entry = place.entry()
    if "url" in entry:
        raise SettingsError(
            f"{place.document.path} has a remote server called `{SERVER_NAME}`. Nothing was changed. "
            "Rename it, or take it out with --remove, then run this again."
        )
    for key, kind, wanted in (("args", list, "a list"), ("env_vars", list, "a list"), ("env", dict, "a set of names")):
        if entry.get(key) is not None and not isinstance(entry[key], kind):
            raise place.document.malformed((*place.keys, key), wanted)
    return entry


def _serve_options(arguments: list[Any]) -> tuple[str, list[str]]:
    """The workspace that an earlier command named, and the other options that it gave to `serve`."""
    words, workspace, flags, is_past_serve = iter(map(str, arguments)), "", [], False
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in _WORKSPACE_FLAGS:
            workspace = value if equals else next(words, "")
        elif is_past_serve:
            flags.append(word)
        else:
            is_past_serve = word == "serve"
    return workspace, flags


def _carried(shell: Settings) -> dict[str, str]:
    """The shell's variables that the server needs too. None of them is secret or sends notes anywhere."""
    resolved = {
        "QUOTH_CACHE": str(shell.cache),
        "QUOTH_MODELS": shell.models,
        "QUOTH_EMBEDDER": shell.embedder,
        "QUOTH_EXTRA_DIRS": os.pathsep.join(map(str, shell.extra_dirs)),
        "OPENCLAW_PROFILE": os.environ.get("OPENCLAW_PROFILE", ""),
        "OPENCLAW_INCLUDE_ROOTS": os.environ.get("OPENCLAW_INCLUDE_ROOTS", ""),
        **{name: os.path.abspath(os.path.expanduser(os.environ.get(name, ""))) for name in _LOCATIONS},
    }
    return {name: value for name, value in resolved.items() if os.environ.get(name, "").strip()}


def _key_variables(llm: str) -> list[str]:
    """What this choice of LLM reads. A key goes with its address, or a gateway's key would reach the vendor."""
    if llm.lower() in ("", "off"):
        return []
    if llm.lower() == "auto":
        providers = [p for p in PROVIDERS if any(os.environ.get(name) for name in p.key_variables.split())]
    else:
        providers = list(filter(None, [provider_named(llm.partition("/")[0])]))
    theirs = " ".join(f"{provider.key_variables} {provider.url_variable}" for provider in providers)
    return [*theirs.split(), "QUOTH_LLM_API_KEY", "QUOTH_LLM_BASE_URL"]
