"""Keeping this machine's paths out of what a team sees."""

import os
import re
from collections.abc import Iterable
from typing import Any


class Folders:
    """This machine's own paths, and what stands for each of them elsewhere."""

    def __init__(self, stand_ins: dict[str, str]) -> None:
        self._stand_ins = stand_ins
        spellings = {
            spelling: stand_in
            for path, stand_in in stand_ins.items()
            if len(bare := path.rstrip("/\\")) > 2  # not a root or a drive
            for spelling in (bare, bare.replace("\\", "/"), bare.replace("\\", "\\\\"))
        }
        self._patterns = [
            (re.compile(rf"(?<![\w.~-]){re.escape(path)}(?![\w-])", re.IGNORECASE if os.name == "nt" else 0), stand_in)
            for path, stand_in in sorted(spellings.items(), key=lambda pair: -len(pair[0]))
        ]

    @classmethod
    def here(cls, worktrees: Iterable[str]) -> "Folders":
        home = os.path.expanduser("~")
        return cls(dict.fromkeys(worktrees, ".") | dict.fromkeys((home, os.path.realpath(home)), "~"))

    def masked(self, text: str) -> str:
        for pattern, stand_in in self._patterns:
            text = pattern.sub(stand_in, text)
        return text

    def masked_in(self, value: Any) -> Any:
        """A field with each text in it masked."""
        if isinstance(value, dict):
            return {name: self.masked_in(item) for name, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.masked_in, value))
        return self.masked(value) if isinstance(value, str) else value

    def with_files(self, paths: Iterable[str]) -> "Folders":
        """Also the folders of those files that are outside the known ones."""
        outside = [os.path.dirname(path) for path in paths if os.path.isabs(path) and self.masked(path) == path]
        return Folders(dict.fromkeys(outside, "…") | self._stand_ins) if outside else self
