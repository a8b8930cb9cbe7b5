"""Cursor: the server in `mcp.json`, the hooks in `hooks.json`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands
from vlk.configs.command_hooks import TIMEOUT_SECONDS, FlatHookSetup
from vlk.configs.files import SetupDraft
from vlk.hosts.cursor import HOST
from vlk.hosts.cursor.events import EVENTS, GUARD_EVENTS


class CursorSetup(FlatHookSetup):
    name, title = HOST.name, HOST.title
    EVENTS, GUARD_EVENTS = EVENTS, GUARD_EVENTS
    SERVERS = "mcpServers"
    SERVER_DEFAULTS: ClassVar = {"type": "stdio"}

    @property
    def default_home(self) -> Path:
        return Path.home() / ".cursor"

    @property
    def hooks_file(self) -> Path:
        return (self.project / ".cursor" if self.project else self.home) / "hooks.json"

    def server_files(self) -> list[Path]:
        return [self.hooks_file.with_name("mcp.json")]

    def handler_keys(self, words: list[str]) -> dict[str, Any]:
        return {"command": commands.hook_line(words, never_fails=True), "timeout": TIMEOUT_SECONDS}

    def notes(self, draft: SetupDraft) -> Iterator[str]:
        yield "Vlk's support for Cursor follows its documentation, and has not been run in Cursor."


SETUP = CursorSetup
