"""Adding episodes and reading them back. Hooks add transcript records, so this module stays light."""

import json
from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.episodes.rules import canonical, episode_id, episode_uid
from vlk.episodes.sql import marks
from vlk.model import Episode, Role, Scope, State
from vlk.revisions.revising import supersede
from vlk.revisions.sql import claims
from vlk.text.tokens import estimate
from vlk.timeline.rules.regions import SOURCE, region_of
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.timeline.sql.entries import Draft
from vlk.tuples import NamedTuple

_SELECT = """
    SELECT e.*, c.raw_log, t.role, t.temporal_state, t.origin, t.created_at
    FROM episodes e JOIN agent_timeline t ON t.id = e.timeline_id JOIN memory_contents c ON c.id = t.content_id
"""


class Original(NamedTuple):
    """An episode as the store holds it. A forgotten one is blank."""

    entry: int
    episode_id: str
    project: str
    role: Role
    episode: Episode
    superseded_by: str | None
    layer: str
    forgotten: bool
    origin: str
    created_at: str


class Attachment(NamedTuple):
    """An episode, for an entry that holds its text."""

    entry: int
    project: str
    name: str
    episode: Episode
    local_to: str | None


def _original(row: Row) -> Original:
    episode = Episode(
        *(row[name] for name in ("raw_log", "source", "revision", "outcome")),
        **{name: row[name] for name in ("proposition", "polarity", "supersedes")},
    )._replace(cues=tuple(json.loads(row["cues"])), metadata=json.loads(row["metadata"]))
    return Original(
        entry=row["timeline_id"],
        episode_id=row["episode_id"],
        project=row["project"],
        role=Role(row["role"]),
        episode=episode,
        superseded_by=row["superseded_by"],
        layer="main" if row["local_to"] is None else "session",
        forgotten=row["temporal_state"] == State.PURGED,
        origin=row["origin"],
        created_at=row["created_at"],
    )


def vanished(entry: int) -> Original:
    """What stands for an entry whose very tombstone has been dropped."""
    return Original(entry, "", "", Role.TRANSCRIPT, Episode("", "", "", ""), None, "main", True, "", "")


async def get(db: Database, ids: Iterable[int]) -> dict[int, Original]:
    """The episodes of those entries that have one."""
    rows = await db.all(_SELECT + "WHERE e.timeline_id IN (SELECT value FROM json_each(?))", (listed(ids),))
    return {row["timeline_id"]: _original(row) for row in rows}


async def find(db: Database, project: str, name: str, anywhere: bool = False) -> Original | None:
    """The project's episode with this id, or failing that another project's if `anywhere`."""
    row = await db.one(
        _SELECT + "WHERE e.episode_id = :name AND (e.project = :project OR :anywhere) ORDER BY e.project <> :project",
        {"name": name, "project": project, "anywhere": anywhere},
    )
    return _original(row) if row else None


async def entry_of_episode(db: Database, project: str, episode_id: str) -> int | None:
    """The timeline id of an episode or its tombstone."""
    entry: int | None = await db.value(
        "SELECT id FROM agent_timeline WHERE uid = ?", (episode_uid(project, episode_id),)
    )
    return entry


async def add(db: Database, scope: Scope, episode: Episode, now: float, role: Role = Role.EPISODE) -> int | None:
    """Add an episode, and return its timeline id, or None if it or its tombstone is there already.

    The caller has checked it (`check_episode`). A transcript's record is local to its session.
    """
    name, is_stored = episode_id(episode), role is Role.EPISODE
    uid = episode_uid(scope.project, name)
    if await db.value(
        """SELECT 1 FROM agent_timeline WHERE uid = ?
           UNION ALL SELECT 1 FROM episodes WHERE episode_id = ? AND project = ?""",
        (uid, name, scope.project),
    ):
        return None
    reason, local_to = (Reason.STORED, None) if is_stored else (Reason.CAPTURED, scope.session)
    draft = Draft(role, State.PAST, reason, episode.text, tokens=estimate(episode.text), uid=uid)
    new = Attachment(await entries.add(db, scope, draft, now), scope.project, name, episode, local_to)
    await attach(db, [new])
    if is_stored:
        from vlk.timeline.sql.index import index  # which a hook never needs

        await index(db, [new.entry])
        await weigh_in(db, new, now)
    return new.entry


async def attach(db: Database, attachments: Iterable[Attachment]) -> None:
    rows, counts, places = [], [], []
    for entry, project, name, episode, local_to in attachments:
        _, source, revision, outcome, cues, proposition, polarity, supersedes, metadata = episode
        region = region_of(project, SOURCE, source)
        claim = (proposition, polarity, supersedes, canonical(metadata or {}))
        rows.append((entry, project, name, source, revision, outcome, canonical(cues), *claim, None, local_to, region))
        counts.append((project, outcome))
        places.append((entry, region, region))
    await db.insert("episodes", rows)
    await db.many(
        """INSERT INTO episode_counts VALUES (?, ?, 1, 1)
           ON CONFLICT DO UPDATE SET held = held + 1, changes = changes + 1""",
        counts,
    )
    # Its place in its source is taken now, not by the next cycle, because recall spreads along it.
    await db.many(
        """INSERT INTO places
           VALUES (?, 'source', ?, (SELECT ifnull(max(position), 0) + 1 FROM places WHERE region = ?))""",
        places,
    )


async def weigh_in(db: Database, new: Attachment, now: float) -> None:
    """Note what a new episode corrects, what has corrected it already, and what it contradicts."""
    entry, project, name, episode, _ = new
    corrections = "SELECT timeline_id FROM episodes WHERE supersedes = ? AND +project = ?"
    if episode.supersedes and (corrected := await entry_of_episode(db, project, episode.supersedes)):
        await db.all("UPDATE agent_timeline SET supersedes = ? WHERE id = ?", (corrected, entry))
        await supersede(db, "episodes", corrected, entry, now)
    if early := await db.all(corrections, (name, project)):
        for correction in early:
            await db.all("UPDATE agent_timeline SET supersedes = ? WHERE id = ?", (entry, correction[0]))
            await supersede(db, "episodes", entry, correction[0], now)
        return
    if episode.supersedes and (
        rival := await db.value(
            corrections + " AND timeline_id <> ? AND superseded_by IS NULL AND source <> '' ORDER BY timeline_id DESC",
            (episode.supersedes, project, entry),
        )
    ):
        await claims.contradict(db, project, rival, entry, "two corrections of one episode", now)
    if episode.proposition is not None:
        await claims.review(db, project, episode.proposition, now)


async def add_transcript(db: Database, scope: Scope, episodes: list[Episode], now: float) -> int:
    """Add records that only their session recalls until it is adopted. Returns how many were new."""

    async def add_all(db: Database) -> int:
        forgotten = await marks.forgotten_among(db, scope, episodes)
        kept = [episode for episode in episodes if marks.host_id(episode) not in forgotten]
        added = [await add(db, scope, episode, now, Role.TRANSCRIPT) for episode in kept]
        return len(added) - added.count(None)

    return await db.together(add_all)


async def mark_turn(db: Database, scope: Scope) -> None:
    """The session's current turn starts with its next record."""
    await db.all(
        "INSERT OR REPLACE INTO turns SELECT ?, ?, ifnull(max(id), 0) FROM agent_timeline",
        (scope.project, scope.session),
    )


async def adopt(db: Database, project: str, session: str) -> None:
    """Make a session's records part of the project's main memory, in place."""
    await db.all("UPDATE episodes SET local_to = NULL WHERE project = ? AND local_to = ?", (project, session))
    await db.all("DELETE FROM turns WHERE project = ? AND session_id = ?", (project, session))


async def rekey(db: Database, project: str) -> None:
    """After a project was renamed: its stored episodes' uids and regions are made from its name."""
    rows = await db.all(
        """SELECT t.id, e.episode_id, e.source FROM episodes e JOIN agent_timeline t ON t.id = e.timeline_id
           WHERE e.project = ? AND t.role = 'episode'""",
        (project,),
    )
    uids = [(episode_uid(project, name), entry) for entry, name, _ in rows]
    await db.many("UPDATE agent_timeline SET uid = ? WHERE id = ?", uids)
    regions = [(region_of(project, SOURCE, source), entry) for entry, _, source in rows if source]
    await db.many("UPDATE episodes SET source_region = ? WHERE timeline_id = ?", regions)
