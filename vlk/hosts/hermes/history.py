"""Hermes's past sessions, from its SQLite store."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from vlk.hosts.hermes.transcript import parse
from vlk.hosts.past import Heading, HostStore, PastStep, first_of, once, past_steps
from vlk.hosts.records import Call, Json, string

STORES = (
    HostStore(
        "messages",
        """SELECT s.id, s.parent_session_id AS parent, coalesce(s.cwd, parent.cwd) AS cwd, s.started_at AS timestamp
       FROM sessions s LEFT JOIN sessions parent ON parent.id = s.parent_session_id ORDER BY s.started_at""",
        "SELECT id, role, content, tool_calls, tool_call_id, timestamp FROM messages WHERE session_id = ? ORDER BY id",
    ),
)


def files(home: Path) -> Iterable[Path]:
    return home.glob("state.db")


def recognises(line: Json) -> bool:
    return {"session_id", "role"} <= line.keys()


def heading(path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
    first = opening[0] if opening else {}
    own, parent = first_of((first.get("session_id"), first.get("id"), path.stem)), string(first.get("parent"))
    started = first.get("timestamp")
    started = started if isinstance(started, float) else 0.0
    return Heading(parent or own, own if parent else "", string(first.get("cwd")), started=started)


def steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    calls: dict[str, Call] = {}
    for past in once(past for line in lines for past in past_steps(parse(line, calls))):
        # Some providers number their calls afresh in each response.
        yield past._replace(step=past.step._replace(call_id=f"{past.step.call_id}@{past.at}"))
