"""Where Hermes keeps past sessions."""

from collections.abc import Callable, Iterable
from pathlib import Path

from vlk.hosts.records import Json

STORE = (
    "messages",
    """SELECT s.id, coalesce(s.cwd, parent.cwd) FROM sessions s
           LEFT JOIN sessions parent ON parent.id = s.parent_session_id ORDER BY s.started_at""",
    """SELECT session_id, role, content, tool_calls, tool_call_id, timestamp FROM messages
           WHERE session_id = ? ORDER BY id""",
)


def files(home: Path, folders: Iterable[str], is_ours: Callable[[str], bool]) -> Iterable[Path]:
    return home.glob("state.db")


def wrote(line: Json) -> bool:
    return {"session_id", "role"} <= line.keys()
