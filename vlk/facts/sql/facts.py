"""Facts, their revisions and their evidence."""

import json
from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.model import MACHINE, SHARED_FILE, Change, Fact
from vlk.revisions.sql import lineage
from vlk.text.digest import digest, new_uid
from vlk.timeline.sql import entries
from vlk.tuples import NamedTuple

FIELDS = ", ".join(Fact._fields)
SELECT_FACT = f"SELECT {FIELDS} FROM semantic_facts "
_CURRENT_KEY = "iif(:supersedes, (SELECT current_key FROM semantic_facts WHERE id = :supersedes), :diagnostic)"


class Evidence(NamedTuple):
    timeline_id: int | None
    session_id: str
    origin: str
    seen_at: float


def fact_of(row: Row) -> Fact:
    changes = tuple(Change(*change) for change in json.loads(row["changes"]))
    fact = Fact._make(row[: len(Fact._fields)])
    return fact._replace(changes=changes, holds=bool(fact.holds), rule=json.loads(row["rule"]))


def under_key(test: str) -> str:
    """SQL for the ids of `:project`'s facts that have or had a key. With an OR, SQLite would read all of its facts."""
    keyed = "SELECT id FROM semantic_facts WHERE project = :project AND {} {} AND status IN ('live', 'revoked')".format
    return f"({keyed('diagnostic', test)} UNION ALL {keyed('current_key', test)})"


async def get(db: Database, ids: Iterable[int]) -> dict[int, Fact]:
    rows = await db.all(SELECT_FACT + "WHERE id IN (SELECT value FROM json_each(?))", (listed(ids),))
    return {row[0]: fact_of(row) for row in rows}


async def last_used(db: Database, project: str | None, limit: int) -> list[Fact]:
    """Live facts, of one project or all, the most recently used first."""
    rows = await db.all(
        f"""{SELECT_FACT} WHERE status = 'live' AND (:project IS NULL OR project IN (:project, '', :machine))
            ORDER BY last_used DESC, id DESC LIMIT :limit""",
        {"project": project, "machine": MACHINE, "limit": limit},
    )
    return [fact_of(row) for row in rows]


async def same_as(db: Database, fact: Fact) -> Fact | None:
    """The live or revoked fact that has this one's type, key and changes."""
    row = await db.one(
        f"""{SELECT_FACT} WHERE id IN {under_key("= :diagnostic")}
            AND type = :type AND changes = :changes ORDER BY id DESC""",
        {**fact._asdict(), "changes": json.dumps(fact.changes, ensure_ascii=False)},
    )
    return fact_of(row) if row else None


async def add(db: Database, fact: Fact) -> int:
    """Store a fact or a revision. Its uid comes from what it says, so two machines that learn it agree."""
    changes = json.dumps(fact.changes, ensure_ascii=False)
    parent = await db.value("SELECT uid FROM semantic_facts WHERE id = ?", (fact.supersedes,)) or fact.project
    uid = digest(parent, fact.type, fact.diagnostic, changes, fact.statement, size=16)
    if known := await db.one("SELECT id, status FROM semantic_facts WHERE uid = ?", (uid,)):
        if known["status"] == "retired":
            await lineage.set_status(db, known["id"], "live")
            return int(known["id"])
        uid = new_uid(fact.created_at)
    names = [name for name in Fact._fields if name not in ("id", "evidence_count")]
    added: int = await db.value(
        f"INSERT INTO semantic_facts (id, {', '.join(names)}, uid, last_used, current_key) "
        f"VALUES ({entries.NEXT_NUMBER}, {', '.join(':' + name for name in names)}, :uid, :created_at, {_CURRENT_KEY}) "
        "RETURNING id",
        {**fact._asdict(), "changes": changes, "rule": json.dumps(fact.rule, ensure_ascii=False), "uid": uid},
    )
    return added


async def witness(db: Database, fact: int, entry: int | None, session: str, now: float) -> None:
    """Add an entry to a fact's evidence."""
    await db.all(
        """INSERT OR IGNORE INTO fact_evidence (fact_id, witness, timeline_id, session_id, seen_at)
           SELECT :fact, ifnull(max(uid), :uid), max(id), :session, :now FROM agent_timeline WHERE id = :entry""",
        {"fact": fact, "entry": entry, "session": session, "now": now, "uid": new_uid(now)},
    )


async def evidence(db: Database, fact: int, limit: int) -> list[Evidence]:
    rows = await db.all(
        "SELECT timeline_id, session_id, origin, seen_at FROM fact_evidence WHERE fact_id = ? "
        "ORDER BY seen_at DESC LIMIT ?",
        (fact, limit),
    )
    return [Evidence(*row) for row in rows]


async def rests_on(db: Database, fact: int, logs: Iterable[int]) -> bool:
    sql = "SELECT 1 FROM fact_evidence WHERE fact_id = ? AND timeline_id IN (SELECT value FROM json_each(?))"
    return bool(await db.all(sql, (fact, listed(logs))))


async def set_rule(db: Database, fact: Fact) -> None:
    await db.all(
        "UPDATE semantic_facts SET rule = ? WHERE id = ?", (json.dumps(fact.rule, ensure_ascii=False), fact.id)
    )


async def note_use(db: Database, ids: Iterable[int], now: float) -> None:
    await db.all(
        "UPDATE semantic_facts SET last_used = max(last_used, ?) WHERE id IN (SELECT value FROM json_each(?))",
        (now, listed(ids)),
    )


async def retire(db: Database, unused_since: float) -> int:
    rows = await db.all(
        "UPDATE semantic_facts SET status = 'retired' "
        "WHERE status = 'live' AND last_used < ? AND author <> 'person' AND origin <> ? RETURNING 1",
        (unused_since, SHARED_FILE),
    )
    return len(rows)
