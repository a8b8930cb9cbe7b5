"""Live sessions: taking in a host's event, ending quiet sessions, and how capture is doing."""

import time
from typing import NamedTuple

from vlk.memory import spool
from vlk.memory.delivery import IDLE, Delivery, arrive, write
from vlk.memory.engine import Engine
from vlk.memory.faults import Fault, recent_faults
from vlk.model import StoreError
from vlk.store import capture

_MAX_NOTICES = 2
_SETTLING = 0.1  # how long a transcript must stay the same size to count as finished


class Health(NamedTuple):
    heard: dict[str, float]  # each host, and when its hook last wrote
    faults: list[Fault]
    skipped_lines: int
    spooled: int


async def receive(engine: Engine, delivery: Delivery, speaks: bool, deadline: float) -> str:
    """Take in an event, and return the text for the model, which waits for a later event unless this one `speaks`.

    Transcripts are read until the monotonic clock reaches `deadline`; the tailer or a later event reads the rest.
    """
    db, kind, scope = engine.db, delivery.kind, delivery.scope
    await spool.drain(engine, deadline)
    if delivery.source and kind != "step":
        async with db.write():
            await arrive(engine, delivery)
        await _catch_up(engine, delivery, deadline)
    opening = ""
    if kind in ("start", "compacted"):
        from vlk.memory.context import opening_context

        opening = await opening_context(engine, scope)
    async with db.write():
        await arrive(engine, delivery)
        await write(engine, delivery)
        if opening and not speaks:
            await capture.keep_notice(db, scope, opening, delivery.at)
        notices = await capture.take_notices(db, scope, delivery.at - IDLE) if speaks else []
    if kind == "end":
        from vlk.memory.scan import end_session

        await end_session(engine, scope.session)
    # The opening context shows the open anchors, so it stands in for their notices.
    return (opening or "\n\n".join(list(dict.fromkeys(notices))[-_MAX_NOTICES:])) if speaks else ""


async def _catch_up(engine: Engine, delivery: Delivery, deadline: float) -> None:
    from vlk.memory.scan import scan_session, size_of

    assert delivery.source is not None
    size = size_of(delivery.source.path)
    await scan_session(engine, delivery.scope.session, deadline)
    # A host may write its last lines after it has announced the end.
    while delivery.kind == "end" and time.monotonic() + _SETTLING < deadline:
        await engine.db.pause(_SETTLING)
        if size == (size := size_of(delivery.source.path)):
            break
        await scan_session(engine, delivery.scope.session, deadline)


async def end_idle_sessions(engine: Engine) -> int:
    """Capture the tails of the sessions that have gone quiet, and adopt them. Returns how many ended."""
    from vlk.memory.scan import end_session, scan, scan_session

    quiet_since = engine.clock() - IDLE
    async with engine.db.read() as db:
        idle = await capture.idle_sessions(db, quiet_since)
        unread = [each.path for each in await capture.followed(db, engine.clock()) if each.behind and each.ended]
        stale = await capture.has_notices(db, quiet_since)
    if stale:
        async with db.write():
            await capture.drop_notices(db, quiet_since)
    for path in unread:
        await scan(engine, path)
    ended = 0
    for session in idle:
        await scan_session(engine, session)
        ended += await end_session(engine, session)
    return ended


async def probe(engine: Engine) -> None:
    """Commit a real write, and read it back. Raises StoreError if either fails."""
    async with engine.db.write() as db:
        if not await capture.write_and_read(db):
            raise StoreError(f"The database {db.location.path} lost a row that was just written. Restore a backup.")


async def health(engine: Engine) -> Health:
    """What `doctor` shows. Errors and the spool are reported even when the database cannot be read."""
    path = engine.db.location.path
    try:
        async with engine.db.read() as db:
            heard, skipped = await capture.last_heard(db), await capture.skipped_lines(db)
    except StoreError:
        heard, skipped = {}, 0
    return Health(heard, recent_faults(path), skipped, len(spool.waiting(path)))
