"""What know-how needs of a step: the forms that it ran, and how they fared."""

import json
from collections.abc import Sequence

from vlk.commands.pipelines import join_path
from vlk.knowhow.rules.complaints import MAX_LINE, About, Complaint, pointed_in
from vlk.knowhow.rules.forms import Form, form_from, forms_of, relative
from vlk.lean import Any
from vlk.model import Reading, Step
from vlk.secrets.redact import names_secret_file, safe
from vlk.tuples import NamedTuple

_PATH_KEYS = ("path", "file_path", "filePath", "dir_path", "absolute_path", "directory")
_NOTHING_RAN = ("no tests found", "matched no packages", "no tests ran", "no test files found", "no packages to test")


class Outcome(NamedTuple):
    forms: tuple[Form, ...] = ()
    complaints: tuple[Complaint, ...] = ()
    passed: bool = False
    folder: str = ""  # where the shell stood, from the root
    offer: str = ""  # what the error itself suggests
    refused: bool = False
    batch: str = ""
    seconds: float = 0.0

    @property
    def got_going(self) -> bool:
        """Whatever became of the code that it ran, the call itself was in order."""
        abouts = {complaint.about for complaint in self.complaints}
        return self.passed or abouts == {About.CODE}


def outcome_of(step: Step, reading: Reading, root: str) -> Outcome:
    """The step's command must already be redacted."""
    folder = relative(step.folder, root)
    forms = () if names_secret_file(step.command) else tuple(forms_in(step, root))
    outcome = Outcome(forms, folder=folder, refused=bool(step.refusal), batch=step.batch, seconds=step.seconds)
    if not forms or step.refusal == "person" or step.unfinished:
        return outcome
    failed = bool(step.exit_code or reading.failure) or _speaks_up(step.output, forms)
    nothing_ran = len(step.output) < 1000 and any(phrase in step.output.lower() for phrase in _NOTHING_RAN)
    pointed: Sequence[Complaint] = ()
    if step.tool == "shell" and not step.refusal and not _only_shows(step, forms):
        pointed = pointed_in(step.output, forms, step.command, root, failed)
    if not (pointed or failed or nothing_ran or step.refusal):
        return outcome._replace(passed=_is_pass(step, reading, forms))

    from vlk.knowhow.rules import failures

    found = failures.complaints_of(step, reading, forms, root, pointed, _NOTHING_RAN)
    complaints = tuple(each._replace(line=safe(each.line)[:MAX_LINE]) for each in found)
    return outcome._replace(complaints=complaints, offer=safe(failures.offer_in(step.output)))


def forms_in(step: Step, root: str) -> list[Form]:
    if step.tool != "shell":
        return _tool_forms(step, root)
    lacks_timer = "timeout: command not found" in step.output or "command not found: timeout" in step.output
    return forms_of(step.command, relative(step.folder, root), root, lacks_timer)


def _speaks_up(output: str, forms: Sequence[Form]) -> bool:
    """A program before a pipe has complained in its own name, in an output that holds little else."""
    lines = output.splitlines() if len(output) < 600 and len(forms) > 1 else ()
    return any(line.startswith(f"{forms[0].core[0]}: ") and "warning" not in line for line in lines)


def _only_shows(step: Step, forms: Sequence[Form]) -> bool:
    """One program printed a file and said that all went well, so any complaint in the output is the file's."""
    return step.exit_code == 0 and len(forms) == 1 and forms[0].program in ("cat", "head", "tail", "less", "bat")


def _is_pass(step: Step, reading: Reading, forms: Sequence[Form]) -> bool:
    if step.tool != "shell" or all(form.only_looks for form in forms):
        return True
    return reading.complete or reading.benign or reading.passing


def _tool_forms(step: Step, root: str) -> list[Form]:
    if step.tool == "edit":
        paths = [relative(join_path(step.folder, edit.path), root) for edit in step.edits[:8]]
        return [Form(("edit", path), ("edit", path), effect="tool") for path in paths]
    if step.tool == "read":
        words: tuple[str, ...] = ("read", relative(join_path(step.folder, step.command), root))
        return [Form(words, words, effect="tool")]
    name, _, text = step.command.partition(" ")
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        return []
    if not isinstance(arguments, dict):
        return []
    path = next((each for key in _PATH_KEYS if isinstance(each := arguments.get(key), str)), "")
    pattern = str(arguments.get("pattern", ""))[:200]
    words = (name, relative(join_path(step.folder, path), root), pattern)
    return [Form(words, words, effect="tool")] if path or pattern else []


def complaint_from(fields: Sequence[Any]) -> Complaint:
    complaint = Complaint(*fields)
    return complaint._replace(form=complaint.form and form_from(complaint.form))


def outcome_from(fields: Sequence[Any]) -> Outcome:
    forms, complaints, *rest = fields
    return Outcome(tuple(map(form_from, forms)), tuple(map(complaint_from, complaints)), *rest)
