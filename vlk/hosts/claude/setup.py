"""Claude Code: the server in `.claude.json`, the hooks and the tools' permission in its settings."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands
from vlk.configs.command_hooks import CommandHookSetup
from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.configs.formats.document import look_up
from vlk.configs.setup import NAME, folder_from, words_of
from vlk.hosts.claude import HOST
from vlk.hosts.claude.events import EVENTS

_ALLOWED = ("permissions", "allow")
_TOOLS = f"mcp__{NAME}"


class ClaudeSetup(CommandHookSetup):
    name, title = HOST.name, HOST.title
    EVENTS = EVENTS
    SERVERS = "mcpServers"
    SERVER_DEFAULTS: ClassVar = {"type": "stdio"}

    @property
    def home(self) -> Path:
        return folder_from("CLAUDE_CONFIG_DIR", Path.home() / ".claude")

    @property
    def hooks_file(self) -> Path:
        # A project's local settings are the ones for paths of this machine.
        return self.project / ".claude/settings.local.json" if self.project else self.home / "settings.json"

    def server_files(self) -> list[Path]:
        if self.project:
            return [self.project / ".mcp.json"]
        return [folder_from("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"]

    def handler_keys(self, words: list[str]) -> dict[str, Any]:
        # On Windows the shell may be Bash or PowerShell. With `args` there is none.
        return super().handler_keys(words) | (self.command_keys(words) if commands.WINDOWS else {})

    def install(self, draft: SetupDraft, launch: Launch) -> None:
        super().install(draft, launch)
        draft.document(self.hooks_file).append(_ALLOWED, _TOOLS)

    def uninstall(self, draft: SetupDraft) -> None:
        draft.document(self.hooks_file).withdraw(_ALLOWED, _TOOLS)
        super().uninstall(draft)

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        yield from super().faults(draft)
        if draft.document(self.hooks_file).get("disableAllHooks") is True:
            yield f"{self.hooks_file} turns every hook off. Remove disableAllHooks from it."

    def notes(self, draft: SetupDraft) -> Iterator[str]:
        if self.project:
            yield f"Approve the server {NAME} when Claude Code asks."
        # `claude mcp add` files a server under one project unless told otherwise.
        for folder, settings in draft.document(self.server_files()[0]).table("projects").items():
            servers = look_up(settings, (self.SERVERS,))
            for name, entry in servers.items() if isinstance(servers, dict) else ():
                if commands.vlk_arguments(words_of(entry)) is not None:
                    remedy = commands.join(["claude", "mcp", "remove", name, "--scope", "local"])
                    yield f"{folder} has a Vlk server of its own. To use the shared one, run `{remedy}` there."


SETUP = ClaudeSetup
