"""What a look at the worktree saw, and how two looks differ."""

import json
from collections.abc import Mapping, Sequence

from vlk.text.digest import digest
from vlk.tuples import NamedTuple

GONE = (-1, 0.0)

# Untracked files of these kinds are left behind by the checks themselves, by editors, or by the agent's host.
_BY_PRODUCT_FOLDERS = frozenset(
    {"__pycache__", "node_modules", "target", "coverage", "htmlcov", "test-results", "tmp", "log", "logs"}
)
_BY_PRODUCT_ENDINGS = (".pyc", ".log", ".o", ".out", ".tmp", ".swp", "~", "-wal", "-shm", ".coverage", ".DS_Store")


class Tree(NamedTuple):
    """A known state of the worktree. Ignored files are no part of it."""

    head: str
    files: Mapping[str, Sequence[float]]  # the size and time of each file that differs from HEAD

    @property
    def id(self) -> str:
        return digest(self.head, json.dumps(self.files, sort_keys=True))

    @property
    def is_clean(self) -> bool:
        return not self.files


def read_status(listing: str) -> tuple[str, list[str]]:
    """HEAD and the changed paths, from `git status --porcelain=v2 --branch --no-renames -z`."""
    head, paths = "", []
    for record in listing.split("\0"):
        match record.partition(" "):
            case "#", _, header if header.startswith("branch.oid "):
                head = header.removeprefix("branch.oid ")
            case "1", _, fields:
                paths.append(fields.split(" ", 7)[-1])
            case "u", _, fields:
                paths.append(fields.split(" ", 9)[-1])
            case "?", _, path if not _is_by_product(path):
                paths.append(path)
    return head, paths


def _is_by_product(path: str) -> bool:
    *folders, name = path.split("/")
    is_hidden_state = any(folder.startswith(".") for folder in folders)
    return is_hidden_state or name.endswith(_BY_PRODUCT_ENDINGS) or not _BY_PRODUCT_FOLDERS.isdisjoint(folders)


def changed(before: Tree, after: Tree) -> dict[str, float]:
    """The files that differ between two looks, each with its time, or 0 if that is unknown."""
    written = {path: stat[1] for path, stat in after.files.items() if [*before.files.get(path, ())] != [*stat]}
    if before.head != after.head:
        return written  # the others may just have been committed
    return dict.fromkeys(before.files.keys() - after.files.keys(), 0.0) | written
