"""Recall, in VRS2's four stages: déjà vu and recall (`candidates`), then replay and re-evidence for each page."""

from typing import TYPE_CHECKING

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.episodes.rules import MAX_QUERY, check_text, is_snapshot
from vlk.episodes.sql import episodes, snapshots
from vlk.episodes.sql.episodes import Original
from vlk.model import Scope, VlkError
from vlk.recall.indexing import when_current
from vlk.recall.rules.reach import Kind, Reach
from vlk.recall.search import count_recalls
from vlk.recall.sql import matched
from vlk.text.quote import encodable
from vlk.tuples import NamedTuple

if TYPE_CHECKING:  # it loads NumPy, which waits for the first recall
    from vlk.recall.candidates import Candidates

LAYERS = ("all", "session", "main", "session_first")


class Recalled(NamedTuple):
    """An episode that recall found, and how it stands."""

    episode_id: str
    timeline_id: int
    text: str  # empty if forgotten
    source: str
    revision: str
    outcome: str
    verdict: str  # `conflict`, `retained` (promoted) or `available`
    strength: float
    superseded_by: str | None
    layer: str
    matched: list[str]  # the query's keys that it has, or else `id`, `neighbour`, `correction` or `proposition`
    cues: tuple[str, ...]
    proposition: str | None
    polarity: str | None
    supersedes: str | None
    metadata: dict[str, object]
    project: str
    origin: str  # the teammate that it came from
    created_at: str
    forgotten: bool  # since the recall began


class Result(NamedTuple):
    """A recall whose ids, order and verdicts never change. It needs no lease on the store."""

    reach: Reach
    query: str
    snapshot_id: str
    candidates: "Candidates"

    @property
    def size(self) -> int:
        return len(self.candidates.ids)


class Page(NamedTuple):
    memories: list[Recalled]
    conflicts: list[str]  # the whole result's propositions that are in conflict
    contradictions: list[int]  # those of them that can be resolved by id


async def recall(
    engine: Engine,
    scope: Scope,
    query: str,
    limit: int = 5,
    layer: str = "all",
    all_projects: bool = False,
    known_snapshot: str | None = None,
) -> tuple[Result, Page]:
    """Find every candidate, and load the first `limit`."""
    from vlk.recall.candidates import find_candidates

    check_text("query", encodable(query), MAX_QUERY)
    if layer not in LAYERS:
        raise VlkError(f"layer is not one that Vlk knows. Use one of: {', '.join(LAYERS)}.")
    reach = Reach((Kind.EPISODE, Kind.CHAT), scope, all_projects)

    async def look(db: Database) -> tuple[Result, Page]:
        async with db.read():
            snapshot = await snapshots.current(db, scope.project)
            if known_snapshot is not None and not is_snapshot(known_snapshot, *snapshot):
                raise VlkError("This project never had that snapshot. Omit it, or take one from memory_status.")
            result = Result(reach, query, snapshot.id, await find_candidates(db, reach, query, layer))
            page = await _replay(db, result, 0, limit)
        await count_recalls(db, [memory.timeline_id for memory in page.memories], engine.clock())
        return result, page

    return await when_current(engine, scope, look)


async def read_page(engine: Engine, result: Result, start: int, limit: int) -> Page:
    """Load more of a result."""

    async def look(db: Database) -> Page:
        async with db.read():
            return await _replay(db, result, start, limit)

    async with engine.db.outside() as db:
        return await db.together(look)


async def _replay(db: Database, result: Result, start: int, limit: int) -> Page:
    from vlk.recall.candidates import reasons_for

    candidates = result.candidates
    ids = candidates.ids[start : start + limit].tolist()
    originals = await episodes.get(db, ids)
    reasons = await reasons_for(db, result.reach, result.query, candidates, ids)
    memories = [_recalled(result, entry, originals.get(entry), reasons[entry]) for entry in ids]
    if not candidates.conflicts:
        return Page(memories, [], [])
    conflicts = [name or "(forgotten)" for name in await matched.propositions(db, candidates.conflicts)]
    return Page(memories, conflicts, await matched.open_contradictions(db, result.reach.scope.project, conflicts))


def _recalled(result: Result, entry: int, original: Original | None, reasons: list[str]) -> Recalled:
    original = original or episodes.vanished(entry)
    verdict, strength, was_superseded = result.candidates.standing(entry)
    return Recalled(
        **original.episode._replace(metadata=original.episode.metadata or {})._asdict(),
        episode_id=original.episode_id,
        timeline_id=entry,
        verdict=verdict,
        strength=strength,
        superseded_by=original.superseded_by if was_superseded else None,
        layer=original.layer,
        matched=[] if original.forgotten else reasons,
        project=original.project,
        origin=original.origin,
        created_at=original.created_at,
        forgotten=original.forgotten,
    )
