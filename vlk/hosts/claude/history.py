"""Claude Code's past transcripts."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from vlk.hosts.claude.transcript import parse
from vlk.hosts.past import Heading, PastStep, first_of, once, past_steps
from vlk.hosts.records import Call, Json, seconds, string, table

STORES = ()

_SESSION_ID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def files(home: Path) -> Iterator[Path]:
    yield from home.glob("projects/*/*.jsonl")
    yield from home.glob("projects/*/*/subagents/**/*.jsonl")


def recognises(line: Json) -> bool:
    if "parts" in table(line.get("message")) or "systemPayload" in line:
        return False  # another host's, with the same outer fields
    return "type" in line and not line.keys().isdisjoint({"sessionId", "uuid", "leafUuid", "message"})


def heading(path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
    def first(name: str) -> str:
        return first_of(line.get(name) for line in opening)

    # A fork opens with its parent's lines, so the file's name is the better witness.
    named = "" if _SESSION_ID.fullmatch(path.stem) else first("sessionId")
    agent = path.stem.removeprefix("agent-") if path.stem.startswith("agent-") else ""
    return Heading(named or path.stem, agent, first("cwd"), started=seconds(first("timestamp")))


def steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    return once(_steps(lines))


def _steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    calls: dict[str, Call] = {}
    for line in lines:
        own, agent = _unwrapped(line)
        yield from past_steps(parse(own, calls), agent)


def _unwrapped(line: Json) -> tuple[Json, str]:
    """The line, and the subagent that it is of. Some versions write a subagent's lines inside `progress` lines."""
    data = table(line.get("data"))
    if data.get("type") != "agent_progress":
        return line, string(line.get("agentId")) if line.get("isSidechain") else ""
    agent = first_of((data.get("agentId"), line.get("parentToolUseID"), "subagent"))
    return {"cwd": line.get("cwd"), "timestamp": line.get("timestamp"), **table(data.get("message"))}, agent
