"""One anchor for each loop: raising it, keeping it up to date, and the notice that goes with it."""

from collections.abc import Mapping, Sequence

from vlk.advice import hints
from vlk.advice.hints import Told
from vlk.advice.rules import notices
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts import learning
from vlk.loops.attempts import Judgement
from vlk.loops.rules import changes
from vlk.loops.rules.streak import Streak, is_due
from vlk.model import ANCHOR_TAG, Fact, Role, Scope, State
from vlk.text.tokens import estimate
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries, live
from vlk.tuples import NamedTuple


class Held(NamedTuple):
    anchor: int | None = None
    keys: Sequence[str] = ()  # of the streaks that it holds
    notice: Told = Told()
    archived: Sequence[int] = ()


async def hold(
    engine: Engine,
    scope: Scope,
    judgement: Judgement,
    anchor: int | None,
    known: Mapping[str, Sequence[Fact]],
    now: float,
) -> Held:
    """Raise or update the run's anchor, if it has one. `anchor` is the one that stands already."""
    db, threshold = engine.db, engine.settings.loop_threshold

    def is_looping(streak: Streak) -> bool:
        return streak.attempts >= threshold or (anchor is not None and streak.anchor == anchor)

    looping = [verdict.streak for verdict in judgement.shown if verdict.counts and is_looping(verdict.streak)]
    if not looping:
        return Held(anchor)
    looping.sort(key=lambda streak: -streak.attempts)
    lead, diagnostics = looping[0], [streak.diagnostic for streak in looping]
    tried = changes.tried(judgement.since(lead.began), lead.last.habits)
    fix = next(iter([fix for streak in looping for fix in await hints.useful(db, scope, streak, known)]), None)
    due = anchor is None or (lead.anchor == anchor and is_due(lead.attempts, threshold))

    times = await entries.note_recurrence(db, anchor, 1, now) if anchor else lead.attempts
    text = f"{ANCHOR_TAG} {notices.loop(diagnostics, times, tried, fix)}"
    expires_at = now + notices.lifetime(lead.diagnostic)
    if anchor:
        await entries.rewrite(db, anchor, text, estimate(text), expires_at)
    held = anchor or await _raise(db, scope, looping, text, expires_at, now)
    logs = {log for streak in looping for log in (streak.logs[-1:] if streak.anchor == held else streak.logs)}
    await entries.add_evidence(db, held, logs)
    archived = await entries.move(db, sorted(logs), State.PAST, Reason.LOOP, now)

    notice = Told()
    if due:
        notice = Told(notices.loop(diagnostics, lead.attempts, tried, fix), fix.id if fix else None)
        if fix:
            await hints.note_told(db, scope, fix, notice.text, "notice", now)
    return Held(held, [streak.key for streak in looping], notice, archived)


async def _raise(
    db: Database, scope: Scope, looping: Sequence[Streak], text: str, expires_at: float, now: float
) -> int:
    await live.expire(db, now)  # so that this loop's earlier anchor never stands beside the new one
    lead = looping[0]
    draft = entries.Draft(
        Role.ANCHOR,
        State.FUTURE,
        Reason.LOOP,
        "\n".join(streak.diagnostic.line for streak in looping[:10]),
        learning_summary=text,
        constraint_type="DERIVED",
        fingerprint=lead.last.fingerprint,
        expires_at=expires_at,
        tokens=estimate(text),
    )
    anchor = await entries.add(db, scope, draft, now)
    await entries.note_recurrence(db, anchor, lead.attempts - 1, now)
    await learning.note_pattern(db, scope, lead.diagnostic, anchor, now)
    return anchor
