"""OpenCode: the server in its config, and a plugin that loads by being in the folder."""

from pathlib import Path
from typing import Any, ClassVar

from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.configs.plugin import PluginSetup
from vlk.configs.setup import NAME, folder_from
from vlk.hosts.opencode import HOST


class OpenCodeSetup(PluginSetup):
    name, title = HOST.name, HOST.title
    SOURCE = "opencode/plugin.js"
    SERVERS = "mcp"
    HOME_VARIABLE = "OPENCODE_CONFIG_DIR"
    ENVIRONMENT = "environment"
    SERVER_DEFAULTS: ClassVar = {"type": "local"}

    @property
    def default_home(self) -> Path:
        usual = folder_from("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
        return folder_from(self.HOME_VARIABLE, usual)

    @property
    def plugin_file(self) -> Path:
        return (self.project / ".opencode" if self.project else self.home) / "plugins" / f"{NAME}.js"

    def server_files(self) -> list[Path]:
        """OpenCode merges all of these, and the first wins."""
        folders = [self.project / ".opencode", self.project] if self.project else [self.home]
        files = [folder / name for folder in folders for name in ("opencode.jsonc", "opencode.json")]
        return [file for file in files if file.exists()] or files[-1:]

    def command_keys(self, words: list[str]) -> dict[str, Any]:
        return {"command": words}

    def install(self, draft: SetupDraft, launch: Launch) -> None:
        if draft.read(file := self.server_files()[0]) is None:
            # OpenCode would add this itself, and the file would then not be Vlk's alone to remove.
            draft.document(file).put(("$schema",), "https://opencode.ai/config.json")
        super().install(draft, launch)


SETUP = OpenCodeSetup
