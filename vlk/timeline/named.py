"""Entries that a caller names by id."""

from collections.abc import Sequence

from vlk.db.database import Database
from vlk.model import EVERY_PROJECT, Entry, State, VlkError
from vlk.timeline.sql import entries


async def known_entries(db: Database, project: str | None, ids: Sequence[int], purged: bool = False) -> list[Entry]:
    """The entries with these ids. Raises VlkError if one is unknown, or has been `purged` and that is not allowed."""
    found = await entries.get(db, ids)
    for number in ids:
        if number not in found or (project is not None and found[number].project not in (project, EVERY_PROJECT)):
            where = "vlk-core timeline" if project is None else "vlk_get_history"
            raise VlkError(
                f"There is no timeline entry {number}{' in this project' * bool(project)}. See {where} for ids."
            )
        if found[number].temporal_state is State.PURGED and not purged:
            raise VlkError(f"Timeline entry {number} is PURGED, which is final. Leave it out.")
    return list(found.values())
