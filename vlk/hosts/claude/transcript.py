"""Claude Code's transcript, and the results that its hooks report in the same shapes."""

from vlk.hosts.calls import answered, tool_of
from vlk.hosts.records import Call, Json, Record, integer, said, seconds, string, table, tables, text_of, without_tag
from vlk.text.digest import digest

REJECTED = "<tool_use_error>"

_BOOKKEEPING = (
    *("attachment", "system", "summary", "progress", "queue-operation", "file-history-snapshot", "last-prompt"),
    *("custom-title", "ai-title", "agent-name", "permission-mode", "mode", "tag", "pr-link"),
    *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch", "call-started"),
    *("cost-state", "tools-used"),
)
_REFUSALS = ("The user doesn't want", "[Request interrupted", "Permission", "PreToolUse:", "Claude requested perm")


def parse(line: Json, calls: dict[str, Call]) -> list[Record] | None:
    kind, at = line.get("type"), seconds(line.get("timestamp"))
    if kind not in ("user", "assistant"):
        return [] if kind in _BOOKKEEPING else None
    content = table(line.get("message")).get("content")
    text = "" if line.get("isMeta") else without_tag(text_of(content), "system-reminder")
    id = string(line.get("uuid")) or digest(text, str(at))
    records = said(id, "user" if kind == "user" else "assistant", text, at)
    for block in tables(content):
        if block.get("type") == "tool_use":
            id = string(block.get("id"))
            calls[id] = Call(id, string(block.get("name")), table(block.get("input")), string(line.get("cwd")))
        elif block.get("type") == "tool_result" and (call := calls.pop(string(block.get("tool_use_id")), None)):
            output = text_of(block.get("content"))
            found = failed(call, output) if block.get("is_error") else passed(call, line.get("toolUseResult"), output)
            records += [record._replace(at=at) for record in found]
    return records


def passed(call: Call, result: object, shown: str = "") -> list[Record]:
    """A call that the host took for a success. `shown` is the text that the model got, if that is known."""
    details = table(result)
    if tool_of(call.name) != "shell":
        hunks = [
            hunk["lines"] for hunk in tables(details.get("structuredPatch")) if isinstance(hunk.get("lines"), list)
        ]
        diff = "\n".join(string(line) for lines in hunks for line in lines)
        return answered(call, without_tag(shown, "system-reminder"), 0, diff=diff)
    streams = [string(details.get(name)) for name in ("stdout", "stderr")]
    output = "\n".join(filter(None, streams)) if details else shown or string(result)
    unfinished = (
        details.get("interrupted") or details.get("backgroundTaskId") or call.arguments.get("run_in_background")
    )
    # The host passes some non-zero exits off as successes, such as that of a `grep` that found nothing.
    exit_code = None if unfinished or details.get("returnCodeInterpretation") else 0
    return answered(call, output, exit_code, unfinished=bool(unfinished))


def failed(call: Call, error: str, interrupted: bool = False) -> list[Record]:
    tool = tool_of(call.name)
    if tool == "shell":
        first, _, output = error.partition("\n")
        if first.startswith("Exit code ") and (exit_code := integer(first.removeprefix("Exit code "))) is not None:
            return answered(call, output, exit_code, unfinished=interrupted or "[Request interrupted" in output)
        return answered(call, error, None, unfinished=True, ran=error.startswith("Command timed out"))
    if error.startswith(REJECTED):
        error = error.removeprefix(REJECTED).rpartition("</tool_use_error>")[0]
    refused = interrupted or error.startswith((*_REFUSALS, "Sibling tool call", "Cancelled"))
    return answered(call, error, 1, ran=not refused)
