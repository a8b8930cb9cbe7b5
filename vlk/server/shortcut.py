"""Answering a plain `tools/call` without the SDK's dispatcher, which costs more than most tools do.

The SDK still negotiates, and answers the first call and whatever is out of the ordinary. Once it has answered a call
after an `initialize`, it is known to accept the client, whose results then have one form in every protocol version.
"""

import asyncio
from collections.abc import Callable

import mcp_types
from mcp_types import JSONRPCMessage, JSONRPCRequest, JSONRPCResponse
from pydantic import ValidationError

from vlk.db.engine import Engine
from vlk.server.background import Background

_PLAIN = {"name", "arguments", "_meta"}
_RESERVED = "io.modelcontextprotocol/"  # such a key in `_meta` is for the SDK to read


class Shortcut:
    def __init__(self, engine: Engine, background: Background, answer: Callable[[JSONRPCMessage], None]) -> None:
        self._engine, self._background, self._answer = engine, background, answer
        self._client: str | None = None
        self._is_open = False
        self.running: dict[object, asyncio.Task[None]] = {}

    def note_answer(self, request: JSONRPCRequest, answer: JSONRPCMessage) -> None:
        """Learn from what the SDK has answered."""
        if not isinstance(answer, JSONRPCResponse):
            return
        if request.method == "initialize":
            self._client = (request.params or {})["clientInfo"]["name"]
        elif request.method == "tools/call":
            self._is_open = self._client is not None

    def takes(self, request: JSONRPCRequest) -> bool:
        """Start on the request, if it is a plain call. One that reuses a running id would hide the other's task."""
        if not self._is_open or request.id in self.running or not (call := _plain_call(request)):
            return False
        self.running[request.id] = asyncio.create_task(self._run(request.id, call))
        return True

    async def _run(self, request: mcp_types.RequestId, call: mcp_types.CallToolRequestParams) -> None:
        from vlk.server.dispatch import dispatch

        try:
            result = await dispatch(self._engine, self._background, call, None, self._client or "")
        finally:
            self.running.pop(request, None)
        fields = result.model_dump(by_alias=True, include={"content", "is_error"}, exclude_none=True)
        self._answer(JSONRPCResponse(jsonrpc="2.0", id=request, result=fields))


def _plain_call(request: JSONRPCRequest) -> mcp_types.CallToolRequestParams | None:
    from vlk.server.dispatch import TOOLS

    if request.method != "tools/call" or not _PLAIN.issuperset(request.params or ()):
        return None
    try:
        call = mcp_types.CallToolRequestParams.model_validate(request.params, by_name=False)
    except ValidationError:
        return None
    is_reserved = any(key.startswith(_RESERVED) for key in call.meta or ())
    return call if call.name in TOOLS and not is_reserved else None
