"""The regions of the graph, and what a link in each weighs."""

from vlk.text.digest import digest

SOURCE, SESSION, FINGERPRINT, FILE, PROPOSITION = "source", "session", "fingerprint", "file", "proposition"
ORDERED = (SOURCE, SESSION)  # their entries are linked to their neighbours; any other kind's, to a hub
KINDS = (*ORDERED, FINGERPRINT, FILE, PROPOSITION)
# Links age: the hub of a fingerprint or a file keeps only its newest entries. A proposition's needs every claim.
HUB_SIZE = 12
# What it adds to an entry's input that sessions keep meeting its failure, or failing in its file.
REACH = {FINGERPRINT: 1.0, FILE: 0.3}


def region_of(project: str, kind: str, name: str) -> int:
    """A region's number, which gives away nothing of its name. A source is cut at `#`, a file at its line number."""
    if kind == SOURCE:
        name = name.partition("#")[0]
    elif kind == FILE:
        name = _without_line(name.strip().replace("\\", "/").removeprefix("./"))
    return int(digest(project, kind, name, size=6), 16)


def file_named_by(source: str) -> str | None:
    """The file that an episode's source names, if it reads as a path: `src/cart.py#L10`, `file:///etc/hosts`."""
    path = _without_line(source.partition("#")[0].removeprefix("file://"))
    stem, _, extension = path.rpartition(".")
    has_folder, has_extension = "/" in path.replace("\\", "/"), bool(stem) and extension.isalpha()
    looks_like_file = has_folder or has_extension
    return path if looks_like_file and ":" not in path[2:] else None


def _without_line(path: str) -> str:
    for _ in ("column", "line"):
        head, colon, tail = path.rpartition(":")
        if colon and tail.replace("-", "").isdigit():
            path = head
    return path
