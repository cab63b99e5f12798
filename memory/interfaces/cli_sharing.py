"""The commands that share memory, and keep it from leaking."""

import json
from dataclasses import asdict
from pathlib import Path

import click

from .. import settings
from .console import common, common_options, open_memory, show, text_or_stdin


@click.group()
def key() -> None:
    """Manage the keys of the HTTP server."""


@key.command("create")
@click.option("--access", default="shared", help="owner or shared.")
@click.option("--expires", default="90d", help="Such as 12h or 90d, or never.")
@common_options
def _create(access: str, expires: str) -> None:
    """Print a new key for a workspace, once."""
    from . import keys

    loaded = settings.load(workspace=common("workspace"))
    loaded.require_owner()
    record, token = keys.create(loaded.workspace, access, expires)
    click.echo(json.dumps({**asdict(record), "key": token}, indent=2) if common("json") else token)
    click.echo(f"{record}\nThis key is not shown again. Send it as `Authorization: Bearer KEY`.", err=True)


@key.command("list")
@common_options
def _list() -> None:
    """List the keys, without the keys themselves."""
    from . import keys

    found = keys.listed()
    click.echo(
        json.dumps(list(map(asdict, found)), indent=2) if common("json") else "\n".join(map(str, found)) or "No keys."
    )


@key.command("revoke")
@click.argument("id_or_key")
def _revoke(id_or_key: str) -> None:
    """Stop a key from working, at once."""
    from . import keys

    click.echo(f"Revoked {keys.revoke(id_or_key).id}.")


@click.command()
@click.argument("text", nargs=-1)
@click.option("--file", type=click.Path(path_type=Path), help="Check this file.")
@common_options
def privacy_check(text: tuple[str, ...], file: Path | None) -> None:
    """List keys, e-mail addresses, internal IPs and home paths in TEXT, a file or the workspace."""
    from ..upkeep import privacy

    if text and file:
        raise click.UsageError("Give TEXT or --file, not both.")
    if file:
        show(privacy.check_file(file))
    else:
        show(privacy.check_text(text_or_stdin(text)) if text else open_memory().privacy_check())


@click.command()
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@common_options
def sync_shared(dry_run: bool) -> None:
    """Copy public and learning sections into memory/shared/."""
    show(open_memory().sync_shared(dry_run=dry_run))


@click.command()
@click.argument("target")
@click.option("--text", "is_text", is_flag=True, help="Take TARGET as text, whatever it looks like.")
@click.option("--apply", is_flag=True, help="Do it. Without this, only a preview.")
@common_options
def purge(target: str, is_text: bool, apply: bool) -> None:
    """Erase an entry (ID), lines (path:from-to) or a secret (its text; - reads it from stdin)."""
    show(open_memory().purge(text_or_stdin((target,)), is_text=is_text or target == "-", apply=apply))
