"""Taking in one event of a host, and finding what to say in reply."""

import time

from vlk.advice.sql import briefings
from vlk.capture import spool, writing
from vlk.capture.delivery import Delivery, size_of
from vlk.capture.sql import events
from vlk.db.engine import Engine
from vlk.hosts.registry import host_named
from vlk.model import IDLE_AFTER
from vlk.timeline.sql import sessions

_MAX_NOTICES = 3
_SETTLING = 0.1  # how long a transcript must stay the same size to count as finished


async def receive(
    engine: Engine, delivery: Delivery, speaks: bool, deadline: float, place: spool.Place | None = None
) -> str:
    """Take in an event, and return the text for the model, which waits for a later event unless this one `speaks`.

    Other agents' spooled events and the transcript are read until the monotonic clock reaches `deadline`. A hook has a
    `place` in the spool, which it fills if this raises StoreError.
    """
    db, kind, scope = engine.db, delivery.kind, delivery.scope

    # All that came before it.
    await (spool.clear_way(engine, place, deadline) if place else spool.drain(engine, deadline))
    is_new_subagent = kind == "start" and bool(scope.agent)
    if delivery.source and kind != "step" and not is_new_subagent:
        await _read_transcript(engine, delivery, deadline)

    # What is slow to observe, before the lock is taken.
    finished = await writing.finished_tasks(engine, delivery)
    delivery = await writing.with_look(engine, delivery)

    # Its steps, each through `record.apply`: loops, facts, know-how. Then the advice.
    async with db.write():
        await writing.arrive(engine, delivery, time.process_time() if place else 0.0)
        await writing.write(engine, delivery, finished)
        if text := await _advice(engine, delivery, speaks):
            from vlk.text.tokens import estimate

            await sessions.count_told(db, scope, estimate(text))

    if kind == "end":
        from vlk.capture.scan import end_session

        await end_session(engine, scope.session)
    return text


async def _advice(engine: Engine, delivery: Delivery, speaks: bool) -> str:
    db, kind, scope, at = engine.db, delivery.kind, delivery.scope, delivery.at
    if not speaks:
        if kind == "compacted" and (text := await _briefing(engine, delivery)):
            await events.keep_notice(db, scope, text, at)
        return ""
    notices = list(dict.fromkeys(await events.take_notices(db, scope, at - IDLE_AFTER)))
    is_opening = kind == "compacted" or kind in writing.STARTS
    text = await _briefing(engine, delivery) if is_opening or not await briefings.is_up_to_date(db, scope, at) else ""
    if text and kind == "compacted":
        return text  # it shows the open loops, so it stands in for their notices
    return "\n\n".join(filter(None, [text, *notices[-_MAX_NOTICES:]]))


async def _briefing(engine: Engine, delivery: Delivery) -> str:
    from vlk.advice import briefing

    db, kind, scope, at = engine.db, delivery.kind, delivery.scope, delivery.at
    audience = briefing.Audience(scope, host_named(scope.host).instructions, engine.settings.token_budget)
    if kind == "compacted":
        return await briefing.after_compaction(db, audience, at)
    if kind in writing.STARTS:
        return await briefing.at_start(db, audience, at, delivery.parent if kind == "forked" else None)
    return await briefing.news(db, audience, at)


async def _read_transcript(engine: Engine, delivery: Delivery, deadline: float) -> None:
    from vlk.capture.scan import scan_session

    assert delivery.source is not None
    async with engine.db.write():
        await writing.arrive(engine, delivery)
    size = size_of(delivery.source.path)
    await scan_session(engine, delivery.scope.session, deadline)
    # A host may write its last lines after it has announced the end.
    while delivery.kind == "end" and time.monotonic() + _SETTLING < deadline:
        await engine.db.pause(_SETTLING)
        if size == (size := size_of(delivery.source.path)):
            break
        await scan_session(engine, delivery.scope.session, deadline)
