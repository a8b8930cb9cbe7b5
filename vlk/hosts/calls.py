"""The hosts' tools in Vlk's words: a call and its result become a step."""

import json
import os

from vlk.hosts.records import Call, Json, Record, string, tables
from vlk.model import Edit, Step, Tool

_TOOLS: dict[str, Tool] = {
    **dict.fromkeys(("bash", "powershell", "shell", "shell_command", "exec_command"), "shell"),
    **dict.fromkeys(("terminal", "run_shell_command"), "shell"),
    **dict.fromkeys(("edit", "multiedit", "notebookedit", "write", "write_file", "replace"), "edit"),
    **dict.fromkeys(("patch", "apply_patch"), "edit"),
    **dict.fromkeys(("read", "read_file"), "read"),
}
_SERVERS = ("vlk_", "vlk2_", "vlk-core_")
_MAX_ARGUMENTS = 64 * 1024


def tool_of(name: str) -> Tool:
    return _TOOLS.get(name.lower(), "other")


def is_own(name: str) -> bool:
    """Whether this is one of Vlk's tools, whichever way the host prefixes them."""
    return name.removeprefix("mcp_").removeprefix("_").startswith(_SERVERS)


def answered(
    call: Call, output: str, exit_code: int | None, *, diff: str = "", unfinished: bool = False, ran: bool = True
) -> list[Record]:
    """The record of a call and its result. Vlk's own calls have none. `diff` is the host's own, if it made one."""
    if is_own(call.name):
        return []
    tool, arguments, folder = tool_of(call.name), call.arguments, call.folder
    edits: tuple[Edit, ...] = ()
    if tool == "shell":
        command = command_line(arguments.get("command") or arguments.get("cmd"))
        folder = _within(folder, _first(arguments, "workdir", "dir_path", "directory"))
    elif tool == "edit":
        edits = tuple(edit._replace(path=_within(folder, edit.path)) for edit in _edits(arguments, diff))
        command = " ".join([call.name, *(edit.path for edit in edits)])
    elif tool == "read":
        command = _within(folder, _path(arguments))
    else:
        command = f"{call.name} {json.dumps(arguments, ensure_ascii=False)}"[:_MAX_ARGUMENTS]
    step = Step(command, output, exit_code, tool, folder, edits, unfinished, call.id)
    return [Record(call.id, "tool", step=step, ran=ran)]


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
    old = _first(arguments, "old_string", "oldString").splitlines()
    new = _first(arguments, "new_string", "newString", "content", "new_source").splitlines()
    kept = set() if sorted(old) == sorted(new) else set(old) & set(new)
    return "\n".join(sign + line for sign, lines in (("-", old), ("+", new)) for line in lines if line not in kept)
