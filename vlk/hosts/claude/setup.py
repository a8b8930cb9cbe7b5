"""Claude Code: the server in `.claude.json`, the hooks and the tools' permission in its settings."""

import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands
from vlk.configs.command_hooks import CommandHookSetup
from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.configs.formats.document import look_up
from vlk.configs.setup import NAME, folder_from, words_of
from vlk.hosts.claude import HOST
from vlk.hosts.claude.batch import FIRST_WITH_BATCHES
from vlk.hosts.claude.switches import hooks_turned_off

_ALLOWED = ("permissions", "allow")
_TOOLS = f"mcp__{NAME}"

_OWN_TOOLS = "mcp__(vlk|vlk2|vlk-core|plugin_vlk_vlk)__.*"
_CHANGING_TOOLS = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"
_KNOWN_TOOLS = f"{_CHANGING_TOOLS}|Read|Grep|Glob"

_SESSION_EVENTS: dict[str, str | None] = {
    "SessionStart": None,
    "SubagentStart": None,
    "UserPromptSubmit": None,
    "PreToolUse": f"^{_OWN_TOOLS}",
    "Stop": None,
    "SessionEnd": None,
}
# A batch's event has each call's text and no flag for an error, so other tools' failures need an event of their own.
EVENTS = _SESSION_EVENTS | {"PostToolBatch": None, "PostToolUseFailure": f"^(?!({_KNOWN_TOOLS})$).*"}
GUARD_EVENTS: dict[str, str | None] = {"PreToolUse": f"^({_KNOWN_TOOLS}|{_OWN_TOOLS})$"}

_EVENTS_BEFORE_BATCHES = _SESSION_EVENTS | {"PostToolUse": f"{_CHANGING_TOOLS}|Read", "PostToolUseFailure": None}

# The hook ends within 2 s unless it is kept from the CPU, and to stop it then would lose its steps.
TIMEOUT_SECONDS = 10


class ClaudeSetup(CommandHookSetup):
    name, title = HOST.name, HOST.title
    EVENTS = EVENTS
    OPTIONAL_EVENTS = ("SubagentStart",)
    GUARD_EVENTS = GUARD_EVENTS
    SERVERS = "mcpServers"
    HOME_VARIABLE = "CLAUDE_CONFIG_DIR"
    SERVER_DEFAULTS: ClassVar = {"type": "stdio"}

    @property
    def default_home(self) -> Path:
        return folder_from(self.HOME_VARIABLE, Path.home() / ".claude")

    @property
    def hooks_file(self) -> Path:
        # A project's local settings are the ones for paths of this machine.
        return self.project / ".claude/settings.local.json" if self.project else self.home / "settings.json"

    def server_files(self) -> list[Path]:
        if self.project:
            return [self.project / ".mcp.json"]
        folder = self.profile or folder_from(self.HOME_VARIABLE, Path.home())
        return [(Path.home() if self.profile == Path.home() / ".claude" else folder) / ".claude.json"]

    @cached_property
    def version(self) -> tuple[int, ...] | None:
        """Of the program on the PATH, if there is one and it says."""
        if not (program := shutil.which(self.name)):
            return None
        try:
            done = subprocess.run([program, "--version"], stdin=subprocess.DEVNULL, capture_output=True, timeout=10)
        except (OSError, subprocess.TimeoutExpired):
            return None
        found = re.search(rb"(\d+)\.(\d+)\.(\d+)", done.stdout)
        return tuple(map(int, found.groups())) if found else None

    def events(self) -> dict[str, str | None]:
        lacks_batches = self.version and self.version < FIRST_WITH_BATCHES
        return _EVENTS_BEFORE_BATCHES if lacks_batches else EVENTS

    def handler_keys(self, words: list[str]) -> dict[str, Any]:
        # On Windows the shell may be Bash or PowerShell. With `args` there is none.
        direct = self.command_keys(words) if commands.WINDOWS else {}
        return super().handler_keys(words) | direct | {"timeout": TIMEOUT_SECONDS}

    def install(self, draft: SetupDraft, launch: Launch) -> None:
        super().install(draft, launch)
        draft.document(self.hooks_file).append(_ALLOWED, _TOOLS)

    def uninstall(self, draft: SetupDraft) -> None:
        draft.document(self.hooks_file).withdraw(_ALLOWED, _TOOLS)
        super().uninstall(draft)

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        yield from super().faults(draft)
        yield from hooks_turned_off(draft, self.home)

    def remarks(self, draft: SetupDraft) -> Iterator[str]:
        yield from super().remarks(draft)
        plugins = draft.document(self.hooks_file).table("enabledPlugins")
        if not any(name.startswith(f"{NAME}@") and is_on for name, is_on in plugins.items()):
            return
        if self.hooks(draft):
            yield "Vlk's plugin is enabled too. It stands back while these hooks are there."
        else:
            yield "Vlk runs as a plugin, which `doctor` cannot start. See below for when it was last heard from."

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
