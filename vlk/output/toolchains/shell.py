"""Shells, the file utilities, git and SQL prompts."""

from collections.abc import Iterator

from vlk.model import Diagnostic, Nature, Stage
from vlk.output.diagnostics import diagnostic
from vlk.output.log import Log
from vlk.output.masks import base_name, subject_of
from vlk.text.lazy import pattern

_NOT_FOUND = pattern(
    r"\S+: command not found: (\S+)$|(?:\S+: )?(?:(?:line )?\d+: )?(?:exec: )?([^\s:]+): command not found$"
    r"|\S+: (?:line )?\d+: (?:exec: )?([^\s:]+): not found$|(?:\S+ ?: )?(?:The term )?'([^']+)' is not recognized as"
)
_FILE = pattern(
    r"([^\s:]+): (?:(?:line )?\d+: )?(?:cd: )?(?:(?:can't|cannot|failed to) [a-z ]+? )?"
    r"(?:['‘\"]([^'’\"]+)['’\"]|((?:[A-Za-z]:)?[^\s:]+))(?: for reading)?: (?:\[Errno \d+\] )?"
    r"(No such file or directory|Permission denied|Is a directory|Not a directory)$"
)
_LAUNCHERS = ("make", "gmake", "env", "xargs")  # they start a program without a shell
_SQL = pattern(
    r"(?:(?:Parse|Runtime) error(?: near line \d+)?|Error: (?:in prepare|stepping|near line \d+)"
    r"|ERROR \d+ \(\w{5}\)(?: at line \d+)?)[:,] (.+)|(?:psql:\S+ )?ERROR:  (?!\s)(?:[0-9A-Z]{5}: )?(.+)"
)


def commands(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding("not found", "is not recognized as"):
        if missing := _NOT_FOUND.match(line):
            yield _missing_command(missing[missing.lastindex or 0], line)
    for _, line in log.holding("No such file or directory", ": Permission denied", " a directory"):
        trouble = _FILE.match(line)
        if not trouble or trouble[1].lower() in ("warning", "warn", "note"):
            continue
        if trouble[1] in ("find", "du", "grep", "rg") and "No such" not in line:
            continue  # a walk through the disk meets closed doors, and goes on
        path = (trouble[2] or trouble[3]).replace("\\", "/").removeprefix("./")
        if "No such" in line and base_name(trouble[1]).partition("[")[0] in _LAUNCHERS:
            yield _missing_command(path, line)
            continue
        kind = "file:missing" if "No such" in line else "file:denied" if "denied" in line else "file:wrong-type"
        subject = subject_of(path) if path.startswith("/") or path[1:2] == ":" else path
        yield diagnostic(kind, "", line, "file error", Nature.SETUP, Stage.START, path, subject)


def _missing_command(path: str, line: str) -> Diagnostic:
    return diagnostic("shell:not-found", "command not found", line, "missing command", subject=base_name(path))


def conflicts(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding("CONFLICT ("):
        if line.startswith("CONFLICT ("):
            message = line.partition("): ")[2]
            path = message.partition("Merge conflict in ")[2] or message.partition(" ")[0]
            yield diagnostic("git:conflict", "", line, "git conflict", path=path, subject=path)
    for _, line in log.holding("rejected] "):
        if line.startswith("! ["):
            yield diagnostic("git:rejected", line.partition("-> ")[2].partition(" (")[0], line, "git push")


def sql(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding(" error", "Error: ", "ERROR"):
        if (error := _SQL.match(line)) and " on line " not in line:
            message = error[1] or error[2]
            start, _, code = message.rpartition(" (")
            yield diagnostic("sql:error", start if code.rstrip(")").isdigit() else message, line, "SQL error")
