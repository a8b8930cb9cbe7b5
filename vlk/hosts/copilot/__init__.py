"""GitHub Copilot CLI."""

from vlk.hosts.host import Host


class Copilot(Host):
    name, title = "copilot", "GitHub Copilot CLI"
    instructions = ("AGENTS.md", "CLAUDE.md", ".github/copilot-instructions.md")
    counts_transcript = False


HOST = Copilot()
