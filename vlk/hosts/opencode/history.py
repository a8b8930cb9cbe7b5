"""OpenCode's past sessions: its SQLite store, and what `opencode export` prints."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from vlk.configs.setup import folder_from
from vlk.hosts.calls import decoded
from vlk.hosts.events import TaskEnd
from vlk.hosts.opencode import messages
from vlk.hosts.opencode.transcript import tool_part
from vlk.hosts.past import Heading, HostStore, PastStep, first_of, steps_and_ends
from vlk.hosts.records import Call, Json, Record, string, table, tables

STORES = (
    HostStore(
        "part",
        "SELECT * FROM session ORDER BY time_created",
        "SELECT * FROM part WHERE session_id = ? ORDER BY time_created, id",
    ),
    HostStore(
        "session_v2",
        "SELECT * FROM session_v2 ORDER BY time_created",
        # A fork begins with copies of its parent's messages, which keep their times.
        """SELECT message.* FROM session_message message JOIN session_v2 session ON session.id = message.session_id
           WHERE session.id = ? AND (session.fork_session_id IS NULL OR message.time_created >= session.time_created)
           ORDER BY seq""",
    ),
)


def files(home: Path) -> Iterable[Path]:
    return folder_from("XDG_DATA_HOME", Path.home() / ".local/share").glob("opencode/opencode*.db")


def recognises(line: Json) -> bool:
    is_row = {"message_id", "session_id", "data"} <= line.keys()
    return is_row or not table(line.get("info")).keys().isdisjoint({"projectID", "directory", "sessionID"})


def heading(path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
    first = opening[0] if opening else {}
    about = table(first.get("info", first))
    own = first_of(about.get(name) for name in ("session_id", "sessionID", "id")) or path.stem
    parent = first_of(about.get(name) for name in ("parent_id", "parentID"))
    started = _seconds(about.get("time_created", table(about.get("time")).get("created")))
    return Heading(parent or own, own if parent else "", string(about.get("directory")), started=started)


def steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    return steps_and_ends(lines, _parse, _ended)


def _parse(line: Json, calls: dict[str, Call]) -> list[Record]:
    if line.get("type") == "assistant":  # a message of version 2
        parts = tables(decoded(line.get("data", line)).get("content"))
        return [record for part in parts for record in _of_version_2(part, string(line.get("id")))]
    return [record for part in _parts(line) for record in _of_version_1(part)]


def _ended(line: Json, calls: dict[str, Call]) -> list[TaskEnd]:
    if line.get("type") != "synthetic":
        return []
    return [messages.ended(table(decoded(line.get("data", line)).get("metadata")))]


def _parts(line: Json) -> list[Json]:
    """The parts of an export's message, or the one in a row of the store."""
    if "data" not in line:
        return tables(line.get("parts"))
    row = {"id": line.get("id"), "messageID": line.get("message_id"), "created": line.get("time_created")}
    return [decoded(line["data"]) | row]


def _of_version_1(part: Json) -> list[Record]:
    if ended := _seconds(table(table(part.get("state")).get("time")).get("end")):
        part = part | {"id": f"{part.get('callID')}@{ended}"}  # a fork gives its copies new ids, and keeps these two
    return [record._replace(at=ended or _seconds(part.get("created"))) for record in tool_part(part, "")]


def _of_version_2(part: Json, message: str) -> list[Record]:
    ended = _seconds(table(part.get("time")).get("completed"))
    call = messages.call_of(part, message, "")._replace(id=f"{part.get('id')}@{ended}")
    return [record._replace(at=ended) for record in messages.result(call, table(part.get("state")))]


def _seconds(milliseconds: object) -> float:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) and 0 < milliseconds < 2**53 else 0.0
