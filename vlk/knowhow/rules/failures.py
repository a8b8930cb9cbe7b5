"""The complaints of a step that went wrong, or may have."""

from collections.abc import Sequence

from vlk.commands.pipelines import join_path
from vlk.knowhow.rules.complaints import MAX_LINE, NOTHING_RAN, SHORT, About, Complaint
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.pointing import Pointing
from vlk.knowhow.rules.words import holds_any, is_flag, name_of, relative
from vlk.model import Diagnostic, Nature, Reading, Stage, Step
from vlk.secrets.redact import safe, safe_start

_MISSING = ("does not exist", "no such file", "file not found", "path not found", "not a valid directory", "enoent")
_WAITING = ("in progress", "try again", "not ready", "not yet", "rate limit", "temporar", "timed out", "already")
_SCRATCH = ("tmp/", "temp/", ".tmp/", ".cache/")
_OFFERS = ("did you mean", "similar command", "similar name", "similar argument", "you meant")
_VIEWERS = ("cat", "head", "tail", "less", "bat")


def complaints_of(
    step: Step, reading: Reading, forms: Sequence[Form], root: str, failed: bool
) -> tuple[Complaint, ...]:
    found = _complaints(step, reading, forms, root, failed)
    return tuple(each._replace(line=safe(each.line)[:MAX_LINE]) for each in found)


def offer_in(output: str) -> str:
    """What the error itself suggests."""
    lower = output[: 2 * SHORT].lower()
    at = min((lower.find(phrase) for phrase in _OFFERS if phrase in lower), default=len(output))
    return " ".join(safe_start(output[at:], MAX_LINE).split()[:12])


def names_word(text: str, word: str) -> bool:
    """Whether the text has this word, or one that starts with it, as `library` does with `lib`."""
    pieces = text.lower().translate(dict.fromkeys(map(ord, "`'\"‘’“”.,:;!?=/()[]"), " ")).split()
    stem = word.lower().lstrip("-")
    if len(stem) < 3:
        return word in pieces
    return any(piece.lstrip("-").startswith(stem) for piece in pieces)


def named_flags(form: Form, line: str) -> list[str]:
    return [word for word in filter(is_flag, form.core) if names_word(line, name_of(word))]


def _complaints(step: Step, reading: Reading, forms: Sequence[Form], root: str, failed: bool) -> list[Complaint]:
    if step.refusal:
        text = " ".join(safe_start(step.output, SHORT).split())
        named = (form for form in forms if names_word(text, form.core[0]))
        return [Complaint(About.POLICY, "", text, next(named, _at_fault(forms, text)))]
    if step.tool != "shell":
        return _of_tool(step, forms[0])
    if _only_shows(step, forms):
        return []
    if pointed := Pointing(step.output, forms, step.command, root).complaints(failed):
        return pointed
    if not failed:
        return []
    found = _leftovers(step, forms, root)
    about, line = _headline(step, reading)
    if line:
        found.append(Complaint(about, "", line, _at_fault(forms, line)))
    return found


def _only_shows(step: Step, forms: Sequence[Form]) -> bool:
    """One program printed a file and said that all went well, so any complaint in the output is the file's."""
    return (step.exit_code, len(forms)) == (0, 1) and forms[0].program in _VIEWERS


def _of_tool(step: Step, form: Form) -> list[Complaint]:
    line, path = step.output[:SHORT].strip().partition("\n")[0], form.words[1]
    if not path or "spawn" in line:  # what is missing then is the host's own helper
        return []
    return [Complaint(About.PATH, path, line, form)] if holds_any(line.lower(), _MISSING) else []


def _headline(step: Step, reading: Reading) -> tuple[About, str]:
    lines = list(filter(None, map(str.strip, step.output.splitlines()))) if len(step.output) <= SHORT else []
    for line in lines:
        if holds_any(line.lower(), NOTHING_RAN):
            return About.NOTHING_RAN, line
    if reading.failure:
        first = reading.failure.diagnostics[0]
        return _about(first, step.command), first.line
    own = [line for line in lines if _is_signed(line, step.command)]
    line = next(iter(own + lines), "")
    return _before_code(line), line


def _is_signed(line: str, command: str) -> bool:
    """A program complains in its own name."""
    return line.partition(": ")[0] in command.split()


def _about(diagnostic: Diagnostic, command: str) -> About:
    match diagnostic.nature, diagnostic.stage:
        case Nature.SETUP, _:
            return _before_code(diagnostic.line)
        case (Nature.TEST | Nature.BUILD | Nature.CRASH, _) | (_, Stage.TEST):
            return About.CODE
        case Nature.OTHER, _ if diagnostic.path and not _is_signed(diagnostic.line, command):  # a linter's finding
            return About.CODE
    return _before_code(diagnostic.line)


def _before_code(line: str) -> About:
    return About.WAITING if holds_any(line.lower(), _WAITING) else About.START


def _at_fault(forms: Sequence[Form], line: str) -> Form | None:
    """The one run of the line that can have failed."""
    runs = [form for form in forms if form.effect != "none"]
    named = [form for form in runs if named_flags(form, line)]
    working = [form for form in runs if form.works]
    return next((each[0] for each in (working, named, runs) if len(each) == 1), None)


def _leftovers(step: Step, forms: Sequence[Form], root: str) -> list[Complaint]:
    """The scratch folder of the project that the output names files in, unless the command names it too."""
    checks = [form for form in forms if form.effect in ("run", "record")]
    ends = f"{step.output[:4000]} {step.output[-4000:]}"
    words = ends.split() if checks and holds_any(ends, _SCRATCH) else []
    for word in (word for word in words if holds_any(word, _SCRATCH)):
        path = relative(join_path(step.folder, word.strip("\"'()[],:")), root)
        if not path.startswith(_SCRATCH) or path.count("/") < 2:
            continue
        place = safe("/".join(path.split("/")[:2]))
        if place not in step.command:
            return [Complaint(About.LEFTOVER, place, "", checks[-1])]
    return []
