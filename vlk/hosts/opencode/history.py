"""OpenCode's past sessions: its SQLite store, and what `opencode export` prints."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from vlk.configs.setup import folder_from
from vlk.hosts.calls import decoded
from vlk.hosts.opencode.transcript import tool_part
from vlk.hosts.past import Heading, HostStore, PastStep, first_of, past_steps
from vlk.hosts.records import Json, string, table, tables

STORES = (
    HostStore(
        "part",
        "SELECT * FROM session ORDER BY time_created",
        "SELECT * FROM part WHERE session_id = ? ORDER BY time_created, id",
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
    for line in lines:
        for part in _parts(line):
            yield from _steps_of(part)


def _parts(line: Json) -> list[Json]:
    """The parts of an export's message, or the one in a row of the store."""
    if "data" not in line:
        return tables(line.get("parts"))
    row = {"id": line.get("id"), "messageID": line.get("message_id"), "created": line.get("time_created")}
    return [decoded(line["data"]) | row]


def _steps_of(part: Json) -> Iterator[PastStep]:
    if ended := _seconds(table(table(part.get("state")).get("time")).get("end")):
        part = part | {"id": f"{part.get('callID')}@{ended}"}  # a fork gives its copies new ids, and keeps these two
    for past in past_steps(tool_part(part, "")):
        step = past.step._replace(batch=string(part.get("messageID")))
        yield PastStep(step, ended or _seconds(part.get("created")))


def _seconds(milliseconds: object) -> float:
    return milliseconds / 1000 if isinstance(milliseconds, int | float) and 0 < milliseconds < 2**53 else 0.0
