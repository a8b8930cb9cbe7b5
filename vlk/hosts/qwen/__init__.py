"""Qwen Code."""

from vlk.hosts.host import Host


class Qwen(Host):
    name, title = "qwen", "Qwen Code"
    instructions = ("QWEN.md", "AGENTS.md")
    counts_transcript = False
    mcp_session_variable = "QWEN_CODE_SESSION_ID"


HOST = Qwen()
