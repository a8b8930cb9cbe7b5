"""GitHub Copilot CLI: the server in its MCP config, and the hooks in a file of their own."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands
from vlk.configs.command_hooks import TIMEOUT_SECONDS, FlatHookSetup, handlers
from vlk.configs.files import SetupDraft
from vlk.configs.setup import NAME, deciding, folder_from, working_folders
from vlk.hosts.copilot import HOST
from vlk.hosts.copilot.events import EVENTS, GUARD_EVENTS


class CopilotSetup(FlatHookSetup):
    name, title = HOST.name, HOST.title
    EVENTS, GUARD_EVENTS = EVENTS, GUARD_EVENTS
    SERVERS = "mcpServers"
    HOME_VARIABLE = "COPILOT_HOME"
    SERVER_DEFAULTS: ClassVar = {"type": "local", "tools": ["*"]}

    @property
    def default_home(self) -> Path:
        return folder_from(self.HOME_VARIABLE, Path.home() / ".copilot")

    @property
    def hooks_file(self) -> Path:
        return (self.project / ".github" if self.project else self.home) / "hooks" / f"{NAME}.json"

    def server_files(self) -> list[Path]:
        # It reads a project's .mcp.json too, but that entry is Claude Code's to add and remove.
        return [self.project / ".github/mcp.json" if self.project else self.home / "mcp-config.json"]

    def is_present(self) -> bool:
        return self.home.is_dir()  # other programs are called `copilot` too

    def handler_keys(self, words: list[str]) -> dict[str, Any]:
        # Copilot denies a call whose hook fails.
        line = commands.hook_line(words, never_fails=True)
        return {"type": "command", "command": line, "timeoutSec": TIMEOUT_SECONDS}

    def remove_hooks(self, draft: SetupDraft) -> None:
        own = self.own_handlers(draft)
        if own and own == list(handlers(draft.document(self.hooks_file))):
            draft.write(self.hooks_file, None)
        else:
            super().remove_hooks(draft)

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        yield from super().faults(draft)
        names = ("settings.local.json", "settings.json")
        layers = [folder / ".github/copilot" / name for folder in working_folders() for name in names]
        file, is_off = deciding(draft, [*layers, self.home / "settings.json"], "disableAllHooks")
        if is_off is True:
            yield f"{file} turns every hook off. Remove disableAllHooks from it."

    def notes(self, draft: SetupDraft) -> Iterator[str]:
        if self.project:
            yield "Copilot runs a project's hooks and servers only in folders that you trust."


SETUP = CopilotSetup
