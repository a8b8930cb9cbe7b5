"""Vlk's command lines: writing them for a host, and recognising them in its files."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from vlk.commands import dialects
from vlk.commands.wrappers import Unwrapped, is_assignment, is_shell, names, program_name, script_of
from vlk.model import PROGRAMS, VlkError
from vlk.tuples import NamedTuple

WINDOWS = os.name == "nt"
DATABASE_FLAGS = ("--database", "--state-dir")
GUARD = "--guard"

_ISOLATED = ("-E", "-P")  # no PYTHON* variable, and no module from the working folder
_LAUNCHERS = names(
    "python uv uvx pipx poetry pdm pixi conda mamba micromamba pyenv mise asdf direnv devbox flox nix env exec command "
    "timeout gtimeout time nice ionice nohup setsid stdbuf flock chronic arch if then else { !"
)
_MENTIONERS = names("echo printf logger grep rg cat pgrep pkill notify-send say osascript")
_SCRIPTS = (".py", ".sh", ".js")
_TAKE_A_PATH = ("--from", "--spec", "--directory", "--project", "-v", "-x", "-f")
_SCAFFOLDING = names("command which type hash test [ [[ true : exit cd export unset set source . if then else fi { }")
_PLACEHOLDER = re.compile(r"\$\{|\{(?:env|file):")


class Launch(NamedTuple):
    """What every entry runs, and the database that it names."""

    program: str
    database: str
    python: str = ""  # runs the program, deaf to the project's Python settings. Empty if it must run by itself
    guard: bool = False

    def server(self) -> list[str]:
        return [*self._start(), "serve", "--database", self.database, "--allow-ingest"]

    def hook(self, host: str) -> list[str]:
        return [*self._start(), "hook", host, "--database", self.database, *[GUARD] * self.guard]

    def portable(self, in_shell: bool = False) -> "Launch":
        """For a file that other machines read too: paths start from `~`, wherever Vlk or a shell will expand it."""
        launch = self._replace(database=_from_home(self.database))
        if in_shell and not WINDOWS:
            return launch._replace(program=_from_home(self.program), python=_from_home(self.python))
        return launch

    def _start(self) -> list[str]:
        if not self.python:
            return [self.program]
        return [self.python, *_ISOLATED, *(("-m", "vlk") if WINDOWS else (self.program,))]


def _from_home(path: str) -> str:
    return f"~/{Path(path).relative_to(Path.home()).as_posix()}" if Path(path).is_relative_to(Path.home()) else path


def own_program() -> str:
    """Where `vlk-core` is. A link is not followed, since pipx and uv keep theirs valid across upgrades."""
    folders = (os.path.dirname(os.path.abspath(sys.argv[0])), sysconfig.get_path("scripts"))
    for program in (*(os.path.join(folder, "vlk-core" + ".exe" * WINDOWS) for folder in folders), "vlk-core"):
        if found := shutil.which(program):
            return os.path.abspath(found)
    raise VlkError("Cannot find the vlk-core program. Install Vlk with `pipx install PATH`, and run that copy.")


def python_for(program: str) -> str:
    """This interpreter, unless the program is a packager's wrapper, or Vlk's own libraries are on PYTHONPATH."""
    library = find_spec("click")
    assert library and library.origin
    on_path = [Path(folder).resolve() for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep) if folder]
    if Path(library.origin).parents[1].resolve() in on_path:
        return ""
    return sys.executable if WINDOWS or b"from vlk.__main__" in Path(program).read_bytes() else ""


def check_literal(path: str) -> None:
    """Hosts expand variables in their settings, and have no way to escape one."""
    if _PLACEHOLDER.search(path) or os.path.expandvars(path) != path or re.search(r"[\0-\x1f\ud800-\udfff]", path):
        raise VlkError(f"A host would misread {path!r}. Use a UTF-8 path with no $VARIABLE or control character.")


def vlk_arguments(words: Sequence[str]) -> list[str] | None:
    """The arguments that a command gives to Vlk, however it is wrapped, or None if it runs something else."""
    return next((found for run in _runs(words) if (found := _arguments(run)) is not None), None)


def hook_run(words: Sequence[str]) -> list[str]:
    """The part of a command that runs Vlk's hook, or nothing."""
    run = next((run for run in _runs(words) if (_arguments(run) or [])[:1] == ["hook"]), [])
    return run[1:] if run[:1] == ["exec"] else run


def does_more(words: Sequence[str]) -> bool:
    """Whether a command has work of the user's own beside Vlk's, which would go if it were removed."""
    programs = [
        next((word for word in run if not is_assignment(word) and word not in ("then", "else", "{")), ":")
        for run in _runs(words)
        if _arguments(run) is None
    ]
    return not _SCAFFOLDING.issuperset(programs)


def _runs(words: Sequence[str], depth: int = 4) -> list[list[str]]:
    """The simple commands, with those of a shell's script in the shell's place."""
    at = next((index for index, word in enumerate(words) if is_shell(program_name(word))), None)
    if at is None or not depth or not _launches(words[:at]):
        return [list(words)]
    if not (script := script_of(Unwrapped(tuple(words[at:]), (), ()))):
        return [list(words)]
    return [run for part in dialects.split(script, program_name(words[at])) for run in _runs(part.words, depth - 1)]


def _arguments(run: Sequence[str]) -> list[str] | None:
    for index, (before, word) in enumerate(zip(["", *run], run, strict=False)):
        is_program = program_name(word) in PROGRAMS and before not in _TAKE_A_PATH and not is_assignment(word)
        if is_program or (before, word) == ("-m", "vlk"):
            return list(run[index + 1 :]) if _launches(run[:index]) else None
    return None


def _launches(words: Sequence[str]) -> bool:
    """Whether these words run what follows them, and do not just name it."""
    if any(program_name(word) in _MENTIONERS or word.endswith(_SCRIPTS) for word in words):
        return False
    first = next((word for word in words if not is_assignment(word)), "env")
    return program_name(first) in _LAUNCHERS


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


def hook_line(words: Sequence[str], never_fails: bool = False) -> str:
    """A hook's line for the system's shell. In sh it is silent where Vlk is absent.

    It `never_fails` for a host that takes any failure for a denial. Otherwise the shell gives its process to the hook.
    """
    if WINDOWS:  # a bare command reads the same to PowerShell and to cmd
        return join(words) + " ; exit 0" * never_fails
    program = next(word for word in words if program_name(word) in PROGRAMS)
    run = f"{join(words)} || true" if never_fails else f"exec {join(words)}"
    return f"test -x {join([program])} || exit 0; {run}"


def join(words: Sequence[str], windows: bool = WINDOWS) -> str:
    """A line for a POSIX shell, or for PowerShell."""
    if not windows:
        return " ".join("~/" + shlex.quote(word[2:]) if word.startswith("~/") else shlex.quote(word) for word in words)
    quoted = [word if re.fullmatch(r"[\w:\\./-]+", word) else "'" + word.replace("'", "''") + "'" for word in words]
    return "& " * (quoted[0] != words[0]) + " ".join(quoted)


def in_shell(line: str) -> list[str]:
    return ["powershell", "-NoProfile", "-NonInteractive", "-Command", line] if WINDOWS else ["/bin/sh", "-c", line]
