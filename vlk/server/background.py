"""The server's periodic work. Of the servers on one database, the one that holds a lock file does it."""

import asyncio
import logging
import os
import sys
from typing import TYPE_CHECKING

from vlk.memory.engine import Engine
from vlk.server.syncing import Syncing
from vlk.settings import MEMORY
from vlk.store.threaded import ThreadedDatabase

if TYPE_CHECKING:
    from vlk.memory.consolidate import Cycle

log = logging.getLogger("vlk")

_FIRST_CYCLE_AFTER = 1.0  # seconds; the handshake comes first


class Background:
    def __init__(self, engine: Engine) -> None:
        self.last_cycle: Cycle | None = None
        self.last_error = ""
        self._location = engine.db.location
        # A connection of its own, so that tool calls never queue behind a cycle.
        own = engine.db if self._location.path == MEMORY else ThreadedDatabase(self._location)
        self._engine = engine._replace(db=own)
        self._lock: int | None = None
        self._syncing = Syncing(engine)

    async def run(self) -> None:
        if self._location.mode == "ro":
            return
        interval = self._engine.settings.consolidation_interval
        await asyncio.sleep(min(interval, _FIRST_CYCLE_AFTER))
        while not self._take_the_lead():
            await asyncio.sleep(interval)
        from vlk.server.tailer import tail_forever

        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(tail_forever(self._engine))
                tasks.create_task(self._cycle_forever(interval))
        finally:
            await self._engine.db.close()

    async def _cycle_forever(self, interval: float) -> None:
        from vlk.memory.consolidate import consolidate
        from vlk.text.times import utc

        while True:
            previous = self.last_cycle
            cycle = self.last_cycle = await consolidate(self._engine, previous.resume_after if previous else 0)
            log.debug("cycle: %s", cycle.summary())
            if cycle.error:
                self.last_error = f"{cycle.error} ({utc(cycle.finished_at)} UTC)"
                if not previous or previous.error != cycle.error:
                    log.warning("consolidation: %s", cycle.error)
            self._syncing.start()
            await asyncio.sleep(interval)

    def _take_the_lead(self) -> bool:
        """The system frees the lock when its holder dies, however that happens."""
        if self._location.path == MEMORY:
            return True
        if not os.path.exists(self._location.path):
            return False  # there is nothing to consolidate yet
        try:
            if self._lock is None:
                self._lock = os.open(self._location.path + ".lock", os.O_CREAT | os.O_RDWR, 0o600)
        except OSError:
            return True  # the cycle will report why the folder cannot be written
        try:
            if sys.platform == "win32":
                import msvcrt

                msvcrt.locking(self._lock, msvcrt.LK_NBLCK, 1)
            else:
                import fcntl

                fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError | PermissionError)  # a file system without locks
        return True
