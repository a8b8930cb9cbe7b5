"""Recording a step: the one road into the loop rule, for the server, the hook, `analyze` and the Python API."""

from vlk.capture.observe import Observation, observe, observe_state
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.loops.rules import loop
from vlk.loops.rules.loop import Moment, Past, Streak, Verdict
from vlk.loops.sql import streaks
from vlk.model import DEFAULT_SESSION, IDLE_AFTER, MAX_LOG_READ, Role, Scope, State, Step, VlkError
from vlk.output.reader import diagnostic_key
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
        return await _commit(engine, scope, await engine.db.offload(observe, step, scope, engine.settings))
    return await _commit(engine, scope, observe(step, scope, engine.settings))


async def record_state(
    engine: Engine, scope: Scope, step: Step, file_context: str | None = None, tool_payload: str | None = None
) -> Recorded:
    """Record a log that the caller wants kept, whether or not it reads as a failure."""
    if not step.output.strip() and not (step.exit_code == 0 and step.command):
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
        return await db.together(write)


async def apply(
    engine: Engine, scope: Scope, seen: Observation, now: float, stored: int | None = None, *, late: bool = False
) -> Recorded:
    """Write an observation and all that follows from it, inside the caller's transaction.

    `stored` is its entry, if it has one already.
    """
    db = engine.db
    if seen.call_id and not await streaks.is_new_call(db, scope, seen.call_id, now):
        return Recorded()
    await sessions.touch(db, scope, now, calls=1)
    if late:
        return Recorded()
    await streaks.add_changes(db, scope, seen.changes, now)
    moment = await streaks.advance(db, scope, seen.waits, now)
    if scope.session == DEFAULT_SESSION and moment.woke == moment.step:
        await sessions.renew_hints(db, scope.project)

    failure = seen.reading.failure
    keys = [diagnostic_key(each) for each in failure.diagnostics] if failure else []
    past = Past({})
    if keys or seen.reading.complete:
        past = await streaks.past(db, scope, seen.check, keys, seen.reading, now)
    recorded = Recorded()
    if keys or past.absent:
        habit = "".join(change.text for change in seen.changes if not change.path)
        moment = moment._replace(habit=habit, captured=bool(seen.call_id))
        recorded = await _judge(engine, scope, seen, past, keys, moment, now, stored)
    elif seen.note:
        recorded = Recorded(stored or await _add_log(db, scope, seen, seen.note, now), fingerprint=seen.note)
    if seen.own_change:
        await streaks.add_changes(db, scope, [seen.own_change], now)
    return recorded


async def note_gap(db: Database, scope: Scope, now: float) -> None:
    """Steps of this agent were lost or came out of order, so its counts start again, as after an idle spell."""
    await streaks.advance(db, scope, False, now - IDLE_AFTER)


async def _judge(
    engine: Engine,
    scope: Scope,
    seen: Observation,
    past: Past,
    keys: list[str],
    moment: Moment,
    now: float,
    stored: int | None,
) -> Recorded:
    from vlk.advice import anchors, hints
    from vlk.facts import learning
    from vlk.loops import intent  # most steps pass with nothing open, and never load these

    db, reading = engine.db, seen.reading
    if reading.passing and (new := [key for key in keys if key not in past.own]):
        past = past._replace(inherited=await streaks.left_open(db, scope, new))
    meant = await intent.infer(db, scope, reading, seen.command, seen.log, past, keys, moment)
    verdict = loop.judge(past, reading, keys, moment, meant)
    gone = await learning.resolve(db, scope, verdict, meant.intended, now)
    if reading.failure is None:
        await streaks.save(db, scope, gone, now)
        return Recorded(resolved=len(verdict.gone))

    known = await learning.test_fixes(db, scope, past, keys, moment, now)
    anchor = anchors.standing_anchor(past, verdict, engine.settings.loop_threshold)
    shown, log = [loop.with_log(streak, stored or 0) for streak in verdict.shown], stored
    if not stored:
        shown, log = await _keep_log(db, scope, seen, past, verdict, anchor, engine.settings.loop_threshold, now)
    counted = {streak.key for streak in verdict.counted}
    held = await anchors.hold(engine, scope, shown, counted, anchor, known, now)
    shown, notice = (
        (held.streaks, held.notice) if held.notice else await hints.hint(db, scope, held.streaks, known, now)
    )
    await streaks.save(db, scope, [*gone, *shown], now)
    await streaks.sight(db, scope, seen.check, keys, now)
    earlier = tuple(entry for entry in held.archived if entry != log)
    return Recorded(log or held.anchor, notice, reading.failure.fingerprint, held.anchor, len(verdict.gone), earlier)


async def _keep_log(
    db: Database,
    scope: Scope,
    seen: Observation,
    past: Past,
    verdict: Verdict,
    anchor: int | None,
    threshold: int,
    now: float,
) -> tuple[list[Streak], int | None]:
    """Give the step an entry, unless an anchor or its last entry already says all that it does."""
    from vlk.timeline.sql import entries

    first = verdict.shown[0]
    news = [streak for streak in verdict.counted if streak.anchor is None and streak.repeats < threshold]
    if anchor and not news:
        return list(verdict.shown), None
    before = past.own.get(first.key)
    if not verdict.counted and before and before.fingerprint == first.fingerprint and first.logs:
        last = (await entries.get(db, first.logs[-1:])).get(first.logs[-1])
        if last and last.temporal_state is State.PRESENT:
            await entries.note_recurrence(db, last.id, 1, now)
            return list(verdict.shown), last.id
    log = await _add_log(db, scope, seen, first.fingerprint, now)
    return [loop.with_log(streak, log) for streak in verdict.shown], log


async def _add_log(db: Database, scope: Scope, seen: Observation, fingerprint: str, now: float) -> int:
    from vlk.text.tokens import estimate
    from vlk.timeline.rules.transitions import Reason
    from vlk.timeline.sql import entries

    draft = entries.Draft(Role.LOG, State.PRESENT, Reason.RECORDED, seen.log, seen.file_context, seen.tool_payload)
    return await entries.add(db, scope, draft._replace(fingerprint=fingerprint, tokens=estimate(seen.log)), now)
