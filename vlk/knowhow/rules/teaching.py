"""From a rule to a fact: whether it may be taught, whose it is, and the line that says it."""

from collections.abc import Mapping

from vlk.commands.programs import Effect, effect_of
from vlk.commands.safety import Hazard, cache_folder, hazard, hazards, is_remote, is_safeguard, waives
from vlk.commands.wrappers import names
from vlk.knowhow.rules.corrections import MISSING, SYSTEM, Correction, Trap
from vlk.knowhow.rules.forms import BACKTICKS, Form, is_scratch, spelled
from vlk.knowhow.rules.recipes import Recipe
from vlk.lean import Any
from vlk.model import MACHINE, Fact, FactType
from vlk.secrets.redact import is_secret_file, redact

_MAX_TEXT = 160
_SYSTEM_TOOLS = names("git gh curl tar xargs timeout base64 mktemp cp mv patch")
_INTERPRETERS = names("python python3 node ruby php perl bash sh")
_DIFFERENCE_ALONE = (Trap.FLAG, Trap.ROUTE, Trap.COUNT, Trap.QUOTING)
_TITLES = {"test": "Tests", "build": "Build", "lint": "Lint", "type-check": "Type check", "format": "Format"}


def objection(rule: Correction | Recipe) -> str:
    """Why a rule must not be taught, or an empty string."""
    if isinstance(rule, Recipe):
        return _unquotable(rule.command, rule.folder) or hazard(rule.command)
    wrong = "" if rule.wrong == BACKTICKS else rule.wrong
    return _unquotable(wrong, rule.right, rule.folder, rule.target, *rule.head, *rule.aim) or _hazard_of(rule)


def adds_hazard(failed: Form, passed: Form) -> bool:
    """Whether the later call may owe its pass to something that is never taught."""
    before, after = (set(hazards(spelled([*form.setting, *form.words]))) for form in (failed, passed))
    return passed.effect != "tool" and bool(after - before - {Hazard.PUBLISHES})


def is_the_machines(rule: Correction) -> bool:
    """Whether its remedy uses nothing of the project."""
    if rule.trap in (Trap.QUOTING, Trap.TOOL) or rule.note == SYSTEM:
        return True
    if rule.note == MISSING:
        return "/" not in rule.right
    if rule.trap not in (Trap.FLAG, Trap.COUNT) or not "".join(rule.errors[:1]).startswith(("argument ", "count")):
        return False
    return "/" not in rule.head[0] and (rule.head[0] in _SYSTEM_TOOLS or effect_of(rule.head[:1]) is Effect.LOOK)


def fact_of(rule: Correction | Recipe, project: str, line: str, now: float) -> Fact:
    type: FactType = "recipe" if isinstance(rule, Recipe) else "correction"
    if isinstance(rule, Recipe):
        about = (rule.key, rule.purpose, rule.command, line, _recipe_line(rule))
    else:
        about = (rule.key, rule.trap, rule.subject, line, _correction_line(rule))
        project = MACHINE if is_the_machines(rule) else project
    return Fact(0, project, type, *about, (), True, "live", 1, None, 0, "", now, fields_of(rule))


def fields_of(rule: Correction | Recipe) -> Mapping[str, Any]:
    """The rule as JSON, less what is at its default."""
    defaults = rule._field_defaults
    given = {name: value for name, value in rule._asdict().items() if value != defaults.get(name)}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}


def _unquotable(*texts: str) -> str:
    if any(len(text) > _MAX_TEXT or "`" in text or not text.isprintable() for text in texts):
        return "it cannot be quoted on one short line"
    joined = " ".join(texts)
    return Hazard.SECRET if "[REDACTED]" in redact(joined) else ""


def _hazard_of(rule: Correction) -> str:
    match rule.trap:
        case Trap.PATH | Trap.FOLDER:
            return _path_hazard(rule.right) or _path_hazard(rule.folder or rule.wrong)
        case Trap.LEFTOVER:
            return _path_hazard(rule.right) if cache_folder(rule.right) else Hazard.DESTROYS
        case Trap.POLICY:
            return hazard(rule.right) or _refusal_hazard(rule)
        case Trap.VARIABLE:
            return hazard(f"{rule.right} {rule.wrong}")
    if any(is_scratch(word) for word in rule.right.split() if "$" not in word):
        return "it uses a scratch path"
    dropped = set(rule.wrong.split()) - set(rule.right.split()) - set(rule.aim)
    if rule.trap != Trap.TOOL and any(is_safeguard(word) for word in dropped if _holds_back(word, rule)):
        return Hazard.BYPASS
    if rule.trap not in _DIFFERENCE_ALONE:
        return hazard(rule.right)
    found = set(hazards(f"{spelled(rule.head)} {rule.right}"))
    if is_remote(rule.head[:1]):
        found.discard(Hazard.PUBLISHES)  # only the spelling is told
    return min(found, default="")


def _holds_back(word: str, rule: Correction) -> bool:
    """A flag or a launcher, of a program that does more than look."""
    is_option = word.startswith("-") or rule.trap == Trap.WRAPPER
    return is_option and effect_of(rule.head or ("",)) is not Effect.LOOK


def _path_hazard(path: str) -> str:
    if any(mark in path for mark in ";|&<>$") or path.count(" ") > 1:
        return "its path could be read as a command or a sentence"
    return Hazard.SECRET if is_secret_file(path) else ""


def _refusal_hazard(rule: Correction) -> str:
    """A refusal may name what it refused, but no way round itself."""
    words = (word.strip("`'\".,;:()") for word in rule.note.split())
    ways = [word for word in words if (waives(word) or word == "sudo") and word not in (*rule.marks, *rule.head)]
    commands = [each for each in rule.note.split("`")[1::2] if rule.wrong not in each and each not in rule.wrong]
    return Hazard.BYPASS if ways else next(filter(None, map(hazard, commands)), "")


def _recipe_line(recipe: Recipe) -> str:
    place = f" in `{recipe.folder}/`" if recipe.folder else ""
    return f"{_TITLES[recipe.purpose]}: `{recipe.command}`{place}" + " (takes minutes)" * recipe.slow


def _correction_line(rule: Correction) -> str:
    wrong, right = rule.wrong, rule.right
    script = f" {spelled([rule.target])}" if rule.target and wrong in _INTERPRETERS else ""
    match rule.trap:
        case Trap.PROGRAM | Trap.WRAPPER if rule.note == MISSING:
            return f"`{wrong}` is not on the PATH; " + (f"use `{right}`" if right else "drop it")
        case Trap.WRAPPER if wrong.endswith(f" {right}"):
            return f"`{wrong}` fails; drop `{wrong.removesuffix(right).strip()}`"
        case Trap.WRAPPER:
            return f"`{wrong}{script}` fails; run it as `{right}{script}`"
        case Trap.VARIABLE:
            return f"`{wrong}{script}` fails; `{right} {wrong}{script}` works"
        case Trap.FLAG:
            return _flag_line(rule, script)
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
            fails = "may fail as not ready yet" if rule.at_times else "fails"
            return f"`{wrong}` {fails}; `{spelled(rule.aim)}` with the path `{right}` works"
        case Trap.TOOL:
            return f"`{wrong}` fails in this shell; the {right} tool works" + " with a glob pattern" * (
                rule.head[0] in ("find", "fd")
            )
        case Trap.LEFTOVER:
            return f"Files left in `{right}/` make checks fail; clear what the errors name in `{right}/`"
        case Trap.POLICY:
            return f"A policy refuses `{wrong}`: “{rule.note[:_MAX_TEXT]}”" + f"; `{right}` works" * bool(right)
    place = f" in {_place(rule.folder)}" if rule.folder else ""
    return f"`{wrong}{script}` fails{place}; `{right}{script}` works"


def _flag_line(rule: Correction, script: str) -> str:
    if rule.adds and rule.note != SYSTEM:
        place = f" for `{rule.marks[0]}`" if rule.marks else ""
        return f"`{rule.wrong}{script}` fails{place}; add `{rule.right}`"
    if rule.right:
        return f"`{rule.wrong}` fails; `{spelled(rule.head)} {rule.right}` works"
    return f"`{rule.wrong}` fails; drop `{rule.marks[0]}`"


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
    if not rule.right:
        return f"`{rule.wrong}` does not exist"
    return f"`{rule.wrong}` does not exist; {'look in' if rule.right.endswith('/') else 'it is'} `{rule.right}`"


def _place(folder: str) -> str:
    return f"`{folder}/`" if folder else "the repository root"
