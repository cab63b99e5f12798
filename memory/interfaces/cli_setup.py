"""The commands that connect a client."""

from functools import partial
from pathlib import Path

import click

from ..errors import InputError
from .console import common, common_options, json_option, show

CLIENTS = ("claude-desktop", "claude-code", "codex", "cursor", "openclaw")


@click.command()
@click.argument("client", type=click.Choice(CLIENTS, case_sensitive=False))
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--hooks", is_flag=True, help="Also recall on each prompt and capture sessions (claude-code, codex).")
@click.option("--llm", metavar="MODEL", help="provider/model, auto or off, for every client and hook.")
@click.option("--access", type=click.Choice(["owner", "shared"]), help="What this one client and its hooks may see.")
@click.option("--remove", is_flag=True, help="Take Quoth's server and hooks out of the client's config.")
@common_options
def setup(client: str, dry_run: bool, hooks: bool, llm: str | None, access: str | None, remove: bool) -> None:
    """Add Quoth to a client's config, and check that it starts."""
    from .setup import clients, run
    from .setup.entry import Options

    if remove and (llm or access):
        raise InputError("--remove cannot be combined with --llm or --access. Run one, then the other.")
    if remove:
        show(run.remove(clients.named(client), dry_run=dry_run))
    else:
        options = Options(common("workspace"), (llm or "").strip(), access, hooks)
        show(run.set_up(clients.named(client), options, dry_run=dry_run, announce=partial(click.echo, err=True)))


@click.command()
@click.argument("output", type=click.Path(path_type=Path), default=".")
@json_option
def bundle(output: Path) -> None:
    """Build a Claude Desktop extension: OUTPUT is the .mcpb file, or a folder for it."""
    from .setup.bundle import build

    show(build(output))
