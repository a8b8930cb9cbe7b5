"""Vlk's command lines: writing them for a host, and recognising them in its files."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import PureWindowsPath

from vlk.model import VlkError
from vlk.tuples import NamedTuple

WINDOWS = os.name == "nt"
PROGRAMS = ("vlk-core", "vlk2")
DATABASE_FLAGS = ("--database", "--state-dir")

_LAUNCHER = re.compile(r"uvx?|pipx|env|cmd|py|python[\d.]*|\w+=.*")
_PLACEHOLDER = re.compile(r"\$\{|\{(?:env|file):")
_POWERSHELL_WORD = re.compile(r"""'((?:[^']|'')*+)'|"([^"]*+)"|([^\s&;]++)""")


class Launch(NamedTuple):
    """The program and the database that every entry names."""

    program: str
    database: str

    def server(self) -> list[str]:
        return [self.program, "serve", "--database", self.database, "--allow-ingest"]

    def hook(self, host: str) -> list[str]:
        return [self.program, "hook", host, "--database", self.database]


def own_program() -> str:
    """Where `vlk-core` is. A link is not followed, since pipx and uv keep theirs valid across upgrades."""
    folders = (os.path.dirname(os.path.abspath(sys.argv[0])), sysconfig.get_path("scripts"), None)
    for folder in folders:
        if found := shutil.which(os.path.join(folder, "vlk-core") if folder else "vlk-core"):
            return os.path.abspath(found)
    raise VlkError("Cannot find the vlk-core program. Install Vlk with `pipx install PATH`, and run that copy.")


def check_literal(path: str) -> None:
    """Hosts expand variables in their settings, and have no way to escape one."""
    if _PLACEHOLDER.search(path) or os.path.expandvars(path) != path or re.search(r"[\0-\x1f\ud800-\udfff]", path):
        raise VlkError(f"A host would misread {path!r}. Use a UTF-8 path with no $VARIABLE or control character.")


def vlk_arguments(words: Sequence[str]) -> list[str] | None:
    """The arguments that a command gives to Vlk, or None if it runs something else."""
    names = [PureWindowsPath(word).name.lower().removesuffix(".exe") for word in words]
    if names and names[0] in PROGRAMS:
        return list(words[1:])
    if names and (_LAUNCHER.fullmatch(names[0]) or _LAUNCHER.fullmatch(words[0])):
        for index, name in enumerate(names[1:], 1):
            before = words[index - 1]
            is_value = before in ("--from", "--spec", "--directory", "--project")
            if (name in PROGRAMS and not is_value) or (before, name) == ("-m", "vlk"):
                return list(words[index + 1 :])
    return None


def flags(arguments: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """The database flags among the arguments, and the arguments that install does not write itself."""
    named, others = {}, []
    remaining = iter(arguments)
    for word in remaining:
        flag, equals, value = word.partition("=")
        if flag in DATABASE_FLAGS:
            named[flag] = value if equals else next(remaining, "")
        elif word not in ("serve", "--allow-ingest"):
            others.append(word)
    return named, others


def join(words: Sequence[str], windows: bool = WINDOWS) -> str:
    """A line for a POSIX shell, or for PowerShell."""
    if not windows:
        return shlex.join(words)
    quoted = [word if re.fullmatch(r"[\w:\\./-]+", word) else "'" + word.replace("'", "''") + "'" for word in words]
    return "& " * (quoted[0] != words[0]) + " ".join(quoted)


def split(line: str, windows: bool = WINDOWS) -> list[str]:
    if windows:
        return [single.replace("''", "'") or double or bare for single, double, bare in _POWERSHELL_WORD.findall(line)]
    try:
        return shlex.split(line)
    except ValueError:
        return []


def in_shell(line: str) -> list[str]:
    return ["powershell", "-NoProfile", "-NonInteractive", "-Command", line] if WINDOWS else ["/bin/sh", "-c", line]
