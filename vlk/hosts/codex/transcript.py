"""Codex's rollout files.

A finished call is an `item_completed` event. The model's own call and the output that it got are read only where
there is no such event: for a patch that failed, a call that a hook refused, and in the files of older versions.
"""

from vlk.hosts.calls import answered, answered_in_part, changed_lines, decoded, refused, tool_of
from vlk.hosts.records import Call, Json, Record, Speaker, integer, said, seconds, string, table, text_of
from vlk.model import Edit, Step
from vlk.text.digest import digest

PATCH_FAILED = "apply_patch verification failed"
BLOCKED = "blocked by PreToolUse hook: "

_BOOKKEEPING = (
    "session_meta",
    "turn_context",
    "compacted",
    "world_state",
    "token_usage_record",
    "inter_agent_communication_metadata",
)
_INJECTED = ("<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>")
_CUTS = ("... command output truncated for persistence ...", " tokens truncated…", " chars truncated…")
_TIMED_OUT = "command timed out after "


def parse(line: Json, calls: dict[str, Call]) -> list[Record] | None:
    kind, payload = line.get("type"), table(line.get("payload"))
    turn = payload.get("turn_id") or table(payload.get("internal_chat_message_metadata_passthrough")).get("turn_id")
    moment = string(turn) or string(line.get("timestamp"))
    if kind == "event_msg":
        records = _reported(payload, moment, calls)
    elif kind == "response_item":
        records = _exchanged(payload, moment, calls)
    else:
        return [] if kind in _BOOKKEEPING else None
    return [record._replace(at=seconds(line.get("timestamp"))) for record in records]


def result(call: Call, output: str) -> list[Record]:
    """A call's output as the model got it, which may begin with a header that holds the exit code."""
    if reason := _hooks_reason(output):
        return refused(call, reason, "policy")
    if PATCH_FAILED in output[:200] and not output.startswith(("Exit code", "Chunk ID", "Wall time", "{")):
        return answered(call._replace(name="apply_patch"), output, 1)
    if "exit_code" in table((old := decoded(output)).get("metadata")):
        return command_result(call, string(old.get("output")), integer(old["metadata"]["exit_code"]))
    header, found, body = output.partition("\nOutput:\n")
    for line in header.split("\n")[:6] if found else ():
        if line.startswith(("Exit code: ", "Process exited with code ")):
            return command_result(call, body, integer(line.rpartition(" ")[2]))
        if line.startswith("Process running"):
            return []  # its end comes later, under the same id
    return answered(call, output, None, ran=tool_of(call.name) in ("read", "other"))


def command_result(call: Call, output: str, exit_code: int | None) -> list[Record]:
    if exit_code == 124 and output.startswith(_TIMED_OUT):
        return answered(call, output, None, timed_out=True)
    if any(cut in output for cut in _CUTS):
        return answered_in_part(call, output, exit_code)
    return answered(call, output, exit_code)


def _hooks_reason(output: str) -> str:
    what, _, reason = output.partition(BLOCKED)
    return reason.partition(". Command: ")[0] if what in ("Command ", "Tool call ") else ""


def _reported(payload: Json, moment: str, calls: dict[str, Call]) -> list[Record]:
    if payload.get("type") == "task_started":
        calls.clear()  # a call that was never answered must not join every later one to its batch
    if payload.get("type") != "item_completed":
        return []
    item, batch = table(payload.get("item")), _open_batch(calls)
    calls.pop(string(item.get("id")), None)
    return completed(item, moment, batch)


def _open_batch(calls: dict[str, Call]) -> str:
    """The calls of one response are all written before the first of their outputs."""
    return next((call.batch for call in calls.values()), "")


def _message(speaker: Speaker, content: object, moment: str) -> list[Record]:
    # Each message is written twice under different ids, so it is known by its turn and its text.
    text = text_of(content).strip()
    return [] if text.startswith(_INJECTED) else said(digest(moment, speaker, text), speaker, text)


def completed(item: Json, moment: str, batch: str = "") -> list[Record]:
    id, kind, status = string(item.get("id")), item.get("type"), item.get("status")
    if kind in ("UserMessage", "AgentMessage"):
        return _message("user" if kind == "UserMessage" else "assistant", item.get("content"), moment)
    if kind == "CommandExecution":
        return _command(item, batch)
    if kind == "FileChange":
        edits = tuple(Edit(path, _diff(table(change))) for path, change in table(item.get("changes")).items())
        output = string(item.get("stdout")) + string(item.get("stderr"))
        command = " ".join(["apply_patch", *(edit.path for edit in edits)])
        step = Step(command, output, int(status != "completed"), "edit", edits=edits, call_id=id, batch=batch)
        if status == "declined":
            step = step._replace(exit_code=None, unfinished=True, refusal="person")
        return [Record(id, "tool", step=step, ran=not step.refusal)]
    if kind == "McpToolCall":
        call = Call(id, f"mcp__{item.get('server')}__{item.get('tool')}", table(item.get("arguments")), batch=batch)
        output = text_of(table(item.get("result")).get("content")) or string(table(item.get("error")).get("message"))
        return answered(call, output, int(status == "failed"))
    return []


def _command(item: Json, batch: str) -> list[Record]:
    id, output = string(item.get("id")), string(item.get("aggregated_output"))
    duration = integer(table(item.get("duration")).get("secs")) or 0
    call = Call(id, "shell", {"command": item.get("command")}, _folder(string(item.get("cwd"))), batch, duration)
    exit_code = integer(item.get("exit_code"))
    never_started = item.keys().isdisjoint({"exit_code", "process_id"})  # as when nobody was there to approve it
    if item.get("status") == "declined" or never_started:
        return refused(call, output, "person")
    if exit_code is None or exit_code < 0:
        return answered(call, output, exit_code, unfinished=True)
    return command_result(call, output, exit_code)


def _exchanged(payload: Json, moment: str, calls: dict[str, Call]) -> list[Record]:
    id, kind, name = string(payload.get("call_id")), payload.get("type"), string(payload.get("name"))
    if kind == "message" and payload.get("role") in ("user", "assistant"):
        return _message(payload["role"], payload.get("content"), moment)
    batch = _open_batch(calls) or id
    if kind == "function_call" and name != "write_stdin":
        calls[id] = Call(id, string(payload.get("namespace")) + name, decoded(payload.get("arguments")), batch=batch)
    elif kind == "custom_tool_call":
        calls[id] = Call(id, name, {"input": payload.get("input")}, batch=batch)
    elif kind in ("function_call_output", "custom_tool_call_output") and (call := calls.pop(id, None)):
        output = text_of(payload.get("output"))
        return failed_script(call, output) if call.name == "exec" else result(call, output)
    return []


def failed_script(call: Call, output: str) -> list[Record]:
    """Of a script's calls only a failed patch, and a command that a hook refused, have no event of their own."""
    script, error = string(call.arguments.get("input")), output.rpartition("Script error:\n")[2]
    if not output.startswith("Script failed"):
        return []
    if error.startswith(PATCH_FAILED):
        return answered(call._replace(name="apply_patch", arguments={"patch": script.replace("\\n", "\n")}), error, 1)
    if reason := _hooks_reason(error):
        from vlk.hosts.codex.scripts import commands_in

        match commands_in(script):
            case [(name, {"cmd": str()} as arguments)]:  # of several, it is unclear which was refused
                return refused(call._replace(name=name, arguments=arguments), reason, "policy")
    return []


def _diff(change: Json) -> str:
    if "unified_diff" in change:
        return changed_lines(string(change["unified_diff"]))
    sign = "-" if change.get("type") == "delete" else "+"
    return "\n".join(sign + line for line in string(change.get("content")).splitlines())


def _folder(url: str) -> str:
    path = url.removeprefix("file://")
    if path != url and "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    return path[1:] if path[:1] == "/" and path[2:3] == ":" else path
