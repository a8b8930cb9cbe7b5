"""Hermes: the server in `config.yaml`, and a plugin that is enabled there."""

from collections.abc import Iterator
from pathlib import Path

from vlk import __version__
from vlk.configs import commands
from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.configs.plugin import PluginSetup
from vlk.configs.setup import NAME, folder_from
from vlk.hosts.hermes import HOST

_ENABLED = ("plugins", "enabled")
# A server that misses this wait has no tools for the whole turn, and Hermes' own 1.5 s is too short on a busy machine.
_WAIT, _WAIT_SECONDS = "mcp_discovery_timeout", 15
_MANIFEST = (
    f'name: {NAME}\nversion: "{__version__}"\ndescription: Notices a failure that repeats, and recalls its fix\n'
)


class HermesSetup(PluginSetup):
    name, title = HOST.name, HOST.title
    SOURCE = "hermes/plugin.py"
    SERVERS = "mcp_servers"
    INHERITS_ENVIRONMENT = False
    HAS_PROJECTS = False
    HOME_VARIABLE = "HERMES_HOME"

    @property
    def default_home(self) -> Path:
        """The folder of the profile in use."""
        usual = Path.home() / ".hermes"
        if commands.WINDOWS:
            usual = folder_from("LOCALAPPDATA", Path.home() / "AppData/Local") / "hermes"
        root = folder_from(self.HOME_VARIABLE, usual)
        choice = root / "active_profile"
        profile = choice.read_text(encoding="utf-8", errors="replace").strip() if choice.is_file() else ""
        return root / "profiles" / profile if profile not in ("", "default") else root

    @property
    def plugin_file(self) -> Path:
        return self.home / "plugins" / NAME / "__init__.py"

    def server_files(self) -> list[Path]:
        return [self.home / "config.yaml"]

    def install(self, draft: SetupDraft, launch: Launch) -> None:
        super().install(draft, launch)
        draft.write(self.plugin_file.with_name("plugin.yaml"), _MANIFEST)
        config = draft.document(self.server_files()[0])
        config.append(_ENABLED, NAME)
        if not isinstance(wait := config.get(_WAIT), int | float) or wait < _WAIT_SECONDS:
            config.put((_WAIT,), _WAIT_SECONDS)

    def uninstall(self, draft: SetupDraft) -> None:
        if self.hooks(draft) or draft.read(self.plugin_file) is None:
            draft.write(self.plugin_file.with_name("plugin.yaml"), None)
        super().uninstall(draft)
        config = draft.document(self.server_files()[0])
        config.withdraw(_ENABLED, NAME)
        if config.baseline is not None and config.get(_WAIT) == _WAIT_SECONDS:
            if config.baseline.get(_WAIT) is None:
                config.remove((_WAIT,))
            else:
                config.put((_WAIT,), config.baseline[_WAIT])

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        yield from super().faults(draft)
        config = draft.document(self.server_files()[0])
        if not self.hooks(draft):
            return
        if draft.read(manifest := self.plugin_file.with_name("plugin.yaml")) is None:
            yield f"{manifest} is missing. Run `{self.install_command}`."
        elif NAME not in config.array(*_ENABLED) or NAME in config.array("plugins", "disabled"):
            yield f"The plugin is not enabled in {config.name}. Run `hermes plugins enable {NAME}`."


SETUP = HermesSetup
