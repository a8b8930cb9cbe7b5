"""The `vlk_*` tools that record and read the timeline."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from vlk.advice import context
from vlk.browse import knowledge
from vlk.capture.record import record_state
from vlk.model import Entry, Fact, State, Step
from vlk.recall.rules.reach import DEFAULT_KINDS, Kind
from vlk.recall.search import kinds_named, search
from vlk.secrets.stored import cleared_entry
from vlk.server.tool import MOST_ROWS, Arguments, Caller, Id, Integer, Limit, Text, Tool, as_json, tool
from vlk.text.moments import moment
from vlk.text.quote import inert, inline
from vlk.text.times import utc
from vlk.text.tokens import clip, clip_middle
from vlk.upkeep.cycle import last_cycle

_ROW_TOKENS = 150
# What a search covers unless it is told. Among the core tools it is the only way to facts and chat.
_KINDS = {"core": tuple(Kind)}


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


class History(Arguments):
    limit: Limit = 50
    before_id: Id | None = None


@tool("reads")
async def vlk_get_history(call: Caller, given: History) -> str:
    """List this session's entries in every state, newest first, to see what was tried or to find an id."""
    return _rows(await context.history(call.engine, call.scope, min(given.limit, MOST_ROWS), given.before_id))


class Search(Arguments):
    query: Text
    limit: Limit = 20
    all_projects: bool = False
    kind: Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)] = Field(
        [], description="all, fact, lesson, loop, log, episode, chat"
    )
    since: str = Field("", description="7d, or a date")
    until: str = ""


@tool("reads")
async def vlk_search_memory(call: Caller, given: Search) -> str:
    """Search this project's memory. Call it when an error looks familiar."""
    since, until = (moment(text, call.engine.clock()) if text else None for text in (given.since, given.until))
    limit, kinds = (
        min(given.limit, MOST_ROWS),
        kinds_named(given.kind, _KINDS.get(call.engine.settings.tools, DEFAULT_KINDS)),
    )
    return _rows(
        await search(
            call.engine, call.scope, given.query, limit, given.all_projects, kinds=kinds, since=since, until=until
        )
    )


def _rows(found: Sequence[Entry | Fact]) -> str:
    def row(entry: Entry) -> dict[str, Any]:
        summary = entry.learning_summary and clip(entry.learning_summary, 3 * _ROW_TOKENS)
        return entry._asdict() | {"raw_log": clip_middle(entry.raw_log, _ROW_TOKENS), "learning_summary": summary}

    return as_json([knowledge.fact_row(each) if isinstance(each, Fact) else row(cleared_entry(each)) for each in found])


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


TOOLS = [member for member in list(globals().values()) if isinstance(member, Tool)]
