"""The neutral event that each host's adapter makes of a payload."""

import os
from collections.abc import Sequence
from typing import Literal

from vlk.hosts.calls import is_own, step_of
from vlk.hosts.records import Call, Json, Occasion, Record, string, table
from vlk.tuples import NamedTuple


class TaskEnd(NamedTuple):
    """The end of a background command, which the host names only by its task's id."""

    id: str
    exit_code: int | None  # None if it was stopped
    output: str | None = None  # None if it is in the file that the host named when the command began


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
    # For a host that names no batch but marks where each ends: whether this event is within one, or ends it.
    batching: Literal["", "within", "ends"] = ""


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


def call_in(fields: Json, folder: str) -> Call:
    name, arguments = string(fields.get("tool_name")), table(fields.get("tool_input"))
    return Call(string(fields.get("tool_use_id")), name, arguments, folder)


def opening(event: Event, payload: Json) -> Event:
    return event._replace(kind="compacted" if payload.get("source") == "compact" else "start", speaks=True)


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
