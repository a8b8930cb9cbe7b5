"""Reads a command as a series of pipelines, each with its folder and its effect."""

import posixpath
from collections.abc import Iterator
from functools import lru_cache

from vlk.commands.dialects import split
from vlk.commands.programs import MOVES, PRINTS, Effect, effect_of
from vlk.commands.shell_edits import added, edits_by, printed_text, script_writes
from vlk.commands.shell_words import Part
from vlk.commands.wrappers import is_shell, program_name, script_of, unwrap
from vlk.model import Edit
from vlk.text.digest import digest
from vlk.tuples import NamedTuple

_MAX_SCRIPTS = 12  # inner scripts that are read, at any depth
_MAX_CALLS = 500
_MAX_PATH = 4096
_STDOUT = frozenset({">", ">>", ">|", ">&", "1>", "1>>", "&>", "&>>", "*>"})
_COPIERS = frozenset({"cat", "sed", "awk", "head", "tail"})  # redirected, they write a file rather than a log
_NOWHERE = frozenset({"", "/dev/null", "nul", "$null"})


class Call(NamedTuple):
    """One program's run, with its wrappers taken off."""

    words: tuple[str, ...]
    wrappers: tuple[str, ...]
    variables: tuple[str, ...]
    redirections: tuple[tuple[str, str], ...]
    stdin: str
    joiner: str
    folder: str = ""  # relative to where the command began, unless absolute
    effect: Effect = Effect.NONE
    edits: tuple[Edit, ...] = ()
    written: tuple[str, ...] = ()  # all its words, variables and wrappers included

    @property
    def name(self) -> str:
        return program_name(self.words[0]) if self.words else ""

    @property
    def output_file(self) -> str:
        """Where its standard output is sent, if not onwards."""
        targets = [target for operator, target in self.redirections if operator in _STDOUT]
        return next((each for each in targets if each not in ("1", "2", "/dev/stdout", "/dev/stderr")), "")


Pipeline = tuple[Call, ...]


@lru_cache(maxsize=4)
def pipelines_of(command: str) -> tuple[Pipeline, ...]:
    pipelines: list[Pipeline] = []
    calls: list[Call] = []
    folders = ["", ""]  # the last two, for `cd -` and `popd`
    for call in _calls(command, iter(range(_MAX_SCRIPTS, 0, -1))):
        calls.append(_judged(call._replace(folder=folders[1]), calls[-1] if calls else None))
        if call.joiner != "|":
            pipelines.append(tuple(calls))
            calls = []
        if call.name in ("popd", "pop-location") or call.words == ("cd", "-"):
            folders.reverse()
        elif call.name in MOVES:
            folders = [folders[1], join_path(folders[1], call.words[-1] if len(call.words) > 1 else "~")]
    return _with_services([*pipelines, tuple(calls)] if calls else pipelines)


def has_drive(path: str) -> bool:
    return path[1:2] == ":" and path[0].isalpha()


def join_path(folder: str, path: str) -> str:
    """Joins by the text alone, the same way on every system."""
    if not folder and not path:
        return ""
    folder, path = (each[:_MAX_PATH].replace("\\", "/").replace("\n", " ").replace("\0", "") for each in (folder, path))
    if has_drive(folder) or has_drive(path):
        from vlk.commands import drives

        return drives.join(folder, path)
    is_absolute = path.startswith(("~", "$"))
    joined = posixpath.normpath(path if is_absolute else posixpath.join(folder, path))
    return "" if joined == "." else joined


def _calls(command: str, allowance: Iterator[int], shell: str = "") -> list[Call]:
    parts = split(command, shell)
    if len(parts) > _MAX_CALLS:
        parts[_MAX_CALLS:] = [Part((f"#{digest(command)}",))]
    calls: list[Call] = []
    for part in parts:
        unwrapped = unwrap(part.words)
        call = Call(*unwrapped, part.redirections, part.stdin, part.joiner, written=part.words)
        if (substituted := _substituted(call)) and next(allowance, 0):
            calls += _calls(substituted, allowance)
            call = call._replace(variables=())
        script = script_of(unwrapped) or _script_on_stdin(call)
        inner = _calls(script, allowance, call.name) if script and next(allowance, 0) else []
        calls += _within(call, inner) if inner else [call]
    return calls


def _script_on_stdin(call: Call) -> str:
    is_bare_shell = is_shell(call.name) and len(call.words) == 1
    return call.stdin if is_bare_shell else ""


def _substituted(call: Call) -> str:
    """The command in `out=$(COMMAND)` or `echo "$(COMMAND)"`, which is what such a part really runs."""
    if call.words and call.name not in PRINTS:
        return ""
    value = call.words[-1] if call.words else "".join(call.variables[-1:]).partition("=")[2]
    if value.startswith("$(("):  # arithmetic
        return ""
    return value[2:-1] if (value[:2], value[-1:]) == ("$(", ")") else ""


def _within(shell: Call, inner: list[Call]) -> list[Call]:
    """The calls of a shell's script, with what was done to the shell done to them."""
    *others, last = (
        call._replace(wrappers=shell.wrappers + call.wrappers, variables=shell.variables[:20] + call.variables)
        for call in inner
    )
    joiner = last.joiner if shell.joiner == ";" else shell.joiner
    return [*others, last._replace(redirections=last.redirections + shell.redirections, joiner=joiner)]


def _with_services(pipelines: list[Pipeline]) -> tuple[Pipeline, ...]:
    """In `serve & sleep 2; curl ...` the server is a change that prepares the check."""
    runs = [index for index, each in enumerate(pipelines) if any(call.effect is Effect.RUN for call in each)]
    if runs and pipelines[runs[-1]][-1].joiner != "&":
        for index in runs:
            first, *rest = pipelines[index]
            if pipelines[index][-1].joiner == "&":
                pipelines[index] = (first._replace(effect=Effect.CHANGE), *rest)
    return tuple(pipelines)


def _judged(call: Call, feeder: Call | None) -> Call:
    if feeder and not call.stdin:
        call = call._replace(stdin=printed_text(feeder.words, feeder.stdin) or "")
    edits = edits_by(call.words, call.stdin) if call.words else None
    if edits is not None:
        return call._replace(effect=Effect.EDIT if edits else Effect.CHANGE, edits=tuple(edits))
    effect = effect_of(call.words) if call.words else Effect.NONE
    if effect is Effect.RUN and script_writes(call.words, call.stdin):
        effect = Effect.CHANGE
    if written := _files_written(call, is_fed=feeder is not None):
        return call._replace(effect=Effect.EDIT, edits=written)
    return call._replace(effect=effect)


def _files_written(call: Call, is_fed: bool) -> tuple[Edit, ...]:
    """Those that get text which the call spells out, or copies from another file."""
    text = printed_text(call.words, call.stdin)
    copies = call.name in _COPIERS and not is_fed
    if text is None and not copies:
        return ()
    targets = [call.output_file]
    if call.name == "tee":
        targets += call.words[1:]
    paths = [path for path in targets if path.lower() not in _NOWHERE and not path.startswith(("-", "/dev/"))]
    return tuple(added(path, text or "") for path in paths[:20])
