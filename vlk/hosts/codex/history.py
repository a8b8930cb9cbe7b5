"""Where Codex keeps past sessions."""

from collections.abc import Callable, Iterable
from pathlib import Path

from vlk.hosts.openings import folder_named_in
from vlk.hosts.records import Json

STORE = None


def files(home: Path, folders: Iterable[str], is_ours: Callable[[str], bool]) -> Iterable[Path]:
    return [path for path in home.glob("*sessions/**/*.jsonl") if is_ours(folder_named_in(path))]


def wrote(line: Json) -> bool:
    return {"type", "payload"} <= line.keys()
