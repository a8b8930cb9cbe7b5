"""Where OpenCode keeps past sessions."""

from collections.abc import Callable, Iterable
from pathlib import Path

from vlk.configs.setup import folder_from
from vlk.hosts.records import Json

STORE = (
    "part",
    "SELECT id, directory FROM session ORDER BY time_created",
    "SELECT id, session_id, time_created, data FROM part WHERE session_id = ? ORDER BY time_created, id",
)


def files(home: Path, folders: Iterable[str], is_ours: Callable[[str], bool]) -> Iterable[Path]:
    return folder_from("XDG_DATA_HOME", Path.home() / ".local/share").glob("opencode/opencode*.db")


def wrote(line: Json) -> bool:
    return {"message_id", "session_id", "data"} <= line.keys()
