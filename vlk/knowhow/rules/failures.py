"""The complaints of a step that went wrong, where no line names a word of the call."""

from collections.abc import Sequence

from vlk.commands.pipelines import join_path
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.forms import Form, is_flag, name_of, relative
from vlk.model import Diagnostic, Nature, Reading, Stage, Step

_MISSING = ("does not exist", "no such file", "file not found", "path not found", "not a valid directory", "enoent")
_WAITING = ("in progress", "try again", "not ready", "not yet", "rate limit", "temporar", "timed out", "already")
_SCRATCH = ("tmp", "temp", ".tmp", ".cache")
_OFFERS = (
    "did you mean",
    "similar command",
    "similar name",
    "similar argument",
    "perhaps you meant",
    "maybe you meant",
)
_SHORT = 600  # characters of an output that is nothing but an error


def complaints_of(
    step: Step,
    reading: Reading,
    forms: Sequence[Form],
    root: str,
    pointed: Sequence[Complaint],
    nothing_ran: Sequence[str],
) -> list[Complaint]:
    if step.refusal:
        text = " ".join(step.output[:1000].rpartition("hook error: ")[2].rpartition("]: ")[2].split())
        named = [form for form in forms if names_word(text, form.core[0])]
        return [Complaint(About.POLICY, "", text, named[0] if named else _at_fault(forms, text))]
    if step.tool != "shell":
        return _of_tool(step, forms[0])
    if pointed:
        return list(pointed)
    working = [form for form in forms if form.effect in ("run", "record")]
    leftovers = [Complaint(About.LEFTOVER, place, "", working[-1]) for place in _scratch_in(step, root) if working]
    about, line = _headline(step, reading, nothing_ran)
    return [*leftovers, Complaint(about, "", line, _at_fault(forms, line))] if line else leftovers


def offer_in(output: str) -> str:
    lower = output[:2000].lower()
    at = min((lower.find(phrase) for phrase in _OFFERS if phrase in lower), default=len(lower))
    return " ".join(output[:2000][at:].split()[:12])


def names_word(text: str, word: str) -> bool:
    """Whether a word of the text starts with this one, as `library` does with `lib`."""
    pieces = "".join(each if each.isalnum() or each in "-_" else " " for each in text.lower()).split()
    stem = word.lower().lstrip("-")
    return word in pieces or (len(stem) > 2 and any(piece.lstrip("-").startswith(stem) for piece in pieces))


def named_flags(form: Form, line: str) -> list[str]:
    return [word for word in form.core[1:] if is_flag(word) and names_word(line, name_of(word))]


def _of_tool(step: Step, form: Form) -> list[Complaint]:
    line = step.output[:_SHORT].strip().partition("\n")[0]
    is_missing = any(phrase in line.lower() for phrase in _MISSING) and "spawn" not in line
    return [Complaint(About.PATH, form.words[1], line, form)] if is_missing and form.words[1] else []


def _headline(step: Step, reading: Reading, nothing_ran: Sequence[str]) -> tuple[About, str]:
    lines = [line.strip() for line in step.output[:4000].splitlines() if line.strip()]
    if len(step.output) < 1000:
        for line in lines:
            if any(phrase in line.lower() for phrase in nothing_ran):
                return About.NOTHING_RAN, line
    if reading.failure:
        first = reading.failure.diagnostics[0]
        return _about(first), first.line
    own = [line for line in lines if line.partition(": ")[0] in step.command.split()]
    line = "".join((own or lines)[:1]) if len(step.output) < _SHORT else ""
    return About.WAITING if _waits(line) else About.START, line


def _about(diagnostic: Diagnostic) -> About:
    if _waits(diagnostic.line) and diagnostic.nature is not Nature.TEST:
        return About.WAITING
    if diagnostic.nature is Nature.SETUP:
        return About.START
    reached_code = diagnostic.nature in (Nature.TEST, Nature.BUILD, Nature.CRASH) or diagnostic.stage is Stage.TEST
    return About.CODE if reached_code else About.START


def _waits(line: str) -> bool:
    return any(phrase in line.lower() for phrase in _WAITING)


def _at_fault(forms: Sequence[Form], line: str) -> Form | None:
    """The one run of the line that can have failed."""
    runs = [form for form in forms if form.effect != "none"]
    named = [form for form in runs if named_flags(form, line)]
    working = [form for form in runs if not form.only_looks]
    return next((each[0] for each in (working, named, runs) if len(each) == 1), None)


def _scratch_in(step: Step, root: str) -> list[str]:
    """The project's scratch folders that the output names files in, unless the command names them too."""
    places: dict[str, None] = {}
    for word in f"{step.output[:4000]} {step.output[-4000:]}".split():
        if any(f"{name}/" in word for name in _SCRATCH):
            parts = relative(join_path(step.folder, word.strip("\"'()[],:")), root).split("/")
            if parts[0] in _SCRATCH and len(parts) > 2:
                places["/".join(parts[:2])] = None
    return [place for place in places if place not in step.command][:1]
