"""Claude Code."""

from vlk.hosts.host import Host


class Claude(Host):
    name, title = "claude", "Claude Code"
    instructions = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


HOST = Claude()
