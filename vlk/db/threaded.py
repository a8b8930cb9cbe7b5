"""The driver for event loops: aiosqlite, which runs each statement on the connection's own thread."""

import asyncio
import sqlite3
from collections.abc import Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

import aiosqlite
import anyio

from vlk.db import claims, rescue
from vlk.db.connect import connect
from vlk.db.database import BUSY_SECONDS, Database, Parameters, Row, T
from vlk.db.plain import PlainDatabase, run_now
from vlk.settings import MEMORY, Location


class _OnThread(PlainDatabase):
    """The open connection, as code on a worker thread uses it."""

    async def _open(self) -> None:
        return


class ThreadedDatabase(Database):
    def __init__(self, location: Location, timeout: float = BUSY_SECONDS) -> None:
        super().__init__(location, timeout)
        self._connection: aiosqlite.Connection | None = None
        self._note: int | None = None
        self._lock = asyncio.Lock()
        self._on_thread = _OnThread(location, timeout)

    async def all(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        assert self._connection is not None
        return list(await self._connection.execute_fetchall(sql, parameters))

    async def many(self, sql: str, rows: Iterable[Parameters]) -> None:
        assert self._connection is not None
        if rows := list(rows):
            await self._connection.executemany(sql, rows)

    async def together(self, work: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T:
        def run() -> T:
            # One connection, so one file and one busy timeout.
            self._on_thread._identity, self._on_thread._wait = self._identity, self._wait
            try:
                return run_now(work(self._on_thread, *arguments))
            finally:
                self._wait = self._on_thread._wait

        # It is this task's turn, so aiosqlite's thread is idle, and another may borrow the connection.
        trip = asyncio.get_running_loop().run_in_executor(None, run)
        try:
            return await asyncio.shield(trip)
        except asyncio.CancelledError:
            await _outwait(trip)
            raise

    async def offload(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.to_thread(work, *arguments)

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        connection, self._connection = self._connection, None
        inode, self._identity = self._identity, None
        note, self._note = self._note, None
        if connection is None:
            return
        with anyio.CancelScope(shield=True):
            try:
                if note is not None and inode and inode != self._file_identity():
                    await self.offload(rescue.set_aside, self._on_thread._connection, self.location, inode)
            finally:
                if note is not None:
                    claims.release(self._real_path, note)
                await connection.close()

    async def _connect(self) -> None:
        # Opened first, because aiosqlite's thread outlives a connection that fails or is cancelled while opening.
        opened = await self.offload(connect, self.location, self.timeout)
        self._on_thread._connection = opened
        if self.location.path != MEMORY and self.location.mode != "ro":
            self._note = claims.claim(self._real_path)
        with anyio.CancelScope(shield=True):
            self._connection = await aiosqlite.Connection(lambda: opened, iter_chunk_size=64)

    async def _rollback(self) -> None:
        if self._connection is not None:
            with anyio.CancelScope(shield=True), suppress(sqlite3.Error):
                await self._connection.rollback()

    def _turn(self) -> AbstractAsyncContextManager[None]:
        return self._lock


async def _outwait(trip: asyncio.Future[Any]) -> None:
    """A thread cannot be cancelled, and the rollback must come after its work, not amid it."""
    with anyio.CancelScope(shield=True):
        while not trip.done():
            with suppress(asyncio.CancelledError):
                await asyncio.wait([trip])
