"""Claude Desktop, which takes MCP servers and has no hooks."""

from vlk.hosts.host import Host


class ClaudeDesktop(Host):
    name, title = "claude-desktop", "Claude Desktop"
    instructions = ()
    has_hooks = False


HOST = ClaudeDesktop()
