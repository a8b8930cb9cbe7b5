"""One event of a host, made safe for the disk."""

import os

from vlk.capture import observe
from vlk.hosts.calls import CLIPPED
from vlk.hosts.events import Batching, Event, TaskEnd
from vlk.hosts.records import Occasion, Record, steps_in
from vlk.hosts.registry import host_named
from vlk.lean import Any
from vlk.model import Episode, Scope, Step
from vlk.secrets.redact import names_secret_file, safe
from vlk.settings import Settings
from vlk.text.quote import encodable
from vlk.tuples import NamedTuple

OUTPUT_END = 1024 * 1024  # characters that are read of each end of a step's output
_MAX_TASK = 8 * 1024


class Source(NamedTuple):
    """A transcript file as an event found it."""

    path: str
    size: int
    folder: str
    keep: bool


class Running(NamedTuple):
    """A background command that has begun."""

    id: str
    command: str
    folder: str
    output_file: str


class Delivery(NamedTuple):
    """The spool holds these by position, so a new field goes last and has a default."""

    kind: Occasion
    scope: Scope
    at: float
    observations: tuple[observe.Observation, ...] = ()
    episodes: tuple[Episode, ...] = ()
    source: Source | None = None
    batching: Batching = ""
    begun_tasks: tuple[Running, ...] = ()
    ended_tasks: tuple[TaskEnd, ...] = ()
    parent: str = ""


def delivery_of(event: Event, scope: Scope, settings: Settings, at: float, end: int = OUTPUT_END) -> Delivery:
    """Observe an event's steps, of whose output `end` characters at each end are read."""
    # Without an id of the host's, a step gets its own, so that it counts once even if it is also spooled.
    steps = [step._replace(call_id=step.call_id or os.urandom(8).hex()) for step in steps_in(event.records)]
    return Delivery(
        event.kind,
        scope,
        at,
        tuple(observe.observe(_ends_of(step, end), scope, settings) for step in steps),
        _episodes(event, scope) if settings.capture_transcripts else (),
        _source(event, settings),
        event.batching,
        tuple(filter(None, map(_running, event.records))),
        tuple(ended._replace(id=encodable(ended.id)) for ended in event.ended_tasks),
        encodable(event.parent),
    )


def to_json(delivery: Delivery) -> list[object]:
    # A task's output cannot be redacted until its command is known. Without it the run proves nothing.
    ended = [end if end.output is None else TaskEnd(end.id, None, "") for end in delivery.ended_tasks]
    observations = [observe.to_json(each) for each in delivery.observations]
    return list((delivery._asdict() | {"observations": observations, "ended_tasks": ended}).values())


def from_json(value: Any) -> Delivery:
    plain = Delivery(*value)
    return plain._replace(
        scope=Scope(*plain.scope),
        at=float(plain.at),
        observations=tuple(map(observe.from_json, value[3])),
        episodes=tuple(Episode(*fields)._replace(cues=()) for fields in plain.episodes),
        source=plain.source and Source(*plain.source),
        begun_tasks=tuple(Running(*fields) for fields in plain.begun_tasks),
        ended_tasks=tuple(TaskEnd(*fields) for fields in plain.ended_tasks),
    )


def _ends_of(step: Step, end: int) -> Step:
    """The step with the first and last lines of a long output. Whole lines, so that no secret is cut in two."""
    if len(step.output) <= 2 * end:
        return step
    head, tail = step.output[:end].rpartition("\n")[0], step.output[-end:].partition("\n")[2]
    return step._replace(output=head + CLIPPED + tail)


def _episodes(event: Event, scope: Scope) -> tuple[Episode, ...]:
    if event.transcript or not host_named(scope.host).sends_chat:
        return ()
    from vlk.capture.storable import episode_of

    return tuple(episode_of(record, scope) for record in event.records)


def _source(event: Event, settings: Settings) -> Source | None:
    path = event.transcript
    if not path or encodable(path) != path:  # such a path cannot be stored
        return None
    return Source(path, size_of(path), encodable(event.folder), settings.capture_transcripts)


def _running(record: Record) -> Running | None:
    task, step = record.task, record.step
    if task is None or step is None:
        return None
    if len(step.command) > _MAX_TASK or names_secret_file(step.command):  # not fit to be kept
        return None
    return Running(encodable(task.id), safe(step.command), encodable(step.folder), encodable(task.output_file))


def size_of(path: str) -> int:
    try:
        return os.path.getsize(path)
    except OSError:
        return 0
