"""Finding the transcripts that the hosts have kept of a project's past sessions."""

import os
from collections.abc import Callable, Iterator
from functools import cache

from vlk.history.runs import Run, runs_of
from vlk.history.sql import sessions_in
from vlk.hosts.registry import all_hosts
from vlk.projects.scope import find_project


def in_project(folder: str) -> Callable[[str], bool]:
    """A test of whether another folder is in the same project as this one."""
    project, _ = find_project(folder)
    return cache(lambda other: os.path.isabs(other) and find_project(other)[0] == project)


def transcripts_of(folder: str) -> list[str]:
    """The project's transcript files, and the stores in which hosts keep every project's sessions."""
    is_ours, folders = in_project(folder), (folder, find_project(folder)[1])
    hosts = [host for host in all_hosts() if host.has_hooks]
    found = (path for host in hosts for path in host.history.files(host.setup().home, folders, is_ours))
    return sorted(str(path) for path in found if path.is_file())


def stored_runs(path: str, wanted: Callable[[str], bool]) -> Iterator[Run]:
    """The sessions in a host's SQLite store whose folder is `wanted`."""
    for host, rows in sessions_in(path, wanted):
        yield from (run._replace(id=f"{host.name}:{run.id}") for run in runs_of(host, rows, path))
