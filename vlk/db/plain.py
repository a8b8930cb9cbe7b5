"""The driver for hooks and commands: plain `sqlite3`. Its coroutines never suspend, so they need no event loop."""

import sqlite3
import time
from collections.abc import Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress

from vlk.db.connect import connect
from vlk.db.database import Database, Parameters, Row, T
from vlk.lean import Any


def run_now(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine that uses only the plain driver."""
    try:
        coroutine.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    coroutine.close()
    raise RuntimeError("a coroutine on the plain driver suspended")


class PlainDatabase(Database):
    _connection: sqlite3.Connection | None = None

    async def all(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        assert self._connection is not None
        return self._connection.execute(sql, parameters).fetchall()

    async def many(self, sql: str, rows: Iterable[Parameters]) -> None:
        assert self._connection is not None
        self._connection.executemany(sql, rows)

    async def offload(self, work: Callable[..., T], *arguments: Any) -> T:
        return work(*arguments)

    async def pause(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection = self._identity = None

    async def _connect(self) -> None:
        self._connection = connect(self.location, self.timeout)

    async def _rollback(self) -> None:
        if self._connection is not None:
            with suppress(sqlite3.Error):
                self._connection.rollback()

    def _turn(self) -> AbstractAsyncContextManager[None]:
        return nullcontext()
