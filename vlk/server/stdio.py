"""Serving on stdio: lines in and out, and leaving promptly when the host does.

The SDK's own transport hands every read and write to a thread, which costs more than most tools do. It also has no
limit on a line, and leaves one that is not JSON unanswered.
"""

import asyncio
import os
import signal
import stat
import sys
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from typing import NoReturn

import anyio
import mcp_types
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.shared.message import SessionMessage

from vlk.db.engine import Engine
from vlk.db.threaded import ThreadedDatabase
from vlk.model import MAX_MESSAGE
from vlk.server import app, wire
from vlk.server.background import Background
from vlk.server.parent import until_host_is_gone
from vlk.server.shortcut import Shortcut
from vlk.settings import Location, Settings

_CHUNK = 1 << 20
_ANSWER_WITHIN = 1.2  # seconds left to calls that are under way when stdin closes
_LEAVE_WITHIN = 0.4


def serve_stdio(location: Location, settings: Settings) -> NoReturn:
    wire_out = os.dup(1)
    os.dup2(2, 1)  # a stray print must miss the wire
    # On Windows a library that looks at stdin as it loads, as NumPy's do, waits for the read that is under way.
    wire_in = os.dup(0)
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    with suppress(KeyboardInterrupt):
        asyncio.run(_serve(Engine(ThreadedDatabase(location), settings), wire_in, wire_out))
    os._exit(0)


async def _serve(engine: Engine, wire_in: int, wire_out: int) -> None:
    background, over = Background(engine), asyncio.Event()
    server = app.build(engine, background)
    lines = Lines(await _reader(wire_in), await _writer(wire_out, wire_in, over.set), engine, background)
    to_server, from_host = anyio.create_memory_object_stream[SessionMessage | Exception](16)
    to_host, from_server = anyio.create_memory_object_stream[SessionMessage](16)
    if sys.platform != "win32":
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            asyncio.get_running_loop().add_signal_handler(number, over.set)
    periodic = asyncio.create_task(background.run())
    essential = [
        asyncio.create_task(work)
        for work in (
            server.run(from_host, to_host, server.create_initialization_options()),
            lines.read(to_server),
            lines.write(from_server),
            until_host_is_gone(wire_in),
            over.wait(),
        )
    ]
    await asyncio.wait(essential, return_when=asyncio.FIRST_COMPLETED)
    # A thread that waits for SQLite's lock cannot be interrupted. All that was acknowledged is committed.
    threading.Timer(_LEAVE_WITHIN, os._exit, [0]).start()
    tasks = [*essential, periodic, *lines.shortcut.running.values()]
    for task in tasks:
        task.cancel()
    await asyncio.wait(tasks)
    await engine.db.close()


class Lines:
    """Messages to and from the host, one on each line."""

    def __init__(
        self, reader: asyncio.StreamReader, send: Callable[[bytes], None], engine: Engine, background: Background
    ) -> None:
        self._reader = reader
        self._send = send
        self.shortcut = Shortcut(engine, background, self._answer)
        self._unanswered: dict[object, mcp_types.JSONRPCRequest] = {}
        self._answered = asyncio.Event()

    async def read(self, server: MemoryObjectSendStream[SessionMessage | Exception]) -> None:
        async for line, whole in self._lines():
            try:
                if not whole:
                    raise wire.oversized(line)
                message = wire.decode(line)
            except wire.Refused as refusal:
                self._send(refusal.reply + b"\n")
                continue
            if isinstance(message, mcp_types.JSONRPCRequest):
                may_overtake = len(self._unanswered) > len(self.shortcut.running)  # one that the SDK has yet to start
                self._unanswered[message.id] = message
                if not may_overtake and self.shortcut.takes(message):
                    continue
            elif isinstance(message, mcp_types.JSONRPCNotification) and message.method == "notifications/cancelled":
                with suppress(TypeError):
                    self._cancel((message.params or {}).get("requestId"))
            await server.send(SessionMessage(message))
        with anyio.move_on_after(_ANSWER_WITHIN):
            while self._unanswered:
                self._answered.clear()
                await self._answered.wait()

    async def write(self, server: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async for sent in server:
            if request := self._unanswered.get(getattr(sent.message, "id", None)):
                self.shortcut.note_answer(request, sent.message)
            self._answer(sent.message)

    def _answer(self, message: mcp_types.JSONRPCMessage) -> None:
        self._send(wire.encode(message) + b"\n")
        self._unanswered.pop(getattr(message, "id", None), None)
        self._answered.set()

    def _cancel(self, request: object) -> None:
        self._unanswered.pop(request, None)
        if task := self.shortcut.running.pop(request, None):
            task.cancel()

    async def _lines(self) -> AsyncIterator[tuple[bytes, bool]]:
        """Each line that is not blank, and whether it is whole. Of an oversized one only the two ends are kept."""
        line, whole = bytearray(), True
        while chunk := await self._reader.read(_CHUNK):
            for number, piece in enumerate(chunk.split(b"\n")):
                if number:
                    if line.strip():
                        yield bytes(line), whole
                    line, whole = bytearray(), True
                line += piece
                if len(line) > MAX_MESSAGE:
                    line, whole = line[:1000] + line[-1000:], False
        if line.strip():
            yield bytes(line), whole


def _is_pipe(descriptor: int) -> bool:
    mode = os.fstat(descriptor).st_mode
    return sys.platform != "win32" and (stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode))


async def _reader(descriptor: int) -> asyncio.StreamReader:
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(_CHUNK)

    def pump() -> None:
        with suppress(OSError, RuntimeError):
            while chunk := os.read(descriptor, _CHUNK):
                loop.call_soon_threadsafe(reader.feed_data, chunk)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(reader.feed_eof)

    if _is_pipe(descriptor):
        await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(descriptor, "rb", 0))
    else:
        threading.Thread(target=pump, daemon=True).start()
    return reader


async def _writer(descriptor: int, wire_in: int, on_closed: Callable[[], None]) -> Callable[[bytes], None]:
    class Watch(asyncio.Protocol):
        def connection_lost(self, exc: Exception | None) -> None:
            on_closed()

    file = os.fdopen(descriptor, "wb")

    def send(data: bytes) -> None:
        try:
            file.write(data)
            file.flush()
        except OSError:
            on_closed()

    # asyncio takes a readable output for a closed one, which is wrong for a socket that is the input too.
    if _is_pipe(descriptor) and not os.path.sameopenfile(wire_in, descriptor):
        transport, _ = await asyncio.get_running_loop().connect_write_pipe(Watch, file)
        return transport.write
    return send
