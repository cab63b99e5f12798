"""Carrying out a set-up or a removal, and saying what happened."""

import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from ... import settings
from ...errors import InputError
from ...results import Report
from ...store.access import SHARED
from ...upkeep.starting import create_workspace
from . import files, launcher, plan, probe
from .clients import Client
from .entry import Options
from .files import Change


def set_up(client: Client, options: Options, *, dry_run: bool, announce: Callable[[str], None]) -> Report:
    """`announce` hears of a step that takes long."""
    if options.hooks and not client.hooks:
        raise InputError(
            f"Quoth has no hooks for {client.title}, only for claude-code and codex. Run this again without --hooks."
        )
    found = launcher.find()
    planned = plan.for_setup(client, found.command, options)
    files.check_writable(planned.changes)
    lines, workspace = [], planned.served.workspace
    if found.to_install:
        lines.append(f"{'Would install' if dry_run else 'Installed'} a lasting copy of Quoth in {found.to_install}")
    if not workspace.is_dir():
        lines.append(f"{'Would create' if dry_run else 'Created'} the workspace {workspace}")
    if dry_run:
        lines += [
            *_changes(planned.changes, None),
            *_outcome(client, planned),
            "This was a dry run: nothing was changed.",
        ]
        return Report("\n".join(lines))

    if found.to_install:
        announce("This environment is temporary. Installing Quoth into one that lasts…")
        launcher.install(found.to_install)
        planned = plan.for_setup(client, found.command, options)  # the client may have saved its config meanwhile
    if not workspace.is_dir():
        create_workspace(workspace)
    lines += _changes(planned.changes, files.apply(planned.changes))
    lines = [*(lines or [f"{client.title} is set up already; nothing was changed."]), *_outcome(client, planned)]
    started = probe.check(planned.start)
    return Report("\n".join([*lines, *_ending(client, planned, started)]), ok=started.ok)


def remove(client: Client, *, dry_run: bool) -> Report:
    changes = plan.for_removal(client)
    if not changes:
        return Report(f"Quoth is not set up in {client.config}; nothing was changed.")
    files.check_writable(changes)
    lines = _changes(changes, None if dry_run else files.apply(changes))
    return Report("\n".join([*lines, f"Your notes and {settings.config_folder() / 'config.toml'} stay as they are."]))


def _changes(changes: Sequence[Change], backups: Mapping[Path, Path] | None) -> Iterator[str]:
    """`backups` is None in a dry run. No line of a config is shown: the others' entries hold keys."""
    for change in changes:
        verb = "create" if change.before is None else "change"
        yield f"{f'Would {verb}' if backups is None else f'{verb.title()}d'} {change.path}: {change.summary}"
        if backups and change.path in backups:
            yield f"  backup: {backups[change.path]}"


def _outcome(client: Client, planned: plan.Plan) -> Iterator[str]:
    yield f"Server: {shlex.join([planned.start.command, *planned.start.args])}"
    if env := planned.entry.get("env"):
        yield f"  with: {', '.join(env)}"
    if planned.hook_command:
        yield f"Hooks: {planned.hook_command}"
    yield f"Memory is in {planned.served.workspace}. {planned.llm.describe()}"
    if planned.served.access == SHARED:
        yield f"Access is shared: {client.title} sees only what you made public."
    if planned.llm.is_broken:
        yield (
            f"Warning: started by {client.title}, Quoth cannot use that LLM and answers locally. Correct --llm, or set "
            f"`llm_api_key` or `llm_base_url` in {settings.config_folder() / 'config.toml'}; set-up never copies a key."
        )
    yield from planned.notes


def _ending(client: Client, planned: plan.Plan, started: Report) -> Iterator[str]:
    if not started.ok:
        yield f"Started as {client.title} would start it, the server failed:\n{started.text}"
        yield f"Repair that and run this again, or undo it with `quoth setup {client.name} --remove`."
        return
    yield f"Started the server as {client.title} would: {started.text}"
    yield f"Next: {client.next_step} {client.hooks_step if planned.hook_command else ''}".rstrip()
