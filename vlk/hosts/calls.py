"""The hosts' tools in Vlk's words: a call and its result become a step."""

import json
import os

from vlk.hosts.records import Call, Json, Record, Task, string, tables
from vlk.model import PROGRAMS, Edit, Refusal, Step, Tool
from vlk.text.decoding import decode

_TOOLS: dict[str, Tool] = {
    **dict.fromkeys(("bash", "powershell", "shell", "shell_command", "exec_command"), "shell"),
    **dict.fromkeys(("terminal", "run_shell_command"), "shell"),
    **dict.fromkeys(("edit", "multiedit", "notebookedit", "write", "write_file", "replace"), "edit"),
    **dict.fromkeys(("patch", "apply_patch", "notebook_edit", "create", "str_replace", "insert"), "edit"),
    **dict.fromkeys(("read", "read_file", "view"), "read"),
}
_SERVERS = ("vlk_", "vlk2_", "vlk-core_", "plugin_vlk_vlk_")
_MAX_ARGUMENTS = 64 * 1024
_OUTPUT_END = 1024 * 1024
GUARD = "Vlk:"  # how the reason begins when Vlk itself denies a call, which is no evidence of anything
CLIPPED = "\n[... output clipped ...]\n"


def tool_of(name: str) -> Tool:
    return _TOOLS.get(name.lower(), "other")


def is_own(name: str) -> bool:
    """Whether this is one of Vlk's tools, whichever way the host prefixes them."""
    return name.removeprefix("mcp_").removeprefix("_").startswith(_SERVERS)


def _is_to_vlk(call: Call) -> bool:
    """What goes to Vlk or comes from it is a copy of the memory, and would outlive being forgotten."""
    command = command_line(call.arguments.get("command") or call.arguments.get("cmd"))
    if tool_of(call.name) != "shell" or not any(name in command for name in PROGRAMS):
        return is_own(call.name)
    from vlk.commands.pipelines import pipelines_of
    from vlk.commands.wrappers import program_name

    own = set(map(program_name, PROGRAMS))
    return any(each.name in own for pipeline in pipelines_of(command) for each in pipeline)


def answered(
    call: Call,
    output: str,
    exit_code: int | None,
    *,
    diff: str = "",
    unfinished: bool = False,
    timed_out: bool = False,
    ran: bool = True,
    task: Task | None = None,
) -> list[Record]:
    """The record of a call and its result. Vlk's own calls have none.

    `diff` is the host's own, if it made one. A run whose output is lost past a cut is `unfinished`: it proves nothing.
    """
    if _is_to_vlk(call):
        return []
    unfinished = any((unfinished, timed_out, task))
    step = step_of(call, diff)._replace(output=output, exit_code=exit_code, unfinished=unfinished, timed_out=timed_out)
    return [Record(call.id, "tool", step=step, ran=ran, task=task)]


def answered_in_part(call: Call, output: str, exit_code: int | None) -> list[Record]:
    """The record of a command whose output the host has cut. Only a lone command's exit code 0 still shows a pass."""
    hides_status = any(mark in step_of(call).command for mark in "|;\n")
    return answered(call, output, exit_code, unfinished=hides_status or exit_code != 0)


def refused(call: Call, reason: str, refusal: Refusal) -> list[Record]:
    """The record of a call that a person, a permission rule or a policy hook kept from running."""
    if _is_to_vlk(call) or reason.startswith(GUARD):
        return []
    step = step_of(call)._replace(output=reason, unfinished=True, refusal=refusal)
    return [Record(call.id, "tool", step=step, ran=False)]


def step_of(call: Call, diff: str = "") -> Step:
    """The call as a step that has no result yet."""
    tool, arguments, folder = tool_of(call.name), call.arguments, call.folder
    edits: tuple[Edit, ...] = ()
    if tool == "shell":
        command = command_line(arguments.get("command") or arguments.get("cmd"))
        folder = _within(folder, _first(arguments, "workdir", "dir_path", "directory", "working_directory", "cwd"))
    elif tool == "edit":
        edits = tuple(edit._replace(path=_within(folder, edit.path)) for edit in _edits(arguments, diff))
        command = " ".join([call.name, *(edit.path for edit in edits)])
    elif tool == "read":
        command = _within(folder, _path(arguments))
    else:
        command = f"{call.name} {json.dumps(arguments, ensure_ascii=False)}"[:_MAX_ARGUMENTS]
    return Step(command, "", None, tool, folder, edits, call_id=call.id, batch=call.batch, seconds=call.seconds)


def saved_output(path: str) -> str | None:
    """The output that a host put in a file, or its two ends if it is huge. None if it cannot be read."""
    try:
        if not os.path.isfile(path):  # opening a pipe would wait for ever
            return None
        with open(path, "rb") as file:
            data = file.read(_OUTPUT_END)
            if file.seek(0, os.SEEK_END) > 2 * _OUTPUT_END:
                file.seek(-_OUTPUT_END, os.SEEK_END)
                data = data.rpartition(b"\n")[0] + CLIPPED.encode() + file.read().partition(b"\n")[2]
            else:
                file.seek(len(data))
                data += file.read()
    except OSError:
        return None
    return decode(data, "replace")


def rooted(step: Step, folder: str) -> Step:
    """The step with full paths, for a transcript that names its folder only once."""
    edits = tuple(edit._replace(path=_within(folder, edit.path)) for edit in step.edits)
    return step._replace(folder=_within(folder, step.folder), edits=edits)


def command_line(command: object) -> str:
    """A command given as text, or as the words that start a shell on it."""
    if not isinstance(command, list):
        return string(command)
    words = [string(word) for word in command]
    return words[-1] if len(words) > 2 and words[-2].lower() in ("-c", "-lc", "-command", "/c") else " ".join(words)


def decoded(text: object) -> Json:
    """The object that some JSON text starts with, or an empty one."""
    if isinstance(text, dict):
        return text
    try:
        value, _ = json.JSONDecoder().raw_decode(string(text).lstrip())
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def changed_lines(diff: str) -> str:
    """The removed and added lines of one file's unified diff."""
    hunks = f"\n{diff}".partition("\n@@")[2] or diff
    return "\n".join(line for line in hunks.split("\n") if line.startswith(("+", "-")))


def _first(arguments: Json, *names: str) -> str:
    return next((text for name in names if (text := string(arguments.get(name)))), "")


def _path(arguments: Json) -> str:
    return _first(arguments, "file_path", "filePath", "path", "notebook_path", "absolute_path")


def _within(folder: str, path: str) -> str:
    if not folder or not path or path.startswith("~"):
        return path or folder
    return os.path.normpath(os.path.join(folder, path))


def _edits(arguments: Json, diff: str) -> list[Edit]:
    if patch := _first(arguments, "patch", "patchText", "input", "command"):
        from vlk.commands.shell_edits import patch_edits

        return patch_edits(patch)
    if not (path := _path(arguments)):
        return []
    if diff:
        return [Edit(path, changed_lines(diff))]
    return [Edit(path, "\n".join(map(_replacement, tables(arguments.get("edits")) or [arguments])))]


def _replacement(arguments: Json) -> str:
    old = _first(arguments, "old_string", "oldString", "old_str").splitlines()
    new = _first(arguments, "new_string", "newString", "new_str", "content", "file_text", "new_source").splitlines()
    kept = set() if sorted(old) == sorted(new) else set(old) & set(new)
    return "\n".join(sign + line for sign, lines in (("-", old), ("+", new)) for line in lines if line not in kept)
