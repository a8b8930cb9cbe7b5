"""The one connection protocol that the store is written against. `plain` and `threaded` are its two drivers."""

import json
import os
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from itertools import chain

from vlk.db.claims import inode_of
from vlk.db.connect import LOG_LIMIT, checkpoint
from vlk.db.faults import explain, garbled, is_garbled
from vlk.lean import Any, TypeVar
from vlk.model import StoreError
from vlk.settings import MEMORY, Location

T = TypeVar("T")
Row = sqlite3.Row
Parameters = Sequence[Any] | Mapping[str, Any]

BUSY_SECONDS = 5.0
_BRIEF_SECONDS = 0.05
_WRITE = "BEGIN IMMEDIATE"
_ROWS_AT_ONCE = 500


class Database(ABC):
    """A connection that opens on first use, and again if its file is deleted or replaced.

    Every statement runs inside `read()`, `write()` or `outside()`, which do not nest.
    """

    def __init__(self, location: Location, timeout: float = BUSY_SECONDS) -> None:
        self.location = location
        self.timeout = timeout
        self._real_path = os.path.realpath(location.path)
        self._identity: int | None = None
        self._wait: float | None = timeout

    @abstractmethod
    async def all(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        """Run a statement, and return its rows."""

    @abstractmethod
    async def many(self, sql: str, rows: Iterable[Parameters]) -> None:
        """Run a statement once for each row."""

    @abstractmethod
    async def offload(self, work: Callable[..., T], *arguments: Any) -> T:
        """Compute without holding up an event loop."""

    @abstractmethod
    async def pause(self, seconds: float) -> None:
        """Wait without holding up an event loop."""

    @abstractmethod
    async def close(self) -> None: ...

    @abstractmethod
    async def _connect(self) -> None: ...

    @abstractmethod
    async def _rollback(self) -> None: ...

    @abstractmethod
    def _turn(self) -> AbstractAsyncContextManager[None]:
        """Keep other tasks off the connection."""

    async def together(self, work: Callable[..., Coroutine[Any, Any, T]], *arguments: Any) -> T:
        """Run `work(db, *arguments)` in one trip to a thread, not one for each statement.

        Call it inside `outside()` if `work` opens transactions, or inside a transaction if it opens none.
        `work` awaits nothing but the `db` that it is given.
        """
        return await work(self, *arguments)

    async def insert(self, into: str, rows: Sequence[Sequence[Any]], on_conflict: str = "") -> None:
        """Add rows, hundreds to a statement. Where there are triggers, that costs far less than `many`."""
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            some = rows[start : start + _ROWS_AT_ONCE]
            marks = ", ".join([f"({', '.join('?' * len(some[0]))})"] * len(some))
            await self.all(f"INSERT INTO {into} VALUES {marks} {on_conflict}", list(chain(*some)))

    async def breathe(self) -> None:
        """Let other writers in between the transactions of a long job. Those that wait look about this often."""
        await self.pause(0.025)

    async def checkpoint(self) -> None:
        """Copy the log into the file. Call it outside a transaction."""
        if self.location.path != MEMORY and self._identity == self._file_identity():
            await self.offload(checkpoint, self.location.path)

    async def one(self, sql: str, parameters: Parameters = ()) -> Row | None:
        rows = await self.all(sql, parameters)
        return rows[0] if rows else None

    async def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first column of the first row, or None."""
        rows = await self.all(sql, parameters)
        return rows[0][0] if rows else None

    async def wait_at_most(self, seconds: float) -> None:
        """How long statements wait for a lock, until the next `read()`, `write()` or `outside()`."""
        self._wait = None
        await self.all(f"PRAGMA busy_timeout = {int(seconds * 1000)}")
        self._wait = seconds

    def read(self) -> AbstractAsyncContextManager["Database"]:
        """A transaction that sees one snapshot."""
        return self._transaction("BEGIN")

    def write(self, patient: bool = True) -> AbstractAsyncContextManager["Database"]:
        """A transaction that holds the write lock. Keep it short. A reader's bookkeeping is not `patient`."""
        return self._transaction(_WRITE, patient)

    def outside(self) -> AbstractAsyncContextManager["Database"]:
        """No transaction: for a lone statement, and for those that refuse one, such as VACUUM."""
        return self._transaction("")

    @asynccontextmanager
    async def _transaction(self, begin: str, patient: bool = True) -> AsyncIterator["Database"]:
        async with self._turn():
            try:
                await self._open()
                if (wait := self.timeout if patient else _BRIEF_SECONDS) != self._wait:
                    await self.wait_at_most(wait)
                if begin:
                    await self.all(begin)  # inside the `try`: a cancelled task's queued BEGIN still runs
                yield self
                if begin:
                    await self.all("COMMIT")
                if begin == _WRITE and self._log_size() > LOG_LIMIT:
                    await self.checkpoint()
            except BaseException as error:
                await self._rollback()
                if is_garbled(error):
                    raise garbled(self.location) from error
                if isinstance(error, sqlite3.Error):
                    raise explain(error, self.location) from error
                raise

    async def _open(self) -> None:
        if self._identity is not None and self._identity == self._file_identity():
            return
        await self.close()
        self._identity = None
        try:
            await self._connect()
        except OSError as error:
            raise StoreError(
                f"Cannot open {self.location.path}: {error.strerror}. "
                "Check its folder's permissions and free space, or name another file with --database."
            ) from error
        self._identity, self._wait = self._file_identity(), self.timeout

    def _log_size(self) -> int:
        try:
            return os.path.getsize(self._real_path + "-wal")
        except OSError:
            return 0

    def _file_identity(self) -> int | None:
        return 0 if self.location.path == MEMORY else inode_of(self.location.path)


def listed(values: Iterable[object]) -> str:
    """A parameter for `IN (SELECT value FROM json_each(?))`, which takes any number of values."""
    return json.dumps(list(values))
