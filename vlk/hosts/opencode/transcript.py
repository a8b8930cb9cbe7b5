"""OpenCode 1's message parts, as its plugin events and its database hold them."""

from vlk.hosts.calls import GUARD, answered, answered_in_part, decoded, refused, saved_output, tool_of
from vlk.hosts.records import Call, Json, Record, Speaker, integer, said, string, table, text_of, without_tag

_REFUSALS = ("The user rejected", "The user has specified a rule", "The user dismissed")
_ABORTED = "Tool execution aborted"
_TIMED_OUT = "terminated command after exceeding timeout"


def parse(row: Json, calls: dict[str, Call]) -> list[Record] | None:
    """The steps in a row of the `part` table."""
    at = row.get("time_created")
    records = tool_part({**decoded(row.get("data")), "id": row.get("id")}, "")
    return [record._replace(at=at / 1000 if isinstance(at, int) and at < 2**53 else 0.0) for record in records]


def message(part: Json, speaker: Speaker) -> list[Record]:
    if part.get("type") != "text" or part.get("synthetic") or part.get("ignored"):
        return []
    return said(string(part.get("id")), speaker, string(part.get("text")))


def tool_part(part: Json, folder: str) -> list[Record]:
    state = table(part.get("state"))
    call = Call(string(part.get("id")), string(part.get("tool")), table(state.get("input")), folder)
    call = call._replace(batch=string(part.get("messageID")))
    if state.get("status") == "completed":
        return result(call, state)
    if state.get("status") != "error":
        return []
    error = string(state.get("error"))
    if error.startswith(GUARD):  # another plugin's denial looks like any error
        return []
    if error.startswith(_REFUSALS):
        return refused(call, error, "person")
    # A command that fails is "completed", so one with an error never ran.
    return answered(call, error, 1, ran=tool_of(call.name) != "shell" and not error.startswith(_ABORTED))


def result(call: Call, state: Json) -> list[Record]:
    metadata = table(state.get("metadata"))
    output = string(state.get("output")) or text_of(state.get("content"))
    if tool_of(call.name) != "shell":
        return answered(call, output, 0, diff=string(metadata.get("diff")))
    if (exit_code := integer(metadata.get("exit"))) is None:
        timed_out = _TIMED_OUT in output.rpartition("<shell_metadata>")[2]
        return answered(call, without_tag(output, "shell_metadata"), None, unfinished=True, timed_out=timed_out)
    if metadata.get("truncated"):
        return cut_command(call, output, exit_code, string(metadata.get("outputPath")))
    # The stored output may end with a notice of Vlk's, which the host's own copy lacks.
    plain = string(metadata.get("output"))
    if plain and output.startswith(plain + "\n\n"):
        output = plain
    return answered(call, "" if output == "(no output)" else output, exit_code)


def cut_command(call: Call, end: str, exit_code: int, file: str) -> list[Record]:
    """The host keeps the end of a long output, and for some days the whole in a file."""
    whole = saved_output(file)
    return answered(call, whole, exit_code) if whole else answered_in_part(call, end, exit_code)
