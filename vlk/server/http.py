"""Serving over the SDK's streamable HTTP, for agents in containers or on other machines."""

import asyncio
import hmac
import os
import socket
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import unquote, urlsplit

import uvicorn
from mcp.server.transport_security import RequestBodyLimitMiddleware, TransportSecuritySettings
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from vlk.db import meta
from vlk.db.engine import Engine
from vlk.db.threaded import ThreadedDatabase
from vlk.model import MAX_MESSAGE, StoreError, VlkError
from vlk.projects.scope import MAX_NAME, project_of
from vlk.server import app, wire
from vlk.server.background import Background
from vlk.server.dispatch import Remote
from vlk.settings import Location, Settings

_LOOPBACK = ("127.0.0.1", "localhost", "::1")


def listen(address: str) -> socket.socket:
    """Bind `[HOST:]PORT`, on loopback unless a host is named."""
    host, _, port = address.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    if not port.isdecimal() or len(port) > 5 or int(port) > 65535:
        raise VlkError(f"--http is {address!r}. Give a port, or a host and a port, such as 8765 or 127.0.0.1:8765.")
    try:
        return socket.create_server((host, int(port)), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise VlkError(f"Cannot listen on {host}:{port}: {cause}. Choose another address.") from None


def serve_http(location: Location, settings: Settings, listener: socket.socket, token: str) -> None:
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(Engine(ThreadedDatabase(location), settings), listener, token))


async def _serve(engine: Engine, listener: socket.socket, token: str) -> None:
    background = Background(engine)
    tools = app.build(engine, background, _remote_of(project_of(engine.settings))).streamable_http_app(
        json_response=True,
        max_request_body_size=MAX_MESSAGE,
        # The gate checks Origin. Host is left free, since a container reaches its host under many names.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    config = uvicorn.Config(
        Gate(RequestBodyLimitMiddleware(_refusing_dense(tools), MAX_MESSAGE), engine, token),
        log_config=None,
        access_log=False,
        timeout_keep_alive=120,
        timeout_graceful_shutdown=1,
    )
    periodic = asyncio.create_task(background.run())
    try:
        await uvicorn.Server(config).serve([listener])
    finally:
        periodic.cancel()
        await asyncio.wait([periodic])
        await engine.db.close()


def _remote_of(own_project: str) -> Callable[[app.Context], Remote]:
    def remote(context: app.Context) -> Remote:
        request = context.request
        assert request is not None
        project = _project_in(request) or own_project
        # Protocol 2026-07-28 has no sessions, so there a client is known by its connection.
        return Remote(project, f"{project}\n{request.headers.get('mcp-session-id') or request.client}")

    return remote


def _project_in(request: HTTPConnection) -> str:
    return (unquote(request.headers.get("vlk-project", "")) or request.query_params.get("project", "")).strip()


class Gate:
    """What every request passes before the SDK sees it."""

    def __init__(self, inner: ASGIApp, engine: Engine, token: str) -> None:
        self._inner = inner
        self._engine = engine
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = None if scope["type"] == "lifespan" else await self._answer(HTTPConnection(scope))
        await (answer or self._inner)(scope, receive, send)

    async def _answer(self, request: HTTPConnection) -> Response | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if not _is_local(request.headers.get("origin")):
            return _refusal(403, "Requests from other sites' pages are refused. Use an MCP client.")
        if request.scope["path"] == "/health":
            return await self._health()
        if scheme.lower() != "bearer" or not hmac.compare_digest(token.strip().encode("latin-1"), self._token):
            advice = "The token is missing or wrong. Send the header `Authorization: Bearer TOKEN`."
            return _refusal(401, advice, {"WWW-Authenticate": "Bearer"})
        if len(project := _project_in(request)) > MAX_NAME or (project and not project.isprintable()):
            return _refusal(400, f"A project's name is printable text of at most {MAX_NAME} characters.")
        return None

    async def _health(self) -> Response:
        try:
            async with self._engine.db.outside() as db:
                await meta.get(db, "identity")
        except StoreError:  # its text has a path, and this route needs no token
            return JSONResponse({"status": "the database cannot be read; run `vlk-core status`"}, 503)
        return JSONResponse({"status": "ok"})


def _refusing_dense(inner: ASGIApp) -> ASGIApp:
    """Goes behind the SDK's limit on size, which hands on a request's whole body as one message."""

    async def check(scope: Scope, receive: Receive, send: Send) -> None:
        unread = [await receive()]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        try:
            wire.check_density(unread[0].get("body", b""))
        except wire.Refused as refusal:
            await Response(refusal.reply, 413, media_type="application/json")(scope, receive, send)
        else:
            await inner(scope, receive_again, send)

    return check


def _is_local(origin: str | None) -> bool:
    try:
        return origin is None or urlsplit(origin).hostname in _LOOPBACK
    except ValueError:
        return False


def _refusal(status: int, error: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"error": error}, status, headers)
