"""Where Gemini CLI keeps past sessions."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from vlk.hosts.records import Json

STORE = None


def files(home: Path, folders: Iterable[str], is_ours: Callable[[str], bool]) -> Iterable[Path]:
    # A project's chats are under its name, or in older versions under a hash of its folder.
    hashes = {hashlib.sha256(os.fsencode(folder)).hexdigest() for folder in folders}
    for project in home.glob("tmp/*"):
        if project.name in hashes or is_ours(_root_of(project)):
            yield from project.glob("chats/**/*.jsonl")


def wrote(line: Json) -> bool:
    return "projectHash" in line or "$set" in line or line.get("type") == "gemini"


def _root_of(project: Path) -> str:
    with suppress(OSError):
        return os.fsdecode((project / ".project_root").read_bytes()).strip()
    return ""
