"""The commands that let memory keep itself."""

import time
from pathlib import Path

import click

from .console import common_options, open_memory, progress_bar, show, workspace_option

_dry_run = click.option("--dry-run", is_flag=True, help="Only say what would be written. Calls no LLM.")
_FLUSH_SECONDS = 0.5  # a client may write the turn's last record just after it runs the hook


@click.command()
@click.option("--access", help="owner or shared.")
@workspace_option
def hook(access: str | None) -> None:
    """Handle a Claude Code or Codex hook event, given as JSON on stdin."""
    from . import hook as handler
    from .console import common

    given = {"--workspace": common("workspace"), "--access": access}
    handler.main([word for flag, value in given.items() if value for word in (flag, value)])


@click.command()
@click.argument("transcripts", nargs=-1, type=click.Path(path_type=Path))
@click.option("--all", "everything", is_flag=True, help="Every transcript, and not only the last 7 days'.")
@click.option("--recent", type=click.IntRange(min=1), metavar="N", help="Only the N latest transcripts.")
@click.option("--after-hook", is_flag=True, hidden=True)
@_dry_run
@common_options
def digest(
    transcripts: tuple[Path, ...], everything: bool, recent: int | None, after_hook: bool, dry_run: bool
) -> None:
    """Write short digests of Claude Code, Codex and OpenClaw conversations."""
    if everything and recent:
        raise click.UsageError("Give --all or --recent, not both.")
    if after_hook:
        time.sleep(_FLUSH_SECONDS)
    memory = open_memory()
    with progress_bar() as progress:
        report = memory.digest(
            transcripts, everything=everything, recent=recent or 0, dry_run=dry_run, progress=progress
        )
    if after_hook:
        click.echo("" if report.ok else f"{report.text}\n", err=True, nl=False)
        memory.catch_up()
    else:
        show(report)


@click.command()
@_dry_run
@common_options
def consolidate(dry_run: bool) -> None:
    """Copy finished days' decisions, lessons, fixes and figures to memory/LONG_TERM.md."""
    with progress_bar() as progress:
        report = open_memory().consolidate(dry_run=dry_run, progress=progress)
    show(report)


@click.command()
@click.option("--apply", is_flag=True, help="Do it. Without this, only a preview.")
@common_options
def tidy(apply: bool) -> None:
    """Move old entries out of MEMORY.md, and old logs to the archive."""
    show(open_memory().tidy(apply=apply))
