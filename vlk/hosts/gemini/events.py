"""Gemini CLI's hook payloads, and the replies that it accepts.

A payload names no call, response or subagent, and no event follows a compaction. The transcript shows them all.
"""

from vlk.hosts.calls import is_own
from vlk.hosts.events import Event, before, call_in, command_hook_event, context_reply, opening, specific_reply
from vlk.hosts.gemini import transcript
from vlk.hosts.records import Call, Json, string, table, tables, text_of
from vlk.hosts.tails import lines_in, refusals_in, since, tail_of

_DELEGATE = "invoke_agent"
_ALWAYS = f"{_DELEGATE}$|mcp_(vlk|vlk2|vlk-core)_.*"
EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "BeforeAgent": None,
    "BeforeTool": f"^({_ALWAYS})",
    "AfterTool": None,
    "AfterAgent": None,
    "SessionEnd": None,
}
GUARD_EVENTS: dict[str, str | None] = {"BeforeTool": f"^((run_shell_command|read_file)$|{_ALWAYS})"}

_CALLS = b'"toolCalls"'
_FINISHED = ("success", "error", "cancelled")
_LOCAL_AGENTS = ("generalist", "codebase_investigator")  # another name may be a remote service's


def read(payload: Json) -> Event | None:
    event = command_hook_event(payload)
    match payload.get("hook_event_name"):
        case "SessionStart" if payload.get("source") == "resume":  # which drops what a hook gave at the start
            return event._replace(kind="compacted", speaks=True)
        case "SessionStart":
            return opening(event, payload)
        case "BeforeAgent":
            return event._replace(kind="prompt", speaks=True)
        case "BeforeTool":
            return _before(event, call_in(payload, event.folder))
        case "AfterTool":
            return _after(event, call_in(payload, event.folder), table(payload.get("tool_response")))
        case "AfterAgent":
            return event
        case "SessionEnd":
            return event._replace(kind="end")
    return None


def reply(payload: Json, text: str) -> Json:
    if payload["hook_event_name"] != "BeforeTool":
        return context_reply(payload, text)
    errand = table(payload.get("tool_input"))  # a subagent hears only its prompt
    return rewrite(payload, errand | {"prompt": f"{string(errand.get('prompt'))}\n\n{text}"})


def deny(payload: Json, reason: str) -> Json:
    return {"decision": "block", "reason": reason}


def rewrite(payload: Json, arguments: Json) -> Json:
    return specific_reply(payload, tool_input=arguments)


def _before(event: Event, call: Call) -> Event | None:
    event, call = _placed(event, call, _awaited(tail_of(event.transcript)))
    if call.name != _DELEGATE:
        return before(event, call)
    if call.id and call.arguments.get("agent_name") in _LOCAL_AGENTS:
        return event._replace(kind="start", agent=call.id, transcript="", speaks=True)
    return None


def _after(event: Event, call: Call, response: Json) -> Event | None:
    if is_own(call.name):
        return None
    tail = tail_of(event.transcript)
    awaited = _awaited(tail)
    event, call = _placed(event, call, awaited)
    error = table(response.get("error"))
    records = transcript.result(call, text_of(response.get("llmContent")), error, response.get("returnDisplay"))
    # The host drops a hook's text when the result is an error.
    event = event._replace(kind="step", records=records, speaks=not error)
    if not awaited or call.id != awaited[0].id:  # what lies between two responses goes with the first call
        return event
    recent = since(tail, _CALLS, 2)  # from the end of the response before
    if transcript.BLOCKED.encode() in recent:
        event = event._replace(records=refusals_in(lines_in(recent), transcript.parse, event.folder) + records)
    if transcript.SUMMARY_TAKEN.encode() in recent and any(map(transcript.is_compaction, lines_in(recent))):
        return event._replace(kind="compacted")
    return event


def _awaited(tail: bytes) -> list[Call]:
    """The main agent's calls that have no result yet."""
    message = next(iter(lines_in(since(tail, _CALLS, 1))), {})
    unfinished = (each for each in tables(message.get("toolCalls")) if each.get("status") not in _FINISHED)
    return [transcript.call_of(each, message) for each in unfinished]


def _placed(event: Event, call: Call, awaited: list[Call]) -> tuple[Event, Call]:
    """The call with its id and batch. It is a subagent's if the main agent awaits a subagent, and not this call."""
    for each in awaited:
        if (each.name, each.arguments) == (call.name, call.arguments):
            return event, call._replace(id=each.id, batch=each.batch)
    delegations = [each.id for each in awaited if each.name == _DELEGATE]
    if delegations and call.name != _DELEGATE:
        return event._replace(agent=delegations[0], transcript=""), call
    return event, call
