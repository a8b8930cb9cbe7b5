"""Recording a step: the one road into the engine, for the hook, the server, `learn`, `analyze` and the Python API."""

from collections.abc import Callable

from vlk.capture.observe import Observation, observe, observe_state
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.knowhow import noting
from vlk.loops.sql import steps
from vlk.model import ANCHOR_TAG, MAX_LOG_READ, Scope, Step, VlkError
from vlk.timeline.sql import sessions
from vlk.tuples import NamedTuple

_OFFLOAD_ABOVE = 20_000  # characters of output


class Recorded(NamedTuple):
    """What came of a step."""

    timeline_id: int | None = None  # its entry, or the anchor that stands for it; None if it is no failure
    notice: str = ""  # what to tell the agent now, if anything
    fingerprint: str | None = None
    anchor_id: int | None = None  # set when the step belongs to a loop
    resolved: int = 0  # diagnostics that went away
    earlier: tuple[int, ...] = ()  # the entries that this step's loop has just sent to PAST


async def record_step(engine: Engine, scope: Scope, step: Step) -> Recorded:
    """Take in any tool call: a failure, a pass, an edit or a read."""
    if len(step.output) > _OFFLOAD_ABOVE:
        seen = await engine.db.offload(observe, step, scope, engine.settings)
    else:
        seen = observe(step, scope, engine.settings)
    return await _commit(engine, scope, await look(engine, scope, seen))


async def record_state(
    engine: Engine, scope: Scope, step: Step, file_context: str | None = None, tool_payload: str | None = None
) -> Recorded:
    """Record a log that the caller wants kept, whether or not it reads as a failure."""
    reports_a_pass = step.exit_code == 0 and step.command
    if not step.output.strip() and not reports_a_pass:
        raise VlkError("raw_log is blank. Give the output or the state to record.")
    if 4 * len(step.output) > MAX_LOG_READ and len(step.output.encode("utf-8", "replace")) > MAX_LOG_READ:
        raise VlkError(f"raw_log is over the limit of {MAX_LOG_READ >> 20} MB. Send its first and last part.")
    arguments = (step, scope, engine.settings, file_context, tool_payload)
    if len(step.output) > _OFFLOAD_ABOVE:
        return await _commit(engine, scope, await engine.db.offload(observe_state, *arguments))
    return await _commit(engine, scope, observe_state(*arguments))


async def _commit(engine: Engine, scope: Scope, seen: Observation) -> Recorded:
    async def write(db: Database) -> Recorded:
        async with db.write():
            return await apply(engine._replace(db=db), scope, seen, engine.clock())

    async with engine.db.outside() as db:
        done = await db.together(write)
    if done.anchor_id and done.notice:  # as the anchor reads in a fetched context. A hook's notice has no tag
        return done._replace(notice=f"{ANCHOR_TAG} {done.notice}")
    return done


async def look(engine: Engine, scope: Scope, seen: Observation) -> Observation:
    """Add the state of the worktree to a step that has just run, if it is a check that failed or may have mended.

    It starts git, so it runs outside any transaction.
    """
    if not seen.line or not scope.worktree:
        return seen
    if seen.reading.failure is None:
        async with engine.db.outside() as db:
            if not await _may_resolve(db, scope, seen):
                return seen
    from vlk.worktree.look import look_at

    return seen._replace(tree=await engine.db.offload(look_at, scope.worktree))


async def apply(
    engine: Engine,
    scope: Scope,
    seen: Observation,
    now: float,
    *,
    stored: int | None = None,
    late: bool = False,
    history: bool = False,
    existed: Callable[[str], bool] | None = None,
) -> Recorded:
    """Write an observation and all that follows from it, inside the caller's transaction.

    `stored` is its entry, if it has one already. A `late` step has been overtaken, and keeps only its log. From a step
    of `history` Vlk learns, but there is nobody to tell, and `existed` stands in for the disk.
    """
    db = engine.db
    if seen.call_id and not await steps.is_new_call(db, scope, seen.call_id, now):
        return Recorded()
    await sessions.touch(db, scope, now, calls=1)
    position = await steps.advance(db, scope, seen.waits, now)
    await _note_changes(db, scope, seen, now)
    met = [] if late else await noting.take_in(db, scope, seen.outcome._replace(batch=seen.batch), now, existed)
    answer = None
    if met and not history:
        from vlk.advice import answers

        answer = await answers.answer(db, scope, seen.outcome, met, now)
    if not seen.log and not await _may_resolve(db, scope, seen):
        return Recorded(notice=answer or "")  # as most steps do, which then load none of the rest

    from vlk.capture import runs

    if late or seen.is_a_note:
        return (await runs.keep_log(db, scope, seen, stored, now))._replace(notice=answer or "")
    overruled = any(each.fact.is_overruled for each in met if each.fact)
    return await runs.take(engine, scope, seen, position, now, stored, history, answer, overruled)


async def note_gap(db: Database, scope: Scope, now: float) -> None:
    """Steps were lost or came out of order, so counts start again, and what is open teaches no fix as it stands."""
    await steps.add_changes(db, scope, [("gap", "", "")], now)


async def _note_changes(db: Database, scope: Scope, seen: Observation, now: float) -> None:
    changes = [("edit" if change.path else "command", *change) for change in seen.changes]
    # A command can be a remedy only while something fails.
    if seen.line and (seen.reading.failure or await steps.has_sightings(db, scope)):
        changes.append(("check" if seen.failed else "command", *seen.line))
    await steps.add_changes(db, scope, changes, now)


async def _may_resolve(db: Database, scope: Scope, seen: Observation) -> bool:
    """Tests that pass may speak for other checks than their own."""
    if not seen.reading.complete:
        return False
    return await steps.has_sightings(db, scope, None if seen.reading.passing else (seen.check, *seen.parts))
