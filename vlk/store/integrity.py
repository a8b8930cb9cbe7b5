"""Whether the file's pages hang together. A write can succeed while another table is damaged."""

from vlk.model import StoreError
from vlk.store.database import Database


async def verify(db: Database) -> None:
    """Read every page. Raises StoreError if one is damaged."""
    if await db.value("PRAGMA quick_check(1)") != "ok":
        raise StoreError(
            f"The database {db.location.path} is damaged. Restore a backup, or move it aside and Vlk will start anew."
        )
