"""What a host's reader of past transcripts provides. No hook imports a reader."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

from vlk.hosts.calls import saved_output
from vlk.hosts.events import TaskEnd
from vlk.hosts.records import Call, Json, Parser, Record, Task, steps_in, string
from vlk.model import Step
from vlk.tuples import NamedTuple


class Heading(NamedTuple):
    """What the opening of a transcript says about it."""

    session: str  # as the host's hooks name it
    agent: str = ""
    folder: str = ""
    origin: str = ""  # the repository's remote at the time
    started: float = 0.0
    family: str = ""  # what a session shares with its forks, where a fork's copies lose their times
    has_results: bool = True  # false if the host writes down only what was asked


class PastStep(NamedTuple):
    step: Step
    at: float
    agent: str = ""  # a subagent whose calls are written into its parent's transcript


class HostStore(NamedTuple):
    """How to read a SQLite file in which a host keeps all its sessions."""

    table: str  # whose presence shows whose store it is
    sessions: str  # a query for the first line of each session, with its `id`
    rows: str  # a query for the other lines of one session


class History(Protocol):
    """`history.py`. A transcript is a series of JSON objects, its lines, be it a file, a document or a store's rows."""

    STORES: Sequence[HostStore]

    def files(self, home: Path) -> Iterable[Path]:
        """The transcripts and stores of a host whose folder is `home`."""

    def recognises(self, line: Json) -> bool: ...

    def heading(self, path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
        """`folders` are known to have been worked in, for a host that records only a hash of its folder."""

    def steps(self, lines: Iterable[Json]) -> Iterator[PastStep]:
        """Each call that has a result, once."""


def past_steps(records: Iterable[Record] | None, agent: str = "") -> Iterator[PastStep]:
    return (PastStep(step, record.at, agent) for record in records or () for step in steps_in([record]))


def once(steps: Iterable[PastStep]) -> Iterator[PastStep]:
    """Without the copies that a host writes when it updates or compacts its transcript."""
    seen: set[int] = set()
    for past in steps:
        if (mark := hash((past.step.call_id, past.step.command))) not in seen:
            seen.add(mark)
            yield past


def first_of(values: Iterable[object]) -> str:
    """The first text that is not empty."""
    return next((value for value in values if isinstance(value, str) and value), "")


def steps_and_ends(
    lines: Iterable[Json], parse: Parser, ended: Callable[[Json, dict[str, Call]], list[TaskEnd]]
) -> Iterator[PastStep]:
    """For a host that reports a background command's end in a later line. A line's `agentId` is a subagent's."""
    calls: dict[str, Call] = {}
    running: dict[str, tuple[PastStep, Task]] = {}
    for line in lines:
        yield from (_finished(*running.pop(end.id), end) for end in ended(line, calls) if end.id in running)
        for record in parse(line, calls) or ():
            for past in past_steps([record], string(line.get("agentId"))):
                if record.task:
                    running[record.task.id] = past, record.task
                elif past.step.edits:
                    running.clear()  # their results may be of the files as they were
                yield past


def _finished(start: PastStep, task: Task, end: TaskEnd) -> PastStep:
    output = saved_output(task.output_file) if end.output is None else end.output
    step = start.step._replace(output=output or "", exit_code=end.exit_code, call_id=f"{start.step.call_id} ended")
    return start._replace(step=step._replace(unfinished=output is None or end.exit_code is None))
