"""The commands that make, serve and check a workspace."""

import gc
from typing import Any

import click

from .. import settings
from .console import common, common_options, open_memory, progress_bar, show, workspace_option


@click.command()
@click.argument("folder", required=False)
@common_options
def init(folder: str | None) -> None:
    """Create what a workspace is missing."""
    from ..upkeep.starting import create_workspace

    show(create_workspace(settings.load(workspace=folder or common("workspace")).workspace))


@click.command()
@click.option("--after-hook", is_flag=True, hidden=True)
@common_options
def index(after_hook: bool) -> None:
    """Bring the index up to date now. Nobody has to."""
    if after_hook:
        return open_memory().catch_up()
    with progress_bar() as progress:
        report = open_memory().index(progress=progress)
    return show(report)


@click.command()
@common_options
def doctor() -> None:
    """Check the workspace, the index and the settings. Status 1 when something needs fixing."""
    show(open_memory().doctor())


@click.command()
@click.option("--read-only", is_flag=True, help="Leave out the write tools.")
@click.option("--access", help="owner or shared.")
@click.option("--http", "over_http", is_flag=True, help="Serve over HTTP, and not on stdio.")
@click.option("--host", help="With --http: the address to listen on.  [default: 127.0.0.1]")
@click.option("--port", type=click.IntRange(0, 65535), help="With --http: the port.  [default: 3458]")
@click.option("--allow-host", multiple=True, metavar="NAME", help="With --http: another name that callers may use.")
@click.option(
    "--rate-limit", type=click.IntRange(min=1), help="With --http: requests a minute for each key.  [default: 6000]"
)
@workspace_option
def serve(read_only: bool, access: str | None, over_http: bool, **options: Any) -> None:
    """Run the MCP server."""
    gc.set_threshold(50_000)  # a recall makes tens of thousands of short-lived objects, and no cycles
    if over_http:
        from . import http

        given = {name: value for name, value in options.items() if value is not None}
        return http.serve(settings.load(workspace=common("workspace"), access=access), read_only=read_only, **given)
    if stray := [name for name, value in options.items() if value not in (None, ())]:
        raise click.UsageError(f"--{stray[0].replace('_', '-')} needs --http.")

    from .host import Host
    from .server import QuothServer

    return QuothServer(Host(workspace=common("workspace"), access=access), read_only=read_only).run()
