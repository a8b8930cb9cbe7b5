"""Qwen Code's past chats."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from vlk.configs.setup import folder_from
from vlk.hosts.past import Heading, HostStore, PastStep, first_of, steps_and_ends
from vlk.hosts.qwen import transcript
from vlk.hosts.records import Json, seconds, table

STORES: Sequence[HostStore] = ()


def files(home: Path) -> Iterator[Path]:
    projects = folder_from("QWEN_RUNTIME_DIR", home) / "projects"
    yield from projects.glob("*/chats/**/*.jsonl")
    yield from projects.glob("*/subagents/*/*.jsonl")


def recognises(line: Json) -> bool:
    return "sessionId" in line and ("parts" in table(line.get("message")) or "systemPayload" in line)


def heading(path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
    def first(name: str) -> str:
        return first_of(line.get(name) for line in opening)

    return Heading(first("sessionId") or path.stem, first("agentId"), first("cwd"), started=seconds(first("timestamp")))


def steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    return steps_and_ends(lines, transcript.parse, transcript.ended)
