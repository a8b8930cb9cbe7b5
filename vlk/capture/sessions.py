"""Live sessions: ending those that have gone quiet, and how capture is doing."""

from vlk.capture import spool
from vlk.capture.faults import Fault, recent_faults
from vlk.capture.scan import end_session, scan, scan_session
from vlk.capture.sql import events, transcripts
from vlk.db.engine import Engine
from vlk.db.integrity import verify
from vlk.model import IDLE_AFTER, StoreError
from vlk.tuples import NamedTuple


class Health(NamedTuple):
    heard: dict[str, float]  # each host, and when its hook last wrote
    faults: list[Fault]
    skipped_lines: int
    spooled: int


async def end_idle_sessions(engine: Engine) -> int:
    """Capture the tails of the sessions that have gone quiet, and adopt them. Returns how many ended."""
    quiet_since = engine.clock() - IDLE_AFTER
    async with engine.db.read() as db:
        idle = await events.idle_sessions(db, quiet_since)
        unread = [each.path for each in await transcripts.followed(db, engine.clock()) if each.behind and each.ended]
        stale = await events.has_notices(db, quiet_since)
    if stale:
        async with db.write():
            await events.drop_notices(db, quiet_since)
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
        if not await events.write_and_read(db):
            raise StoreError(f"The database {db.location.path} lost a row that was just written. Restore a backup.")


async def examine(engine: Engine) -> None:
    """Read every page, and try a write. Raises StoreError for the first fault."""
    async with engine.db.read() as db:
        await verify(db)
    await probe(engine)


async def health(engine: Engine) -> Health:
    """What `doctor` shows. Errors and the spool are reported even when the database cannot be read."""
    path = engine.db.location.path
    try:
        async with engine.db.read() as db:
            heard, skipped = await events.last_heard(db), await transcripts.skipped_lines(db)
    except StoreError:
        heard, skipped = {}, 0
    return Health(heard, recent_faults(path), skipped, len(spool.waiting(path)))
