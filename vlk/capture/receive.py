"""Taking in one event of a host, and finding what to say in reply."""

import time

from vlk.capture import spool
from vlk.capture.delivery import IDLE, Delivery, arrive, write
from vlk.capture.sql import events
from vlk.db.engine import Engine

_MAX_NOTICES = 2
_SETTLING = 0.1  # how long a transcript must stay the same size to count as finished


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
    if kind == "compacted" or (kind == "start" and not scope.agent):
        from vlk.advice.context import opening_context

        opening = await opening_context(engine, scope)
    async with db.write():
        await arrive(engine, delivery)
        await write(engine, delivery)
        if opening and not speaks:
            await events.keep_notice(db, scope, opening, delivery.at)
        notices = await events.take_notices(db, scope, delivery.at - IDLE) if speaks else []
    if kind == "end":
        from vlk.capture.scan import end_session

        await end_session(engine, scope.session)
    # The opening context shows the open anchors, so it stands in for their notices.
    return (opening or "\n\n".join(list(dict.fromkeys(notices))[-_MAX_NOTICES:])) if speaks else ""


async def _catch_up(engine: Engine, delivery: Delivery, deadline: float) -> None:
    from vlk.capture.scan import scan_session, size_of

    assert delivery.source is not None
    size = size_of(delivery.source.path)
    await scan_session(engine, delivery.scope.session, deadline)
    # A host may write its last lines after it has announced the end.
    while delivery.kind == "end" and time.monotonic() + _SETTLING < deadline:
        await engine.db.pause(_SETTLING)
        if size == (size := size_of(delivery.source.path)):
            break
        await scan_session(engine, delivery.scope.session, deadline)
