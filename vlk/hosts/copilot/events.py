"""Copilot's hook payloads, and the replies that it accepts.

A payload does not name its event, which shows in its fields. Nor does it name its call or the transcript.
"""

import json
import os

from vlk.hosts.calls import is_own
from vlk.hosts.copilot import results, transcript
from vlk.hosts.events import Event, TaskEnd, before
from vlk.hosts.records import Call, Json, string, table
from vlk.hosts.tails import lines_in, refusals_in, since, tail_of
from vlk.text.digest import digest

_OWN_TOOLS = "(vlk|vlk2|vlk-core)-.*"
EVENTS: dict[str, str | None] = {
    "sessionStart": None,
    "userPromptSubmitted": None,
    "subagentStart": None,
    "preToolUse": _OWN_TOOLS,
    "postToolUse": None,
    "postToolUseFailure": None,
    "preCompact": None,
    "agentStop": None,
    "sessionEnd": None,
}
GUARD_EVENTS: dict[str, str | None] = {"preToolUse": f"bash|powershell|view|str_replace_editor|{_OWN_TOOLS}"}

_RESPONSE = b'"assistant.turn_start"'


def read(payload: Json) -> Event | None:
    if not payload.keys().isdisjoint({"hook_event_name", "hookEventName"}):
        return None  # from VS Code, which reads the same folders of hooks and has other tools
    session, agent = string(payload.get("sessionId")), string(payload.get("agentId"))
    if session == agent:
        session = string(payload.get("parentAgentId"))
    event = Event("pause", session, string(payload.get("cwd")), agent, home=os.environ.get("COPILOT_PROJECT_DIR", ""))
    if not agent:
        event = event._replace(transcript=_transcript(session))
    match payload:
        case {"toolName": str(name)}:
            return _about_call(event, name, payload)
        case {"stopReason": _}:
            return event
        case {"agentName": _} | {"source": "new" | "startup"}:
            return event._replace(kind="start", speaks=True)
        case {"source": _}:  # a resumed session has lost its briefing
            return event._replace(kind="compacted", speaks=True)
        case {"prompt": _}:
            return event._replace(kind="prompt", speaks=True)
        case {"trigger": _}:  # what is said from now on outlasts the compaction that is beginning
            return event._replace(kind="compacted")
        case {"reason": _} if not agent:
            return event._replace(kind="end")
    return None


def reply(payload: Json, text: str) -> Json:
    return {"additionalContext": text}


def deny(payload: Json, reason: str) -> Json:
    return {"permissionDecision": "deny", "permissionDecisionReason": reason}


def rewrite(payload: Json, arguments: Json) -> Json:
    return {"modifiedArgs": _arguments(payload) | arguments}


def _transcript(session: str) -> str:
    home = os.environ.get("COPILOT_HOME") or os.path.expanduser("~/.copilot")
    return os.path.abspath(os.path.join(home, "session-state", os.path.basename(session), "events.jsonl"))


def _arguments(payload: Json) -> Json:
    return results.call_of("", "", payload.get("toolArgs")).arguments


def _about_call(event: Event, name: str, payload: Json) -> Event | None:
    # The same for each hook that is given this event, so that two set-ups count it once.
    id = f"{payload.get('timestamp')}:{digest(name, json.dumps(payload.get('toolArgs'), sort_keys=True))}"
    call = results.call_of(id, name, payload.get("toolArgs"), event.folder)
    if payload.keys().isdisjoint({"toolResult", "error"}):
        return before(event, call)
    if is_own(call.name):
        return None
    lines = _recent_lines(event)
    call = call._replace(batch=_batch(call, lines))
    text = string(table(payload.get("toolResult")).get("textResultForLlm"))
    records = results.failed(call, string(payload["error"])) if "error" in payload else results.passed(call, text)
    ends = [end for end in _read_by_the_host(lines) if end.id != _shell_started(call)] + results.ended(call, text)
    records = refusals_in(lines, transcript.parse, event.folder) + records
    return event._replace(kind="step", records=records, ended_tasks=ends, speaks=True)


def _recent_lines(event: Event) -> list[Json]:
    """Of this agent's last responses. Copilot writes them a little late, so the newest may be missing."""
    recent = since(tail_of(_transcript(event.session)), _RESPONSE, 3)
    wanted = (text for text in recent.split(b"\n") if b'"toolCallId"' in text)
    return [line for line in lines_in(b"\n".join(wanted)) if string(line.get("agentId")) == event.agent]


def _batch(call: Call, lines: list[Json]) -> str:
    done = {transcript.answered_in(line) for line in lines}
    asked = (each for line in reversed(lines) for each in transcript.calls_in(line) if each.id not in done)
    return next((each.batch for each in asked if (each.name, each.arguments) == (call.name, call.arguments)), "")


def _read_by_the_host(lines: list[Json]) -> list[TaskEnd]:
    """When a background command ends, Copilot reads its output for the model, and runs no hook for that."""
    calls: dict[str, Call] = {}
    ends: dict[str, TaskEnd] = {}
    for line in lines:
        for call in transcript.calls_in(line):
            calls[call.id] = call
            ends.pop(_shell_started(call), None)  # a model may use one name for many commands
        for end in transcript.ended(line, calls):
            ends.setdefault(end.id, end)  # a second reading shows no output
    return list(ends.values())


def _shell_started(call: Call) -> str:
    return string(call.arguments.get("shellId")) if "command" in call.arguments else ""
