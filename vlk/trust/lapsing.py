"""A trusted entry is told only while the worktree's file still says it. The file can silence, but never add a word."""

import os

from vlk.db.database import Database
from vlk.model import Scope, VlkError
from vlk.trust import reading, sql


async def lapsed(db: Database, scope: Scope) -> set[int]:
    """The facts and lessons that came from the file, and that this worktree's has changed or lacks."""
    taken = await sql.taken(db, scope.project)
    if not taken or not os.path.isdir(scope.worktree):
        return set()
    try:
        text = reading.read(scope.worktree)
        if {each.edition for each in taken} == {reading.edition(text)}:  # so a hook seldom pays for parsing
            return set()
        held = {entry.digest for entry in reading.entries_in(text)}
    except VlkError:  # a bad file changes nothing
        return set()
    return {each.record for each in taken} - {each.record for each in taken if each.digest in held}
