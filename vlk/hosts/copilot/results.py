"""The results of Copilot's tools, which its hooks and its transcript give in the same words."""

from vlk.hosts.calls import answered, answered_in_part, decoded, is_own, saved_output, tool_of
from vlk.hosts.events import TaskEnd
from vlk.hosts.records import Call, Record, Task, integer, string

READERS = ("read_bash", "read_powershell", "write_bash", "write_powershell")  # of a command that was left running

_EDITOR = "str_replace_editor"  # some models get this one tool for `view`, `create` and `edit`
_CUT = "Output too large to read at once"
_RUNNING = ("<command with shellId: ", "<command started in ")


def call_of(id: str, name: str, arguments: object, folder: str = "", batch: str = "") -> Call:
    fields = dict(decoded(arguments))  # older versions give JSON text
    if name == "apply_patch" and not fields:
        fields = {"patch": arguments}
    if name == _EDITOR:
        name = string(fields.pop("command", ""))
    server, _, tool = name.rpartition("-")
    if tool.startswith(("vlk_", "memory_")) and is_own(f"{server}_{tool}"):
        name = f"{server}_{tool}"
    return Call(id, name, fields, folder, batch)


def passed(call: Call, text: str) -> list[Record]:
    """A call that the host took for a success, as it does every command that starts."""
    if call.name in READERS:
        return []
    if tool_of(call.name) != "shell":
        return answered(call, text, 0)
    output, status = _parts(text)
    if status.startswith(_RUNNING):
        # Copilot stops waiting after 30 s as a matter of course, so this is no sign of a hang.
        return answered(call, output, None, task=Task(_shell_in(status)))
    if (exit_code := _exit_code(status)) is None:
        return answered(call, text, None, unfinished=True)
    whole = _whole(output)
    return answered_in_part(call, output, exit_code) if whole is None else answered(call, whole, exit_code)


def failed(call: Call, error: str) -> list[Record]:
    if call.name in READERS:
        return []
    return answered(call, error, 1, ran=tool_of(call.name) != "shell")


def ended(call: Call, text: str) -> list[TaskEnd]:
    """The end of a background command, if this call has read it."""
    output, status = _parts(text)
    if call.name not in READERS or (exit_code := _exit_code(status)) is None:
        return []
    whole = _whole(output)
    return [TaskEnd(_shell_in(status), None if whole is None else exit_code, whole or "")]


def _parts(text: str) -> tuple[str, str]:
    """The output, and the host's own last line."""
    output, _, status = text.rpartition("\n")
    return output, status


def _shell_in(status: str) -> str:
    return status.partition("shellId: ")[2].removesuffix(">").partition(" is still ")[0].partition(" completed ")[0]


def _exit_code(status: str) -> int | None:
    return integer(status.partition(" with exit code ")[2].removesuffix(">")) if status.startswith("<") else None


def _whole(output: str) -> str | None:
    """Of a long output the model gets 500 characters and the name of a file. None if that is gone."""
    if not output.startswith(_CUT):
        return output
    file = output.partition("\n")[0].partition("Saved to: ")[2]
    return saved_output(file) if "-copilot-tool-output-" in file else None  # a command can print such a line too
