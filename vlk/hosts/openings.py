"""What the first lines of a transcript say about its session."""

from contextlib import suppress
from itertools import islice
from pathlib import Path

from vlk.hosts.records import Json, string, table
from vlk.model import VlkError
from vlk.text.lines import json_lines

_OPENING_LINES = 50  # a transcript names its folder within these


def folder_in(line: Json) -> str:
    return string(line.get("cwd") or table(line.get("payload")).get("cwd"))


def folder_named_in(path: Path) -> str:
    with suppress(OSError, VlkError), path.open("rb") as file:
        return next(filter(None, (folder_in(line.value) for line in islice(json_lines(file), _OPENING_LINES))), "")
    return ""
