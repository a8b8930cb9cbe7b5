"""Storing an observation, and reading its original."""

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.episodes.rules import MAX_ID, OUTCOMES, check_episode, check_text, episode_id, is_episode_id
from vlk.episodes.sql import episodes, snapshots
from vlk.episodes.sql.episodes import Original
from vlk.model import Episode, Scope, VlkError
from vlk.timeline.sql import backlog, sessions
from vlk.tuples import NamedTuple


class Stored(NamedTuple):
    """What storing an episode did."""

    episode_id: str
    timeline_id: int
    added: bool  # false if the same observation was there already
    replayed: bool  # this request id had been answered before
    snapshot_id: str  # as it was when the request was first answered
    current_snapshot_id: str


class EpisodeStatus(NamedTuple):
    identity: str
    snapshot_id: str
    outcome_counts: dict[str, int]
    graph_is_behind: bool


async def store_episode(engine: Engine, scope: Scope, episode: Episode, request_id: str | None = None) -> Stored:
    """Store an episode exactly as given. A retry under the same request id gets the first answer."""
    if request_id is not None:
        check_text("request_id", request_id, MAX_ID)
    check_episode(episode)
    async with engine.db.outside() as db:
        return await db.together(_store, scope, episode, request_id, engine.clock())


async def _store(db: Database, scope: Scope, episode: Episode, request_id: str | None, now: float) -> Stored:
    name = episode_id(episode)
    async with db.write():
        known = await episodes.find(db, scope.project, name)
        answer = await snapshots.answered(db, scope.project, request_id) if request_id else None
        if answer and (known is None or known.entry != answer[0]):
            raise VlkError("This request_id was used for different content. Give each observation a new request_id.")
        if known is None:
            await _check_correction(db, scope.project, episode)
            await sessions.touch(db, scope, now)
        entry = known.entry if known else await episodes.add(db, scope, episode, now)
        if entry is None or (known and known.forgotten):
            raise VlkError("This episode was forgotten, which is final. To store it anew, give it another revision.")
        snapshot = await snapshots.current(db, scope.project)
        if request_id and not answer:
            await snapshots.note_answer(db, request_id, entry, snapshot)
    first = snapshot._replace(generation=answer[1]) if answer else snapshot
    return Stored(name, entry, known is None, answer is not None, first.id, snapshot.id)


async def _check_correction(db: Database, project: str, episode: Episode) -> None:
    if episode.supersedes is None:
        return
    old = await episodes.find(db, project, episode.supersedes)
    if old is None or old.forgotten:
        raise VlkError("supersedes names no episode that this project holds. Recall it to find its id, or omit it.")
    if old.superseded_by:
        raise VlkError(f"That episode is already superseded. Supersede {old.superseded_by} instead.")
    if old.episode.source != episode.source:
        raise VlkError(
            "supersedes names an episode from another source, and only a source can correct itself. "
            "Use that episode's source, or store an opposing claim with proposition and polarity."
        )
    if old.episode.revision == episode.revision:
        raise VlkError("A correction has the same revision as the episode that it supersedes. Give it another.")


async def with_defaults(engine: Engine, scope: Scope, episode: Episode) -> Episode:
    """Fill in an empty source and revision. A correction takes its original's source and the next revision."""
    source, revision = "user", "1"
    if episode.supersedes and not (episode.source and episode.revision):
        async with engine.db.outside() as db:
            old = await episodes.find(db, scope.project, str(episode.supersedes))
        if old and not old.forgotten:
            source, last = old.episode.source, old.episode.revision
            revision = str(int(last) + 1) if last.isdecimal() else f"{last}+1"
    return episode._replace(source=episode.source or source, revision=episode.revision or revision)


async def read_episode(engine: Engine, scope: Scope, name: str, all_projects: bool = False) -> Original:
    """An episode by its id, superseded or not. A forgotten one comes back blank."""
    if not is_episode_id(name := name.strip().lower()):
        raise VlkError("That is not an episode id. Give `memory:` and 64 hex digits, as recall shows it.")
    async with engine.db.outside() as db:
        original = await episodes.find(db, scope.project, name, all_projects)
    if original is None:
        raise VlkError(f"This project has no episode {name}. Recall it with all_projects to look in the others.")
    if not original.forgotten and episode_id(original.episode) != name:
        raise VlkError(
            f"{name} no longer matches its id, so it was changed outside Vlk. Restore a backup, or forget it."
        )
    return original


async def episode_status(engine: Engine, scope: Scope) -> EpisodeStatus:
    async def look(db: Database) -> EpisodeStatus:
        async with db.read():
            snapshot = await snapshots.current(db, scope.project)
            counts = dict.fromkeys(OUTCOMES, 0) | await snapshots.outcome_counts(db, scope.project)
            return EpisodeStatus(snapshot.identity, snapshot.id, counts, await backlog.has(db, *backlog.GRAPH))

    async with engine.db.outside() as db:
        return await db.together(look)
