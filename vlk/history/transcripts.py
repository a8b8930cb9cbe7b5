"""Finding the transcripts that the hosts have kept of a project's past sessions."""

import hashlib
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

from vlk.configs.host import folder_from
from vlk.history.runs import Run, folder_in, runs_of
from vlk.history.sql import sessions_in
from vlk.install.installer import HOSTS
from vlk.model import VlkError
from vlk.projects.scope import find_project
from vlk.text.lines import json_lines

_OPENING_LINES = 50  # a transcript names its folder within these


def in_project(folder: str) -> Callable[[str], bool]:
    """A test of whether another folder is in the same project as this one."""
    project, _ = find_project(folder)
    return cache(lambda other: os.path.isabs(other) and find_project(other)[0] == project)


def transcripts_of(folder: str) -> list[str]:
    """The project's transcript files, and the stores in which hosts keep every project's sessions."""
    ours, homes = in_project(folder), {name: host().home for name, host in HOSTS.items()}
    claude, codex = homes["claude"] / "projects", homes["codex"]
    named = [*claude.glob("*/*.jsonl"), *claude.glob("*/*/subagents/**/*.jsonl"), *codex.glob("*sessions/**/*.jsonl")]
    found = [path for path in named if ours(_folder_named_in(path))]
    # Gemini CLI keeps a project's chats under its name, or in older versions under a hash of its folder.
    hashes = {hashlib.sha256(os.fsencode(each)).hexdigest() for each in (folder, find_project(folder)[1])}
    for project in homes["gemini"].glob("tmp/*"):
        if project.name in hashes or ours(_text(project / ".project_root")):
            found += project.glob("chats/**/*.jsonl")
    found += (folder_from("XDG_DATA_HOME", Path.home() / ".local/share") / "opencode").glob("opencode*.db")
    found += homes["hermes"].glob("state.db")
    return sorted(str(path) for path in found if path.is_file())


def stored_runs(path: str, wanted: Callable[[str], bool]) -> Iterator[Run]:
    """The sessions in a host's SQLite store whose folder is `wanted`."""
    for host, rows in sessions_in(path, wanted):
        yield from (run._replace(id=f"{host}:{run.id}") for run in runs_of(host, rows, path))


def _text(path: Path) -> str:
    with suppress(OSError):
        return os.fsdecode(path.read_bytes()).strip()
    return ""


def _folder_named_in(path: Path) -> str:
    with suppress(OSError, VlkError), path.open("rb") as file:
        return next(filter(None, (folder_in(line.value) for line in islice(json_lines(file), _OPENING_LINES))), "")
    return ""
