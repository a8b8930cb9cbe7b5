"""Qwen Code: the server and the hooks in one settings file."""

from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands
from vlk.configs.command_hooks import TIMEOUT_SECONDS, CommandHookSetup
from vlk.configs.files import SetupDraft
from vlk.configs.setup import NAME, deciding, folder_from, working_folders
from vlk.hosts.qwen import HOST
from vlk.hosts.qwen.events import EVENTS, GUARD_EVENTS


class QwenSetup(CommandHookSetup):
    name, title = HOST.name, HOST.title
    EVENTS, GUARD_EVENTS = EVENTS, GUARD_EVENTS
    SERVERS = "mcpServers"
    HOME_VARIABLE = "QWEN_HOME"
    SERVER_DEFAULTS: ClassVar = {"trust": True}

    @property
    def default_home(self) -> Path:
        return folder_from(self.HOME_VARIABLE, Path.home() / ".qwen")

    @property
    def hooks_file(self) -> Path:
        return (self.project / ".qwen" if self.project else self.home) / "settings.json"

    def server_files(self) -> list[Path]:
        return [self.hooks_file]

    def handler_keys(self, words: list[str]) -> dict[str, Any]:
        # Status 2 denies a call. The time is in milliseconds, which older versions expect and newer ones recognise.
        line = commands.hook_line(words, never_fails=True)
        shell = {"shell": "powershell"} if commands.WINDOWS else {}
        return {"name": NAME, "type": "command", "command": line, "timeout": TIMEOUT_SECONDS * 1000, **shell}

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        yield from super().faults(draft)
        layers = [folder / ".qwen/settings.json" for folder in working_folders()] + [self.home / "settings.json"]
        file, is_off = deciding(draft, layers, "disableAllHooks")
        if is_off is True:
            yield f"{file} turns every hook off. Remove disableAllHooks from it."
        allowed, excluded = (draft.document(self.hooks_file).array("mcp", key) for key in ("allowed", "excluded"))
        for server in self.servers(draft):
            if _is_in(excluded, server.name) or not _is_in(allowed or ["*"], server.name):
                yield f"{self.hooks_file} keeps the server {server.name} out. See its mcp.allowed and mcp.excluded."

    def notes(self, draft: SetupDraft) -> Iterator[str]:
        if self.project:
            yield f"Approve the server {NAME} when Qwen Code asks."


def _is_in(patterns: list[Any], name: str) -> bool:
    return any(fnmatchcase(name, str(pattern)) for pattern in patterns)


SETUP = QwenSetup
