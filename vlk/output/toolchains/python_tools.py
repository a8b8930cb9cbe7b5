"""mypy, ruff and the linters that share its codes, and pip."""

from collections.abc import Iterator

from vlk.model import Diagnostic, Nature, Stage
from vlk.output.diagnostics import build_error, diagnostic
from vlk.output.log import Log
from vlk.output.masks import base_name
from vlk.text.lazy import pattern

_MYPY = pattern(r"(\S+\.pyi?)(?::\d+)+: error: (.*)")
_LINT = pattern(
    r"(?:(\S+\.(?:pyi?|ipynb)):\d+:\d+: |(\d+:\d+ +))?"
    r"((?![CRW]\d{4})[A-Z]{1,5}\d{3,4}|invalid-syntax):? (?:\[\*\] )?(.+)"
)
_REQUIREMENT = pattern(
    r"ERROR: (?:No matching distribution found for|Could not find a version that .*? requirement) ([\w.-]+)"
)


def mypy(log: Log) -> Iterator[Diagnostic]:
    for index, line in log.holding(": error:"):
        if error := _MYPY.match(f"{line} "):
            message = error[2].strip()
            if "  [" not in message:
                message = " ".join([message, *_wrapped(log.lines[index + 1 : index + 7])])
            # The code is left out, because a flag hides it.
            yield build_error("mypy:error", message.partition("  [")[0], line, "mypy error", error[1])


def lint(log: Log) -> Iterator[Diagnostic]:
    for index, line in enumerate(log.lines):
        if not any(map(_is_code, line.split(None, 2)[:2])) or not (problem := _LINT.match(line.strip())):
            continue
        path, grouped, code, message = problem.groups("")
        below = next(iter(log.after(index, 1)), "")
        if not path and below.startswith("--> "):
            path = below[4:].partition(":")[0]
        if "`" in message.partition(": ")[0]:  # the short formats add the label that the long one shows below
            message = message.partition(": `")[0]
        if code == "E999":  # the parser's words shift with each attempt at mending one file
            message = f"syntax error in {base_name(path)}"
        if path or grouped:
            yield build_error(f"lint:{code}", message, line, "Python linter", path)


def pip(log: Log) -> Iterator[Diagnostic]:
    missing = {match[1]: line for _, line in log.holding("ERROR: ") if (match := _REQUIREMENT.match(line))}
    for requirement, line in missing.items():
        name = requirement.lower().replace("_", "-")
        yield diagnostic("pip:no-distribution", name, line, "pip", Nature.SETUP, Stage.START, subject=name)


def _is_code(word: str) -> bool:
    return (word[0].isupper() and word.rstrip(":")[-3:].isdigit()) or word == "invalid-syntax:"


def _wrapped(below: list[str]) -> list[str]:
    """The rest of a message that `--pretty` wraps, which then shows the source and a caret."""
    caret = next((index for index, line in enumerate(below) if line.lstrip().startswith("^")), 0)
    rest = below[: max(caret - 1, 0)]
    return [] if any(".py:" in line for line in rest) else [f" {line}" if line[:1] == "[" else line for line in rest]
