"""Finding the transcripts that the hosts have kept, and reading their steps."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from vlk.history import sql
from vlk.history.files import lines_of
from vlk.hosts.calls import rooted
from vlk.hosts.past import Heading, History, PastStep
from vlk.hosts.records import Json, string
from vlk.hosts.registry import all_hosts
from vlk.install.profiles import other_profiles
from vlk.model import VlkError
from vlk.text.digest import digest
from vlk.text.lines import Line
from vlk.tuples import NamedTuple

_OPENING, _LONG_OPENING = 8, 50  # lines within which a transcript shows its format and folder: mostly, and at most

Steps = Generator[tuple[int, PastStep], None, None]  # each with its mark, which its copies in forks share


class Transcript(NamedTuple):
    """One agent's part of a past session. Nothing is held open until its lines are asked for."""

    name: str
    host: str
    heading: Heading
    lines: Callable[[], Iterator[Line]]
    changed: float = 0.0


class Finder:
    """Opens files, and notes what it could not read."""

    def __init__(self, folders: Iterable[str] = ()) -> None:
        self.faults: dict[str, str] = {}  # by the file's name
        self.unreadable_lines: dict[str, int] = {}
        self._folders = set(folders)
        self._hosts = [host for host in all_hosts() if host.has_hooks]
        self._readers: dict[str, History] = {host.name: host.history for host in self._hosts}

    def everywhere(self, on_file: Callable[[], None] = lambda: None) -> list[Transcript]:
        """All that the hosts on this machine have kept, the oldest first."""
        homes = [(host, each.home) for host in self._hosts for each in (host.setup(), *other_profiles(host.setup))]
        kept = {(host.name, path) for host, home in homes for path in host.history.files(home)}
        found = []
        for host, path in sorted(kept):
            found += self.in_file(str(path), host) if path.is_file() else []
            on_file()
        return by_age(found)

    def in_file(self, path: str, host: str = "") -> list[Transcript]:
        """A file of no known format is given as one transcript without a host."""
        try:
            return list(self._in_store(path) if sql.is_sqlite(path) else self._in_text(path, host))
        except VlkError as error:
            self.faults[path] = str(error)
            return []

    def steps(self, transcript: Transcript) -> Steps:
        """Their times never go back."""
        heading = transcript.heading
        at = heading.started or transcript.changed
        for past in self._readers[transcript.host].steps(self._readable(transcript)):
            when = heading.family or str(past.at or heading.session)
            step = rooted(past.step, heading.folder)
            mark = int(digest(transcript.host, step.folder, step.call_id, when, size=7), 16)
            at = max(at, past.at)
            yield mark, PastStep(step, at, past.agent or heading.agent)

    def _readable(self, transcript: Transcript) -> Iterator[Json]:
        """A host may be halfway through a line, so a bad one is no error."""
        try:
            skipped = 0
            for line in transcript.lines():
                if line.fault:
                    self.unreadable_lines[transcript.name] = skipped = skipped + 1
                yield line.value
        except VlkError as error:
            self.faults[transcript.name] = str(error)

    def _in_store(self, path: str) -> Iterator[Transcript]:
        stores = [(host, store) for host in self._readers for store in self._readers[host].STORES]
        tables = sql.tables_of(path)
        if not (known := [(host, store) for host, store in stores if store.table in tables]):
            raise VlkError("a SQLite database, but not OpenCode's or Hermes's. Name a transcript or a file of runs.")
        for host, store in known:
            for session in sql.rows_of(path, store.sessions):
                heading = self._readers[host].heading(Path(path), [session], ())
                lines = partial(_stored_lines, path, store.rows, session)
                yield Transcript(f"{host}:{session['id']}", host, heading, lines)

    def _in_text(self, path: str, host: str) -> Iterator[Transcript]:
        rest = lines_of(path)
        opening = list(islice(rest, _OPENING))
        host, heading = self._identify(path, host, opening)
        if not heading.folder and not _lists_runs(opening):
            opening += islice(rest, _LONG_OPENING)
            host, heading = self._identify(path, host, opening)
        self._folders.add(heading.folder)
        if os.path.isfile(path):
            rest.close()
            whole = Transcript(path, host, heading, partial(lines_of, path), os.path.getmtime(path))
        else:  # a pipe can be read only once
            whole = Transcript(path, host, heading, partial(chain, opening, rest))
        is_dump = host and self._readers[host].STORES and any("session_id" in line.value for line in opening)
        yield from _sessions_in_dump(whole) if is_dump else [whole]

    def _identify(self, path: str, host: str, opening: list[Line]) -> tuple[str, Heading]:
        values = [line.value for line in opening]
        if not host and not _lists_runs(opening):
            host = next(
                (name for value in values for name in self._readers if self._readers[name].recognises(value)), ""
            )
        return host, self._readers[host].heading(Path(path), values, self._folders) if host else Heading("")


def by_age(transcripts: Iterable[Transcript]) -> list[Transcript]:
    """A fork may start when its parent did, and is then told from it by its file's time."""
    return sorted(transcripts, key=lambda each: (each.heading.started or each.changed, each.changed))


def _lists_runs(opening: list[Line]) -> bool:
    return any("steps" in line.value for line in opening)


def _stored_lines(path: str, query: str, session: Json) -> Iterator[Line]:
    rows = chain([session], sql.rows_of(path, query, session["id"]))
    return (Line(number, row) for number, row in enumerate(rows))


def _sessions_in_dump(dump: Transcript) -> Iterator[Transcript]:
    """A store's rows saved as JSON Lines may be of several sessions, in any order."""
    sessions: dict[str, list[Line]] = {}
    for line in dump.lines():
        sessions.setdefault(string(line.value.get("session_id")), []).append(line)
    for name, lines in sessions.items():
        if name:
            yield Transcript(name, dump.host, Heading(name), lines.__iter__, dump.changed)
