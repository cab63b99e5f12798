"""The commands that make, serve and check a workspace."""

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
@common_options
def index() -> None:
    """Bring the index up to date now. Nobody has to."""
    with progress_bar() as progress:
        report = open_memory().index(progress=progress)
    show(report)


@click.command()
@click.option("--read-only", is_flag=True, help="Leave out the write tools.")
@workspace_option
def serve(read_only: bool) -> None:
    """Run the MCP server on stdio."""
    from .host import Host
    from .server import QuothServer

    QuothServer(Host(workspace=common("workspace")), read_only=read_only).run()
