"""The commands that read and write memory, one for each tool."""

from typing import Any

import click

from .console import common_options, open_memory, progress_bar, show, text_or_stdin

_SCOPE = "identity, memory, project or all."
_VISIBILITY = "private, public or learning."
_read_project = click.option("--project", default="", help="Leave out other projects; * for all.")
_write_project = click.option("--project", default="", help="The project it belongs to; * for global.")
_as_of = click.option("--as-of", default="", help="Answer as of a day, such as 2026-03-09 or 'last month'.")


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--scope", help=f"{_SCOPE}  [default: memory]")
@click.option("--keywords", default="", help="Other words that the notes may use.")
@_read_project
@_as_of
@click.option("--max-tokens", type=int, help="The reply's budget.  [default: 1500; 3000 with --deep]")
@click.option("--max-files", type=int, help="Quote at most this many files.")
@click.option("--quick", is_flag=True, help="Identity files and entries only, briefly.")
@click.option("--deep", is_flag=True, help="Project files too; with an LLM, several rounds.")
@common_options
def recall(query: tuple[str, ...], quick: bool, deep: bool, **options: Any) -> None:
    """Quote the lines that answer a question."""
    given = {name: value for name, value in options.items() if value not in (None, "")}
    refused = (
        [*given, *["deep"] * deep] if quick else [name for name in ("scope", "max_files") if deep and name in given]
    )
    if refused:
        raise click.UsageError(f"--{'quick' if quick else 'deep'} does not go with --{refused[0].replace('_', '-')}.")
    memory, text = open_memory(), text_or_stdin(query)
    with progress_bar() as progress:
        ask = memory.recall_deep if deep else memory.recall
        reply = memory.recall_quick(text) if quick else ask(text, progress=progress, **given)
    show(reply)


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("--limit", "-n", default=6, help="How many hits.")
@click.option("--scope", default="memory", help=_SCOPE)
@click.option("--collection", default="all", help=f"all, {_VISIBILITY}")
@click.option("--public-only", is_flag=True, help="The same as --collection public.")
@click.option("--learnings", is_flag=True, help="The same as --collection learning.")
@_read_project
@_as_of
@common_options
def search(query: tuple[str, ...], collection: str, public_only: bool, learnings: bool, **options: Any) -> None:
    """List the best places, with scores."""
    chosen = {collection, *["public"] * public_only, *["learning"] * learnings} - {"all"}
    if len(chosen) > 1:
        raise click.UsageError("Choose one of --collection, --public-only and --learnings.")
    show(open_memory().search(text_or_stdin(query), collection=next(iter(chosen), "all"), **options))


@click.command()
@click.argument("path", default="")
@click.option("--from-line", default=1, help="The first line.")
@click.option("--lines", default=60, help="How many lines.")
@click.option("--id", default="", help="An entry's ID or key, instead of PATH.")
@common_options
def get(path: str, **options: Any) -> None:
    """Print lines of a file, with secrets masked."""
    show(open_memory().get(path, **options))


@click.command()
@click.argument("id_or_key")
@common_options
def history(id_or_key: str) -> None:
    """Show every value that an entry or a key has had."""
    show(open_memory().get(id=id_or_key))


@click.command()
@_read_project
@common_options
def overview(project: str) -> None:
    """Show current entries and the latest log titles."""
    show(open_memory().overview(project=project))


@click.command()
@click.argument("statement", nargs=-1, required=True)
@click.option("--type", default="decision", help="decision, preference, fact or policy.")
@click.option("--area", default="general", help="A short topic.")
@click.option("--reason", default="", help="Why. Required for a decision.")
@click.option("--key", default="", help="Names a thing that has one value at a time.")
@click.option("--replaces", default="", help="IDs or path:from-to that this corrects, with commas.")
@_write_project
@click.option("--since", default="", help="The day it became true.")
@click.option("--visibility", default="private", help=_VISIBILITY)
@common_options
def store(statement: tuple[str, ...], **options: Any) -> None:
    """Add a durable entry. A STATEMENT of - is read from stdin."""
    show(open_memory().store(text_or_stdin(statement), **options))


@click.command()
@click.argument("text", nargs=-1, required=True)
@click.option("--title", default="", help="The section's heading.")
@_write_project
@click.option("--date", default="", help="Another day's log.")
@click.option("--visibility", default="", help=_VISIBILITY)
@common_options
def log(text: tuple[str, ...], **options: Any) -> None:
    """Add to today's log. A TEXT of - is read from stdin."""
    show(open_memory().log(text_or_stdin(text), **options))


@click.command()
@click.argument("target")
@click.option("--reason", default="", help="Why.")
@common_options
def forget(target: str, reason: str) -> None:
    """Retract an entry (ID) or hide lines (path:from-to). The text stays on disk."""
    show(open_memory().forget(target, reason=reason))
