"""The briefing: what an agent hears at its start and after compaction, and what has changed since.

All of it runs inside the caller's transaction.
"""

import json
from collections import Counter
from collections.abc import Sequence

from vlk.advice.rules import briefing
from vlk.advice.rules.briefing import WHOLE_TOKENS, Briefing, Line, OpenFailure, Section, ToldLesson
from vlk.advice.sql import briefings
from vlk.db.database import Database, Row
from vlk.facts.sql import facts, tellings
from vlk.knowhow.selecting import briefable
from vlk.loops.rules.streak import Showing
from vlk.model import Diagnostic, Nature, Scope
from vlk.secrets.redact import safe
from vlk.trust import lapsing
from vlk.tuples import NamedTuple

INSTRUCTIONS = ("AGENTS.md", "CLAUDE.md")
_ECHO = 10  # seconds within which a second compaction, with no call between, is the same event again
_MOST_OPEN = 2
_MOST_OWN = 3


class Audience(NamedTuple):
    scope: Scope
    instructions: tuple[str, ...] = INSTRUCTIONS  # the files that its host gives to it
    budget: int = WHOLE_TOKENS


async def preview(db: Database, scope: Scope, now: float, budget: int = WHOLE_TOKENS) -> Briefing:
    """What the next agent here will be told. Nothing is written."""
    return await _whole(db, Audience(scope._replace(session=""), budget=budget), False, now)


async def at_start(db: Database, audience: Audience, now: float, parent: str | None = None) -> str:
    """An agent that has been briefed, or whose `parent` session has, hears only what has changed.

    A fork whose host does not name its parent has the empty string for one.
    """
    scope = audience.scope
    before = await briefings.last(db, scope)
    if before is None and parent is not None:
        parent = parent or await briefings.latest_session(db, scope, now)
        before = await briefings.last(db, scope._replace(session=parent))
    if before is None:
        return await _tell_all(db, audience, False, now)
    await _review(db, scope, now)
    return await _tell_changes(db, audience, before, await _learned(db, audience), now)


async def after_compaction(db: Database, audience: Audience, now: float) -> str:
    before = await briefings.last(db, audience.scope)
    if before and before["just_compacted"] and 0 <= now - before["told_at"] < _ECHO:
        return await _tell_changes(db, audience, before, None, now)
    await tellings.note_compaction(db, audience.scope)
    return await _tell_all(db, audience, True, now)


async def news(db: Database, audience: Audience, now: float) -> str:
    """For a running agent that is not up to date: changed lessons and overruled facts, or all if it never heard any."""
    before = await briefings.last(db, audience.scope)
    return await (_tell_changes(db, audience, before, None, now) if before else _tell_all(db, audience, False, now))


async def _tell_all(db: Database, audience: Audience, compacted: bool, now: float) -> str:
    await _review(db, audience.scope, now)
    told = await _whole(db, audience, compacted, now)
    await _note(db, audience.scope, told, [], compacted, now)
    return told.text


async def _whole(db: Database, audience: Audience, compacted: bool, now: float) -> Briefing:
    scope = audience.scope
    failing = await briefings.still_failing(db, scope, now) if compacted else []
    failures = await _failures(db, failing, "own", _MOST_OWN)
    if not scope.agent:  # a subagent has its own errand
        own = {streak["diagnostic"] for streak in failing}
        left = [streak for streak in await briefings.left_open(db, scope, now) if streak["diagnostic"] not in own]
        failures += await _failures(db, left, "open", _MOST_OPEN)
    ids = await _unlapsed(db, scope, await briefings.lesson_ids(db, scope, now))
    return briefing.compose(await _lessons(db, ids), len(ids), await _learned(db, audience), failures, audience.budget)


async def _tell_changes(db: Database, audience: Audience, before: Row, learned: list[Line] | None, now: float) -> str:
    """With `learned`, the lines that a new agent would get, it also hears of the facts that have come and gone."""
    scope = audience.scope
    old, current = set(json.loads(before["lessons"])), await briefings.lesson_ids(db, scope, now)
    added = await _unlapsed(db, scope, [each for each in current if each not in old])
    new_lessons, old_lessons = await _lessons(db, added), await _lessons(db, list(old.difference(current)))
    renewed = {each.text for each in new_lessons}  # as by an undo
    gone = [briefing.lesson_line(each, "withdrawn", 40) for each in old_lessons if each.text not in renewed]

    heard: list[int] = json.loads(before["facts"])
    overruled = await briefings.overruled(db, heard)
    known = await facts.get(db, [*heard, *overruled.values()])
    live = {old: new for old, new in overruled.items() if known[new].status == "live" and known[new].holds}
    reworded = {old for old, new in live.items() if known[new].author and known[new].statement != known[old].statement}
    heard = [each if each in reworded else live.get(each, each) for each in heard]
    fresh = [briefing.fact_line(known[live[each]]) for each in heard if each in reworded]
    ended = set(overruled)
    if learned is not None:
        ended |= {each for each in heard if each in known and known[each].status == "superseded"}
        fitting = briefing.compose([], 0, learned, [], audience.budget).lines
        fresh = list(dict.fromkeys([*fresh, *(line for line in fitting if line.fact not in heard)]))
    gone += [briefing.fact_line(known[each], "withdrawn") for each in heard if each in ended]

    told = briefing.compose(new_lessons, len(added), fresh, gone, audience.budget)
    await _note(db, scope, told, [each for each in heard if each not in ended], False, now)
    return told.text


async def _note(db: Database, scope: Scope, told: Briefing, heard: list[int], compacted: bool, now: float) -> None:
    tokens = {line.fact: line.tokens for line in told.lines if line.fact and line.section == "learned"}
    await tellings.add(db, scope, tokens, "briefing", now)
    await briefings.save(db, scope, [*heard, *tokens], compacted, now)


async def _review(db: Database, scope: Scope, now: float) -> None:
    if await briefings.has_lessons(db, scope.project):
        from vlk.lessons.review import review

        await review(db, scope.project, now)


async def _lessons(db: Database, ids: list[int]) -> list[ToldLesson]:
    rows = await briefings.lessons(db, ids) if ids else []
    return [ToldLesson(*row)._replace(text=safe(row[1])) for row in rows]


async def _learned(db: Database, audience: Audience) -> list[Line]:
    found = {fact.id: fact for fact in await briefable(db, audience.scope, audience.instructions)}
    return [briefing.fact_line(found[each]) for each in await _unlapsed(db, audience.scope, list(found))]


async def _unlapsed(db: Database, scope: Scope, ids: list[int]) -> list[int]:
    lapsed = await lapsing.lapsed(db, scope) if ids else set()
    return [each for each in ids if each not in lapsed]


async def _failures(db: Database, streaks: Sequence[Row], section: Section, most: int) -> list[Line]:
    """One line for each failing check."""
    by_check: dict[str, OpenFailure] = {}
    for streak in streaks:
        if not _is_worth_handing_on(streak, section) or not (shown := await briefings.showings(db, streak)):
            continue
        if known := by_check.get(shown[0]["command"]):
            by_check[known.command] = known._replace(others=known.others + 1)
        elif len(by_check) < most:
            by_check[shown[0]["command"]] = _failure_of(shown, streak["anchor"])
    return [briefing.failure_line(failure, section) for failure in by_check.values()]


def _is_worth_handing_on(streak: Row, section: Section) -> bool:
    """What goes wrong in one of a host's own tools, such as an edit that misses, leaves no work open."""
    state = json.loads(streak["state"])
    nature = Diagnostic(*state["diagnostic"]).nature
    if nature in (Nature.TEST, Nature.BUILD, Nature.CRASH):
        return True
    has_passed_by = section == "open" and nature == Nature.TRANSIENT
    is_of_a_tool = nature == Nature.EDIT or not Showing(*state["last"]).in_shell
    return bool(streak["anchor"]) and not has_passed_by and not is_of_a_tool


def _failure_of(shown: Sequence[Row], anchor: int | None) -> OpenFailure:
    last = shown[0]
    changes = [change for row in shown if row["attempt"] > 1 for change in json.loads(row["changes"])]
    edits = Counter(path for path, _ in changes if path)
    commands = tuple(dict.fromkeys(text for path, text in changes if not path))
    told = (last["line"], last["command"], last["at"], tuple(edits.most_common()), commands)
    return OpenFailure(*told, attempts=last["attempt"], entry=anchor or last["timeline_id"])
