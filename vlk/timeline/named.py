"""Entries that a caller names by id."""

from collections.abc import Sequence

from vlk.db.database import Database
from vlk.model import EVERY_PROJECT, Entry, State, VlkError
from vlk.timeline.sql import entries


async def known_entries(db: Database, project: str | None, ids: Sequence[int], purged: bool = False) -> list[Entry]:
    """The entries with these ids. Raises VlkError if one is unknown, or has been `purged` and that is not allowed."""
    found = await entries.get(db, ids)
    for number in ids:
        if number not in found or not _in_project(found[number], project):
            raise _unknown(number, project)
        if found[number].temporal_state is State.PURGED and not purged:
            raise VlkError(f"Timeline entry {number} is PURGED, which is final. Leave it out.")
    return list(found.values())


def _in_project(entry: Entry, project: str | None) -> bool:
    return project is None or entry.project in (project, EVERY_PROJECT)


def _unknown(number: int, project: str | None) -> VlkError:
    if project is None:
        return VlkError(f"There is no timeline entry {number}. See vlk-core timeline for ids.")
    return VlkError(f"There is no timeline entry {number} in this project. See vlk_get_history for ids.")
