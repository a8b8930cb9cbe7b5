"""The latest look at each worktree."""

import json

from vlk.db.database import Database
from vlk.model import Scope
from vlk.worktree.rules import Tree


async def swap(db: Database, scope: Scope, tree: Tree, now: float) -> Tree | None:
    """Keep this look, and return the one before."""
    place = (scope.project, scope.worktree)
    before = await db.one("SELECT head, files FROM looks WHERE project = ? AND worktree = ?", place)
    files = json.dumps(tree.files, ensure_ascii=False)
    await db.all("INSERT OR REPLACE INTO looks VALUES (?, ?, ?, ?, ?)", (*place, tree.head, files, now))
    return Tree(before["head"], json.loads(before["files"])) if before else None


async def prune(db: Database, before: float) -> None:
    await db.all("DELETE FROM looks WHERE last_seen < ?", (before,))
