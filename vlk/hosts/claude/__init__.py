"""Claude Code."""

from vlk.hosts.host import Host


class Claude(Host):
    name, title = "claude", "Claude Code"


HOST = Claude()
