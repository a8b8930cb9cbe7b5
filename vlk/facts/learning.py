"""Learning from runs: patterns from loops, fixes from resolutions, and revisions when either proves wrong."""

from collections.abc import Sequence

from vlk.db.database import Database
from vlk.facts import beliefs
from vlk.facts.lookup import facts_about
from vlk.facts.rules import credit, diffs, fixes
from vlk.facts.rules.credit import Credit, Suspect
from vlk.facts.sql import facts, tellings
from vlk.loops.attempts import Judgement
from vlk.loops.rules.events import Run
from vlk.loops.rules.streak import RunEvent, Status, Streak, Verdict
from vlk.loops.sql import streaks
from vlk.model import Diagnostic, Fact, FactType, Nature, Scope
from vlk.output.identity import diagnostic_key, is_boilerplate
from vlk.timeline.sql import entries

_MAX_FIXES = 10  # from one run; a change that mends fifty diagnostics is one lesson, not fifty
_LOOPS = "Agents have looped on this failure."


async def note_pattern(db: Database, scope: Scope, diagnostic: Diagnostic, anchor: int, now: float) -> None:
    pattern = _fact(scope, "pattern", diagnostic, now)._replace(statement=_LOOPS)
    if number := await beliefs.believe(db, pattern, "it looped again"):
        await facts.witness(db, number, anchor, scope.session, now)


async def learn(db: Database, scope: Scope, judgement: Judgement, run: Run, now: float) -> dict[str, int]:
    """Learn from the diagnostics that went away. Returns the fix of each that taught one, by its streak's key."""
    # Of several agents that saw a diagnostic, the last one's view of what came after it is the true one.
    ended = [verdict for verdict in judgement.gone if verdict.before.is_open]
    ended.sort(key=lambda each: (each.before.last.change, each.before.session == scope.session))
    # The file that an edit missed will read differently next time.
    teaching = {each.before.key: each for each in ended if each.before.diagnostic.nature is not Nature.EDIT}
    latest = list(teaching.values())[-_MAX_FIXES:]
    if not ended:
        return {}
    known = await _known(db, scope, [verdict.before for verdict in ended])
    for pattern in {fact.id: fact for found in known.values() for fact in found if fact.type == "pattern"}.values():
        await _note_resolved(db, pattern, now)
    if any(verdict.takes_turns for verdict in judgement.shown):
        return {}  # an older failure's return mends nothing

    suspects = await _suspects(db, [verdict.before for verdict in latest], judgement)
    learned, credited = {}, list[int]()
    for verdict in latest:
        streak, since = verdict.before, judgement.since(verdict.before.last.change)
        rivals = [suspect for key, suspect in suspects.items() if key != streak.key]
        found = credit.credit(suspects[streak.key], rivals, since, streak.last.habits, bool(streak.last.tree))
        credited += [edit.id for edit in found.edits] if found else []
        for fix in _fixes(known[streak.key]):
            if fixes.was_applied(fix, since) or (fixes.is_flaky(fix) and found == Credit()):
                await beliefs.note_trial(db, scope, fix, True, now)
        if found is None or not _teaches(verdict, found, judgement):
            continue
        if number := await _learn_fix(db, scope, streak, found, known[streak.key], run, now):
            learned[streak.key] = number
    await streaks.note_credited(db, credited)
    return learned


async def put_to_the_test(db: Database, scope: Scope, judgement: Judgement, now: float) -> dict[str, list[Fact]]:
    """Weigh the fixes of the diagnostics that show. Returns those that still hold, the best first, by streak."""
    known = await _known(db, scope, [verdict.streak for verdict in judgement.shown])
    holding: dict[str, list[Fact]] = {}
    for verdict in judgement.shown:
        candidates = [fix for fix in _fixes(known[verdict.streak.key]) if fix.holds]
        holding[verdict.streak.key] = [f for f in candidates if await _stands(db, scope, f, verdict, judgement, now)]
    return holding


async def _stands(db: Database, scope: Scope, fix: Fact, verdict: Verdict, judgement: Judgement, now: float) -> bool:
    before = verdict.before
    if not before.attempts:
        return True
    if before.status is Status.REPLACED:
        was_only_hidden = await facts.rests_on(db, fix.id, before.logs[-1:])
        if was_only_hidden:
            await beliefs.withdraw(db, fix, "it had only been hidden by another failure, and came back", now)
        return not was_only_hidden
    was_run_again = fixes.is_flaky(fix) and verdict.event is RunEvent.RETRIED
    if was_run_again or fixes.was_applied(fix, judgement.since(before.last.change)):
        return await beliefs.note_trial(db, scope, fix, False, now)
    return True


async def _known(db: Database, scope: Scope, found: Sequence[Streak]) -> dict[str, list[Fact]]:
    return await facts_about(db, scope.project, {streak.key: streak.diagnostic for streak in found})


def _fixes(known: Sequence[Fact]) -> list[Fact]:
    return [fact for fact in known if fact.type == "fix"]


async def _note_resolved(db: Database, pattern: Fact, now: float) -> None:
    if pattern.holds and not pattern.author:
        revised = pattern._replace(holds=False, statement=f"{_LOOPS} It has since been resolved.")
        await beliefs.revise(db, revised, "its failure was resolved", now)


async def _suspects(db: Database, gone: Sequence[Streak], judgement: Judgement) -> dict[str, Suspect]:
    logs = await entries.get(db, (log for streak in gone for log in streak.logs[-1:]))
    everyone = [*(streak.diagnostic for streak in gone), *(verdict.streak.diagnostic for verdict in judgement.shown)]
    suspects = {}
    for streak in gone:
        log = "".join(logs[number].raw_log for number in streak.logs[-1:] if number in logs)
        own_part = log if streak.fewest == 1 else credit.section(log, streak.diagnostic, everyone)
        suspects[streak.key] = Suspect(streak.diagnostic, own_part)
    return suspects


def _teaches(verdict: Verdict, found: Credit, judgement: Judgement) -> bool:
    diagnostic = verdict.before.diagnostic
    if verdict.before.key in judgement.intended or is_boilerplate(diagnostic):
        return False
    return bool(found.changes) or verdict.event is not RunEvent.REPLACED


async def _learn_fix(
    db: Database, scope: Scope, streak: Streak, found: Credit, known: Sequence[Fact], run: Run, now: float
) -> int | None:
    earlier = await streaks.edits_before(db, scope, streak)
    fix = _fact(scope, "fix", streak.diagnostic, now)._replace(changes=found.changes)
    if found.changes:
        is_self_made = any(
            diffs.undoes(diffs.net_diff([edit.text]), diffs.net_diff(e.text for e in earlier if e.path == edit.path))
            for edit in found.edits
        )
        is_unsure = found.is_unsure or _may_be_chance(found, known, streak.session == scope.session)
        rule = {"outside": [*found.outside], "others": found.others, "unsure": is_unsure, "own": is_self_made}
        fix = fix._replace(rule={name: value for name, value in rule.items() if value})
    else:
        for edit_fix in _fixes(known):  # it came and went with this edit in place, so the edit did not mend it
            if edit_fix.holds and edit_fix.changes and fixes.was_applied(edit_fix, earlier):
                await beliefs.withdraw(db, edit_fix, "it then came and went with no change seen", now)
    number = await beliefs.believe(db, _stated(fix), "it was followed by a pass after all")
    if number is None:
        return None
    if found.changes:
        await _clear_doubt(db, fix, number, known)
        await tellings.add(db, scope, {number: 0}, "untold", now)
    elif run.tree and (run.tree, run.launch) == (streak.last.tree, streak.last.launch):
        number = await _note_flip(db, (await facts.get(db, [number]))[number], run.tree, now)
    await facts.witness(db, number, streak.logs[-1] if streak.logs else streak.anchor, scope.session, now)
    return number


def _may_be_chance(found: Credit, known: Sequence[Fact], saw_it_fail: bool) -> bool:
    """A flaky check passes after any change, and a session that never saw it fail ran commands for its own reasons."""
    if any(fix.holds and fixes.is_flaky(fix) for fix in known):
        return not found.is_pointed_to
    return not saw_it_fail and not all(change.path for change in found.changes)


async def _clear_doubt(db: Database, fix: Fact, number: int, known: Sequence[Fact]) -> None:
    """A fix that was one of several changes may since have been seen to work alone."""
    was_unsure = any(old.id == number and old.rule.get("unsure") for old in known)
    if was_unsure and not fix.rule.get("unsure"):
        await facts.set_rule(db, fix._replace(id=number))


async def _note_flip(db: Database, fix: Fact, tree: str, now: float) -> int:
    """Count a failure and its pass on one known tree. Returns the fact's id, which is new once it is flaky."""
    if fixes.is_flaky(fix) or fix.author:
        return fix.id
    flips = fix.rule["flips"] + 1 if fix.rule.get("tree") == tree else 1
    fix = fix._replace(rule={"tree": tree, "flips": flips})
    if fixes.is_flaky(fix):
        return await beliefs.revise(db, _stated(fix), "it failed and passed again on the same tree", now)
    await facts.set_rule(db, fix)
    return fix.id


def _stated(fix: Fact) -> Fact:
    return fix._replace(statement=f"It {fixes.describe(fix)}.")


def _fact(scope: Scope, type: FactType, seen: Diagnostic, now: float) -> Fact:
    about = (diagnostic_key(seen), seen.kind, seen.subject, seen.line)
    return Fact(0, scope.project, type, *about, "", (), True, "live", 1, None, 0, "", now)
