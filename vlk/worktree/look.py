"""Asking git what differs from HEAD. It takes no lock, runs nothing that the repository names, and fetches nothing."""

import os
import time

from vlk.secrets.redact import safe
from vlk.worktree import running
from vlk.worktree.rules import GONE, Tree, read_status

DEADLINE = 0.8  # seconds
_MAX_FILES = 5000

_STATUS = ("status", "--porcelain=v2", "--branch", "-z", "--no-ahead-behind", "--no-renames", "--untracked-files=all")
_NO_PROGRAMS = ("core.fsmonitor=", f"core.hooksPath={os.devnull}")
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none"}
# What a hook or an alias of git's leaves set would point git at another repository.
_MISLEADING = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_CONFIG", "GIT_TRACE")


def look_at(worktree: str, seconds: float = DEADLINE) -> Tree | None:
    """None if the tree is unknown: there is no git or no repository, or git takes too long."""
    if not os.path.isabs(worktree) or not os.path.exists(os.path.join(worktree, ".git")):
        return None
    try:
        head, paths = read_status(_status(worktree, time.monotonic() + seconds))
    except (OSError, ValueError):
        return None
    if not head or len(paths) > _MAX_FILES:
        return None
    return Tree(head, {safe(path): _stat(os.path.join(worktree, path)) for path in paths})


def _status(worktree: str, deadline: float) -> str:
    # To compare a file with the index, `status` would pipe it through its filter.
    keys = _git(worktree, deadline, "config", "--list", "--name-only", "-z").split("\0")
    filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
    if any("=" in name for name in filters):
        raise ValueError("`-c` cannot turn this filter off")
    off = [f"{name}.{setting}" for name in filters for setting in ("clean=", "process=", "required=false")]
    settings = [word for setting in (*_NO_PROGRAMS, *off) for word in ("-c", setting)]
    return _git(worktree, deadline, *settings, *_STATUS, "--ignore-submodules=all")


def _git(worktree: str, deadline: float, *arguments: str) -> str:
    variables = {name: value for name, value in os.environ.items() if name not in _MISLEADING} | _VARIABLES
    return os.fsdecode(running.output_of([_program(), "-C", worktree, *arguments], variables, deadline))


def _program() -> str:
    """Git from a folder that is named in full, so that it is never the repository's own file of that name."""
    name = "git.exe" if os.name == "nt" else "git"
    for folder in filter(os.path.isabs, os.get_exec_path()):
        if os.path.isfile(path := os.path.join(folder, name)):
            return path
    raise FileNotFoundError(name)


def _stat(path: str) -> tuple[float, float]:
    try:
        found = os.lstat(path)
    except OSError:
        return GONE
    return found.st_size, found.st_mtime
