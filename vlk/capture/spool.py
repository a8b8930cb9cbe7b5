"""Events wait here, as files beside the database, until those before them are written and the database is free.

A hook holds a place from when it knows its agent. It gives the place up once its steps are written, or else fills it
with them, redacted. An agent's later events stay behind a place that is held. One whose hook has died marks a gap.
"""

import json
import os
import sys
import time
from contextlib import suppress

from vlk.capture import writing
from vlk.capture.delivery import Delivery, from_json, to_json
from vlk.capture.record import note_gap
from vlk.db.engine import Engine
from vlk.db.faults import RefusedStatement
from vlk.model import Scope, StoreError, VlkError
from vlk.settings import MEMORY
from vlk.text.digest import digest

if sys.platform != "win32":
    import fcntl

MAX_EVENTS = 2000
FOREVER = float("inf")

_FILLED, _HELD, _DRAFT = ".json", ".held", ".part"
_ABANDONED_AFTER = 20  # seconds, by when every host has stopped waiting for a hook
_POLL = 0.01


class Place:
    """One event's place in the order. Its name sorts by time, and ends with its agent."""

    def __init__(self, database: str, scope: Scope, at: float) -> None:
        self.database, self.scope, self.at = database, scope, at
        self.agent = digest(scope.session, scope.agent)
        self.name = f"{int(at * 1e9):020}-{os.urandom(4).hex()}-{self.agent}"
        self._stem = os.path.join(database + ".spool", self.name)
        self._descriptor: int | None = None

    def follows(self, name: str) -> bool:
        return not _agent_in(name) or name < self.name

    def hold(self) -> None:
        """Nothing is held until a first event has made the folder, since the database may be someone else's."""
        with suppress(OSError):
            if len(_names(self.database)) < 2 * MAX_EVENTS:
                self._descriptor = os.open(self._stem + _HELD, os.O_CREAT | os.O_WRONLY, 0o600)
                if sys.platform != "win32":
                    fcntl.flock(self._descriptor, fcntl.LOCK_EX)  # the system lets go if this process dies
                os.write(self._descriptor, json.dumps(to_json(Delivery("pause", self.scope, self.at))).encode())

    def give_up(self) -> None:
        descriptor, self._descriptor = self._descriptor, None
        with suppress(OSError):
            if descriptor is None:
                _make_folder(self.database)
            elif sys.platform == "win32":
                os.close(descriptor)
                os.remove(self._stem + _HELD)
            else:
                os.remove(self._stem + _HELD)  # first, or the place would look abandoned for a moment
                os.close(descriptor)

    def fill(self, delivery: Delivery) -> None:
        from vlk.capture.faults import write_private

        if len(waiting(self.database)) >= MAX_EVENTS:
            raise VlkError(f"{MAX_EVENTS:,} events wait for the database, so newer ones are dropped. Mend it first.")
        _make_folder(self.database)
        try:
            write_private(self._stem + _DRAFT, json.dumps(to_json(delivery)))
            os.replace(self._stem + _DRAFT, self._stem + _FILLED)
        finally:
            with suppress(OSError):
                os.remove(self._stem + _DRAFT)
        self.give_up()


def put(database: str, delivery: Delivery) -> None:
    Place(database, delivery.scope, delivery.at).fill(delivery)


def waiting(database: str) -> list[str]:
    """The files of the events that wait, oldest first."""
    return [os.path.join(database + ".spool", name) for name in _names(database) if name.endswith(_FILLED)]


async def clear_way(engine: Engine, place: Place, deadline: float) -> None:
    """Take in what waits. All that its agent sent before is taken in, however late, or StoreError is raised."""
    patience = time.monotonic() + engine.db.timeout
    while not (await _drain(engine, deadline, place))[1]:
        if time.monotonic() > patience:
            raise StoreError("An earlier hook of this agent had not finished, so this event waits behind it.")
        await engine.db.pause(_POLL)


async def drain(engine: Engine, deadline: float = FOREVER) -> int:
    """Take in the waiting events until the monotonic clock reaches `deadline`, and return how many there were.

    Steps and records have ids, so an event that two processes take in, or one takes in twice, counts once.
    """
    return (await _drain(engine, deadline, None))[0]


async def _drain(engine: Engine, deadline: float, place: Place | None) -> tuple[int, bool]:
    """How many events were taken in, and whether none is left ahead of the place."""
    database, taken, blocked = engine.db.location.path, 0, set()
    for name in _names(database):
        agent = _agent_in(name)
        is_due = place.follows(name) if place and agent in (place.agent, "") else time.monotonic() <= deadline
        if not is_due or agent in blocked:
            continue
        path = os.path.join(database + ".spool", name)
        with suppress(OSError):  # another process got there first, or it is no file of ours
            if name.endswith(_FILLED) or not _is_in_use(path):
                taken += not name.endswith(_DRAFT) and await _take_in(engine, path)
                os.remove(path)
        # A place that was held when the folder was listed may since have been filled.
        if name.endswith(_HELD) and any(map(os.path.exists, (path, path.removesuffix(_HELD) + _FILLED))):
            blocked.add(agent)
    return taken, place is None or place.agent not in blocked


def _agent_in(name: str) -> str:
    """Empty in the names that earlier versions gave, whose events could be anyone's."""
    return "".join(name.partition(".")[0].split("-")[2:])


def _is_in_use(path: str) -> bool:
    with open(path, "rb") as file:
        status = os.fstat(file.fileno())
        if abs(time.time() - status.st_mtime) > _ABANDONED_AFTER:
            return False
        if sys.platform != "win32" and path.endswith(_HELD) and status.st_size:  # it is locked before it is written
            with suppress(BlockingIOError):
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return False
    return True


async def _take_in(engine: Engine, path: str) -> bool:
    from vlk.capture.faults import log_fault

    with open(path, "rb") as file:
        data = file.read()
    try:
        delivery = from_json(json.loads(data))
        finished = await writing.finished_tasks(engine, delivery)
        async with engine.db.write() as db:
            if not os.path.exists(path):  # taken in, or given up, while this process waited for the lock
                return False
            await writing.arrive(engine, delivery)
            await writing.write(engine, delivery, finished)
            if path.endswith(_HELD):
                await note_gap(db, delivery.scope, delivery.at)
    except Exception as error:
        if isinstance(error, StoreError) and not isinstance(error, RefusedStatement):
            raise
        # An event that can never be written must not hold up the rest.
        log_fault(engine.db.location.path, "spool", f"Dropped an unreadable event ({type(error).__name__}).")
        return False
    if delivery.kind == "end":
        from vlk.capture.scan import end_session

        await end_session(engine, delivery.scope.session)
    return True


def _names(database: str) -> list[str]:
    try:
        return [] if database == MEMORY else sorted(os.listdir(database + ".spool"))
    except OSError:
        return []


def _make_folder(database: str) -> None:
    if database != MEMORY:
        os.makedirs(database + ".spool", mode=0o700, exist_ok=True)
