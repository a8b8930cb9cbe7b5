"""Claude Code's hook payloads, and the replies that it accepts."""

import os

from vlk.hosts.calls import is_own, tool_of
from vlk.hosts.claude import transcript
from vlk.hosts.events import Event, call_in, command_hook_event, context_reply, opening, specific_reply
from vlk.hosts.records import Json, Record, string, tables, text_of

EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": "^mcp__(vlk|vlk2|vlk-core)__.*",
    "PostToolUse": "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit",
    "PostToolUseFailure": None,
    "PostToolBatch": None,  # the only event that shows a failed edit
    "Stop": None,
    "SessionEnd": None,
}

reply = context_reply


def read(payload: Json) -> Event | None:
    name, event = payload.get("hook_event_name"), command_hook_event(payload)
    event = event._replace(home=os.environ.get("CLAUDE_PROJECT_DIR", ""))
    if event.agent and event.transcript:
        own_file = os.path.join("subagents", f"agent-{os.path.basename(event.agent)}.jsonl")
        event = event._replace(transcript=os.path.join(event.transcript.removesuffix(".jsonl"), own_file))
    call = call_in(payload, event.folder)
    match name:
        case "SessionStart":
            return opening(event, payload)
        case "UserPromptSubmit":
            return event._replace(kind="prompt", speaks=True)
        case "PreToolUse":
            return event._replace(own_call=True) if is_own(call.name) else None
        case "Stop" | "SubagentStop" | "PreCompact" | "PostCompact":
            return event
        case "SessionEnd":
            return event._replace(kind="end")
        case "PostToolUse":
            records = transcript.passed(call, payload.get("tool_response"))
        case "PostToolUseFailure":
            records = transcript.failed(call, string(payload.get("error")), bool(payload.get("is_interrupt")))
        case "PostToolBatch":
            records = [each for fields in tables(payload.get("tool_calls")) for each in _rest(fields, event.folder)]
        case _:
            return None
    return event._replace(kind="step", records=records, speaks=True) if records else None


def rewrite(payload: Json, arguments: Json) -> Json:
    return specific_reply(payload, updatedInput=arguments)


def _rest(fields: Json, folder: str) -> list[Record]:
    """The record of a call in a batch, unless it had an event of its own."""
    call, response = call_in(fields, folder), text_of(fields.get("tool_response"))
    if response.startswith(transcript.REJECTED):
        return transcript.failed(call, response)
    return [] if tool_of(call.name) in ("shell", "edit") else transcript.passed(call, None)
