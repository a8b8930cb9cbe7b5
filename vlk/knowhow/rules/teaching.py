"""From a rule to a fact: whether it may be taught, whose it is, and the line that says it."""

from collections.abc import Iterator, Mapping

from vlk.commands.programs import Effect, effect_of
from vlk.commands.safety import Hazard, cache_folder, hazard, hazards, is_remote
from vlk.commands.waivers import is_safeguard, waives
from vlk.commands.wrappers import names
from vlk.knowhow.rules.corrections import MISSING, SYSTEM, Correction, Trap
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.recipes import Recipe, purpose_of
from vlk.knowhow.rules.statements import MAX_TEXT, correction_line, recipe_line
from vlk.knowhow.rules.words import BACKTICKS, holds_any, is_scratch, spelled
from vlk.lean import Any
from vlk.model import MACHINE, Fact
from vlk.secrets.redact import is_secret_file, redact
from vlk.secrets.scan import REDACTED

_SYSTEM_TOOLS = names("git gh curl tar xargs timeout base64 mktemp cp mv patch")
_DIFFERENCE_ALONE = (Trap.FLAG, Trap.ROUTE, Trap.COUNT, Trap.QUOTING)


def objection(rule: Correction | Recipe) -> str:
    """Why a rule must not be taught, or an empty string."""
    return next(filter(None, _objections(rule)), "")


def adds_hazard(failed: Form, passed: Form) -> bool:
    """Whether the later call may owe its pass to something that is never taught."""
    if passed.is_tool:
        return False
    before, after = (set(hazards(spelled([*form.setting, *form.words]))) for form in (failed, passed))
    return bool(after - before - {Hazard.PUBLISHES})


def is_the_machines(rule: Correction) -> bool:
    """Whether its remedy uses nothing of the project."""
    if rule.trap in (Trap.QUOTING, Trap.TOOL) or rule.note == SYSTEM:
        return True
    if rule.note == MISSING:
        return "/" not in rule.right
    was_rejected = "".join(rule.errors[:1]).startswith(("argument ", "count"))
    if rule.trap not in (Trap.FLAG, Trap.COUNT) or not was_rejected:
        return False
    return rule.head[0] in _SYSTEM_TOOLS or _only_looks(rule)


def fact_of(rule: Correction | Recipe, project: str, line: str, now: float) -> Fact:
    new = Fact(0, project, "recipe", rule.key, "", "", line, "", (), True, "live", 1, None, 0, "", now, fields_of(rule))
    if isinstance(rule, Recipe):
        return new._replace(kind=rule.purpose, subject=rule.command, statement=recipe_line(rule))
    new = new._replace(type="correction", kind=rule.trap, subject=rule.subject, statement=correction_line(rule))
    return new._replace(project=MACHINE) if is_the_machines(rule) else new


def fields_of(rule: Correction | Recipe) -> Mapping[str, Any]:
    """The rule as JSON, less what is at its default."""
    defaults = rule._field_defaults
    given = {name: value for name, value in rule._asdict().items() if value != defaults.get(name)}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in given.items()}


def _objections(rule: Correction | Recipe) -> Iterator[str]:
    if isinstance(rule, Recipe):
        yield from map(_unquotable, (rule.command, rule.folder))
        yield hazard(rule.command)
        return
    wrong = () if rule.wrong == BACKTICKS else (rule.wrong,)
    yield from map(_unquotable, (*wrong, rule.right, rule.folder, rule.target, *rule.head, *rule.aim))
    match rule.trap:
        case Trap.PATH:
            yield from map(_path_hazard, (rule.wrong, rule.right))
        case Trap.FOLDER:
            yield from map(_path_hazard, (rule.folder, rule.right))
            yield hazard(rule.wrong)
        case Trap.LEFTOVER:
            yield _path_hazard(rule.right) if cache_folder(rule.right) else Hazard.DESTROYS
        case Trap.POLICY:
            yield hazard(rule.right)
            yield from _ways_round(rule)
        case _:
            yield from _command_hazards(rule)


def _command_hazards(rule: Correction) -> Iterator[str]:
    if any(map(is_scratch, rule.right.split())):
        yield "it uses a scratch path"
    if any(map(is_safeguard, _dropped(rule))):
        yield Hazard.BYPASS
    if rule.trap == Trap.VARIABLE:
        yield hazard(f"{rule.right} {rule.wrong}")
    elif rule.trap in _DIFFERENCE_ALONE:
        tolerated = {Hazard.PUBLISHES} if is_remote(rule.head[:1]) else set()  # only the spelling is told
        yield from sorted(set(hazards(f"{spelled(rule.head)} {rule.right}")) - tolerated)
    else:
        yield hazard(rule.right)


def _dropped(rule: Correction) -> list[str]:
    """The flags and launchers that the right form is without, if its program does more than look."""
    words = set(rule.wrong.split()) - set(rule.right.split()) - set(rule.aim)
    if not rule.head or _only_looks(rule):
        return []
    if purpose_of(rule.head) == "test":
        words.discard("-n")  # the number of workers, and no dry run
    return [word for word in words if word.startswith("-") or rule.trap == Trap.WRAPPER]


def _only_looks(rule: Correction) -> bool:
    return effect_of(rule.head) is Effect.LOOK


def _unquotable(text: str) -> str:
    if len(text) > MAX_TEXT or not text.replace("`", "\n").isprintable():
        return "it cannot be quoted on one short line"
    return Hazard.SECRET if REDACTED in redact(text) else ""


def _path_hazard(path: str) -> str:
    if holds_any(path, ";|&<>$") or path.count(" ") > 1:
        return "its path could be read as a command or a sentence"
    return Hazard.SECRET if is_secret_file(path) else ""


def _ways_round(rule: Correction) -> Iterator[str]:
    """A refusal may name what it refused, but no way round itself."""
    words = {word.strip("`'\".,;:()") for word in rule.note.split()} - {*rule.marks, *rule.head}
    if "sudo" in words or any(map(waives, words)):
        yield Hazard.BYPASS
    for command in rule.note.split("`")[1::2]:
        if rule.wrong not in command and command not in rule.wrong:
            yield hazard(command)
