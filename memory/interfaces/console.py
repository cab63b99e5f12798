"""What the commands share: common options, printing results and a progress bar."""

import json
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ..results import Receipt, Reply, Report

if TYPE_CHECKING:
    from ..service import Service

F = TypeVar("F", bound=Callable[..., Any])
_QUIET_SECONDS = 0.5
_BAR_WIDTH = 30


def _remember(context: click.Context, parameter: click.Parameter, value: object) -> None:
    if value:
        context.meta[f"quoth.{parameter.name}"] = value


def common(name: str) -> Any:
    return click.get_current_context().meta.get(f"quoth.{name}")


def _common_option(*names: str, **attributes: Any) -> Callable[[F], F]:
    """Accepted before the command's name as well as after it."""
    return click.option(*names, expose_value=False, callback=_remember, **attributes)


workspace_option: Callable[[Any], Any] = _common_option("--workspace", "-w", metavar="DIR", help="The memory folder.")
json_option: Callable[[Any], Any] = _common_option("--json", is_flag=True, help="Print the typed result as JSON.")
verbose_option: Callable[[Any], Any] = _common_option(
    "--verbose", "-v", is_flag=True, help="Say on stderr what each stage chose, and why."
)


def common_options(command: F) -> F:
    decorated: F = workspace_option(json_option(verbose_option(command)))
    return decorated


def open_memory(**settings: str | None) -> "Service":
    from ..service import Service

    return Service(common("workspace"), **settings)


def as_json(result: Reply | Receipt | Report) -> dict[str, Any]:
    return {name: value for name, value in asdict(result).items() if name != "trace"}


def show(result: Reply | Receipt | Report) -> None:
    trace = result.trace if isinstance(result, Reply) else ()
    if common("verbose"):
        click.echo("".join(f"{line}\n" for line in trace), err=True, nl=False)
    click.echo(json.dumps(as_json(result), ensure_ascii=False, indent=2) if common("json") else result.text)
    if isinstance(result, Report) and not result.ok:
        sys.exit(1)


def text_or_stdin(words: tuple[str, ...]) -> str:
    from ..store.decoding import decode

    return decode(sys.stdin.buffer.read()) if words == ("-",) else " ".join(words)


def utf8_arguments() -> list[str]:
    """Under the C locale, Python hands over UTF-8 arguments as escaped bytes."""
    from ..store.decoding import decode

    arguments = [
        decode(os.fsencode(a)) if any("\udc80" <= c <= "\udcff" for c in a) and not os.path.exists(a) else a
        for a in sys.argv[1:]
    ]
    # A Markdown bullet is text and no option. Every text is stripped later.
    return [f" {argument}" if argument.startswith("- ") else argument for argument in arguments]


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """Appears only on a terminal, and only when the work turns out to be long."""
    began, drawn = time.monotonic(), False

    def draw(stage: str, done: int, total: int) -> None:
        nonlocal drawn
        if stage and sys.stderr.isatty() and time.monotonic() - began > _QUIET_SECONDS:
            filled = _BAR_WIDTH * done // max(total, 1)
            click.echo(f"\r\033[K{stage} [{'#' * filled:-<{_BAR_WIDTH}}] {done:,}/{total:,}", err=True, nl=False)
            drawn = True

    try:
        yield draw
    finally:
        if drawn:
            click.echo("\r\033[K", err=True, nl=False)
