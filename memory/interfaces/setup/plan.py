"""Working out every change that a set-up needs, without making any.

`config.toml` gets what all clients, hooks and the CLI must agree on: the workspace and the LLM.
Access belongs to one client, so it goes into that client's entry and onto its hooks' command.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ... import settings
from ...errors import InputError
from ...llm.model import Choice
from ...llm.resolution import resolve
from ...settings import Settings
from . import documents, entry, hook_entries, places, probe
from .clients import SERVER_NAME, Client
from .documents import Document, Syntax
from .entry import Options
from .files import Change

_LLM_COMPANIONS = ("worker_llm", "llm_base_url")


@dataclass(frozen=True)
class Plan:
    changes: list[Change]
    entry: Mapping[str, Any]
    start: probe.Start
    served: Settings  # as the client's server will read them
    llm: Choice
    hook_command: str  # empty without hooks
    notes: list[str]


def for_setup(client: Client, command: tuple[str, ...], options: Options) -> Plan:
    shared = documents.read(settings.config_folder() / "config.toml", Syntax.TOML)
    place = places.find(client)
    hooks = documents.read(client.hooks, Syntax.JSON) if client.hooks else None
    shell = settings.load(workspace=options.workspace)
    ours = entry.build(client, place, command, options, shell)
    has_own_workspace = any(ours.get("env", {}).get(name) for name in settings.WORKSPACE_VARIABLES)
    pins = ({} if has_own_workspace else _workspace_pin(shared, shell)) | _llm_pins(options.llm)
    start = probe.start_of(client, ours)
    with probe.environment_of(start):
        served = settings.load(**_in_force(pins))
        llm = resolve(served)
    (served if has_own_workspace else shell).require_workspace()

    verb = "update" if place.is_taken else "add"
    changes = [
        shared.change((), shared.value | pins, _describe_pins(shared, pins)),
        place.document.change(place.keys, ours, f"{verb} the server `{SERVER_NAME}`"),
    ]
    hook_command = ""
    # Hooks from an earlier run follow the entry, or they would go on reading what the client no longer may.
    if hooks and (options.hooks or hook_entries.are_installed(hooks)):
        words = [*command, "hook", *(["--workspace", str(served.workspace)] if has_own_workspace else [])]
        words += ["--access", served.access] if "QUOTH_ACCESS" in ours.get("env", {}) else []
        hook_command = hook_entries.command_line(words, for_powershell=client.hooks_use_powershell)
        table = hook_entries.with_ours(hooks, client.events if options.hooks else (), hook_command)
        changes.append(hooks.change(hook_entries.KEYS, table, "set Quoth's hooks"))
    notes = [*_unseen(client, start, pins), *_encodings(client, place.document, hooks if hook_command else None)]
    if hook_command:
        # Unlike the server, hooks get the whole environment of the shell that started the client.
        in_shell = settings.load(**_in_force(pins) | {"workspace": str(served.workspace), "access": served.access})
        if (hooks_llm := resolve(in_shell)).main and hooks_llm.main != llm.main:
            notes.append(f"Started from this shell, hooks send conversations to {hooks_llm.main.name} to digest them.")
    if has_own_workspace:
        notes.append(f"{client.title}'s entry names a workspace of its own. --workspace makes it share the common one.")
    return Plan([change for change in changes if change], ours, start, served, llm, hook_command, notes)


def for_removal(client: Client) -> list[Change]:
    place = places.find(client)
    changes = [place.document.change(place.keys, None, f"remove the server `{SERVER_NAME}`")]
    if client.hooks and hook_entries.are_installed(hooks := documents.read(client.hooks, Syntax.JSON)):
        changes.append(
            hooks.change(hook_entries.KEYS, hook_entries.without_ours(hooks) or None, "remove Quoth's hooks")
        )
    return [change for change in changes if change]


def _workspace_pin(shared: Document, shell: Settings) -> dict[str, str]:
    """A pin that is in force keeps its spelling: `~/notes` may serve several machines."""
    is_in_force = str(shared.path) in shell.workspace_origin
    return {} if is_in_force else {"workspace": str(shell.workspace)}


def _llm_pins(llm: str | None) -> dict[str, str]:
    """The model goes with its address: alone, a model meant for a private endpoint would be sought at its vendor."""
    if not llm:
        return {}
    given = {name: os.environ.get(f"QUOTH_{name.upper()}", "").strip() for name in _LLM_COMPANIONS}
    pins = {"llm": llm} | {name: value for name, value in given.items() if value and llm.lower() != "off"}
    if {"@", "?"} & set(pins.get("llm_base_url", "")):
        raise InputError(
            "QUOTH_LLM_BASE_URL may hold a credential, and set-up never copies one. Unset it, "
            f"and write it as `llm_base_url` in {settings.config_folder() / 'config.toml'} yourself."
        )
    return pins


def _in_force(pins: Mapping[str, str]) -> dict[str, str]:
    """The pins stand in for a file that is not written yet, which the server's environment beats."""
    return {name: value for name, value in pins.items() if not os.environ.get(f"QUOTH_{name.upper()}", "").strip()}


def _describe_pins(shared: Document, pins: Mapping[str, str]) -> str:
    was = {name: f" (was {old})" for name in ("workspace", "llm") if (old := shared.value.get(name))}
    changed = (f"{name} = {new}{was.get(name, '')}" for name, new in pins.items() if shared.value.get(name) != new)
    return f"set {', '.join(changed)}, for every client and hook"


def _unseen(client: Client, start: probe.Start, pins: Mapping[str, str]) -> Iterator[str]:
    variables = {f"QUOTH_{name.upper()}": name for name in settings.NAMES if name not in ("workspace", "access")}
    for variable, name in variables.items():
        value = os.environ.get(variable, "").strip()
        if value and variable not in start.env and name not in pins:
            yield f"{client.title} will not see this shell's {variable}. To keep it, set `{name}` in config.toml."
        elif name in pins and start.env.get(variable, "").strip() not in ("", pins[name]):
            yield f"{variable} is set for {client.title}, and beats `{name}` in config.toml. Unset it."


def _encodings(client: Client, *files: Document | None) -> Iterator[str]:
    for document in files:
        if document and not document.is_plain_utf8:
            yield f"If {client.title} cannot read {document.path}, save it as UTF-8 without a byte order mark."
