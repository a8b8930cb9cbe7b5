"""What adoption leaves behind: its report, the `legacy_*` tables and the backup. Forgetting reaches them all."""

import glob
import sqlite3
from collections.abc import Collection
from contextlib import closing

from vlk.db import meta
from vlk.db.database import Database, listed
from vlk.db.faults import explain
from vlk.settings import Location
from vlk.tuples import NamedTuple

ADOPTION = "adoption"
BACKUP = ".vlk2-backup"
CARRIED = ("memory_contents", "agent_timeline")
KEPT = ("memory_metadata", "semantic_facts", "fact_contradictions")

_COLUMNS = "SELECT t.value, c.name FROM json_each(?) t, pragma_table_info(t.value) c"


class Adoption(NamedTuple):
    at: float
    entries: int
    pins: int
    backup: str
    not_carried: list[str]


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


async def adoption(db: Database) -> Adoption | None:
    stored = await meta.get(db, ADOPTION)
    return Adoption(*stored) if stored else None


def backups(database: str) -> list[str]:
    return sorted(path for path in glob.glob(glob.escape(database + BACKUP) + "*") if not path.endswith("-journal"))


def _cutting(table: str, column: str) -> str:
    name = quoted(column)
    return f"UPDATE OR REPLACE {table} SET {name} = replace({name}, :text, '…') WHERE instr({name}, :text)"


async def cut_out(db: Database, texts: Collection[str]) -> None:
    """Take these texts out of every cell of the legacy tables."""
    for table, column in await db.all(_COLUMNS, (listed("legacy_" + table for table in KEPT),)):
        await db.many(_cutting(table, column), [{"text": text} for text in texts])


def cut_out_of_backup(path: str, texts: Collection[str]) -> None:
    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA secure_delete = ON")
            connection.execute("PRAGMA ignore_check_constraints = ON")
            with connection:
                for table, column in connection.execute(_COLUMNS, (listed((*CARRIED, *KEPT)),)).fetchall():
                    connection.executemany(_cutting(table, column), [{"text": text} for text in texts])
            if connection.total_changes:
                connection.execute("VACUUM")
    except sqlite3.Error as error:
        raise explain(error, Location(path)) from error
