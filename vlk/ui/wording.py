"""Values as the templates show them."""

import calendar
import json
import time
from collections.abc import Callable
from typing import Any

from vlk.browse.sql import Item
from vlk.browse.views import headline
from vlk.model import DAY, MINUTE
from vlk.text.counts import counted
from vlk.text.quote import printable
from vlk.text.times import ago as relative

_WIDTH = 240


def visible(value: object) -> object:
    """Applied to all that a template prints, so that no stored text can hide or reverse what is beside it."""
    return printable(value) if isinstance(value, str) and not hasattr(value, "__html__") else value


def _seconds(moment: float | str) -> float:
    """An entry's `created_at` is UTC text. An adopted one may be any text, and then counts as unknown."""
    if not isinstance(moment, str):
        return moment or 0
    try:
        return calendar.timegm(time.strptime(moment[:19].replace("T", " "), "%Y-%m-%d %H:%M:%S"))
    except ValueError:
        return 0


def local(moment: float | str, layout: str = "%d %b %Y, %H:%M:%S") -> str:
    """In this machine's time zone, which is the reader's."""
    try:
        return time.strftime(layout, time.localtime(seconds)) if (seconds := _seconds(moment)) else "unknown"
    except (OverflowError, OSError, ValueError):
        return "unknown"


def ago(moment: float | str) -> str:
    then, now = _seconds(moment), time.time()
    return relative(then, now) if -MINUTE < now - then < 14 * DAY else local(moment, "%d %b %Y")


def times(number: int) -> str:
    return {0: "never", 1: "once"}.get(number, f"{number:,} times")


def short_headline(item: Item) -> str:
    line = headline(item) or "(no text)"
    return line if len(line) <= _WIDTH else line[: _WIDTH - 1] + "…"


def passage(item: Item, query: str) -> str:
    """The first line that has a word of the query, unless the headline has one."""
    words = query.casefold().split()
    if any(word in short_headline(item).casefold() for word in words):
        return ""
    for line in f"{item.learning_summary or ''}\n{item.raw_log}".splitlines():
        if places := [place for word in words if (place := line.casefold().find(word)) >= 0]:
            return line[max(0, min(places) - 60) :][:_WIDTH].strip()
    return ""


def call(payload: str) -> str:
    """The command in a tool's payload, or a payload of another shape as it is."""
    try:
        match json.loads(payload):
            case {"command": str(command), "exit_code": code, **rest} if not rest:
                return f"$ {command}" + ("" if code is None else f"\nexit code {code}")
    except (ValueError, RecursionError):
        pass
    return payload


def project_name(project: str) -> str:
    return project.replace("\\", "/").rstrip("/").rpartition("/")[2] or project or "Adopted entries"


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "call": call,
    "counted": counted,
    "grouped": "{:,}".format,
    "headline": short_headline,
    "local": local,
    "passage": passage,
    "project_name": project_name,
    "times": times,
}
