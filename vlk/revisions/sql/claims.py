"""Which episodes still count as evidence, and the contradictions between them."""

from vlk.db.database import Database, Row

_NEWEST = """
    SELECT timeline_id, source FROM episodes
    WHERE project = ? AND proposition = ? AND polarity = ? AND superseded_by IS NULL AND source IS NOT ?
    ORDER BY timeline_id DESC LIMIT 1
"""


async def retire(db: Database, loser: int, winner: str, now: float) -> None:
    """Mark an entry's episode as superseded by the episode with the id `winner`."""
    # Of two winners the lower id is kept, so that stores agree whichever came first.
    row = await db.one(
        """UPDATE episodes SET superseded_by = min(:winner, ifnull(superseded_by, :winner))
           WHERE timeline_id = :loser RETURNING project, proposition, outcome""",
        {"loser": loser, "winner": winner},
    )
    if row is None:
        return
    await db.all(
        """UPDATE fact_contradictions
           SET keep = iif(first_entry = :loser, 'second', 'first'), resolution = 'superseded', resolved_at = :now
           WHERE (first_entry = :loser OR second_entry = :loser) AND resolved_at IS NULL""",
        {"loser": loser, "now": now},
    )
    await _note_change(db, loser, row)
    if row["proposition"] is not None:
        await review(db, row["project"], row["proposition"], now)


async def reinstate(db: Database, entry: int) -> None:
    """Let a superseded episode count again."""
    row = await db.one(
        """UPDATE episodes SET superseded_by = NULL WHERE timeline_id = ? AND superseded_by IS NOT NULL
           RETURNING project, outcome""",
        (entry,),
    )
    if row:
        await _note_change(db, entry, row)


async def _note_change(db: Database, entry: int, episode: Row) -> None:
    """The project has a new snapshot, and the strengths of the claims beside this one are out of date."""
    await db.all(
        "UPDATE episode_counts SET changes = changes + 1 WHERE project = ? AND outcome = ?",
        (episode["project"], episode["outcome"]),
    )
    await db.all(
        "INSERT OR IGNORE INTO backlog SELECT 'hub', region FROM places WHERE timeline_id = ? AND kind = 'proposition'",
        (entry,),
    )


async def review(db: Database, project: str, proposition: str, now: float) -> None:
    """Open a contradiction between the newest opposed claims from different sources, unless one is open already."""
    for side, other_side in (("support", "refute"), ("refute", "support")):
        if not (claim := await db.one(_NEWEST, (project, proposition, side, None))):
            return
        if opponent := await db.one(_NEWEST, (project, proposition, other_side, claim["source"])):
            break
    else:
        return
    if not await db.value(
        """SELECT 1 FROM fact_contradictions x CROSS JOIN episodes a ON a.timeline_id = x.first_entry
           CROSS JOIN episodes b ON b.timeline_id = x.second_entry
           WHERE x.project = ? AND x.resolved_at IS NULL AND a.proposition = ? AND b.proposition = a.proposition
             AND a.polarity <> b.polarity""",
        (project, proposition),
    ):
        await contradict(db, project, claim[0], opponent[0], "opposed claims from different sources", now)


async def contradict(db: Database, project: str, one: int, other: int, reason: str, now: float) -> None:
    """Record a contradiction between two entries, unless that pair has had one."""
    await db.all(
        """INSERT INTO fact_contradictions (project, first_entry, second_entry, reason, found_at)
           SELECT :project, :first, :second, :reason, :now WHERE NOT EXISTS (
               SELECT 1 FROM fact_contradictions
               WHERE first_entry IN (:first, :second) AND second_entry IN (:first, :second))""",
        {"project": project, "first": min(one, other), "second": max(one, other), "reason": reason, "now": now},
    )
