"""The results of Qwen Code's tools, which its hooks and its transcript give in the same words."""

from vlk.hosts.calls import answered, answered_in_part, saved_output, tool_of
from vlk.hosts.records import Call, Record, Task, integer, string, table

_TIMED_OUT = "Command timed out after "
_IN_BACKGROUND = "Background shell started."
_CUT = "Tool output was too large and has been truncated.\nThe full output has been saved to: "
_NO_SIGNAL = "\nSignal: (none)"


def result(call: Call, text: str, failed: bool, display: object = None) -> list[Record]:
    """`text` is what the model got, and `display` what the user was shown."""
    if tool_of(call.name) != "shell":
        return answered(call, text, int(failed), diff=string(table(display).get("fileDiff")))
    if text.startswith(_TIMED_OUT):
        return answered(call, text, None, timed_out=True)
    if text.startswith(_IN_BACKGROUND):
        fields = dict(line.partition(": ")[::2] for line in text.split("\n")[:6])
        return answered(call, "", None, task=Task(fields.get("id", ""), fields.get("output file", "")))
    whole = saved_output(text.removeprefix(_CUT).partition("\n")[0]) if text.startswith(_CUT) else text
    report, found, status = (whole or text).rpartition("\nExit Code: ")
    if not found:
        return answered(call, text, None, unfinished=True, ran=not failed)
    report = report.replace(f"Command: {call.arguments.get('command')}\n", "", 1)
    output = report.partition("\nOutput: ")[2].rpartition("\nError: ")[0]
    exit_code = integer(status.partition(_NO_SIGNAL)[0])
    if not whole:
        return answered_in_part(call, output, exit_code)
    return answered(call, "" if output == "(empty)" else output, exit_code, unfinished=exit_code is None)
