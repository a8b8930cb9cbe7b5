"""Small JSON values about the store itself."""

import json

from vlk.db.database import Database
from vlk.lean import Any

SCRUB_DUE = "scrub due"  # set while the file is still to be rewritten


async def get(db: Database, name: str) -> Any:
    """The value, or None."""
    return json.loads(await db.value("SELECT value FROM meta WHERE name = ?", (name,)) or "null")


async def put(db: Database, name: str, value: object) -> None:
    await db.all("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, json.dumps(value)))
