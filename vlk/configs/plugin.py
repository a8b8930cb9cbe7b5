"""Hosts that load a plugin, which is Vlk's own file with the hook's command written into it."""

import json
import os
import re
import shutil
from abc import abstractmethod
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path
from typing import ClassVar

from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.configs.setup import HookEntry, Setup, fitted
from vlk.model import VlkError

_COMMAND = re.compile(r"(?m)^(?:const )?COMMAND = (\[.*\])")


class PluginSetup(Setup):
    SOURCE: ClassVar[str]  # under vlk/hosts

    @property
    @abstractmethod
    def plugin_file(self) -> Path: ...

    def add_hooks(self, draft: SetupDraft, launch: Launch) -> None:
        if draft.read(self.plugin_file) and not self.hooks(draft):
            raise VlkError(f"{self.plugin_file} is there already, and is not Vlk's plugin. Move it away.")
        draft.write(self.plugin_file, self._plugin(fitted(launch, self.plugin_file, draft).hook(self.name)))

    def remove_hooks(self, draft: SetupDraft) -> None:
        if self.hooks(draft):
            draft.write(self.plugin_file, None)

    def hooks(self, draft: SetupDraft) -> list[HookEntry]:
        line = _COMMAND.search(draft.read(self.plugin_file) or "")
        try:
            words = [str(word) for word in json.loads(line[1])] if line else []
        except ValueError:
            return []
        return [HookEntry(words, words, self.plugin_file)] if "hook" in words else []

    def faults(self, draft: SetupDraft) -> Iterator[str]:
        installed = _COMMAND.sub("", draft.read(self.plugin_file) or "")
        if self.hooks(draft) and installed.split() != _COMMAND.sub("", self._plugin([])).split():
            yield f"{self.plugin_file} is not the plugin of this version of Vlk. Run `{self.install_command}`."

    def changed_at(self) -> float:
        """When the plugin or the host's program was last replaced. An upgrade of either may part the two."""
        paths = (self.plugin_file, shutil.which(self.name))
        return max((os.stat(path).st_ctime for path in paths if path and os.path.exists(path)), default=0.0)

    def _plugin(self, words: list[str]) -> str:
        source = files("vlk.hosts").joinpath(self.SOURCE).read_text(encoding="utf-8")
        # Python would not join an escaped surrogate pair, so other characters stay as they are.
        return _COMMAND.sub(lambda line: line[0].replace(line[1], json.dumps(words, ensure_ascii=False)), source)
