"""The thirteen `vlk_*` tools."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from vlk.advice import context
from vlk.browse import knowledge
from vlk.capture.record import record_state
from vlk.curate.entries import pin, resolve, revoke
from vlk.forget import erasing
from vlk.lessons.keeping import time_travel
from vlk.model import Entry, Fact, State, Step, VlkError
from vlk.recall.search import kinds_named, search
from vlk.server.tool import Arguments, Caller, Id, Integer, Text, Tool, as_json, tool
from vlk.text.moments import moment
from vlk.text.quote import inert, inline
from vlk.text.times import utc
from vlk.text.tokens import clip, clip_middle
from vlk.upkeep.cycle import last_cycle

_ROW_TOKENS = 150
_MOST_ROWS = 500

Limit = Annotated[Integer, Field(ge=1)]


class RecordState(Arguments):
    raw_log: Text = Field(description="The output, as it was")
    file_context: Text = ""
    tool_payload: Annotated[Text, BeforeValidator(lambda v: v if isinstance(v, str) else as_json(v))] = ""
    command: Text = ""
    exit_code: Integer | None = None


@tool("adds")
async def vlk_record_state(call: Caller, given: RecordState) -> str:
    """Record a failure's output, unless Vlk's hooks already do. Tells you if you are in a loop, or if a fix is known.
    Report the later pass too (same command, exit_code 0), so that the fix is learned."""
    step = Step(given.command, given.raw_log, given.exit_code)
    done = await record_state(call.engine, call.scope, step, given.file_context, given.tool_payload)
    if done.timeline_id is None:
        return f"Pass recorded. Diagnostics resolved: {done.resolved}."
    reply = f"PRESENT state recorded (timeline id {done.timeline_id})."
    if done.anchor_id == done.timeline_id:
        reply += " It repeats a loop, so it is counted on that anchor."
    elif done.anchor_id:
        reply += f" It is part of a loop, anchored as id {done.anchor_id}."
    return f"{reply}\n\n{done.notice}".rstrip()


@tool("reads")
async def vlk_fetch_context(call: Caller, given: Arguments) -> str:
    """Get the constraints in force (loop anchors, lessons) and this session's open failures. Call it before retrying
    something that failed, and when resuming work."""
    return await context.fetch_context(call.engine, call.scope)


class TimeTravel(Arguments):
    target_timeline_ids: list[Id] = Field([], max_length=10_000)
    learning: Text = Field(description="One rule to follow from now on")
    raw_log_excerpt: Text = Field("", description="The lines that show it; needed unless PROSPECTIVE")
    constraint_type: Annotated[
        Literal["DERIVED", "PROSPECTIVE"], BeforeValidator(lambda v: v.upper() if isinstance(v, str) else v)
    ] = "DERIVED"
    expires_in: float | None = Field(None, gt=0, le=1e10, description="Seconds")


@tool("adds")
async def vlk_time_travel(call: Caller, given: TimeTravel) -> str:
    """Once you understand a dead end, archive its entries and keep one lesson in their place. A PROSPECTIVE lesson
    (a limit known in advance) needs no targets."""
    targets, prospective = given.target_timeline_ids, given.constraint_type == "PROSPECTIVE"
    done = await time_travel(
        call.engine, call.scope, given.learning, targets, given.raw_log_excerpt, prospective, given.expires_in
    )
    reply = f"Lesson kept in FUTURE (timeline id {done.lesson})."
    if targets:
        reply += f" Entries moved to PAST: {len(done.archived)}, freeing about {done.tokens_freed:,} tokens."
    for number, other in done.opposed:
        reply += (
            f'\nIt opposes id {other.id}, "{inline(other.learning_summary or "")}": open contradiction {number}. '
            "Settle it with vlk_resolve_contradiction; the older lesson is `first`."
        )
    return reply


class History(Arguments):
    limit: Limit = 50
    before_id: Id | None = None


@tool("reads")
async def vlk_get_history(call: Caller, given: History) -> str:
    """List this session's entries in every state, newest first, to see what was tried or to find an id."""
    return _rows(await context.history(call.engine, call.scope, min(given.limit, _MOST_ROWS), given.before_id))


class Search(Arguments):
    query: Text
    limit: Limit = 20
    all_projects: bool = False
    kind: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = Field(
        [], description="all, fact, lesson, loop, log, episode, chat. Facts and chat come only if asked for"
    )
    since: str = Field("", description="7d, or a date")
    until: str = ""


@tool("reads")
async def vlk_search_memory(call: Caller, given: Search) -> str:
    """Search this project's memory, best match first. Call it when an error looks familiar."""
    since, until = (moment(text, call.engine.clock()) if text else None for text in (given.since, given.until))
    limit, kinds = min(given.limit, _MOST_ROWS), kinds_named(given.kind)
    return _rows(
        await search(
            call.engine, call.scope, given.query, limit, given.all_projects, kinds=kinds, since=since, until=until
        )
    )


def _rows(found: Sequence[Entry | Fact]) -> str:
    def row(entry: Entry) -> dict[str, Any]:
        summary = entry.learning_summary and clip(entry.learning_summary, 3 * _ROW_TOKENS)
        return entry._asdict() | {"raw_log": clip_middle(entry.raw_log, _ROW_TOKENS), "learning_summary": summary}

    return as_json([knowledge.fact_row(each) if isinstance(each, Fact) else row(each) for each in found])


@tool("reads")
async def vlk_summarize_session(call: Caller, given: Arguments) -> str:
    """Count this session's entries and tokens in each state."""
    totals = await context.totals(call.engine, call.scope)
    lines = [f"{state}: {count:,} entries, {tokens:,} tokens" for state, (count, tokens) in totals.items()]
    return "\n".join([f"Session {inline(call.scope.session)}", *lines, _budget(call, totals)])


def _budget(call: Caller, totals: dict[State, tuple[int, int]]) -> str:
    used, budget = totals[State.PRESENT][1] + totals[State.FUTURE][1], call.engine.settings.token_budget
    filled = min(20, round(20 * used / budget))
    return f"Token budget: [{'#' * filled}{'-' * (20 - filled)}] {used:,} of {budget:,}"


class OneEntry(Arguments):
    timeline_id: Id


@tool("adds")
async def vlk_revoke_future(call: Caller, given: OneEntry) -> str:
    """Withdraw an anchor or lesson that is wrong or no longer applies. It moves to PAST."""
    entry = await revoke(call.engine, call.scope.project, given.timeline_id)
    return f"FUTURE constraint {entry.id} revoked and moved to PAST."


class Facts(Arguments):
    query: Text = Field("", description="Words, or fact:ID for any revision")
    limit: Limit = 20


@tool("reads")
async def vlk_get_facts(call: Caller, given: Facts) -> str:
    """List what this project has learned (fixes, loop patterns, lessons) with evidence and open contradictions."""
    return as_json(await knowledge.known(call.engine, call.scope, given.query, min(given.limit, _MOST_ROWS)))


@tool("reads")
async def vlk_consolidation_status(call: Caller, given: Arguments) -> str:
    """Show the last and next background cycle, any error, and the session's use of its token budget."""
    background, interval = call.background, call.engine.settings.consolidation_interval
    cycles = [cycle for cycle in (await last_cycle(call.engine), background.last_cycle) if cycle]
    done, due, error = "none yet", 0.0, background.last_error
    if cycles:
        last = max(cycles, key=lambda cycle: cycle.finished_at)
        done = f"{utc(last.finished_at)} UTC, in {last.seconds:.2f} s: {last.summary()}"
        due = max(0.0, min(interval, last.finished_at + interval - call.engine.clock()))
        error = last.error or error
    return "\n".join(
        [
            f"Last cycle: {done}.",
            f"Next cycle: in {due:.0f} s (every {interval:g} s).",
            f"Last error: {inert(error) if error else 'none.'}",
            _budget(call, await context.totals(call.engine, call.scope)),
        ]
    )


@tool("adds")
async def vlk_pin_memory(call: Caller, given: OneEntry) -> str:
    """Pin an entry that must last: it will not expire, yield to the budget or be purged."""
    return f"Entry {(await pin(call.engine, call.scope.project, given.timeline_id, True)).id} pinned."


@tool("adds")
async def vlk_unpin_memory(call: Caller, given: OneEntry) -> str:
    """Let a pinned entry age like any other."""
    return f"Entry {(await pin(call.engine, call.scope.project, given.timeline_id, False)).id} unpinned."


class Resolve(Arguments):
    contradiction_id: Id
    keep: Literal["first", "second", "both"]
    reason: Text = ""


@tool("adds")
async def vlk_resolve_contradiction(call: Caller, given: Resolve) -> str:
    """Settle a contradiction from vlk_get_facts, once you know which side holds. The other side is superseded."""
    done = await resolve(call.engine, call.scope.project, given.contradiction_id, given.keep, given.reason)
    if given.keep == "both":
        return f"Contradiction {done.id} resolved: both sides stand."
    kept, lost = (done.first, done.second) if given.keep == "first" else (done.second, done.first)
    return f"Contradiction {done.id} resolved: id {kept} stands, and id {lost} is superseded."


class Forget(Arguments):
    timeline_id: Id | None = None
    episode_id: Text = ""


@tool("destroys")
async def vlk_forget(call: Caller, given: Forget) -> str:
    """Erase an entry or episode for good, with every copy of its text. For secrets, or when the user asks."""
    if (given.timeline_id is None) == (not given.episode_id):
        raise VlkError("Give either timeline_id or episode_id.")
    if given.timeline_id is None:
        selection = await erasing.select_episode(call.engine, call.scope.project, given.episode_id)
    else:
        selection = await erasing.select_entries(call.engine, call.scope.project, [given.timeline_id])
    erased = await erasing.forget(call.engine, selection)
    reply = f"Forgotten and PURGED: timeline id {_listed(sorted(selection.entries))}."
    if selection.facts:
        reply += f" Facts that quoted it and went too: {len(selection.facts)}."
    if others := await erasing.lookalikes(call.engine, call.scope.project, selection):
        reply += f" Its error line is also in other entries, which stay unless you forget them too: {_listed(others)}."
    return reply if erased else f"{reply} The file is busy or short of space, so a later cycle erases the last bytes."


def _listed(ids: list[int]) -> str:
    return ", ".join(map(str, ids[:20])) + " and more" * (len(ids) > 20)


TOOLS = [member for member in list(globals().values()) if isinstance(member, Tool)]
