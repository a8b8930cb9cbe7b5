"""The one line that says a correction or a recipe. It is the fact's statement, and what an agent is told."""

from vlk.knowhow.rules.corrections import MISSING, SYSTEM, Correction, Trap
from vlk.knowhow.rules.forms import INTERPRETERS
from vlk.knowhow.rules.recipes import Recipe, picks_a_package
from vlk.knowhow.rules.words import BACKTICKS, spelled

MAX_TEXT = 160  # characters of each part
_TITLES = {"test": "Tests", "build": "Build", "lint": "Lint", "type-check": "Type check", "format": "Format"}


def recipe_line(recipe: Recipe) -> str:
    line = f"{_TITLES[recipe.purpose]}: `{recipe.command}`{_within(recipe.folder)}"
    if picks_a_package(recipe):
        line += " for one package"
    return f"{line} (takes minutes)" if recipe.slow else line


def correction_line(rule: Correction) -> str:
    wrong, right, script = rule.wrong, rule.right, _script(rule)
    fails = "may fail" if rule.at_times else "fails"
    match rule.trap:
        case Trap.PROGRAM if rule.note == MISSING:
            return f"`{wrong}` is not on the PATH; use `{right}`"
        case Trap.WRAPPER if rule.note == MISSING:
            return f"`{wrong}` is not on the PATH; drop it"
        case Trap.WRAPPER if wrong.endswith(f" {right}"):
            return f"`{wrong}` fails; drop `{wrong.removesuffix(right).strip()}`"
        case Trap.WRAPPER:
            return f"`{wrong}{script}` {fails}; run it as `{right}{script}`"
        case Trap.VARIABLE:
            return f"`{wrong}{script}` {fails}; `{right} {wrong}{script}` works"
        case Trap.FLAG:
            return _flag_line(rule)
        case Trap.COUNT:
            return f"`{wrong}` takes {rule.note}"
        case Trap.FOLDER:
            return f"`{wrong}` fails in {_place(rule.folder)}; run it from {_place(right)}"
        case Trap.QUOTING:
            return _quoting_line(rule)
        case Trap.PATH:
            return _path_line(rule)
        case Trap.ROUTE if rule.head == rule.aim:
            return f"`{spelled(rule.head)}` finds nothing at `{wrong}`; the path is `{right}`"
        case Trap.ROUTE:
            why = " as not ready yet" if rule.at_times else ""
            return f"`{wrong}` {fails}{why}; `{spelled(rule.aim)}` with the path `{right}` works"
        case Trap.TOOL if rule.head[0] in ("find", "fd"):
            return f"`{wrong}` fails in this shell; the {right} tool works with a glob pattern"
        case Trap.TOOL:
            return f"`{wrong}` fails in this shell; the {right} tool works"
        case Trap.LEFTOVER:
            return f"Files left in `{right}/` make checks fail; clear what the errors name in `{right}/`"
        case Trap.POLICY:
            line = f"A policy refuses `{wrong}`: “{rule.note[:MAX_TEXT]}”"
            return f"{line}; `{right}` works" if right else line
    return f"`{wrong}{script}` {fails}{_within(rule.folder)}; `{right}{script}` works"


def _script(rule: Correction) -> str:
    """An interpreter alone names no command, until the trap has been met with a second script."""
    if rule.target and rule.wrong in INTERPRETERS:
        return f" {spelled([rule.target])}"
    return ""


def _flag_line(rule: Correction) -> str:
    if not rule.right:
        return f"`{rule.wrong}` fails; drop `{rule.marks[0]}`"
    if not rule.adds or rule.note == SYSTEM:
        return f"`{rule.wrong}` fails; `{spelled(rule.head)} {rule.right}` works"
    place = "".join(f" for `{path}`" for path in rule.marks[:1])
    return f"`{rule.wrong}{_script(rule)}` fails{place}; add `{rule.right}`"


def _quoting_line(rule: Correction) -> str:
    shape, shell = rule.wrong, f"The shell is {rule.note}"
    if shape == BACKTICKS:
        return "The shell runs backticks that stand in double quotes; put such text in single quotes"
    if shape == "?":
        return f"{shell}: quote a URL that holds `?`, as in `{rule.right} '…?…'`"
    if shape == "[]":
        return f"{shell}: quote an argument that holds brackets, as in `{rule.right} '…[…]'`"
    return f"{shell}: quote globs, as in `{shape.removesuffix('*')}'*…'`"


def _path_line(rule: Correction) -> str:
    line = f"`{rule.wrong}` does not exist"
    if rule.right.endswith("/"):
        return f"{line}; look in `{rule.right}`"
    if rule.right:
        return f"{line}; it is `{rule.right}`"
    return line if "/" in rule.wrong else f"{line} in the repository root"


def _within(folder: str) -> str:
    return f" in `{folder}/`" if folder else ""


def _place(folder: str) -> str:
    return f"`{folder}/`" if folder else "the repository root"
