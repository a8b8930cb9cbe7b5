"""A run of a check that fails, or that may have resolved something, from top to bottom: loops, facts, advice."""

import json
from collections.abc import Mapping

from vlk.advice import anchors, answers, hints
from vlk.advice.hints import Told
from vlk.capture.observe import Observation
from vlk.capture.record import Recorded
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts import learning
from vlk.knowhow import failing
from vlk.knowhow import sql as knowhow
from vlk.loops import attempts, logs, verdicts
from vlk.loops.rules.changes import habits_in
from vlk.loops.rules.events import Run
from vlk.loops.sql import steps
from vlk.loops.sql.steps import Position
from vlk.model import Fact, Role, Scope, State
from vlk.text.digest import digest
from vlk.text.tokens import estimate
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.worktree import sql as looks
from vlk.worktree.rules import Tree, changed


async def take(
    engine: Engine,
    scope: Scope,
    seen: Observation,
    position: Position,
    now: float,
    stored: int | None,
    history: bool,
    answer: str | None,
    overruled: bool,
) -> Recorded:
    """`answer` is None unless the call's form is a known trap. Then it takes the place of a hint, even if empty.

    If someone has `overruled` that trap, no fix may give its old remedy either.
    """
    db, failure, threshold = engine.db, seen.reading.failure, engine.settings.loop_threshold
    run = _run_of(seen, position)
    if seen.tree:
        await _note_look(db, scope, seen.tree, now)

    # Loops: which failures show, whether that is another attempt, and which have gone.
    judgement = await attempts.judge(db, scope, run, now)
    await logs.archive_resolved(db, judgement, now)
    anchor, log = logs.standing_anchor(judgement, threshold), stored
    if failure and not stored and logs.needs_log(judgement, anchor, threshold):
        log = await logs.repeated_log(db, judgement, now) or await _add_log(db, scope, seen, failure.fingerprint, now)
    judgement = judgement.with_log(log)

    # Facts: fixes for those that have gone, and a test of the known ones for those that show.
    learned = await learning.learn(db, scope, judgement, run, now)
    known: Mapping[str, list[Fact]] = await learning.put_to_the_test(db, scope, judgement, now)

    # Know-how: the evidence for a stumble, and the failures that the commit had already.
    if log and seen.outcome.complaints:
        await knowhow.attach_entry(db, scope, log, now)
    await failing.resolve(db, scope, [verdict.streak.key for verdict in judgement.gone], now)
    excused = []
    if failure and seen.tree:
        excused = await failing.take_in(db, scope, failure.diagnostics, seen.tree, seen.outcome.folder, log, now)

    # Advice: a notice if it is a loop, else perhaps a hint.
    known = {} if history or overruled else known
    held = await anchors.hold(engine, scope, judgement, anchor, known, now)
    judgement = judgement.with_anchor(held.anchor, held.keys)
    told = held.notice
    if held.anchor is None and answer is None:
        told = await hints.hint(db, scope, [verdict.streak for verdict in judgement.shown], known, now)
        answer = await answers.known_failures(db, scope, excused, failure, now) if failure else ""
    told = told._replace(text="\n".join(filter(None, (told.text, answer))))
    told = Told() if history else told

    await attempts.save(db, scope, seen.check, judgement, now)
    command = seen.command or run.line or run.check.partition("\n")[2]
    call = verdicts.JudgedCall(seen.call_id, command, log or held.anchor, *told)
    await verdicts.keep(db, scope, judgement, call, learned, now)
    return Recorded(
        timeline_id=log or held.anchor,
        notice=told.text,
        fingerprint=failure.fingerprint if failure else None,
        anchor_id=held.anchor,
        resolved=sum(verdict.before.is_open for verdict in judgement.gone),
        earlier=tuple(entry for entry in held.archived if entry != log),
    )


async def keep_log(db: Database, scope: Scope, seen: Observation, stored: int | None, now: float) -> Recorded:
    """For a step that the loop rule has nothing to say of."""
    if not seen.log:
        return Recorded()
    fingerprint = seen.reading.failure.fingerprint if seen.reading.failure else seen.note
    return Recorded(stored or await _add_log(db, scope, seen, fingerprint, now), fingerprint=fingerprint)


def _run_of(seen: Observation, position: Position) -> Run:
    failure, line = seen.reading.failure, seen.line.text if seen.line else ""
    is_single = failure is not None and len(failure.diagnostics) == 1
    return Run(
        reading=seen.reading,
        check=seen.check,
        parts=seen.parts,
        log=seen.log if is_single else "",
        output=digest(*filter(str.isalpha, seen.log[-2000:].split())),
        call=digest(seen.check, seen.command),
        line=line,
        habits=habits_in(line),
        batch=seen.batch,
        in_shell=seen.tool == "shell",
        captured=bool(seen.call_id),
        tree=seen.tree.id if seen.tree else "",
        step=position.step,
        woke=position.woke,
        waited=position.waited,
        launch=seen.outcome.launch,
    )


async def _note_look(db: Database, scope: Scope, tree: Tree, now: float) -> None:
    """What differs from the last look joins the worktree's list of changes."""
    if not (before := await looks.swap(db, scope, tree, now)):
        return
    found = [("head", "", "")] if before.head != tree.head else []
    if files := changed(before, tree):
        found.append(("files", "", json.dumps(files, ensure_ascii=False)))
    await steps.add_changes(db, scope, found, now)


async def _add_log(db: Database, scope: Scope, seen: Observation, fingerprint: str, now: float) -> int:
    draft = entries.Draft(Role.LOG, State.PRESENT, Reason.RECORDED, seen.log, seen.file_context, seen.tool_payload)
    return await entries.add(db, scope, draft._replace(fingerprint=fingerprint, tokens=estimate(seen.log)), now)
