"""Looking into the memory, for people. Nothing here writes, or counts as a recall.

`project` is None for every project. Lists are newest first; the next page is the one `before` the last id.
"""

import json
from collections.abc import Iterable
from typing import Any

from vlk.browse.sql import beliefs, listing, totals
from vlk.browse.sql.beliefs import Witness
from vlk.browse.sql.listing import Filter, Item, Transition
from vlk.browse.sql.totals import Counts, Holdings, Session
from vlk.db.database import Database, Row
from vlk.db.engine import Engine
from vlk.episodes.sql import episodes
from vlk.facts.sql import facts as stored_facts
from vlk.facts.sql import tellings
from vlk.facts.sql.facts import Evidence
from vlk.facts.sql.tellings import TrackRecord
from vlk.graph import sql as links
from vlk.loops.rules.streak import ABSENCES
from vlk.loops.sql import showings
from vlk.loops.sql.showings import Judged
from vlk.model import ANCHOR_TAG, Entry, Fact, Role, Scope, State, Step, VlkError
from vlk.output.reader import read
from vlk.recall.rules.reach import Kind, Reach
from vlk.recall.search import matching
from vlk.revisions.sql import contradictions
from vlk.revisions.sql.contradictions import Contradiction
from vlk.text.quote import encodable, printable
from vlk.timeline.named import known_entries
from vlk.timeline.rules.importance import decayed
from vlk.timeline.sql import entries
from vlk.tuples import NamedTuple

_RELATED = 50  # of each kind, for one entry or fact
_MOVES_AT_ONCE = 1000


class Overview(NamedTuple):
    counts: Counts
    session: Session | None  # the last active one, whose tokens stand against the budget
    budget: int


class Linked(NamedTuple):
    item: Item
    kind: str  # source, session, fingerprint, file or proposition
    weight: float


class Detail(NamedTuple):
    """One entry, with all that is known about it."""

    item: Item
    entry: Entry  # with its texts in full
    tool_payload: str | None
    importance: float  # as it has decayed by now
    connectivity: float
    recall_count: int
    resolved_at: float | None
    supersedes: int | None
    superseded_by: int | None
    episode: dict[str, Any] | None  # the columns of v_episodes that are not the entry's own
    moves: list[Transition]
    evidence: list[Item]  # the logs behind an anchor or a lesson
    evidence_for: list[Item]  # the anchors and lessons that rest on a log
    facts: list[Fact]  # that rest on it or on its evidence
    contradictions: list[Contradiction]
    links: list[Linked]
    verdicts: list[Judged]  # on each showing of its failure, and on the run that ended it


class Loop(NamedTuple):
    anchor: Item  # its `raw_log` has the diagnostics, and its `learning_summary` the notice
    outcome: str  # "open", or why the anchor left FUTURE: lifted, expired, revoked...
    evidence: list[int]
    fix: Fact | None
    ended_by: str  # the last verdict on its failure if that is passed, cleared or replaced; else empty


class Belief(NamedTuple):
    """A fact with its history."""

    fact: Fact
    revisions: list[Fact]  # oldest first, itself among them
    evidence: list[Evidence]
    contradictions: list[Contradiction]  # those that it is a side of; a resolved one says why it was revised
    record: TrackRecord


def headline(item: Item | Entry) -> str:
    """The one line that best says what an entry is. It is printable, but not yet clipped or escaped for a page."""
    text = item.raw_log
    if item.role is Role.LESSON or not text.strip():
        text = (item.learning_summary or text).removeprefix(ANCHOR_TAG)
    elif item.role is Role.LOG and (failure := read(Step("", text)).failure):
        text = failure.diagnostics[0].line
    lines = printable(text[: listing.EXCERPT]).strip()
    return " ".join((lines.partition("\n")[0] if item.role in (Role.LOG, Role.ANCHOR) else lines).split())


async def overview(engine: Engine, project: str | None) -> Overview:
    async with engine.db.read() as db:
        counts, latest = (
            await totals.counts(db, project, engine.clock()),
            await totals.sessions(db, project, 1, 0, None),
        )
    return Overview(counts, latest[0] if latest else None, engine.settings.token_budget)


async def holdings(engine: Engine, project: str) -> Holdings:
    async with engine.db.read() as db:
        return await totals.holdings(db, project)


async def last_worktree(engine: Engine, project: str) -> str:
    """Where an agent last met a failure in the project. Empty if none has lately."""
    async with engine.db.read() as db:
        return await totals.last_worktree(db, project)


async def projects(engine: Engine) -> dict[str, int]:
    """Each project that holds something, with its number of entries. Adopted entries are under ""."""
    async with engine.db.read() as db:
        return await totals.projects(db)


async def sessions(
    engine: Engine, project: str | None, limit: int, offset: int = 0, only: str | None = None
) -> list[Session]:
    """The most recently active first; `only` is a session's id."""
    async with engine.db.read() as db:
        return await totals.sessions(db, project, limit, offset, only)


async def sessions_starting(engine: Engine, project: str | None, start: str) -> list[str]:
    """The first few session ids that start so."""
    async with engine.db.read() as db:
        return await totals.sessions_starting(db, project, start)


async def timeline(engine: Engine, chosen: Filter, limit: int, before: int | None = None) -> list[Item]:
    async with engine.db.read() as db:
        return await listing.timeline(db, chosen, limit, before)


async def items(engine: Engine, ids: list[int]) -> list[Item]:
    """These entries, oldest first."""
    async with engine.db.read() as db:
        return await listing.items(db, ids)


async def news(engine: Engine, chosen: Filter, after: int | None) -> tuple[list[tuple[Transition, Item]], int]:
    """The arrivals and moves since an earlier call, oldest first, and the `after` for the next. Start with None."""
    async with engine.db.read() as db:
        moves = [] if after is None else await listing.moves_after(db, chosen, after, _MOVES_AT_ONCE)
        moved = {item.id: item for item in await listing.items(db, (move.timeline_id for move in moves))}
        cursor = moves[-1].id if len(moves) == _MOVES_AT_ONCE else await listing.last_move(db)
    return [(move, moved[move.timeline_id]) for move in moves], cursor


async def version(engine: Engine) -> int:
    """Changes whenever another connection writes. It costs nothing to poll."""
    async with engine.db.read() as db:
        return await totals.data_version(db)


async def entry_of_episode(engine: Engine, project: str | None, episode_id: str) -> int:
    """The episode's timeline id, in this project if it has the episode, else in another."""
    async with engine.db.read() as db:
        found = dict(await listing.entries_of_episode(db, encodable(episode_id)))
    if not found:
        raise VlkError(f"There is no episode {episode_id[:80]}. `vlk-core recall` shows episodes with their ids.")
    return found.get(project or "", max(found.values()))


async def detail(engine: Engine, number: int) -> Detail:
    """Raises VlkError if there is no such entry. A tombstone has its moves and no text."""
    async with engine.db.read() as db:
        (entry,) = await known_entries(db, None, [number], purged=True)
        (item,), particulars = await listing.items(db, [number]), dict(await listing.particulars(db, number))
        importance, last_used = particulars.pop("importance"), particulars.pop("last_used")
        episode = await listing.episode_of(db, number)
        evidence = sorted(await entries.evidence_of(db, [number]))[-_RELATED:]
        disputes = [await contradictions.get(db, each) for each in await listing.contradictions_of(db, number)]
        around = await links.neighbourhood(db, number, _RELATED)
        linked = {each.id: each for each in await listing.items(db, (link.entry for link in around))}
        return Detail(
            item,
            entry,
            **particulars,
            importance=decayed(importance, last_used, engine.clock()),
            episode=_episode(episode) if episode else None,
            moves=await listing.moves_of(db, number),
            evidence=await listing.items(db, evidence),
            evidence_for=await listing.items(db, await listing.resting_on(db, number)),
            facts=await beliefs.facts_from(db, [number, *evidence]),
            contradictions=[each for each in disputes if each],
            links=[Linked(linked[link.entry], link.kind, link.weight) for link in around],
            verdicts=await showings.of_entry(db, number),
        )


def _episode(row: Row) -> dict[str, Any]:
    return dict(row) | {name: json.loads(row[name]) for name in ("cues", "metadata")}


async def loops(engine: Engine, chosen: Filter, limit: int, before: int | None = None) -> list[Loop]:
    """The open ones alone are those with `states=(State.FUTURE,)`."""
    async with engine.db.read() as db:
        anchors = await listing.timeline(db, chosen._replace(roles=(Role.ANCHOR,)), limit, before)
        return [await _loop(db, anchor, engine.clock()) for anchor in anchors]


async def loop_of(engine: Engine, anchor: Item) -> Loop:
    async with engine.db.read() as db:
        return await _loop(db, anchor, engine.clock())


async def _loop(db: Database, anchor: Item, now: float) -> Loop:
    """Its logs may show other failures too. Only the one in its headline has its fix and its ending."""
    evidence, line = sorted(await entries.evidence_of(db, [anchor.id])), headline(anchor)
    verdicts = [each for each in await showings.of_entry(db, anchor.id) if each.anchor == anchor.id]
    if verdicts:
        key = next((each for each in verdicts if _is_line(each.line, line)), verdicts[0]).diagnostic
        last = [each.event for each in verdicts if each.diagnostic == key][-1]
        ended_by = last if last in ABSENCES else ""
        fix = await beliefs.fix_found(db, anchor.project, anchor.session_id, key) if ended_by else None
    else:  # as in a loop that was imported
        learned = await beliefs.facts_from(db, [anchor.id, *evidence])
        fixes = (fact for fact in learned if fact.type == "fix" and fact.holds)
        fix, ended_by = next((fact for fact in fixes if _is_line(fact.line, line)), None), ""
    return Loop(anchor, standing(anchor, now) or "open", evidence, fix, ended_by)


def _is_line(stored: str, headline: str) -> bool:
    return printable(stored).split() == headline.split()


def standing(constraint: Item, now: float) -> str:
    """Why a lesson or an anchor is no longer told. Empty while it is."""
    if constraint.temporal_state is not State.FUTURE:
        return constraint.reason
    has_run_out = constraint.expires_at is not None and constraint.expires_at <= now
    return "expired" if has_run_out and not constraint.pinned else ""


async def facts(
    engine: Engine, project: str | None, limit: int, before: int | None = None, query: str = "", type: str | None = None
) -> list[Belief]:
    """Live facts that have every word of the query."""
    reach = Reach((Kind.FACT,), Scope(project or ""), all_projects=project is None)
    among = await matching(engine, reach, query, every_word=True) if query.strip() else None
    async with engine.db.read() as db:
        found = await beliefs.facts(db, project, among, type, limit, before)
        return [await _belief(db, each) for each in found]


async def fact(engine: Engine, number: int) -> Belief:
    """Any revision. Raises VlkError if there is none, or it was forgotten."""
    async with engine.db.read() as db:
        found = (await stored_facts.get(db, [number])).get(number)
        if found is None or found.status == "forgotten":
            raise VlkError(f"There is no fact {number}. See `vlk-core facts` for ids.")
        return await _belief(db, found)


async def _belief(db: Database, fact: Fact) -> Belief:
    evidence = await stored_facts.evidence(db, fact.id, _RELATED)
    record = (await tellings.records(db, [fact.id])).get(fact.id, TrackRecord())
    return Belief(
        fact, await beliefs.revisions(db, fact.id), evidence, await contradictions.of_fact(db, fact.id), record
    )


async def witnesses(engine: Engine, facts: Iterable[int], limit: int = _RELATED) -> dict[int, list[Witness]]:
    async with engine.db.read() as db:
        return {number: await beliefs.witnesses(db, number, limit) for number in facts}


async def superseded_among(engine: Engine, ids: list[int]) -> set[int]:
    """The episodes that a later one has corrected."""
    async with engine.db.read() as db:
        return {number for number, each in (await episodes.get(db, ids)).items() if each.superseded_by}


async def open_contradictions(engine: Engine, project: str | None) -> list[Contradiction]:
    """Between facts, lessons or episodes."""
    async with engine.db.read() as db:
        return await contradictions.unresolved(db, project)
