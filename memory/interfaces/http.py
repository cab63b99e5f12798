"""The HTTP server: MCP at `/mcp`, JSON at `/recall`, and `/health`. A key picks the workspace and the access."""

import logging
import math
import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass

import anyio
import uvicorn
from anyio import to_thread
from anyio.abc import TaskGroup, TaskStatus
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from ..errors import InputError, QuothError, SettingsError
from ..settings import Settings
from ..store.access import SHARED
from . import guard, keys
from .console import as_json
from .host import Host
from .server import QuothServer
from .tools import TOOLS

_SEARCH = next(spec for spec in TOOLS if spec.name == "memory_search")
_DEFAULT_LIMIT = 5
log = logging.getLogger(__name__)


class _RefusedError(Exception):
    def __init__(self, status: int, message: str, headers: dict[str, str] | None = None) -> None:
        self.response = JSONResponse({"error": message}, status, headers)


@dataclass(frozen=True)
class _Caller:
    workspace: str
    access: str
    read_only: bool


@dataclass(frozen=True)
class _Tenant:
    """Each kind of caller has a server of its own, so no state is shared between two."""

    host: Host
    server: QuothServer


class Application:
    def __init__(
        self, settings: Settings, addresses: guard.Addresses, tasks: TaskGroup, *, read_only: bool, rate: int
    ) -> None:
        self._settings, self._addresses, self._tasks = settings, addresses, tasks
        self._read_only, self._rate = read_only, rate
        self._rates = guard.Rates()
        self._tenants: dict[_Caller, _Tenant] = {}
        self._opening = anyio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        try:
            if not self._addresses.admits(request.headers.get("host", ""), request.headers.get("origin")):
                raise _RefusedError(403, "This Host or Origin is not allowed. The server's `--allow-host` adds one.")
            if scope["path"] == "/health":
                _require_get(request)
                return await JSONResponse({"status": "ok"})(scope, receive, send)
            tenant = await self._tenant(self._identify(request))
            if scope["path"] in ("/mcp", "/mcp/"):
                return await tenant.server.session_manager.handle_request(scope, receive, send)
            if scope["path"] != "/recall":
                raise _RefusedError(404, "There are /mcp, /recall and /health.")
            response = await _recall(request, tenant.host)
        except _RefusedError as refusal:
            response = refusal.response
        return await response(scope, receive, send)

    def _identify(self, request: Request) -> _Caller:
        header = request.headers.get("authorization")
        scheme, _, token = (header or "").partition(" ")
        try:
            key = keys.find(token.strip()) if scheme.lower() == "bearer" else None
        except SettingsError as error:
            log.error("%s", error)
            raise _RefusedError(503, "The server cannot read its keys; its log says why.") from None
        address = request.client.host if request.client else ""
        limit = self._rate if key else min(self._rate, guard.KEYLESS_PER_MINUTE)
        if wait := self._rates.wait_for(key.id if key else address, limit):
            raise _RefusedError(429, f"The limit is {limit} requests a minute.", {"Retry-After": str(math.ceil(wait))})
        if key:
            return _Caller(key.workspace, SHARED if self._settings.access == SHARED else key.access, self._read_only)
        if header is not None or not self._addresses.is_local:
            message = "Send a valid key as `Authorization: Bearer KEY`. The owner makes one with `quoth key create`."
            raise _RefusedError(401, message, {"WWW-Authenticate": "Bearer"})
        return _Caller(str(self._settings.workspace), SHARED, read_only=True)

    async def _tenant(self, caller: _Caller) -> _Tenant:
        async with self._opening:
            if caller not in self._tenants:
                # The server's own extra folders and project must not appear in another agent's memory.
                is_own = caller.workspace == str(self._settings.workspace)
                apart = {} if is_own else {"extra_dirs": os.pathsep, "project": "*"}
                is_default = is_own and self._settings.workspace_is_default
                host = Host(workspace=None if is_default else caller.workspace, access=caller.access, **apart)
                server = QuothServer(host, read_only=caller.read_only, watches=False)
                await self._tasks.start(_run, server)
                self._tenants[caller] = _Tenant(host, server)
            return self._tenants[caller]


async def _run(server: QuothServer, *, task_status: TaskStatus[None]) -> None:
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)  # `Application` checks every route
    server.streamable_http_app(
        stateless_http=True, max_request_body_size=guard.MAX_BODY_BYTES, transport_security=unchecked
    )
    async with server.session_manager.run():
        task_status.started()
        await anyio.sleep_forever()


def _require_get(request: Request) -> None:
    if request.method not in ("GET", "HEAD"):
        raise _RefusedError(405, "Use GET.", {"Allow": "GET"})


async def _recall(request: Request, host: Host) -> JSONResponse:
    _require_get(request)
    given = dict(request.query_params)
    if "q" not in given:
        raise _RefusedError(400, "`q` is required, as in /recall?q=database&limit=5.")
    try:
        options = _SEARCH.check({"limit": _DEFAULT_LIMIT, "query": given.pop("q"), **given})
        reply = await to_thread.run_sync(lambda: host.memory().search(**options))
    except QuothError as error:
        raise _RefusedError(400 if isinstance(error, InputError) else 503, host.explain(error)) from None
    host.warm_up()
    return JSONResponse(as_json(reply), headers={"Cache-Control": "no-store"})


def serve(
    settings: Settings,
    *,
    read_only: bool,
    host: str = "127.0.0.1",
    port: int = 3458,
    allow_host: Sequence[str] = (),
    rate_limit: int = guard.KEYED_PER_MINUTE,
) -> None:
    addresses = guard.Addresses(host, allow_host)
    try:
        listener = socket.create_server(
            (host.strip("[]"), port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        raise SettingsError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    keyless = "without a key, callers read what is shared" if addresses.is_local else "every caller needs a key"
    shown = f"[{host.strip('[]')}]" if ":" in host else host
    log.warning("Serving on http://%s:%d; %s.", shown, listener.getsockname()[1], keyless)

    async def run() -> None:
        async with anyio.create_task_group() as tasks:
            application = Application(settings, addresses, tasks, read_only=read_only, rate=rate_limit)
            # No access log: a query is as private as the notes.
            options = uvicorn.Config(
                application,
                lifespan="off",
                ws="none",
                log_level="warning",
                access_log=False,
                proxy_headers=False,
                timeout_graceful_shutdown=3,
            )
            await uvicorn.Server(options).serve([listener])
            tasks.cancel_scope.cancel()

    with listener:
        anyio.run(run)
