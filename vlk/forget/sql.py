"""Finding every copy of a text, and taking it out of the file's bytes."""

import json
import shutil
from collections.abc import Iterable

from vlk.db.database import Database, listed
from vlk.db.integrity import bytes_used
from vlk.model import Entry, StoreError
from vlk.settings import MEMORY

_IDS = "(SELECT value FROM json_each(:ids))"
_HELD = "agent_timeline t JOIN memory_contents c ON c.id = t.content_id WHERE t.temporal_state <> 'PURGED'"


async def _ids(db: Database, sql: str, **values: object) -> set[int]:
    return {row[0] for row in await db.all(sql, values)}


async def entries_in(db: Database, project: str | None, session: str | None) -> set[int]:
    return await _ids(
        db,
        f"SELECT t.id FROM {_HELD} AND ifnull(t.project = :project, 1) AND ifnull(t.session_id = :session, 1)",
        project=project,
        session=session,
    )


async def facts_in(db: Database, project: str) -> set[int]:
    return await _ids(db, "SELECT id FROM semantic_facts WHERE project = :p AND status <> 'forgotten'", p=project)


async def entries_holding(db: Database, text: str) -> set[int]:
    """Entries with the text in any of their fields, whether plain or escaped inside JSON."""
    return await _ids(
        db,
        f"""SELECT id FROM (
                SELECT t.id, printf('%s %s %s ', file_context, tool_payload, learning_summary) || raw_log AS text
                FROM {_HELD}
                UNION ALL SELECT timeline_id, printf('%s %s %s %s %s', source, revision, cues, proposition, metadata)
                FROM episodes)
            WHERE instr(text, :text) OR instr(text, :escaped)""",
        **_forms(text),
    )


async def facts_holding(db: Database, text: str) -> set[int]:
    return await _ids(
        db,
        """SELECT id FROM semantic_facts
           WHERE instr(printf('%s %s %s %s', kind, subject, line, statement), :text) OR instr(changes, :escaped)""",
        **_forms(text),
    )


def _forms(text: str) -> dict[str, str]:
    return {"text": text, "escaped": json.dumps(text, ensure_ascii=False)[1:-1]}


async def copies_of(db: Database, entry: Entry, lines: list[str]) -> set[int]:
    """Entries that repeat this one's text. `lines` are the diagnostics that Vlk may have quoted from it.

    Adopted entries have no fingerprint, so among them the text alone decides.
    """
    values = {**entry._asdict(), "lines": listed(lines), "text": entry.learning_summary or entry.raw_log}
    quotes = "EXISTS (SELECT 1 FROM json_each(:lines) WHERE instr(c.raw_log, value))"
    return await _ids(
        db,
        f"""SELECT t.id FROM {_HELD} AND t.project = :project AND t.fingerprint = :fingerprint AND CASE t.role
                WHEN 'log' THEN c.raw_log = :raw_log
                WHEN 'lesson' THEN t.learning_summary = :learning_summary OR t.supersedes = :id
                                   OR t.id = (SELECT supersedes FROM agent_timeline WHERE id = :id) END
            UNION SELECT t.id FROM {_HELD} AND t.project = :project AND t.role = 'anchor' AND ({quotes} OR t.id IN (
                SELECT timeline_id FROM entry_evidence WHERE evidence_id = :id))
            UNION SELECT t.id FROM {_HELD} AND t.project = :project AND t.session_id = :session_id AND (
                t.role = 'transcript'
                AND (c.raw_log = :text OR (length(:text) >= 20 AND instr(c.raw_log, :text)) OR {quotes})
                OR :role = 'transcript' AND t.role = 'log' AND length(c.raw_log) >= 20
                   AND instr(:raw_log, trim(c.raw_log, char(10, 13, 32))))
            UNION SELECT t.id FROM {_HELD} AND :project = '' AND t.project = '' AND CASE t.role
                WHEN 'log' THEN c.raw_log = :text
                WHEN 'anchor' THEN length(c.raw_log) >= 12 AND instr(:raw_log, c.raw_log) END
            UNION SELECT evidence_id FROM entry_evidence WHERE timeline_id = :id AND :role = 'anchor'""",
        **values,
    )


async def facts_from(db: Database, ids: Iterable[int], lines: Iterable[str]) -> set[int]:
    """Facts that rest on these entries, or quote one of these lines in their projects."""
    return await _ids(
        db,
        f"""SELECT id FROM semantic_facts WHERE status <> 'forgotten' AND (
                id IN (SELECT fact_id FROM fact_evidence WHERE timeline_id IN {_IDS})
                OR line IN (SELECT value FROM json_each(:lines))
                   AND project IN (SELECT project FROM agent_timeline WHERE id IN {_IDS}))""",
        ids=listed(ids),
        lines=listed(lines),
    )


async def blank_excerpts(db: Database, ids: Iterable[int]) -> None:
    """A lesson stays when the log that it quotes is forgotten, but its excerpt goes."""
    await db.all(
        f"""UPDATE memory_contents SET raw_log = '' WHERE id IN (
                SELECT c.id FROM {_HELD} AND t.role = 'lesson' AND c.raw_log <> '' AND (
                    t.id IN (SELECT timeline_id FROM entry_evidence WHERE evidence_id IN {_IDS})
                    OR EXISTS (SELECT 1 FROM agent_timeline g JOIN memory_contents d ON d.id = g.content_id
                               WHERE g.id IN {_IDS} AND g.project = t.project AND instr(d.raw_log, c.raw_log))))""",
        {"ids": listed(ids)},
    )


async def forget_facts(db: Database, ids: Iterable[int]) -> None:
    values = {"ids": listed(ids)}
    await db.all(
        f"""UPDATE semantic_facts SET status = 'forgotten', kind = '', subject = '', line = '', statement = '',
            changes = '[]' WHERE id IN {_IDS}""",
        values,
    )
    await db.all(f"DELETE FROM fact_evidence WHERE fact_id IN {_IDS}", values)
    await db.all(f"DELETE FROM fact_contradictions WHERE first_fact IN {_IDS} OR second_fact IN {_IDS}", values)


async def drop_traces(db: Database, ids: Iterable[int], lines: Iterable[str]) -> None:
    """Drop the working state that points at these entries or quotes these lines, and reasons given about them."""
    values = {"ids": listed(ids), "lines": listed(lines)}
    await db.all(
        f"""DELETE FROM streaks WHERE anchor IN {_IDS}
            OR EXISTS (SELECT 1 FROM json_each(state, '$.logs') log WHERE log.value IN {_IDS})
            OR json_extract(state, '$.diagnostic[2]') IN (SELECT value FROM json_each(:lines))""",
        values,
    )
    await db.all(
        f"""DELETE FROM sightings WHERE NOT EXISTS (
               SELECT 1 FROM streaks s WHERE s.project = sightings.project AND s.diagnostic = sightings.diagnostic)
           OR EXISTS (
               SELECT 1 FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id
               WHERE t.id IN {_IDS} AND t.project = sightings.project
                 AND instr(c.tool_payload, substr("check", instr("check", char(10)) + 1)))""",
        values,
    )
    await db.all(
        f"""UPDATE changes SET text = '' WHERE (project, session_id) IN (
                SELECT project, session_id FROM agent_timeline WHERE id IN {_IDS} AND role <> 'episode')""",
        values,
    )
    await db.all(f"DELETE FROM fact_contradictions WHERE first_entry IN {_IDS} OR second_entry IN {_IDS}", values)


async def drop_traces_holding(db: Database, text: str) -> None:
    for statement in (
        "DELETE FROM streaks WHERE instr(state, :escaped)",
        'DELETE FROM sightings WHERE instr("check", :text)',
        "UPDATE changes SET path = iif(instr(path, :text), '?', path), text = '' WHERE instr(path || text, :text)",
        "UPDATE fact_contradictions SET resolution = 'by request' WHERE instr(resolution, :text)",
        "UPDATE fact_contradictions SET reason = 'forgotten' WHERE instr(reason, :text)",
        "UPDATE notices SET text = '' WHERE instr(text, :text)",
    ):
        await db.all(statement, _forms(text))


async def drop_project_state(db: Database, project: str) -> None:
    for table in ("streaks", "sightings", "changes"):
        await db.all(f"DELETE FROM {table} WHERE project = ?", (project,))


async def vacuum(db: Database) -> None:
    """Rewrite the file. `secure_delete` alone leaves text in the unused parts of pages that were rearranged."""
    needed = 2 * await bytes_used(db)  # SQLite's temporary copy, and the WAL
    if db.location.path != MEMORY and shutil.disk_usage(db.location.path).free < needed:
        raise StoreError(
            f"Erasing the last traces of forgotten text from {db.location.path} needs {(needed >> 20) + 1} MB of "
            "free space. Free some, and the next cycle will do it."
        )
    await db.all("PRAGMA auto_vacuum = INCREMENTAL")  # an adopted file gets it only by being rewritten
    await db.all("PRAGMA temp_store = FILE")  # the copy is as large as the store
    try:
        await db.all("VACUUM")
    finally:
        await db.all("PRAGMA temp_store = MEMORY")


async def empty_wal(db: Database) -> bool:
    """Whether it worked. While it waits for readers it blocks writers, so it waits only briefly."""
    await db.wait_at_most(0.1)
    return not await db.value("PRAGMA wal_checkpoint(TRUNCATE)")
