"""The neutral event that each host's adapter makes of a payload."""

import json
import os
from collections.abc import Iterator, Sequence

from vlk.hosts.calls import decoded, is_own, step_of
from vlk.hosts.records import Call, Json, Occasion, Record, integer, string, table
from vlk.lean import Literal
from vlk.tuples import NamedTuple

# For a host that names no batch but marks where each ends: whether an event is within one, or ends it.
Batching = Literal["", "within", "ends"]

_SOURCES: dict[str, Occasion] = {"resume": "resumed", "fork": "forked", "compact": "compacted"}


class TaskEnd(NamedTuple):
    """The end of a background command, which the host names only by its task's id."""

    id: str
    exit_code: int | None  # None if it was stopped
    output: str | None = None  # None if it is in the file that the host named when the command began
    trailer: str = ""  # what the host itself adds to the output


class Event(NamedTuple):
    kind: Occasion
    session: str
    folder: str
    agent: str = ""
    records: Sequence[Record] = ()
    transcript: str = ""  # the file that holds the session's text; a plugin has none, and sends the text as records
    speaks: bool = False  # text in the reply reaches the model
    own_call: bool = False  # the model is about to call one of Vlk's tools
    home: str = ""  # where the session started, if the host says
    parent: str = ""  # the session that this one was forked from, if the host says
    ended_tasks: Sequence[TaskEnd] = ()
    batching: Batching = ""


def command_hook_event(payload: Json) -> Event:
    """The fields that Claude Code, Codex and Gemini CLI all send."""
    session, folder, agent, transcript = (
        string(payload.get(name)) for name in ("session_id", "cwd", "agent_id", "transcript_path")
    )
    return Event("pause", session, folder, agent, transcript=os.path.abspath(transcript) if transcript else "")


def part_of(transcript: str, size: int) -> bytes:
    """The first `size` bytes of a file, or with a negative size the last. Empty if it cannot be read."""
    try:
        if os.path.isfile(transcript):
            with open(transcript, "rb") as file:
                if size < 0:
                    file.seek(max(0, file.seek(0, os.SEEK_END) + size))
                return file.read(abs(size))
    except OSError:
        pass  # the payload alone will do
    return b""


def lines_naming(data: bytes, id: str) -> Iterator[Json]:
    """The JSON lines that hold an id, the last first. One that is cut short is empty."""
    quoted, end = json.dumps(id).encode(), len(data)
    while id and (found := data.rfind(quoted, 0, end)) >= 0:
        end = data.rfind(b"\n", 0, found) + 1
        yield decoded(data[end:].partition(b"\n")[0].decode("utf-8", "replace"))


def call_in(fields: Json, folder: str) -> Call:
    id, name, arguments = string(fields.get("tool_use_id")), string(fields.get("tool_name")), fields.get("tool_input")
    return Call(id, name, table(arguments), folder, seconds=(integer(fields.get("duration_ms")) or 0) / 1000)


def opening(event: Event, payload: Json) -> Event:
    return event._replace(kind=_SOURCES.get(string(payload.get("source")), "start"), speaks=True)


def before(event: Event, call: Call) -> Event:
    """The event that precedes a call: of one of Vlk's own tools, or else for the guard."""
    if is_own(call.name):
        return event._replace(own_call=True)
    return event._replace(kind="before", records=[Record(call.id, "tool", step=step_of(call), ran=False)])


def denial_reply(payload: Json, reason: str) -> Json:
    return specific_reply(payload, permissionDecision="deny", permissionDecisionReason=reason)


def context_reply(payload: Json, text: str) -> Json:
    return specific_reply(payload, additionalContext=text)


def specific_reply(payload: Json, **fields: object) -> Json:
    return {"hookSpecificOutput": {"hookEventName": payload["hook_event_name"], **fields}}
