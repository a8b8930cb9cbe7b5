"""Claude Code's hook payloads, and the replies that it accepts."""

import os

from vlk.hosts.claude import batch, results
from vlk.hosts.events import (
    Event,
    TaskEnd,
    before,
    call_in,
    command_hook_event,
    context_reply,
    denial_reply,
    opening,
    specific_reply,
)
from vlk.hosts.records import Call, Json, integer, string, tables

# Copilot, Cursor and VS Code also run the hooks in Claude's settings, with payloads of their own.
_FOREIGN_KEYS = {"tool_result", "cursor_version", "conversation_id"}
_TASK_ENDED = "<task-notification>"

reply = context_reply
deny = denial_reply


def read(payload: Json) -> Event | None:
    event = command_hook_event(payload)
    if _is_foreign(payload, event.transcript):
        return None
    event = event._replace(home=os.environ.get("CLAUDE_PROJECT_DIR", ""), transcript=_own_transcript(event))
    call = call_in(payload, event.folder)
    match payload.get("hook_event_name"):
        case "SessionStart" | "SubagentStart":
            return _opening(event, payload)
        case "UserPromptSubmit":
            ended = _ended_tasks(string(payload.get("prompt")))
            return event._replace(kind="pause" if ended else "prompt", speaks=True, ended_tasks=ended)
        case "PreToolUse":
            return before(event, call)
        case "PostToolUse" | "PostToolUseFailure":
            return _one_call(event, call, payload)
        case "PostToolBatch":
            records = batch.records_of(event, tables(payload.get("tool_calls")))
            return event._replace(kind="step", records=records, speaks=True, batching="ends")
        case "Stop" | "SubagentStop" | "PreCompact" | "PostCompact":
            return event
        case "SessionEnd":
            return event._replace(kind="end")
    return None


def rewrite(payload: Json, arguments: Json) -> Json:
    return specific_reply(payload, updatedInput=arguments)


def _is_foreign(payload: Json, transcript: str) -> bool:
    """Claude Code sends no time. Should it begin to, its transcript's place still tells it from the others."""
    if not _FOREIGN_KEYS.isdisjoint(payload):
        return True
    return "timestamp" in payload and os.path.basename(os.path.dirname(os.path.dirname(transcript))) != "projects"


def _own_transcript(event: Event) -> str:
    """A subagent's events name its parent's file."""
    if not (event.agent and event.transcript):
        return event.transcript
    folder = os.path.join(event.transcript.removesuffix(".jsonl"), "subagents")
    return os.path.join(folder, f"agent-{os.path.basename(event.agent)}.jsonl")


def _opening(event: Event, payload: Json) -> Event:
    """Older versions call a fork a resume. It has no transcript yet."""
    event = opening(event, payload)
    is_fork = event.kind == "resumed" and event.transcript and not os.path.exists(event.transcript)
    return event._replace(kind="forked") if is_fork else event


def _one_call(event: Event, call: Call, payload: Json) -> Event | None:
    call = call._replace(batch=batch.batch_without_event(event, call))
    if payload["hook_event_name"] == "PostToolUse":
        _, records = batch.started_in(event, call, results.passed(call, payload.get("tool_response")))
    else:
        records = results.failed(call, string(payload.get("error")), interrupted=bool(payload.get("is_interrupt")))
    if not records:
        return None
    return event._replace(kind="step", records=records, speaks=True, batching="" if call.batch else "within")


def _ended_tasks(prompt: str) -> list[TaskEnd]:
    """The host reports a background command's end as a prompt. A person could type one too, so the output is read
    from the file that the host named when the command began, never from one named here."""
    if not prompt.startswith(_TASK_ENDED):
        return []
    ended = []
    for notice in prompt.split(_TASK_ENDED)[1:]:
        status, summary = _tagged(notice, "status"), _tagged(notice, "summary")
        exit_code = integer(summary.rpartition("exit code ")[2].rstrip(")"))
        end = TaskEnd(_tagged(notice, "tool-use-id"), exit_code, trailer=f"[exited with code {exit_code}]")
        ended.append(end if status in ("completed", "failed") else end._replace(exit_code=None))
    return ended


def _tagged(text: str, tag: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0].strip()
