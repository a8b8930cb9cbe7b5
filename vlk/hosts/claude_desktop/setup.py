"""Claude Desktop: the server in its config file, and nothing else."""

import sys
from collections.abc import Iterator
from pathlib import Path

from vlk.configs import commands
from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.configs.setup import HookEntry, Setup, folder_from
from vlk.hosts.claude_desktop import HOST


class ClaudeDesktopSetup(Setup):
    name, title = HOST.name, HOST.title
    SERVERS = "mcpServers"
    INHERITS_ENVIRONMENT = False
    HAS_PROJECTS = False

    @property
    def default_home(self) -> Path:
        if sys.platform == "darwin":
            return Path.home() / "Library/Application Support/Claude"
        if not commands.WINDOWS:
            return folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "Claude"
        # A packaged app has a copy of AppData of its own.
        packages = folder_from("LOCALAPPDATA", Path.home() / "AppData/Local") / "Packages"
        usual = folder_from("APPDATA", Path.home() / "AppData/Roaming") / "Claude"
        return next(packages.glob("Claude_*/LocalCache/Roaming/Claude"), usual)

    def server_files(self) -> list[Path]:
        return [self.home / "claude_desktop_config.json"]

    def add_hooks(self, draft: SetupDraft, launch: Launch) -> None:
        """It has none."""

    def remove_hooks(self, draft: SetupDraft) -> None:
        """It has none."""

    def hooks(self, draft: SetupDraft) -> list[HookEntry]:
        return []

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        return iter(())

    def notes(self, draft: SetupDraft) -> Iterator[str]:
        yield "Claude Desktop has no hooks, so it gets Vlk's tools alone: no briefing, notice or hint."


SETUP = ClaudeDesktopSetup
