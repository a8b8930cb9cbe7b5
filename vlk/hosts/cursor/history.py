"""Cursor's past chats. Since they hold no call's result, they are found only to be counted as skipped."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from vlk.hosts.past import Heading, HostStore, PastStep
from vlk.hosts.records import Json

STORES: Sequence[HostStore] = ()


def files(home: Path) -> Iterable[Path]:
    return home.glob("projects/*/agent-transcripts/**/*.jsonl")


def recognises(line: Json) -> bool:
    return line.keys() == {"role", "message"}


def heading(path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
    return Heading(path.stem, has_results=False)


def steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    return iter(())
