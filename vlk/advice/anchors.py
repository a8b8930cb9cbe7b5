"""One anchor for each loop: raising it, and keeping it up to date."""

from collections.abc import Collection, Sequence

from vlk.advice.rules import notices
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts import learning
from vlk.facts.sql import facts
from vlk.loops.rules import loop
from vlk.loops.rules.loop import Past, Streak, Verdict
from vlk.loops.sql import streaks
from vlk.model import Diagnostic, Fact, Role, Scope, State
from vlk.text.tokens import estimate
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries, live
from vlk.tuples import NamedTuple


class Held(NamedTuple):
    streaks: list[Streak]
    anchor: int | None = None
    notice: str = ""
    archived: Sequence[int] = ()


def standing_anchor(past: Past, verdict: Verdict, threshold: int) -> int | None:
    """The live anchor that this step belongs to. Two failures that take turns are one loop, and share one."""
    ended = {*past.dead_anchors, *(streak.anchor for streak in verdict.gone), None}
    related = list(verdict.shown)
    if any(streak.returned and streak.repeats >= threshold for streak in verdict.counted):
        own = (related[0].session, related[0].agent)
        related += [streak for streak in past.absent if streak.returned and (streak.session, streak.agent) == own]
    return next((streak.anchor for streak in related if streak.anchor not in ended), None)


async def hold(
    engine: Engine,
    scope: Scope,
    shown: list[Streak],
    counted: Collection[str],
    anchor: int | None,
    fixes: list[Fact],
    now: float,
) -> Held:
    """Raise or update the step's anchor, if it has one, and say whether a notice is due."""
    db, threshold = engine.db, engine.settings.loop_threshold
    looping = [s for s in shown if s.key in counted and (s.repeats >= threshold or (anchor and s.anchor == anchor))]
    if not looping:
        return Held(shown, anchor)
    looping.sort(key=lambda streak: -streak.repeats)
    lead, members = looping[0], {streak.key for streak in looping}
    diagnostics = [streak.diagnostic for streak in looping]
    tried = await streaks.changes_since(db, scope, lead.first_change)
    fix = next((fact for streak in looping for fact in fixes if fact.diagnostic == streak.key), None)
    logs = sorted({log for streak in looping if anchor is None or streak.anchor != anchor for log in streak.logs})
    due = anchor is None or (lead.anchor == anchor and loop.is_due(lead.repeats, threshold))
    notice = notices.anchor(diagnostics, lead.repeats, tried, fix) if due else ""
    if anchor is None:
        anchor = await _raise(db, scope, diagnostics, lead.fingerprint, notice, lead.repeats, now)
    else:
        text = notices.anchor(diagnostics, await entries.note_recurrence(db, anchor, 1, now), tried, fix)
        await entries.rewrite(db, anchor, text, estimate(text), now + notices.lifetime(lead.diagnostic))
    if fix and due:
        await facts.note_use(db, [fix.id], now)
    shown = [s._replace(anchor=anchor, hinted=s.hinted or bool(fix and due)) if s.key in members else s for s in shown]
    return Held(shown, anchor, notice, await _archive(db, anchor, logs, now) if logs else ())


async def _raise(
    db: Database, scope: Scope, diagnostics: Sequence[Diagnostic], fingerprint: str, text: str, times: int, now: float
) -> int:
    await live.expire(db, now)  # so that this loop's earlier anchor never stands beside the new one
    draft = entries.Draft(
        Role.ANCHOR,
        State.FUTURE,
        Reason.LOOP,
        "\n".join(diagnostic.line for diagnostic in diagnostics[:10]),
        learning_summary=text,
        constraint_type="DERIVED",
        fingerprint=fingerprint,
        expires_at=now + notices.lifetime(diagnostics[0]),
        tokens=estimate(text),
    )
    anchor = await entries.add(db, scope, draft, now)
    await entries.note_recurrence(db, anchor, times - 1, now)
    await learning.note_pattern(db, scope, diagnostics[0], anchor, now)
    return anchor


async def _archive(db: Database, anchor: int, logs: Sequence[int], now: float) -> list[int]:
    """Send a loop's occurrences to PAST, as its anchor's evidence."""
    await entries.add_evidence(db, anchor, logs)
    return await entries.move(db, logs, State.PAST, Reason.LOOP, now)
