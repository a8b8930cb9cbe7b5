"""The `vlk_*` tools that keep, correct and erase what is believed."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from vlk.browse import knowledge
from vlk.curate import overruling
from vlk.curate.entries import pin, resolve
from vlk.curate.naming import ref_of
from vlk.forget import erasing
from vlk.lessons.keeping import Learned, remember, time_travel
from vlk.model import VlkError
from vlk.refs import entry_ref, fact_ref, parse_ref
from vlk.secrets.redact import safe
from vlk.server.tool import MOST_ROWS, Arguments, Caller, Id, Limit, RefText, Text, Tool, as_json, tool
from vlk.text.quote import inline

_MOST_NAMED = 20


class Remember(Arguments):
    text: Text


@tool("adds")
async def vlk_remember(call: Caller, given: Remember) -> str:
    """Keep a short lesson for this project's later agents: a rule or a trap."""
    done = await remember(call.engine, call.scope, given.text, "agent")
    return f"Lesson kept as {entry_ref(done.lesson)}.{_opposition(call, done)}"


class Correct(Arguments):
    ref: RefText = Field(description="Such as f12 or e12")
    reason: Text
    text: Text | None = None
    restore: bool = False


@tool("alters")
async def vlk_correct(call: Caller, given: Correct) -> str:
    """Reword a wrong fact or an agent's lesson. Without text it is revoked; restore undoes that."""
    target = (call.engine, call.scope.project, parse_ref(given.ref))
    if not given.reason.strip():
        raise VlkError("reason is blank. Say what you saw, so that a person can check it.")
    if given.text:
        return f"Corrected. It is now {ref_of(await overruling.correct(*target, given.text, 'agent', given.reason))}."
    if given.restore:
        return f"Restored. It is now {ref_of(await overruling.restore(*target, 'agent', given.reason))}."
    return f"Revoked {ref_of(await overruling.revoke(*target, 'agent', given.reason))}. It is told no more."


class TimeTravel(Arguments):
    target_timeline_ids: list[Id] = Field([], max_length=10_000)
    learning: Text = Field(description="One rule to follow from now on")
    raw_log_excerpt: Text = Field("", description="The lines that show it; needed unless PROSPECTIVE")
    constraint_type: Annotated[
        Literal["DERIVED", "PROSPECTIVE"], BeforeValidator(lambda v: v.upper() if isinstance(v, str) else v)
    ] = "DERIVED"
    expires_in: float | None = Field(None, gt=0, le=1e10, description="Seconds")


@tool("alters")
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
    return reply + _opposition(call, done)


def _opposition(call: Caller, done: Learned) -> str:
    way = "Settle it with vlk_resolve_contradiction, or ask the user; the older lesson is `first`."
    if call.engine.settings.tools == "core":  # which does not list that tool
        way = "Revoke the wrong one with vlk_correct, or ask the user."
    return "".join(
        f'\nIt opposes id {other.id}, "{inline(safe(other.learning_summary or ""))}": open contradiction {number}. '
        + way
        for number, other in done.opposed
    )


class Facts(Arguments):
    query: Text = Field("", description="Words, or f12 for any revision")
    limit: Limit = 20


@tool("reads")
async def vlk_get_facts(call: Caller, given: Facts) -> str:
    """List what this project has learned (fixes, commands, lessons) with evidence and open contradictions."""
    return as_json(await knowledge.known(call.engine, call.scope, given.query, min(given.limit, MOST_ROWS)))


class OneEntry(Arguments):
    timeline_id: Id


@tool("alters")
async def vlk_revoke_future(call: Caller, given: OneEntry) -> str:
    """Withdraw an anchor or lesson that is wrong or no longer applies. It moves to PAST."""
    entry = await overruling.revoke_constraint(call.engine, call.scope.project, given.timeline_id)
    return f"FUTURE constraint {entry.id} revoked and moved to PAST."


@tool("adds")
async def vlk_pin_memory(call: Caller, given: OneEntry) -> str:
    """Pin an entry that must last: it will not expire, yield to the budget or be purged."""
    return f"Entry {(await pin(call.engine, call.scope.project, given.timeline_id, True)).id} pinned."


@tool("alters")
async def vlk_unpin_memory(call: Caller, given: OneEntry) -> str:
    """Let a pinned entry age like any other."""
    return f"Entry {(await pin(call.engine, call.scope.project, given.timeline_id, False)).id} unpinned."


class Resolve(Arguments):
    contradiction_id: Id
    keep: Literal["first", "second", "both"]
    reason: Text = ""


@tool("alters")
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
    ref: RefText = Field("", description="f12 for a fact")


@tool("alters")
async def vlk_forget(call: Caller, given: Forget) -> str:
    """Erase an entry, episode or fact for good, with every copy of its text. For secrets, or when the user asks."""
    engine, project = call.engine, call.scope.project
    if sum(map(bool, (given.timeline_id, given.episode_id, given.ref))) != 1:
        raise VlkError("Give either timeline_id or episode_id, or else ref.")
    if given.episode_id:
        selection = await erasing.select_episode(engine, project, given.episode_id)
    else:
        selection = await erasing.select(engine, project, [parse_ref(given.ref or str(given.timeline_id))])
    erased = await erasing.forget(engine, selection)
    said = []
    if selection.entries:
        said.append(f"Forgotten and PURGED: timeline id {_listed(map(str, sorted(selection.entries)))}.")
    if selection.facts:
        said.append(f"Facts forgotten: {_listed(map(fact_ref, sorted(selection.facts)))}.")
    if others := await erasing.lookalikes(engine, project, selection):
        staying = _listed(map(str, others))
        said.append(f"Its error line is also in other entries, which stay unless you forget them too: {staying}.")
    if not erased:
        said.append("The file is busy or short of space, so a later cycle erases the last bytes.")
    return " ".join(said) or "It was forgotten already."


def _listed(names: Iterable[str]) -> str:
    first = list(islice(names, _MOST_NAMED + 1))
    return ", ".join(first[:_MOST_NAMED]) + " and more" * (len(first) > _MOST_NAMED)


TOOLS = [member for member in list(globals().values()) if isinstance(member, Tool)]
