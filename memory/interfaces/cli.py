"""The `quoth` command. It must start without the MCP SDK, which takes a second to import."""

import io
import logging
import sys
from typing import Any

import click

from .. import __version__
from ..errors import InputError, QuothError
from . import cli_admin, cli_memory, cli_setup, cli_sharing, cli_upkeep
from .console import common_options, utf8_arguments


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110, "show_default": True})
@click.version_option(__version__, prog_name="quoth", message="%(prog)s %(version)s")
@common_options
def quoth() -> None:
    """Long-term memory for AI agents, kept as Markdown and answered by quoting it."""


for module in (cli_memory, cli_sharing, cli_upkeep, cli_admin, cli_setup):
    for name, command in vars(module).items():
        if isinstance(command, click.Command) and not name.startswith("_"):
            quoth.add_command(command)


def main() -> Any:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a quote is word for word, whatever the console's code page
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.basicConfig(level=logging.WARNING, format="quoth: %(message)s")
    try:
        return quoth(utf8_arguments(), prog_name="quoth", windows_expand_args=False)
    except QuothError as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, InputError) else 1)
