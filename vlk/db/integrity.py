"""Whether the file's pages and its schema are whole. A write can succeed while another table is damaged."""

import sqlite3
from contextlib import closing

from vlk.db import schema
from vlk.db.database import Database
from vlk.db.faults import out_of_step
from vlk.model import StoreError

# Views are left out, since Vlk itself works without them.
_PARTS = """
    SELECT type || ' ' || name FROM sqlite_master WHERE type <> 'view' AND name NOT LIKE 'sqlite%'
    UNION ALL
    SELECT 'column ' || t.name || '.' || c.name FROM sqlite_master t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.rootpage AND t.name NOT LIKE 'sqlite%'
"""


async def verify(db: Database) -> None:
    """Read every page. Raises StoreError if one is damaged, or a part of the schema is missing."""
    if await db.value("PRAGMA quick_check(1)") != "ok":
        raise StoreError(
            f"The database {db.location.path} is damaged. Restore a backup, or move it aside and Vlk will start anew."
        )
    present = {row[0] for row in await db.all(_PARTS)}
    with closing(sqlite3.connect(":memory:")) as model:
        schema.apply(model, after=0)
        missing = [part for (part,) in model.execute(_PARTS) if part not in present]
    if missing:
        raise StoreError(f"The database {db.location.path} {out_of_step(f'no {missing[0]}')}.")


async def bytes_used(db: Database) -> int:
    used: int = await db.value(
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    return used
