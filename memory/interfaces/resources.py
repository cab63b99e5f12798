"""The MCP resources: what their addresses mean."""

import base64
from bisect import bisect_right
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from mcp.types import Resource, ResourceTemplate

from ..errors import InputError

if TYPE_CHECKING:
    from ..service import Service

FILES = "memory://files/"
INDEX = "memory://index"
ENTRIES = "memory://entries"
MARKDOWN = "text/markdown"
PAGE_SIZE = 200
TEMPLATE = ResourceTemplate(
    uri_template=FILES + "{+path}",
    name="file",
    description="A memory file, with secrets masked.",
    mime_type=MARKDOWN,
)
_FIXED = [
    Resource(uri=INDEX, name="Memory Index", description="Topics, people, timeline and files.", mime_type=MARKDOWN),
    Resource(uri=ENTRIES, name="Entries", description="The current durable entries.", mime_type=MARKDOWN),
]


def page(paths: list[str], cursor: str | None) -> tuple[list[Resource], str | None]:
    """The cursor is the last path given, so files that come and go between pages shift nothing."""
    try:
        start = bisect_right(paths, base64.b64decode(cursor, b"-_", validate=True).decode()) if cursor else 0
    except ValueError:
        raise InputError("The cursor is not one that this server gave. List again without it.") from None
    chosen = paths[start : start + PAGE_SIZE]
    files = [Resource(uri=FILES + quote(path, safe="/@"), name=path, mime_type=MARKDOWN) for path in chosen]
    following = base64.urlsafe_b64encode(chosen[-1].encode()).decode() if start + PAGE_SIZE < len(paths) else None
    return (files if cursor else _FIXED + files), following


def read(memory: "Service", uri: str) -> str:
    if uri == INDEX:
        return memory.memory_index()
    if uri == ENTRIES:
        return memory.entries().text
    if uri.startswith(FILES):
        return memory.file_text(unquote(uri.removeprefix(FILES)))
    raise InputError(f"No such resource. There are {INDEX}, {ENTRIES} and {TEMPLATE.uri_template}.")


def complete(paths: list[str], typed: str) -> list[str]:
    """Paths that start with what was typed, then those that hold it."""
    wanted = typed.casefold()
    return sorted(
        (path for path in paths if wanted in path.casefold()),
        key=lambda path: not path.casefold().startswith(wanted),
    )
