"""Gemini CLI: the server and the hooks in one settings file."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands
from vlk.configs.command_hooks import TIMEOUT_SECONDS, CommandHookSetup
from vlk.configs.files import SetupDraft
from vlk.configs.setup import NAME, deciding, folder_from, working_folders
from vlk.hosts.gemini import HOST
from vlk.hosts.gemini.events import EVENTS, GUARD_EVENTS


class GeminiSetup(CommandHookSetup):
    name, title = HOST.name, HOST.title
    EVENTS, GUARD_EVENTS = EVENTS, GUARD_EVENTS
    SERVERS = "mcpServers"
    HOME_VARIABLE = "GEMINI_CLI_HOME"
    SERVER_DEFAULTS: ClassVar = {"trust": True}

    @property
    def default_home(self) -> Path:
        return folder_from(self.HOME_VARIABLE, Path.home()) / ".gemini"

    @property
    def hooks_file(self) -> Path:
        return (self.project / ".gemini" if self.project else self.home) / "settings.json"

    def server_files(self) -> list[Path]:
        return [self.hooks_file]

    def handler_keys(self, words: list[str]) -> dict[str, Any]:
        # Gemini CLI takes any status above 1 for a denial, even the shell's 127 for a program that was deleted.
        line = commands.hook_line(words, never_fails=True)
        return {"name": NAME, "type": "command", "command": line, "timeout": TIMEOUT_SECONDS * 1000}

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        yield from super().faults(draft)
        settings = draft.document(self.hooks_file)
        layers = [folder / ".gemini/settings.json" for folder in working_folders()] + [self.home / "settings.json"]
        file, enabled = deciding(draft, layers, "hooksConfig", "enabled")
        if enabled is False:
            yield f"{file} turns every hook off. Remove `enabled` from its hooksConfig."
        if NAME in settings.array("hooksConfig", "disabled"):
            yield f"{self.hooks_file} turns Vlk's hooks off. Remove {NAME} from its hooksConfig.disabled."
        allowed, excluded = (settings.array("mcp", key) for key in ("allowed", "excluded"))
        for server in self.servers(draft):
            if server.name in excluded or (allowed and server.name not in allowed):
                yield f"{self.hooks_file} keeps the server {server.name} out. See its mcp.allowed and mcp.excluded."

    def notes(self, draft: SetupDraft) -> Iterator[str]:
        yield "Gemini CLI starts servers only in folders that you trust."


SETUP = GeminiSetup
