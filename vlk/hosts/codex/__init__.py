"""Codex."""

from vlk.hosts.host import Host


class Codex(Host):
    name, title = "codex", "Codex"
    mcp_session_key = "sessionId"


HOST = Codex()
