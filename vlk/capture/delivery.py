"""One event of a host, made safe for the disk, and writing it."""

from typing import Any

from vlk.capture import observe
from vlk.capture.record import apply
from vlk.capture.sql import events
from vlk.db.engine import Engine
from vlk.hosts.records import Occasion
from vlk.model import MINUTE, Episode, Scope
from vlk.timeline.sql import sessions
from vlk.tuples import NamedTuple

IDLE = 30 * MINUTE


class Source(NamedTuple):
    """A transcript file as an event found it."""

    path: str
    size: int
    folder: str
    keep: bool


class Delivery(NamedTuple):
    kind: Occasion
    scope: Scope
    at: float
    observations: tuple[observe.Observation, ...] = ()
    episodes: tuple[Episode, ...] = ()
    source: Source | None = None


def to_json(delivery: Delivery) -> list[object]:
    kind, scope, at, observations, episodes, source = delivery
    return [kind, scope, at, [observe.to_json(each) for each in observations], episodes, source]


def from_json(value: Any) -> Delivery:
    kind, scope, at, observations, episodes, source = value
    return Delivery(
        kind,
        Scope(*scope),
        float(at),
        tuple(map(observe.from_json, observations)),
        tuple(Episode(*fields)._replace(cues=()) for fields in episodes),
        source and Source(*source),
    )


async def arrive(engine: Engine, delivery: Delivery) -> None:
    """Note that the host is there, and follow its transcript. Runs inside the caller's write."""
    await events.hear(engine.db, delivery.scope.host, delivery.at)
    await sessions.touch(engine.db, delivery.scope, delivery.at)
    if delivery.source:
        path, size, folder, keep = delivery.source
        await events.register(engine.db, path, delivery.scope, folder, keep, size, resumed=delivery.kind == "start")


async def write(engine: Engine, delivery: Delivery) -> None:
    """Count the steps and store the records. A notice waits to be taken. Runs inside the caller's write."""
    db, (kind, scope, at, observations, records, _) = engine.db, delivery
    for observation in observations:
        if notice := (await apply(engine, scope, observation, at)).notice:
            await events.keep_notice(db, scope, notice, at)
    starts_turn = not scope.agent and (kind == "prompt" or (kind == "start" and records))
    if records or starts_turn:
        from vlk.episodes.sql import episodes

        if starts_turn:
            await episodes.mark_turn(db, scope)
        await episodes.add_transcript(db, scope, list(records), at)
