"""What a folder is, found without starting `git`, and the list of the folders that Vlk has placed in a project.

The list is a file beside the database, so a hook can read it before it opens the database, or when it cannot.
Lines are only added, which needs no lock.
"""

import json
import os
from collections.abc import Iterable
from contextlib import suppress

from vlk.db.claims import inode_of
from vlk.db.locate import is_foreign
from vlk.settings import MEMORY, Location
from vlk.text.quote import encodable
from vlk.tuples import NamedTuple

SUFFIX = ".projects"
_MAX_TEXT = 1 << 20
SEEN = 5  # how many of a checkout's fields can be seen on the disk


class Checkout(NamedTuple):
    """A worktree or a plain folder: first what can be seen of it, then what Vlk made of that."""

    folder: str
    git: str = ""  # the folder that all of a repository's worktrees share
    origin: str = ""  # `host/owner/repo` as the remote spells it, or the path of a local one
    born: int = 0  # when the repository was made, in nanoseconds; 0 if it does not show
    instance: int = 0  # tells it from its copies, which may keep `born`; 0 if `git` is missing
    project: str = ""
    worktree: str = ""  # above `folder` for a submodule, and for a subfolder of a plain project
    remote: str = ""  # the origin with any alias resolved
    placed_at: float = 0.0


def real(folder: str) -> str:
    try:
        return os.path.realpath(folder)
    except ValueError:  # no file can have such a name
        return os.path.realpath(encodable(folder))


def is_within(folder: str, parent: str) -> bool:
    return os.path.join(os.path.normcase(folder), "").startswith(os.path.join(os.path.normcase(parent), ""))


def look_at(folder: str) -> Checkout:
    """The worktree that holds a real path, else the path as a plain folder."""
    root = folder
    while not (git := git_folder(root)):
        if root == (root := os.path.dirname(root)):
            return Checkout(folder)
    if root != folder and _holds_home(root):  # a repository of dotfiles is not all of its owner's work
        return Checkout(folder)
    return repository(root, git)


def repository(root: str, git: str) -> Checkout:
    url = origin_url(git)
    origin = real(os.path.join(root, url.removeprefix("file://"))) if is_path(url) else name_of(url)
    with suppress(OSError):
        mark = os.stat(os.path.join(git, "description"))  # git writes it once, at `init` or `clone`
        return Checkout(root, git, origin, mark.st_mtime_ns, mark.st_ino + mark.st_ctime_ns)
    return Checkout(root, git, origin, 0, inode_of(git) or 0)


def _holds_home(folder: str) -> bool:
    home = os.path.expanduser("~")
    try:
        return os.path.samefile(home, folder) or is_within(home, folder)
    except OSError:
        return False


def git_folder(root: str) -> str:
    marker = os.path.join(root, ".git")
    if os.path.isdir(marker):
        return marker
    if not (pointer := text_of(marker).strip()).startswith("gitdir:"):
        return ""
    own = os.path.join(root, pointer.removeprefix("gitdir:").strip())
    return os.path.realpath(os.path.join(own, text_of(os.path.join(own, "commondir")).strip()))


def text_of(path: str) -> str:
    return _bytes_of(path, _MAX_TEXT).decode("utf-8", "replace").lstrip("\ufeff").replace("\x00", "")


def _bytes_of(path: str, limit: int = -1) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(limit)
    except OSError:
        return b""


def origin_url(git: str) -> str:
    inside = False
    for line in map(str.strip, text_of(os.path.join(git, "config")).splitlines()):
        name, _, value = line.partition("=")
        if line.startswith("["):
            inside = line.lower().partition("]")[0].split() == ["[remote", '"origin"']
        elif inside and name.strip().lower() == "url":
            return value.partition(" #")[0].partition(" ;")[0].strip().strip('"')
    return ""


def is_path(url: str) -> bool:
    has_no_host = bool(url) and ":" not in url[2:]
    return has_no_host or url.startswith(("file://", "/", "."))


def name_of(url: str) -> str:
    """`host/owner/repo`, the same for SSH and HTTPS, and without credentials."""
    if not url:
        return ""
    if "://" in url:
        host, _, path = url.partition("://")[2].rpartition("@")[2].partition("/")
    else:
        host, _, path = url.rpartition("@")[2].partition(":")
    return f"{host.partition(':')[0]}/{path.partition('?')[0].strip('/').removesuffix('.git')}".lower()


def placed(database: str, seen: Checkout) -> Checkout | None:
    """The newest line about a folder that looked just like this. No other line is parsed."""
    data = _bytes_of(database + SUFFIX)
    at = data.rfind(b"\n" + json.dumps(seen[:SEEN]).encode().removesuffix(b"]") + b",")
    return _parsed(data[at + 1 :].partition(b"\n")[0]) if at >= 0 else None


def all_placed(database: str) -> list[Checkout]:
    """Oldest first."""
    return [checkout for line in _bytes_of(database + SUFFIX).splitlines() if (checkout := _parsed(line))]


def _parsed(line: bytes) -> Checkout | None:
    try:
        checkout = Checkout(*json.loads(line))
    except (ValueError, TypeError, RecursionError):
        return None  # a write that was cut short; the folder is placed again
    is_whole = list(map(type, checkout)) == list(map(type, Checkout(""))) and checkout.project
    return checkout if is_whole else None


def note(database: Location, checkouts: Iterable[Checkout]) -> None:
    path, mode = database
    lines = "".join("\n" + json.dumps(checkout) for checkout in checkouts)
    is_unwritable = mode == "ro" or path == MEMORY
    if not lines or is_unwritable or is_foreign(path):
        return
    with suppress(OSError):  # the database will say what is wrong with its folder
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        with open(path + SUFFIX, "ab", 0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(lines.encode())
