"""What every use case works with: a database, the settings and a clock."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from vlk.db.database import BUSY_SECONDS, Database
from vlk.db.plain import PlainDatabase, run_now
from vlk.settings import Location, Settings
from vlk.tuples import NamedTuple


class Engine(NamedTuple):
    db: Database
    settings: Settings
    clock: Callable[[], float] = time.time


@contextmanager
def plain_engine(location: Location, settings: Settings, timeout: float = BUSY_SECONDS) -> Iterator[Engine]:
    """An engine on the plain driver, whose use cases `run_now` runs."""
    db = PlainDatabase(location, timeout)
    try:
        yield Engine(db, settings)
    finally:
        run_now(db.close())
