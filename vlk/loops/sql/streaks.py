"""The loop rule's working state: agents, streaks, sightings, changes and call ids."""

import json
from collections.abc import Iterable

from vlk.db.database import Database, Row
from vlk.loops.rules.loop import Moment, Past, Streak, only_narrows
from vlk.model import DAY, IDLE_AFTER, Change, Diagnostic, Nature, Reading, Scope, Stage

_KEPT_FOR = 14 * DAY
_MAX_CHANGES = 200
_IN_COLUMNS = ("key", "session", "agent", "status", "anchor")


async def is_new_call(db: Database, scope: Scope, call_id: str, now: float) -> bool:
    rows = await db.all("INSERT OR IGNORE INTO calls VALUES (?, ?, ?) RETURNING 1", (scope.session, call_id, now))
    return bool(rows)


async def advance(db: Database, scope: Scope, waits: bool, now: float) -> Moment:
    """Count a step of this agent."""
    rows = await db.all(
        """INSERT INTO agents VALUES (:project, :session, :agent, 1, 1, :waits, :now)
           ON CONFLICT DO UPDATE SET steps = steps + 1, woke = iif(:now - last_seen >= :idle, steps + 1, woke),
                                     waited = iif(:waits, steps + 1, waited), last_seen = :now
           RETURNING steps, woke, waited,
                     (SELECT ifnull(max(id), 0) FROM changes WHERE project = :project AND worktree = :worktree)""",
        {**scope._asdict(), "waits": waits, "now": now, "idle": IDLE_AFTER},
    )
    return Moment(scope.session, scope.agent, *rows[0])


async def past(db: Database, scope: Scope, check: str, keys: list[str], reading: Reading, now: float) -> Past:
    """What bears on a step. A run whose tests all pass also speaks for checks that only pick some of them."""
    last = check + "!" * (reading.passing and not keys)
    # A failing step looks only at the latest sightings, so that a check that never passes does not grow slow.
    # One that proves nothing needs only to know what it has taken the place of.
    most = -1 if not keys else 60 if reading.complete else 3
    rows = await db.all(
        """WITH shown(key) AS (SELECT value FROM json_each(:keys)), found AS (
               SELECT s.*, 1 AS own, EXISTS (
                   SELECT 1 FROM sightings
                   WHERE project = :project AND worktree = :worktree AND "check" = :check AND diagnostic = key) AS same,
                   '[]' AS extras
               FROM shown CROSS JOIN streaks s
               ON s.project = :project AND s.diagnostic = key AND s.session_id = :session AND s.agent = :agent
               UNION ALL
               SELECT s.*, 0, max(g."check" = :check), json_group_array(substr(g."check", length(:check) + 1))
               FROM (SELECT * FROM sightings
                     WHERE project = :project AND worktree = :worktree AND "check" BETWEEN :check AND :last
                       AND diagnostic NOT IN shown ORDER BY last_seen DESC LIMIT :most) g
               CROSS JOIN streaks s USING (project, diagnostic)
               WHERE s.worktree = :worktree AND s.status <> 'resolved' GROUP BY s.rowid)
           SELECT found.*, anchor IS NOT NULL AND NOT EXISTS (
               SELECT 1 FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id
               WHERE t.id = anchor AND t.temporal_state = 'FUTURE' AND (t.expires_at > :now OR m.pinned)) AS dead
           FROM found""",
        {**scope._asdict(), "keys": json.dumps(keys), "check": check, "last": last, "most": most, "now": now},
    )
    found = [(row, _streak_of(row)) for row in rows]

    def is_covered(row: Row, streak: Streak) -> bool:
        narrower = (only_narrows(check, extra) for extra in json.loads(row["extras"]))
        return bool(row["same"]) or (streak.diagnostic.nature is Nature.TEST and any(narrower))

    return Past(
        own={streak.key: streak for row, streak in found if row["own"]},
        absent=tuple(s for row, s in found if not row["own"] and is_covered(row, s)),
        standing={s.key for row, s in found if row["own"] and row["same"] and s.status == "open"},
        dead_anchors={row["anchor"] for row in rows if row["dead"]},
    )


async def left_open(db: Database, scope: Scope, keys: Iterable[str]) -> set[str]:
    """Those of the diagnostics that another session saw, and nobody saw go."""
    rows = await db.all(
        """SELECT value FROM json_each(:keys) WHERE EXISTS (
               SELECT 1 FROM streaks
               WHERE project = :project AND diagnostic = value AND session_id <> :session AND status = 'open')""",
        {**scope._asdict(), "keys": json.dumps(list(keys))},
    )
    return {row[0] for row in rows}


def _streak_of(row: Row) -> Streak:
    state = json.loads(row["state"])
    found = Diagnostic(*state["diagnostic"])
    state.update(diagnostic=found._replace(nature=Nature(found.nature), stage=Stage(found.stage)))
    state.update(logs=tuple(state["logs"]), status=row["status"], anchor=row["anchor"])
    return Streak(row["diagnostic"], row["session_id"], row["agent"], **state)


async def save(db: Database, scope: Scope, streaks: Iterable[Streak], now: float) -> None:
    def state(streak: Streak) -> str:
        fields = {name: value for name, value in streak._asdict().items() if name not in _IN_COLUMNS}
        return json.dumps(fields, ensure_ascii=False)

    await db.many(
        """INSERT INTO streaks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
           (worktree, status, anchor, state, last_seen) =
           (excluded.worktree, excluded.status, excluded.anchor, excluded.state, excluded.last_seen)""",
        [
            (scope.project, s.key, s.session, s.agent, scope.worktree, s.status, s.anchor, state(s), now)
            for s in streaks
        ],
    )


async def sight(db: Database, scope: Scope, check: str, keys: Iterable[str], now: float) -> None:
    await db.many(
        "INSERT OR REPLACE INTO sightings VALUES (?, ?, ?, ?, ?)",
        [(scope.project, scope.worktree, check, key, now) for key in keys],
    )


async def unsight(db: Database, scope: Scope, keys: Iterable[str]) -> None:
    await db.many(
        "DELETE FROM sightings WHERE diagnostic = ? AND worktree = ? AND project = ?",
        [(key, scope.worktree, scope.project) for key in set(keys)],
    )


async def add_changes(db: Database, scope: Scope, changes: Iterable[Change], now: float) -> None:
    await db.many(
        "INSERT INTO changes (project, worktree, session_id, path, text, made_at) VALUES (?, ?, ?, ?, ?, ?)",
        [(scope.project, scope.worktree, scope.session, *change, now) for change in changes],
    )


async def changes_since(db: Database, scope: Scope, after: int) -> list[Change]:
    """The worktree's latest changes after a place in its list, oldest first."""
    rows = await db.all(
        "SELECT path, text FROM changes WHERE project = ? AND worktree = ? AND id > ? ORDER BY id DESC LIMIT ?",
        (scope.project, scope.worktree, after, _MAX_CHANGES),
    )
    return [Change(*row) for row in reversed(rows)]


async def changes_before(db: Database, scope: Scope, streak: Streak) -> list[Change]:
    """What the streak's own session changed before the streak began, newest first."""
    rows = await db.all(
        """SELECT path, text FROM (
               SELECT * FROM changes WHERE project = ? AND worktree = ? AND id <= ? ORDER BY id DESC LIMIT ?)
           WHERE session_id = ?""",
        (scope.project, scope.worktree, streak.first_change, _MAX_CHANGES, streak.session),
    )
    return [Change(*row) for row in rows]


async def prune(db: Database, now: float, most: int) -> int:
    """Drop working state that is too old to matter, and return how many of its most numerous rows went."""
    values = {"cutoff": now - _KEPT_FOR, "never": now + _KEPT_FOR, "most": most}
    dropped = 0
    # Changes outlast the streaks that point into them, so that no fix is made from half of its story.
    # They go in order, so those that a wrong clock dated far ahead must not stand in the way.
    for statement in (
        "DELETE FROM streaks WHERE rowid IN (SELECT rowid FROM streaks WHERE last_seen < :cutoff LIMIT :most)",
        """DELETE FROM changes WHERE id IN (SELECT id FROM changes ORDER BY id LIMIT :most)
           AND made_at NOT BETWEEN :cutoff - 86400 AND :never""",
        """DELETE FROM calls WHERE (session_id, id) IN (
               SELECT session_id, id FROM calls WHERE seen_at < :cutoff LIMIT :most)""",
    ):
        dropped += len(await db.all(statement + " RETURNING 1", values))
    if dropped:
        await db.all("DELETE FROM sightings WHERE last_seen < :cutoff", values)
        await db.all("DELETE FROM agents WHERE last_seen < :cutoff", values)
    return dropped
