"""The server's periodic work, which one of the servers on a database does for all."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from functools import cached_property
from typing import TYPE_CHECKING

from vlk.db.engine import Engine
from vlk.db.threaded import ThreadedDatabase
from vlk.model import StoreError
from vlk.server.lead import Lead
from vlk.server.syncing import Syncing
from vlk.settings import MEMORY
from vlk.timeline.rules.clock import ClockWatch

if TYPE_CHECKING:
    from vlk.server.tailer import Tailer
    from vlk.upkeep.cycle import Cycle

log = logging.getLogger("vlk")

_FIRST_CYCLE_AFTER = 1.0  # seconds; the handshake comes first
_TAIL_INTERVAL = 1.0
_REST_AFTER_A_FAULT = 5.0


class Background:
    def __init__(self, engine: Engine) -> None:
        self.last_cycle: Cycle | None = None
        self.last_error = ""
        self._location = engine.db.location
        # A connection of its own, so that tool calls never queue behind a cycle.
        own = engine.db if self._location.path == MEMORY else ThreadedDatabase(self._location)
        self._engine = engine._replace(db=own)
        self._lead = Lead(self._location.path)
        self._leading = asyncio.Event()
        self._watch = ClockWatch(engine.clock(), time.monotonic())
        self._syncing = Syncing(engine)
        self._logged = ""

    async def run(self) -> None:
        if self._location.mode == "ro":
            return
        interval = self._engine.settings.consolidation_interval
        await asyncio.sleep(min(interval, _FIRST_CYCLE_AFTER))
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._repeat(self._cycle, interval))
                tasks.create_task(self._repeat(self._tail, _TAIL_INTERVAL))
        finally:
            await self._engine.db.close()

    async def _repeat(self, work: Callable[[], Awaitable[None]], interval: float) -> None:
        """Nothing ends this loop: a leader that had stopped working would keep every other server from it."""
        while True:
            try:
                await work()
            except StoreError:
                await asyncio.sleep(_REST_AFTER_A_FAULT)  # the cycle reports a store that is locked or damaged
            except Exception as error:  # its words might quote the user's text
                self._report(f"Vlk hit a fault of its own ({type(error).__name__}). Restart the server if it stays.")
            await asyncio.sleep(interval)

    async def _cycle(self) -> None:
        wall, started = self._engine.clock(), time.monotonic()
        believed = self._watch.believes(wall, started)
        if not self._lead.take():
            self._leading.clear()
            return
        self._leading.set()
        from vlk.upkeep.cycle import consolidate

        engine = self._engine._replace(clock=lambda: wall + time.monotonic() - started)  # it cannot leap midway
        cycle = await consolidate(engine, ages=believed)
        self.last_cycle = cycle
        log.debug("cycle: %s", cycle.summary())
        if cycle.error:
            self._report(cycle.error)
        else:
            self._logged = ""
        self._syncing.start()

    async def _tail(self) -> None:
        await self._leading.wait()
        if self._lead.take():
            await self._tailer.tick()

    @cached_property
    def _tailer(self) -> "Tailer":
        from vlk.server.tailer import Tailer

        return Tailer(self._engine)

    def _report(self, error: str) -> None:
        from vlk.text.times import utc

        self.last_error = f"{error} ({utc(self._engine.clock())} UTC)"
        if error != self._logged:
            log.warning("consolidation: %s", error)
        self._logged = error
