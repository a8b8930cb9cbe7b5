"""Cursor's agent transcripts. They hold what was said and asked for, but no call's result."""

from vlk.hosts.records import Call, Json, Record, said, table, text_of
from vlk.text.digest import digest


def parse(line: Json, calls: dict[str, Call]) -> list[Record] | None:
    if (role := line.get("role")) not in ("user", "assistant"):
        return [] if "type" in line else None
    text = text_of(table(line.get("message")).get("content"))
    if role == "user" and "<user_query>" in text:  # the rest is context that Cursor attached
        text = text.partition("<user_query>")[2].rpartition("</user_query>")[0]
    return said(digest(role, text), role, text)
