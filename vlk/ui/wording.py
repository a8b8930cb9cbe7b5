"""Values as the templates show them."""

import calendar
import json
import re
import time
from collections.abc import Callable, Iterator
from typing import Any

from vlk.advice.rules.briefing import WHOLE_TOKENS
from vlk.browse.sql.listing import EXCERPT, Item
from vlk.browse.views import headline, standing
from vlk.hosts.registry import NAMES, host_named
from vlk.loops.rules.streak import ABSENCES
from vlk.model import DAY, MACHINE, MINUTE
from vlk.refs import as_ref
from vlk.report import summary
from vlk.story import chat
from vlk.text import times
from vlk.text.counts import counted
from vlk.text.quote import printable
from vlk.text.tokens import estimate

_WIDTH = 240
_MARKED = re.compile(r"`([^`\n]+)`|(?<!\S)\*\*(\w[^*\n]*)\*\*")

# Each type of fact: one, many, and what it is.
FACT_TYPES = {
    "correction": (
        "Trap",
        "Traps",
        "A call that failed, and the form that worked. One that two sessions met is briefed.",
    ),
    "recipe": ("Recipe", "Recipes", "A way to test, build or check this project that passed in three sessions."),
    "fix": ("Fix", "Fixes", "What changed before a failure went away. It is told if the failure returns."),
    "known_failure": ("Known failure", "Known failures", "A failure that was there before an agent changed anything."),
    "pattern": ("Pattern", "Patterns", "A failure that an agent has looped on."),
}
ROLES = {"log": "Output", "anchor": "Loop", "lesson": "Lesson", "episode": "Note", "transcript": "Chat"}
MESSAGES = {"prompt": "Prompt", "reply": "Reply", "command": "Command", "edit": "Edit", "read": "Read", "call": "Call"}
# How a loop ended, by the last verdict on its failure or else by why it left FUTURE.
_LOOP_ENDINGS = {
    "passed": ("passed", "good"),
    "cleared": ("went away", "good"),
    "replaced": ("gave way to another failure", "quiet"),
    "lifted": ("closed", "quiet"),
    "open": ("still open", "warn"),
    "expired": ("not seen to pass", "quiet"),
    "revoked": ("dismissed", "quiet"),
}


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
    return times.ago(then, now) if -MINUTE < now - then < 14 * DAY else local(moment, "%d %b %Y").removeprefix("0")


def how_often(number: int) -> str:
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
    return chat.readable(payload)


def spans(text: str) -> Iterator[tuple[str, str]]:
    """The pieces of a line, each with its tag: `code`, `b` or none."""
    for at, piece in enumerate(_MARKED.split(text)):
        if piece:
            yield ("", "code", "b")[at % 3], piece


def blocks(text: str) -> list[tuple[bool, str]]:
    """The prose and the fenced code in a message, each with whether it is code."""
    pieces = re.split(r"(?m)^ *```.*$", text)
    return [(at % 2 == 1, piece.strip("\n")) for at, piece in enumerate(pieces) if piece.strip()]


def loop_ending(ended_by: str, outcome: str) -> tuple[str, str]:
    """Its words, and its tone."""
    return _LOOP_ENDINGS.get(ended_by or outcome, (outcome, "quiet"))


def short_path(path: str) -> str:
    """The end of a long one."""
    parts = path.split("/")
    return "/".join(["…", *parts[-3:]]) if len(parts) > 5 and " " not in path else path


def duration(seconds: float) -> str:
    minutes = max(1, round(seconds / MINUTE))
    if minutes < 90:
        return f"{minutes} min"
    return f"{minutes / 60:.0f} h" if seconds < 2 * DAY else f"{seconds / DAY:.0f} days"


def host_title(name: str) -> str:
    return host_named(name).title if name in NAMES else name


def project_name(project: str) -> str:
    if project == MACHINE:
        return "This machine"
    return project.replace("\\", "/").rstrip("/").rpartition("/")[2] or project or "Adopted entries"


FILTERS: dict[str, Callable[..., Any]] = {
    "ago": ago,
    "as_ref": as_ref,
    "blocks": blocks,
    "call": call,
    "call_of": chat.call_of,
    "counted": counted,
    "duration": duration,
    "grouped": "{:,}".format,
    "headline": short_headline,
    "host_title": host_title,
    "local": local,
    "longest_changes": lambda verdicts: max((each.changes for each in verdicts), key=len),
    "passage": passage,
    "project_name": project_name,
    "short_path": short_path,
    "spans": spans,
    "tokens": estimate,
    "times": how_often,
}
WORDS = {
    "CAVEAT": summary.CAVEAT,
    "ENDINGS": ABSENCES,
    "EXCERPT": EXCERPT,
    "FACT_TYPES": FACT_TYPES,
    "MACHINE": MACHINE,
    "MESSAGES": MESSAGES,
    "OCCASIONS": summary.OCCASIONS,
    "ROLES": ROLES,
    "WHOLE_TOKENS": WHOLE_TOKENS,
    "loop_ending": loop_ending,
    "standing": standing,
}
