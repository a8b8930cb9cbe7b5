"""Blanking entries and facts, and rewriting the file."""

import shutil
from collections.abc import Iterable, Sequence

from vlk.db.database import Database, Row, listed
from vlk.db.integrity import bytes_used
from vlk.forget.sql.copies import HELD, IDS
from vlk.model import StoreError
from vlk.settings import MEMORY
from vlk.text.tokens import estimate


async def owners(db: Database, ids: Iterable[int]) -> set[tuple[str, str]]:
    """The project and session of these entries."""
    rows = await db.all(
        f"SELECT DISTINCT project, session_id FROM agent_timeline WHERE id IN {IDS}", {"ids": listed(ids)}
    )
    return {(row[0], row[1]) for row in rows}


async def lesson_texts(db: Database, ids: Iterable[int]) -> list[str]:
    sql = f"SELECT t.learning_summary FROM {HELD} AND t.id IN {IDS} AND t.role = 'lesson'"
    return [row[0] for row in await db.all(sql, {"ids": listed(ids)})]


async def contents(db: Database, ids: Iterable[int]) -> list[Row]:
    sql = f"SELECT c.id, c.raw_log, c.file_context, c.tool_payload FROM {HELD} AND t.id IN {IDS}"
    return await db.all(sql, {"ids": listed(ids)})


async def set_content(db: Database, content: int, texts: Sequence[str | None]) -> None:
    await db.all(
        "UPDATE memory_contents SET (raw_log, file_context, tool_payload) = (?, ?, ?) WHERE id = ?", (*texts, content)
    )


async def set_notice(db: Database, anchor: int, text: str) -> None:
    await db.all(
        "UPDATE agent_timeline SET learning_summary = ?, tokens = ? WHERE id = ?", (text, estimate(text), anchor)
    )


async def detach(db: Database, ids: Iterable[int]) -> None:
    """Take these entries out of their contradictions. A lesson that was drawn from one stays, but its excerpt goes."""
    values = {"ids": listed(ids)}
    await db.all(f"DELETE FROM fact_contradictions WHERE first_entry IN {IDS} OR second_entry IN {IDS}", values)
    await db.all(
        f"""UPDATE memory_contents SET raw_log = '' WHERE id IN (
                SELECT c.id FROM {HELD} AND t.role = 'lesson' AND c.raw_log <> '' AND (
                    t.id IN (SELECT timeline_id FROM entry_evidence WHERE evidence_id IN {IDS})
                    OR EXISTS (SELECT 1 FROM agent_timeline g JOIN memory_contents d ON d.id = g.content_id
                               WHERE g.id IN {IDS} AND g.project = t.project AND instr(d.raw_log, c.raw_log))))""",
        values,
    )


async def forget_facts(db: Database, ids: Iterable[int]) -> None:
    values = {"ids": listed(ids)}
    await db.all(
        f"""UPDATE semantic_facts SET status = 'forgotten', diagnostic = '', kind = '', subject = '', line = '',
            statement = '', changes = '[]', rule = '{{}}' WHERE id IN {IDS}""",
        values,
    )
    await db.all(f"DELETE FROM fact_evidence WHERE fact_id IN {IDS}", values)
    await db.all(f"DELETE FROM fact_contradictions WHERE first_fact IN {IDS} OR second_fact IN {IDS}", values)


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
