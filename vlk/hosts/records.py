"""What every host's transcript is read into, and readers for JSON of any shape."""

from collections.abc import Callable, Iterable

from vlk.lean import Any, Literal
from vlk.model import Step
from vlk.tuples import NamedTuple

Json = dict[str, Any]
Speaker = Literal["user", "assistant", "tool"]

# What a host's event is. A "start" with an agent is a subagent's, "before" precedes a call and may deny it, and a
# "pause" is any other time to read the transcript.
Occasion = Literal["start", "resumed", "forked", "compacted", "prompt", "before", "step", "pause", "end"]


class Task(NamedTuple):
    """A command that goes on in the background."""

    id: str  # by which the host will report its end
    output_file: str = ""  # if the host names one


class Record(NamedTuple):
    """One thing that the host showed: a message, or a tool call with its result."""

    id: str  # the same whenever the session's transcript is read
    speaker: Speaker
    text: str = ""
    step: Step | None = None
    ran: bool = True  # false for a call that was refused or cancelled, which says nothing about the work
    at: float = 0.0
    task: Task | None = None


class Call(NamedTuple):
    """A tool call as the model made it."""

    id: str
    name: str
    arguments: Json
    folder: str = ""
    batch: str = ""
    seconds: float = 0.0


# Takes one line's object and the calls that await their results, which it updates. None means an unknown record.
Parser = Callable[[Json, dict[str, Call]], list[Record] | None]


def string(value: object) -> str:
    return value if isinstance(value, str) else ""


def table(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def tables(value: object) -> list[Json]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def integer(value: object) -> int | None:
    """An exit code, given as a number or as its digits."""
    if isinstance(value, str) and len(value) < 12 and value.strip().removeprefix("-").isdecimal():
        return int(value)
    return value if type(value) is int and abs(value) < 2**32 + 1 else None


def text_of(content: object) -> str:
    """The visible text of a string, a part or a list of parts."""
    if isinstance(content, str):
        return content
    parts = [content] if isinstance(content, dict) else tables(content)
    return "\n".join(string(part.get("text")) for part in parts if part.get("text") and not part.get("thought"))


def seconds(timestamp: object) -> float:
    """An ISO 8601 time as seconds since 1970, or 0."""
    from datetime import datetime

    try:
        return datetime.fromisoformat(string(timestamp)).timestamp()
    except (ValueError, OverflowError, OSError):
        return 0.0


def said(id: str, speaker: Speaker, text: str, at: float = 0.0) -> list[Record]:
    """The record of a message, unless it is blank."""
    return [Record(id, speaker, text.strip(), at=at)] if text.strip() else []


def steps_in(records: Iterable[Record]) -> list[Step]:
    return [record.step for record in records if record.step and (record.ran or record.step.refusal)]


def without_tag(text: str, tag: str) -> str:
    """The text less each `<tag>...</tag>` that the host put in."""
    first, *rest = text.split(f"<{tag}>")
    return first + "".join(piece.partition(f"</{tag}>")[2] if f"</{tag}>" in piece else piece for piece in rest)
