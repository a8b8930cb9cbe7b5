"""Reading rows as the fields of records (see vlk/transfer/rules.py), for an export or a team."""

import json
from collections.abc import AsyncIterator, Iterable
from itertools import chain
from typing import Any

from vlk.db.database import Database, Row, listed

Fields = dict[str, Any]

_PAGE = 100

# Of an entry's arrivals only the first is its history; the later ones are earlier imports.
_ENTRY = """
    SELECT t.uid, t.id, t.project, t.session_id, t.sequence_order, t.role,
           (SELECT json_group_array(json_array(id, from_state, to_state, reason, printf('%!.17g', moved_at)))
            FROM transitions WHERE timeline_id = t.id) AS moves,
           t.created_at, c.raw_log, c.file_context, c.tool_payload, t.learning_summary, t.constraint_type,
           t.fingerprint, t.expires_at, t.tokens, t.private,
           (SELECT uid FROM agent_timeline WHERE id = t.supersedes AND t.role = 'lesson') AS supersedes, t.origin,
           m.pinned, m.first_seen, m.last_seen, m.recurrence, m.last_recalled, m.recall_count, m.resolved_at
    FROM agent_timeline t CROSS JOIN memory_contents c ON c.id = t.content_id
    CROSS JOIN memory_metadata m ON m.timeline_id = t.id
"""
_FACT = """
    SELECT uid, id, project, type, diagnostic, kind, subject, line, statement, changes, holds, status, flips, revision,
           (SELECT uid FROM semantic_facts WHERE id = t.supersedes) AS supersedes, origin, created_at, last_used,
           rule, author
    FROM semantic_facts t
"""
_CONTRADICTION = """
    SELECT t.id, t.project, iif(first_fact IS NULL, 'entry', 'fact') AS "between",
           ifnull(f.uid, a.uid) AS first, ifnull(g.uid, b.uid) AS second, t.reason, found_at, keep, resolution,
           resolved_at, reopened_at
    FROM fact_contradictions t
    LEFT JOIN semantic_facts f ON f.id = first_fact LEFT JOIN semantic_facts g ON g.id = second_fact
    LEFT JOIN agent_timeline a ON a.id = first_entry LEFT JOIN agent_timeline b ON b.id = second_entry
"""
_TELLING = """
    SELECT t.id, f.uid AS fact, t.project, session_id, agent, occasion, tokens, told_at, tried_at, worked, compacted
    FROM tellings t JOIN semantic_facts f ON f.id = t.fact_id AND f.status <> 'forgotten'
"""
_IDS = "(SELECT value FROM json_each(?))"
_TABLES = {
    "entry": "agent_timeline",
    "fact": "semantic_facts",
    "contradiction": "fact_contradictions",
    "telling": "tellings",
}
_CHOSEN = "ifnull(+project = :project, 1)"


async def entries(db: Database, ids: Iterable[int]) -> dict[int, list[Fields]]:
    """Each entry's record, and its details if it has any."""
    chosen = (listed(ids),)
    found = {row["id"]: [_entry(row)] for row in await db.all(f"{_ENTRY} WHERE t.id IN {_IDS} ORDER BY t.id", chosen)}
    for row in await db.all(
        f"""SELECT timeline_id, episode_id, source, revision, outcome, cues, proposition, polarity, supersedes,
                   metadata, superseded_by, local_to FROM episodes WHERE timeline_id IN {_IDS}""",
        chosen,
    ):
        episode = _given(row) | {"cues": json.loads(row["cues"]), "metadata": json.loads(row["metadata"])}
        found[episode.pop("timeline_id")][0]["episode"] = episode
    for row in await db.all(
        f"""SELECT id, uid, project, t.author, r.author AS revoked_by, r.reason AS revoked_for
            FROM agent_timeline t LEFT JOIN revocations r ON timeline_id = id
            WHERE id IN {_IDS} AND +role = 'lesson' AND temporal_state <> 'PURGED'
              AND (t.author <> '' OR r.author IS NOT NULL)""",
        chosen,
    ):
        details = {"record": "details", "of": "entry", **_given(row)}
        found[details.pop("id")].append(details)
    return found


def _entry(row: Row) -> Fields:
    log = enumerate(sorted(json.loads(row["moves"])))
    moves = [[state, reason, float(at)] for index, (_, before, state, reason, at) in log if before or not index]
    return {
        "record": "entry",
        **_given(row),
        "moves": moves,
        **{name: bool(row[name]) for name in ("private", "pinned")},
    }


async def facts(db: Database, ids: Iterable[int]) -> dict[int, list[Fields]]:
    """Each fact's record, with no evidence yet, and its details if it has any."""
    return {
        row["id"]: _fact(row) for row in await db.all(f"{_FACT} WHERE t.id IN {_IDS} ORDER BY t.id", (listed(ids),))
    }


def _fact(row: Row) -> list[Fields]:
    fields = {**_given(row), "changes": json.loads(row["changes"]), "holds": bool(row["holds"])}
    rule, author = json.loads(fields.pop("rule")), fields.pop("author")
    own = {} if row["status"] == "forgotten" else {"rule": rule, "author": author}
    if row["type"] not in ("fix", "pattern"):
        return [{"record": "knowhow", **fields, **own}]
    record, revoked = {"record": "fact", **fields}, row["status"] == "revoked"
    if not revoked and not any(own.values()):
        return [record]
    details = {"record": "details", "of": "fact", "uid": row["uid"], "project": row["project"], **own}
    details |= {"holds": record["holds"], "revoked": revoked}
    if revoked:
        record["status"] = "live"
    if revoked or author:
        record["holds"] = False
    return [record, details]


async def tellings(db: Database, ids: Iterable[int], for_team: bool = False) -> dict[int, list[Fields]]:
    """A team gets none about a fact that it does not have."""
    shared = "f.project = t.project AND f.type <> 'known_failure'"
    rows = await db.all(f"{_TELLING} WHERE t.id IN {_IDS} AND (NOT ? OR {shared})", (listed(ids), for_team))
    found = [{"record": "telling", **_given(row)} for row in rows]
    return {fields.pop("id"): [fields] for fields in found}


async def witnesses(db: Database, fact: int, only: Iterable[str] | None = None) -> list[Fields]:
    sql = """SELECT witness, session_id, origin, seen_at,
                    (SELECT nullif(uid, witness) FROM agent_timeline WHERE id = timeline_id) AS log
             FROM fact_evidence WHERE fact_id = ?"""
    rows = await (
        db.all(sql, (fact,)) if only is None else db.all(f"{sql} AND witness IN {_IDS}", (fact, listed(only)))
    )
    return [_given(row) for row in rows]


async def contradictions(db: Database, ids: Iterable[int], for_team: bool = False) -> dict[int, list[Fields]]:
    """A team gets only what was decided or reopened, between sides that it shares."""
    shared = """ifnull(f.type <> 'known_failure', NOT (a.private OR b.private OR 'transcript' IN (a.role, b.role)))"""
    rows = await db.all(
        f"{_CONTRADICTION} WHERE t.id IN {_IDS} AND (NOT ? OR {shared}) ORDER BY t.id", (listed(ids), for_team)
    )
    return {row["id"]: _contradiction(row, for_team) for row in rows}


def _contradiction(row: Row, for_team: bool) -> list[Fields]:
    fields, records = _given(row), []
    sides = {name: fields[name] for name in ("project", "between", "first", "second", "reason", "found_at")}
    if reopened_at := fields.get("reopened_at"):
        records.append({"record": "reopening", **sides, "reopened_at": reopened_at})
    if not for_team or is_decided(row["resolution"], row["resolved_at"], reopened_at):
        outcome: Fields = {name: fields[name] for name in ("keep", "resolution", "resolved_at") if name in fields}
        records.append({"record": "contradiction", **sides, **outcome})
    return records


def is_decided(resolution: str | None, resolved_at: float | None, reopened_at: float | None) -> bool:
    """Like `decided`, and false for a resolution that a reopening has made void."""
    if resolution is None or resolution == "superseded" or resolution.startswith("one side was "):
        return False
    return reopened_at is None or (resolved_at or 0) > reopened_at


def decided(resolution: str) -> str:
    """SQL for whether a resolution is someone's decision or a revision, and not the mere end of one side."""
    return f"({resolution} <> 'superseded' AND {resolution} NOT LIKE 'one side was %')"


async def everything(db: Database, project: str | None) -> AsyncIterator[Fields]:
    """Every record of one project or all, each after those that it refers to. Call it inside one transaction."""
    columns = "project, id, host, started_at, last_seen, ended_at, hints"
    for row in await db.all(f"SELECT {columns} FROM sessions WHERE {_CHOSEN}", {"project": project}):
        yield {"record": "session", **_given(row)}
    async for ids in _pages(db, "entry", project):
        found = await entries(db, ids)
        for entry, request in await db.all(
            f"SELECT timeline_id, request FROM store_requests WHERE timeline_id IN {_IDS}", (listed(ids),)
        ):
            found[entry][0]["episode"].setdefault("requests", []).append(request)
        for fields in chain(*found.values()):
            yield fields
    async for ids in _pages(db, "entry", project):
        for entry, logs in await db.all(
            f"""SELECT t.uid, json_group_array(g.uid) FROM entry_evidence e
                CROSS JOIN agent_timeline t ON t.id = e.timeline_id CROSS JOIN agent_timeline g ON g.id = e.evidence_id
                WHERE e.timeline_id IN {_IDS} GROUP BY e.timeline_id""",
            (listed(ids),),
        ):
            yield {"record": "evidence", "entry": entry, "logs": json.loads(logs)}
    async for ids in _pages(db, "fact", project):
        for fact, records in (await facts(db, ids)).items():
            records[0]["evidence"] = await witnesses(db, fact)
            for fields in records:
                yield fields
    for record, read in (("contradiction", contradictions), ("telling", tellings)):
        async for ids in _pages(db, record, project):
            for fields in chain(*(await read(db, ids)).values()):
                yield fields


async def count(db: Database, project: str | None) -> int:
    """How many records there are, apart from those that only add to another."""
    tables = ("sessions", "agent_timeline", "semantic_facts", "fact_contradictions")
    counts = [f"(SELECT count(*) FROM {table} WHERE {_CHOSEN})" for table in tables]
    return int(await db.value(f"SELECT {' + '.join(counts)}", {"project": project}))


async def _pages(db: Database, record: str, project: str | None) -> AsyncIterator[list[int]]:
    sql = f"SELECT id FROM {_TABLES[record]} WHERE id > :after AND {_CHOSEN} ORDER BY id LIMIT {_PAGE}"
    after = -1
    while ids := [row[0] for row in await db.all(sql, {"after": after, "project": project})]:
        yield ids
        after = ids[-1]


def _given(row: Row) -> Fields:
    return {name: value for name, value in zip(row.keys(), row, strict=True) if value is not None}
