"""OpenCode."""

from vlk.hosts.host import Host


class OpenCode(Host):
    name, title = "opencode", "OpenCode"
    sends_chat = True


HOST = OpenCode()
