"""Copilot's past sessions."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from vlk.hosts.copilot import transcript
from vlk.hosts.past import Heading, HostStore, PastStep, first_of, steps_and_ends
from vlk.hosts.records import Json, seconds, string, table

STORES: Sequence[HostStore] = ()


def files(home: Path) -> Iterator[Path]:
    yield from home.glob("session-state/*/events.jsonl")
    yield from home.glob("session-state/*.jsonl")  # of older versions


def recognises(line: Json) -> bool:
    return line.get("type") == "session.start" and "data" in line


def heading(path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
    start = next((table(line["data"]) for line in opening if recognises(line)), {})
    return Heading(
        first_of((start.get("sessionId"), path.parent.name)),
        folder=string(table(start.get("context")).get("cwd")),
        started=seconds(start.get("startTime")),
    )


def steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    return steps_and_ends(lines, transcript.parse, transcript.ended)
