"""Streaks, the checks that have shown them, and the changes that they point into."""

import json
from collections.abc import Collection, Iterable, Sequence

from vlk.db.database import Database, Row, listed
from vlk.loops.rules.changes import Logged
from vlk.loops.rules.streak import Showing, Status, Streak
from vlk.model import Diagnostic, Nature, Scope, Stage
from vlk.output.identity import name_key

_MAX_CHANGES = 300
_IN_COLUMNS = ("key", "session", "agent", "status", "anchor")
_SELECT_CHANGE = "SELECT id, session_id, kind, path, text, made_at, credited FROM changes "
_HERE = "project = :project AND worktree = :worktree"


async def own(db: Database, scope: Scope, diagnostics: Iterable[Diagnostic], now: float) -> list[Streak]:
    """This agent's unresolved streaks of these names. One whose anchor has ended is spent, and left out."""
    rows = await db.all(
        """SELECT s.* FROM json_each(:names) CROSS JOIN streaks s
           ON s.project = :project AND s.name = value AND s.session_id = :session AND s.agent = :agent
           WHERE status <> 'resolved' AND (anchor IS NULL OR EXISTS (
               SELECT 1 FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id
               WHERE t.id = anchor AND t.temporal_state = 'FUTURE' AND (t.expires_at > :now OR m.pinned)))""",
        {**scope._asdict(), "names": listed(set(map(name_key, diagnostics))), "now": now},
    )
    return list(map(_streak_of, rows))


async def sightings(db: Database, scope: Scope, checks: Sequence[str] | None, most: int) -> list[tuple[str, str]]:
    """The latest pairs of a check and a key that it showed: of these checks, or of any."""
    of_checks = 'AND "check" IN (SELECT value FROM json_each(:checks))' if checks is not None else ""
    rows = await db.all(
        f'SELECT "check", diagnostic FROM sightings WHERE {_HERE} {of_checks} ORDER BY last_seen DESC LIMIT :most',
        {**scope._asdict(), "checks": listed(checks or ()), "most": most},
    )
    return [(check, key) for check, key in rows]


async def unresolved(db: Database, scope: Scope, keys: Collection[str], now: float) -> list[Streak]:
    """Anyone's streaks in this worktree. A step from the past says nothing of those that showed after it."""
    rows = await db.all(
        f"""SELECT s.* FROM json_each(:keys) CROSS JOIN streaks s ON diagnostic = value
            WHERE {_HERE} AND status <> 'resolved' AND last_seen <= :now""",
        {**scope._asdict(), "keys": listed(keys), "now": now},
    )
    return list(map(_streak_of, rows))


async def left_open(db: Database, scope: Scope, keys: Iterable[str]) -> set[str]:
    """Those of the diagnostics that another session saw, and nobody saw go."""
    rows = await db.all(
        """SELECT value FROM json_each(:keys) WHERE EXISTS (
               SELECT 1 FROM streaks WHERE project = :project AND diagnostic = value AND session_id <> :session
                                       AND status IN ('open', 'returned'))""",
        {**scope._asdict(), "keys": listed(keys)},
    )
    return {row[0] for row in rows}


def _streak_of(row: Row) -> Streak:
    state = json.loads(row["state"])
    found = Diagnostic(*state["diagnostic"])
    state["diagnostic"] = found._replace(nature=Nature(found.nature), stage=Stage(found.stage))
    state["logs"], state["last"] = tuple(state["logs"]), Showing(*state["last"])
    identity = (row["diagnostic"], row["session_id"], row["agent"])
    return Streak(*identity, status=Status(row["status"]), anchor=row["anchor"], **state)


async def save(db: Database, scope: Scope, streaks: Iterable[Streak], now: float) -> None:
    def row(streak: Streak) -> dict[str, object]:
        state = {name: value for name, value in streak._asdict().items() if name not in _IN_COLUMNS}
        more = {"name": name_key(streak.diagnostic), "state": json.dumps(state, ensure_ascii=False), "now": now}
        return scope._asdict() | {name: getattr(streak, name) for name in _IN_COLUMNS} | more

    await db.many(
        """INSERT OR REPLACE INTO streaks
           VALUES (:project, :key, :session, :agent, :worktree, :status, :anchor, :state, :now, :name)""",
        list(map(row, streaks)),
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


async def last_change(db: Database, scope: Scope) -> int:
    return int(await db.value(f"SELECT ifnull(max(id), 0) FROM changes WHERE {_HERE}", scope._asdict()))


async def changes_since(db: Database, scope: Scope, after: int) -> list[Logged]:
    """The worktree's changes after a place in its list, oldest first. If they are too many, they start with a gap."""
    rows = await db.all(
        f"{_SELECT_CHANGE} WHERE {_HERE} AND id > :after ORDER BY id DESC LIMIT {_MAX_CHANGES}",
        {**scope._asdict(), "after": after},
    )
    changes = list(map(Logged._make, reversed(rows)))
    if len(changes) == _MAX_CHANGES:
        changes[0] = changes[0]._replace(kind="gap")
    return changes


async def edits_before(db: Database, scope: Scope, streak: Streak) -> list[Logged]:
    """What the streak's own session had edited by the first attempt, oldest first."""
    rows = await db.all(
        f"""SELECT * FROM ({_SELECT_CHANGE} WHERE {_HERE} AND id <= :began ORDER BY id DESC LIMIT {_MAX_CHANGES})
            WHERE session_id = :session AND kind = 'edit'""",
        {**scope._asdict(), "began": streak.began, "session": streak.session},
    )
    return list(map(Logged._make, reversed(rows)))


async def note_credited(db: Database, changes: Iterable[int]) -> None:
    await db.many("UPDATE changes SET credited = 1 WHERE id = ?", [(change,) for change in changes])
