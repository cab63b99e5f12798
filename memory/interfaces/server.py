"""The MCP server. Every use of the SDK's private parts is in this file."""

import logging
import threading
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import anyio
from anyio import from_thread, to_thread
from mcp import MCPError, types
from mcp.server import MCPServer, NotificationOptions
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.helper_types import ReadResourceContents
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ResourceNotFoundError, ToolError
from mcp.server.mcpserver.prompts import Prompt
from mcp.server.stdio import stdio_server

from .. import __version__
from ..errors import InputError, QuothError
from ..results import Receipt
from ..texts import prompt
from . import resources
from .host import Host
from .tools import TOOLS, ToolSpec

if TYPE_CHECKING:
    from ..service import Service

T = TypeVar("T")
WATCH_SECONDS = 3.0
_FIRST_STATELESS_REVISION = "2026-07-28"
_PROMPTS = {
    "flush": "Save what matters from this conversation, before it is compacted or closed.",
    "consolidate": "Turn what will last in the recent logs into durable entries.",
}
_MAX_COMPLETIONS = 100  # the protocol's limit
log = logging.getLogger(__name__)


class _CancelledError(Exception):
    """Raised inside a worker thread whose caller has gone."""


class QuothServer(MCPServer[None]):
    def __init__(self, host: Host, *, read_only: bool = False, watches: bool = True) -> None:
        """`watches` is for one client on one connection, who can be told when the list of files changes."""
        super().__init__(
            "quoth",
            instructions=prompt("instructions"),
            version=__version__,
            log_level="WARNING",
            lifespan=self._live,
        )
        self._host, self._read_only, self._watches = host, read_only, watches
        self._listener: Context[None, Any] | None = None
        self._listed: list[str] = []
        self.completion()(self._complete)  # type: ignore[no-untyped-call]
        for name, description in _PROMPTS.items() if not (read_only or host.is_shared) else ():
            self.add_prompt(Prompt.from_function(_text_of(name), name=name, description=description))

    async def list_tools(self) -> list[types.Tool]:
        self._host.warm_up()
        return [_describe(spec, self._host.uses_llm) for spec in self._offered()]

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> types.CallToolResult:
        offered = {spec.name: spec for spec in self._offered()}
        if name not in offered:
            raise ToolError(f"There is no tool {name[:40]} here. There are: {', '.join(offered)}.")
        spec, cancelled = offered[name], threading.Event()
        try:
            options = spec.check(arguments)
            if spec.reports_progress:
                listener = None if self._host.is_shared else context  # the counts take in private files
                options["progress"] = partial(_report, listener, cancelled, [0])
            result = await self._with_memory(lambda memory: getattr(memory, spec.method)(**options))
        except QuothError as error:
            raise ToolError(self._host.explain(error)) from None
        finally:
            cancelled.set()
        if context and isinstance(result, Receipt) and result.created and self._watches:
            await self._announce_write(context, result)
        self._host.warm_up(after_write=spec.writes)
        return types.CallToolResult(content=[types.TextContent(type="text", text=result.text)])

    async def list_resource_templates(self) -> list[types.ResourceTemplate]:
        return [resources.TEMPLATE]

    async def read_resource(
        self, uri: Any, context: Context[None, Any] | None = None
    ) -> Iterable[ReadResourceContents]:
        try:
            text = await self._with_memory(lambda memory: resources.read(memory, str(uri)))
        except QuothError as error:
            raise ResourceNotFoundError(self._host.explain(error)) from None
        return [ReadResourceContents(text, resources.MARKDOWN)]

    async def run_stdio_async(self) -> None:
        # Older clients learn of list notices from this option, which the SDK's own method leaves off.
        options = self._lowlevel_server.create_initialization_options(NotificationOptions(resources_changed=True))
        async with stdio_server() as (reading, writing):
            await self._lowlevel_server.run(reading, writing, options)

    async def _handle_list_resources(
        self, ctx: ServerRequestContext[None], params: types.PaginatedRequestParams | None
    ) -> types.ListResourcesResult:
        """The SDK's public hook has no cursor."""
        paths = await self._files()
        if self._watches:
            self._listener = Context(request_context=ctx, mcp_server=self, subscriptions=self._subscriptions)
            self._listed = paths
        try:
            listed, cursor = resources.page(paths, params.cursor if params else None)
        except InputError as error:
            raise MCPError(code=types.INVALID_PARAMS, message=str(error)) from None
        return types.ListResourcesResult(resources=listed, next_cursor=cursor)

    async def _complete(self, ref: Any, argument: types.CompletionArgument, context: Any) -> types.Completion:
        is_path = getattr(ref, "uri", "") == resources.TEMPLATE.uri_template and argument.name == "path"
        found = resources.complete(await self._files(), argument.value) if is_path else []
        return types.Completion(
            values=found[:_MAX_COMPLETIONS], total=len(found), has_more=len(found) > _MAX_COMPLETIONS
        )

    def _offered(self) -> list[ToolSpec]:
        writable = (spec for spec in TOOLS if not (spec.writes and self._read_only))
        return [spec for spec in writable if not (spec.owner_only and self._host.is_shared)]

    async def _with_memory(self, action: Callable[["Service"], T]) -> T:
        return await to_thread.run_sync(lambda: action(self._host.memory()), abandon_on_cancel=True)

    async def _files(self) -> list[str]:
        try:
            return await self._with_memory(lambda memory: memory.files())
        except QuothError:  # the fixed resources are still listed, and reading one says what is wrong
            return []

    @asynccontextmanager
    async def _live(self, _: MCPServer[None]) -> AsyncIterator[None]:
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(self._watch)
                yield
                tasks.cancel_scope.cancel()
        finally:
            self._host.close()

    async def _watch(self) -> None:
        """Scans only for a client that has listed the files."""
        while True:
            await anyio.sleep(WATCH_SECONDS)
            if self._listener:
                await self._announce_change(self._listener)

    async def _announce_write(self, context: Context[None, Any], receipt: Receipt) -> None:
        if self._listener:
            await self._announce_change(context)
        elif receipt.line <= 3:  # right below the title of a new file
            await _announce(context)

    async def _announce_change(self, context: Context[None, Any]) -> None:
        if (paths := await self._files()) != self._listed:
            self._listed = paths
            await _announce(context)


def _text_of(name: str) -> Callable[[], str]:
    return lambda: prompt(name)


async def _announce(context: Context[None, Any]) -> None:
    with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
        if (context.protocol_version or "") >= _FIRST_STATELESS_REVISION:
            await context.notify_resources_changed()
        else:
            await context.session.send_resource_list_changed()


def _report(
    context: Context[None, Any] | None,
    cancelled: threading.Event,
    sent: list[int],
    stage: str,
    done: int,
    total: int,
) -> None:
    """Runs in the worker thread. The protocol wants a number that only grows, across all stages."""
    if cancelled.is_set():
        raise _CancelledError
    if context and stage:
        sent[0] += 1
        from_thread.run(context.report_progress, sent[0], None, f"{stage}: {done} of {total}")


def _describe(spec: ToolSpec, uses_llm: bool) -> types.Tool:
    hints = types.ToolAnnotations(read_only_hint=not spec.writes, open_world_hint=spec.may_use_llm and uses_llm)
    if spec.writes:  # every write appends, and a repeat is recognised
        hints.destructive_hint, hints.idempotent_hint = False, spec.owner_only
    # Claude Code otherwise hides a tool until the model searches for it.
    is_everyday = spec.name in ("recall", "store_decision", "write_daily_log", "memory_overview")
    meta = {"anthropic/alwaysLoad": True} if is_everyday else None
    return types.Tool(
        name=spec.name,
        description=spec.description,
        input_schema=spec.schema(),
        annotations=hints,
        _meta=meta,
    )
