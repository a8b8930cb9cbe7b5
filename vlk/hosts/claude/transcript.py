"""Claude Code's transcript."""

from vlk.hosts.claude import results
from vlk.hosts.records import Call, Json, Record, said, seconds, string, table, tables, text_of, without_tag
from vlk.text.digest import digest

_BOOKKEEPING = (
    *("attachment", "system", "summary", "progress", "queue-operation", "file-history-snapshot", "last-prompt"),
    *("custom-title", "ai-title", "agent-name", "permission-mode", "mode", "tag", "pr-link"),
    *("api-request", "api-request-blob", "api-request-route", "api-request-shape", "atis-latch", "call-started"),
    *("cost-state", "tools-used"),
)


def parse(line: Json, calls: dict[str, Call]) -> list[Record] | None:
    kind, at = line.get("type"), seconds(line.get("timestamp"))
    if kind not in ("user", "assistant"):
        return [] if kind in _BOOKKEEPING else None
    message = table(line.get("message"))
    content, folder, batch = message.get("content"), string(line.get("cwd")), string(message.get("id"))
    text = "" if line.get("isMeta") else without_tag(text_of(content), "system-reminder")
    id = string(line.get("uuid")) or digest(text, str(at))
    records = said(id, "user" if kind == "user" else "assistant", text, at)
    for block in tables(content):
        if block.get("type") == "tool_use":
            id = string(block.get("id"))
            calls[id] = Call(id, string(block.get("name")), table(block.get("input")), folder, batch)
        elif block.get("type") == "tool_result" and (call := calls.pop(string(block.get("tool_use_id")), None)):
            records += [record._replace(at=at) for record in results.in_transcript(call, line, block)]
    return records
