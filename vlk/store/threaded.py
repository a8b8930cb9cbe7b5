"""The driver for event loops: aiosqlite, which runs each statement on the connection's own thread."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager, suppress
from typing import Any

import aiosqlite
import anyio

from vlk.settings import Location
from vlk.store.connect import connect
from vlk.store.database import BUSY_SECONDS, Database, Parameters, Row, T


class ThreadedDatabase(Database):
    def __init__(self, location: Location, timeout: float = BUSY_SECONDS) -> None:
        super().__init__(location, timeout)
        self._connection: aiosqlite.Connection | None = None
        self._lock = asyncio.Lock()

    async def all(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        assert self._connection is not None
        return list(await self._connection.execute_fetchall(sql, parameters))

    async def many(self, sql: str, rows: Iterable[Parameters]) -> None:
        assert self._connection is not None
        if rows := list(rows):
            await self._connection.executemany(sql, rows)

    async def offload(self, work: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.to_thread(work, *arguments)

    async def pause(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def close(self) -> None:
        connection, self._connection, self._identity = self._connection, None, None
        if connection is not None:
            with anyio.CancelScope(shield=True):
                await connection.close()

    async def _connect(self) -> None:
        # Opened first, because aiosqlite's thread outlives a connection that fails or is cancelled while opening.
        opened = await self.offload(connect, self.location, self.timeout)
        with anyio.CancelScope(shield=True):
            self._connection = await aiosqlite.Connection(lambda: opened, iter_chunk_size=64)

    async def _rollback(self) -> None:
        if self._connection is not None:
            with anyio.CancelScope(shield=True), suppress(sqlite3.Error):
                await self._connection.rollback()

    def _turn(self) -> AbstractAsyncContextManager[None]:
        return self._lock
