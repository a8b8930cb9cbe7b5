"""Events that could not be written wait as files beside the database, already redacted."""

import json
import os
import time
from contextlib import suppress

from vlk.capture import delivery as deliveries
from vlk.capture.delivery import Delivery
from vlk.db.engine import Engine
from vlk.db.faults import RefusedStatement
from vlk.model import MINUTE, StoreError, VlkError
from vlk.settings import MEMORY

MAX_EVENTS = 2000


def waiting(database: str) -> list[str]:
    """The spool's files, oldest first."""
    folder = database + ".spool"
    try:
        return [] if database == MEMORY else [os.path.join(folder, name) for name in sorted(os.listdir(folder))]
    except OSError:
        return []


def put(database: str, delivery: Delivery) -> None:
    from vlk.capture.faults import write_private

    if len(waiting(database)) >= MAX_EVENTS:
        raise VlkError(f"{MAX_EVENTS:,} events wait for the database, so newer ones are dropped. Mend it first.")
    os.makedirs(database + ".spool", mode=0o700, exist_ok=True)
    path = os.path.join(database + ".spool", f"{time.time_ns():020}-{os.getpid()}")
    try:
        write_private(path + ".part", json.dumps(deliveries.to_json(delivery)))
        os.replace(path + ".part", path + ".json")
    finally:
        with suppress(OSError):
            os.remove(path + ".part")


async def drain(engine: Engine, deadline: float = float("inf")) -> int:
    """Take in the waiting events until the monotonic clock reaches `deadline`, and return how many there were.

    Steps and records have ids, so an event that two processes take in, or one takes in twice, counts once.
    """
    taken = 0
    for path in waiting(engine.db.location.path):
        if time.monotonic() > deadline:
            break
        with suppress(OSError):  # another process got there first, or it is no file of ours
            if path.endswith(".json"):
                taken += await _take_in(engine, path)
            elif abs(time.time() - os.stat(path).st_mtime) < MINUTE:
                continue  # still being written
            os.remove(path)
    return taken


async def _take_in(engine: Engine, path: str) -> bool:
    from vlk.capture.faults import log_fault
    from vlk.capture.scan import end_session

    with open(path, "rb") as file:
        data = file.read()
    try:
        delivery = deliveries.from_json(json.loads(data))
        async with engine.db.write():
            await deliveries.arrive(engine, delivery)
            await deliveries.write(engine, delivery)
    except Exception as error:
        if isinstance(error, StoreError) and not isinstance(error, RefusedStatement):
            raise
        # An event that can never be written must not hold up the rest.
        log_fault(engine.db.location.path, "spool", f"Dropped an unreadable event ({type(error).__name__}).")
        return False
    if delivery.kind == "end":
        await end_session(engine, delivery.scope.session)
    return True
