"""Writing a delivery: its steps in their order, its records, and where its transcript is."""

from vlk.capture import record
from vlk.capture.delivery import Delivery
from vlk.capture.observe import Observation
from vlk.capture.rules import Effect
from vlk.capture.sql import events
from vlk.db.engine import Engine
from vlk.lean import TYPE_CHECKING
from vlk.model import Scope
from vlk.text.digest import digest
from vlk.timeline.sql import sessions

if TYPE_CHECKING:
    from vlk.capture.tasks import Finished

STARTS = ("start", "resumed", "forked")


async def arrive(engine: Engine, delivery: Delivery, hook_seconds: float = 0.0) -> None:
    """Note that the host is there, and follow its transcript. Runs inside the caller's write."""
    db, kind, scope, at = engine.db, delivery.kind, delivery.scope, delivery.at
    await events.hear(db, scope.host, at)
    await sessions.touch(db, scope, at, hook_seconds=hook_seconds)
    if delivery.source:
        forked_at = at if kind == "forked" else 0.0
        await events.register(db, scope, delivery.source._asdict(), kind in STARTS, forked_at)


async def finished_tasks(engine: Engine, delivery: Delivery) -> "list[Finished]":
    """The background commands whose end the delivery reports, observed. Runs outside any transaction."""
    if not delivery.ended_tasks:
        return []
    from vlk.capture.tasks import observe_ends

    return await observe_ends(engine, delivery)


async def write(engine: Engine, delivery: Delivery, finished: "list[Finished] | None" = None) -> None:
    """Count the steps and store the records. A notice waits to be taken. Runs inside the caller's write."""
    db, scope = engine.db, delivery.scope
    if delivery.observations or delivery.batching:
        await _write_steps(engine, delivery)
    for task in finished or ():
        # It ran on the tree as it was at its start, so it says nothing of a change that was made since.
        position = await events.position(db, task.scope)
        late = position.has_changed_since(task.started_at, engine.clock())
        await write_step(engine, task.scope, task.seen, delivery.at, late)
        await events.drop_task(db, scope.session, task.id)
    has_prompt = delivery.kind == "prompt" or (delivery.kind in STARTS and delivery.episodes)
    starts_turn = has_prompt and not scope.agent
    if delivery.episodes or starts_turn:
        from vlk.episodes.sql import episodes

        if starts_turn:
            await episodes.mark_turn(db, scope)
        await episodes.add_transcript(db, scope, list(delivery.episodes), delivery.at)


async def with_look(engine: Engine, delivery: Delivery) -> Delivery:
    """Look at the worktree for the last step that could change it; the tree is already past the earlier ones."""
    steps = list(delivery.observations)
    last = max((index for index, seen in enumerate(steps) if seen.line or seen.changes), default=None)
    if last is None or not steps[last].line:
        return delivery
    async with engine.db.outside() as db:
        if await events.counted_calls(db, delivery.scope.session, [steps[last].call_id]):
            return delivery
    steps[last] = await record.look(engine, delivery.scope, steps[last])
    return delivery._replace(observations=tuple(steps))


async def write_step(engine: Engine, scope: Scope, seen: Observation, at: float, late: bool) -> None:
    done = await record.apply(engine, scope, seen, at, late=late)
    if done.notice:
        await events.keep_notice(engine.db, scope, done.notice, at, digest(seen.check))
    elif done.resolved and not seen.reading.failure:
        await events.drop_notices_about(engine.db, scope, digest(seen.check))


async def uncounted(engine: Engine, delivery: Delivery) -> list[Observation]:
    """Its steps less those that another event or the transcript has brought already."""
    ids = [seen.call_id for seen in delivery.observations]
    counted = await events.counted_calls(engine.db, delivery.scope.session, ids)
    return [seen for seen in delivery.observations if seen.call_id not in counted]


def effect_of(seen: Observation) -> Effect:
    if seen.reading.failure:
        return "failed"
    if seen.changes:
        return "changed"
    return "passed" if seen.tool == "shell" else ""


async def _write_steps(engine: Engine, delivery: Delivery) -> None:
    db, scope, at = engine.db, delivery.scope, delivery.at
    position = await events.position(db, scope)
    for seen in await uncounted(engine, delivery):
        effect = effect_of(seen)
        is_parallel = bool(seen.batch) and seen.batch == position.batch
        late = not is_parallel and position.is_past(effect, at, engine.clock())
        if delivery.batching:
            seen = seen._replace(batch=position.batch or seen.call_id)
        await write_step(engine, scope, seen, at, late)
        if late:
            await record.note_gap(db, scope, at)
        else:
            position = position.after(effect, at)._replace(batch=seen.batch)
    for task in delivery.begun_tasks:
        await events.keep_task(db, scope, task._asdict(), position.batch, at)
    await events.save_position(db, scope, position._replace(batch="") if delivery.batching == "ends" else position)
