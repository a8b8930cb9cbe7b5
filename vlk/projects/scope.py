"""Which project a folder belongs to, found without starting `git`."""

import os

from vlk.model import DEFAULT_SESSION, Scope, VlkError
from vlk.settings import Settings
from vlk.text.quote import encodable

MAX_NAME = 512


def scope_of(settings: Settings, folder: str = "", session: str = "", host: str = "", agent: str = "") -> Scope:
    """The scope of work in a folder, by default this process's own."""
    if len(session) > MAX_NAME:
        raise VlkError(f"session_id has {len(session):,} characters. Use at most {MAX_NAME}.")
    project, worktree = find_project(folder or _working_folder())
    names = (settings.project or project, session.strip() or DEFAULT_SESSION, worktree, host, agent)
    return Scope(*map(encodable, names))


def find_project(folder: str) -> tuple[str, str]:
    """The project's name and the worktree's root.

    A repository is named by its origin, so that clones agree; without one, by its main worktree.
    """
    try:
        start = root = os.path.realpath(folder)
    except ValueError:  # no file can have such a name
        start = root = os.path.realpath(encodable(folder))
    while not (common := _git_folder(root)):
        if root == (root := os.path.dirname(root)):
            return start, start
    origin = _origin(_text(os.path.join(common, "config")))
    if origin and not _is_path(origin):
        return _name_of(origin), root
    if origin:  # a clone of a folder is that folder's project
        source = os.path.realpath(os.path.join(root, origin.removeprefix("file://")))
        common = _git_folder(source) or source
        if (origin := _origin(_text(os.path.join(common, "config")))) and not _is_path(origin):
            return _name_of(origin), root
    return (os.path.dirname(common) if os.path.basename(common) == ".git" else common), root


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        raise VlkError("The working folder no longer exists. Start Vlk in another one.") from None


def _git_folder(root: str) -> str:
    """The folder that all of a repository's worktrees share, if `root` is one of them."""
    marker = os.path.join(root, ".git")
    if os.path.isdir(marker):
        return marker
    if not (pointer := _text(marker).strip()).startswith("gitdir:"):
        return ""
    own = os.path.join(root, pointer.removeprefix("gitdir:").strip())
    return os.path.realpath(os.path.join(own, _text(os.path.join(own, "commondir")).strip()))


def _text(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read(1 << 20).decode("utf-8", "replace").lstrip("\ufeff").replace("\x00", "")
    except OSError:
        return ""


def _origin(config: str) -> str:
    inside = False
    for line in map(str.strip, config.splitlines()):
        name, _, value = line.partition("=")
        if line.startswith("["):
            inside = line.lower().partition("]")[0].split() == ["[remote", '"origin"']
        elif inside and name.strip().lower() == "url":
            return value.partition(" #")[0].partition(" ;")[0].strip().strip('"')
    return ""


def _is_path(origin: str) -> bool:
    return origin.startswith(("file://", "/", ".")) or ":" not in origin[2:]


def _name_of(origin: str) -> str:
    """`host/owner/repo`, the same for SSH and HTTPS, and without credentials."""
    if "://" in origin:
        host, _, path = origin.partition("://")[2].rpartition("@")[2].partition("/")
    else:
        host, _, path = origin.rpartition("@")[2].partition(":")
    return f"{host.partition(':')[0]}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()
