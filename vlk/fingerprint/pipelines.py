"""Reads a command as a series of pipelines, each with its folder and its effect."""

import posixpath
from functools import lru_cache
from typing import NamedTuple

from vlk.fingerprint.programs import MOVES, Effect, effect_of
from vlk.fingerprint.shell_edits import added, edits_by, printed_text, script_writes
from vlk.fingerprint.shell_words import Part, split
from vlk.fingerprint.wrappers import is_shell, program_name, script_of, unwrap
from vlk.model import Edit

_MAX_SHELLS = 3  # shells within shells
_MAX_CALLS = 500
_MAX_PATH = 4096
_STDOUT = frozenset({">", ">>", ">|", ">&", "1>", "1>>", "&>", "&>>", "*>"})
_NOWHERE = frozenset({"/dev/null", "nul", "$null"})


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
    for call in _calls(command, _MAX_SHELLS):
        calls.append(_judged(call._replace(folder=folders[1]), calls[-1] if calls else None))
        if call.joiner != "|":
            pipelines.append(tuple(calls))
            calls = []
        if call.name in ("popd", "pop-location") or call.words == ("cd", "-"):
            folders.reverse()
        elif call.name in MOVES:
            folders = [folders[1], join_path(folders[1], call.words[-1] if len(call.words) > 1 else "~")]
    return (*pipelines, tuple(calls)) if calls else tuple(pipelines)


def join_path(folder: str, path: str) -> str:
    """Joins by the text alone, the same way on every system."""
    folder, path = (each[:_MAX_PATH].replace("\\", "/").replace("\n", " ") for each in (folder, path))
    if path.startswith(("/", "~", "$")) or path[1:2] == ":":
        folder = ""
    joined = "/".join(each for each in (folder.rstrip("/") if path else folder, path) if each)
    if folder == "/" and path:
        joined = "/" + joined
    normal = posixpath.normpath(joined.replace("\0", ""))
    return "" if normal == "." else normal


def _calls(command: str, shells: int) -> list[Call]:
    parts = split(command)
    if len(parts) > _MAX_CALLS:
        parts[_MAX_CALLS // 2 : -_MAX_CALLS // 2] = []
    calls: list[Call] = []
    for part in parts:
        call = _call(part)
        script = script_of(unwrap(part.words)) or (call.stdin if is_shell(call.name) and len(call.words) == 1 else "")
        inner = _calls(script, shells - 1) if script and shells and len(calls) < _MAX_CALLS else []
        if not inner:
            calls.append(call)
            continue
        inner = [
            each._replace(wrappers=call.wrappers + each.wrappers, variables=call.variables + each.variables)
            for each in inner
        ]
        last = inner.pop()
        joiner = last.joiner if call.joiner == ";" else call.joiner
        calls += [*inner, last._replace(redirections=last.redirections + call.redirections, joiner=joiner)]
    return calls


def _call(part: Part) -> Call:
    return Call(*unwrap(part.words), part.redirections, part.stdin, part.joiner)


def _judged(call: Call, feeder: Call | None) -> Call:
    if feeder and not call.stdin:
        call = call._replace(stdin=printed_text(feeder.words, feeder.stdin) or "")
    edits = edits_by(call.words, call.stdin) if call.words else None
    if edits is not None:
        return call._replace(effect=Effect.EDIT if edits else Effect.CHANGE, edits=tuple(edits))
    effect = effect_of(call.words) if call.words else Effect.NONE
    if effect is Effect.RUN and script_writes(call.words, call.stdin):
        effect = Effect.CHANGE
    text = printed_text(call.words, call.stdin)
    targets = [call.output_file, *(call.words[1:] if call.name == "tee" else ())]
    paths = [path for path in targets if path and path.lower() not in _NOWHERE and not path.startswith(("-", "/dev/"))]
    if paths and (
        text is not None
        or (effect is Effect.LOOK and not feeder and call.name in ("cat", "sed", "awk", "head", "tail"))
    ):
        return call._replace(effect=Effect.EDIT, edits=tuple(added(path, text or "") for path in paths[:20]))
    return call._replace(effect=effect)
