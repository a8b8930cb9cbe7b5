"""What know-how needs of a step: the forms that it ran, and how they fared."""

import json
from collections.abc import Sequence

from vlk.commands.pipelines import join_path
from vlk.knowhow.rules.complaints import NOTHING_RAN, SHORT, About, Complaint, complaint_from, phrases_in, searched
from vlk.knowhow.rules.forms import Form, form_from, forms_of, tool_form
from vlk.knowhow.rules.words import holds_any, relative
from vlk.lean import Any
from vlk.model import Nature, Reading, Step
from vlk.secrets.redact import names_secret_file, safe, safe_start
from vlk.text.digest import digest
from vlk.tuples import NamedTuple

_PATH_KEYS = ("path", "file_path", "filePath", "dir_path", "absolute_path", "directory")
_NO_TIMER = ("timeout: command not found", "command not found: timeout")


class Outcome(NamedTuple):
    forms: tuple[Form, ...] = ()
    complaints: tuple[Complaint, ...] = ()
    passed: bool = False
    folder: str = ""  # where the shell stood, from the root
    offer: str = ""  # what the error itself suggests
    refused: bool = False
    batch: str = ""
    seconds: float = 0.0
    ran_tests: bool = False  # and some failed

    @property
    def got_going(self) -> bool:
        """Whatever became of the code that it ran, the call itself was in order."""
        return self.passed or {complaint.about for complaint in self.complaints} == {About.CODE}

    @property
    def launch(self) -> str:
        """A hash of how its programs were started. One check may be launched in a way that works, and in another."""
        return digest(*(word for form in self.forms if form.works for word in (*form.setting, *form.head)))


def outcome_of(step: Step, reading: Reading, root: str) -> Outcome:
    """The step's command and paths must already be redacted."""
    if names_secret_file(step.command):
        return Outcome()
    forms = tuple(forms_in(step, root))
    outcome = Outcome(forms, (), False, relative(step.folder, root), "", bool(step.refusal), step.batch, step.seconds)
    if not forms or not _was_judged(step):
        return outcome
    failed = _has_failed(step, reading, forms)
    if failed or _may_complain(step):
        from vlk.knowhow.rules import failures

        complaints = failures.complaints_of(step, reading, forms, root, failed)
        if failed or complaints:
            offer = failures.offer_in(step.output)
            return outcome._replace(complaints=complaints, offer=offer, ran_tests=_shows_tests(reading))
    return outcome._replace(passed=_is_pass(reading, forms))


def forms_in(step: Step, root: str) -> list[Form]:
    def path(given: str) -> str:
        return relative(join_path(step.folder, given), root)

    match step.tool:
        case "shell":
            return forms_of(step.command, relative(step.folder, root), root, holds_any(step.output, _NO_TIMER))
        case "edit":
            return [tool_form("edit", path(edit.path)) for edit in step.edits[:8]]
        case "read":
            return [tool_form("read", path(step.command))]
    name, _, text = step.command.partition(" ")
    given = _texts_in(text)
    if given.keys().isdisjoint((*_PATH_KEYS, "pattern")):
        return []
    place = next(filter(None, map(given.get, _PATH_KEYS)), "")
    # With its escapes, JSON can spell what redaction did not see in the command.
    return [tool_form(name, path(safe(place)), safe_start(given.get("pattern", ""), 200))]


def outcome_from(fields: Sequence[Any]) -> Outcome:
    forms, complaints, *rest = fields
    return Outcome(tuple(map(form_from, forms)), tuple(map(complaint_from, complaints)), *rest)


def _was_judged(step: Step) -> bool:
    """It ran to its end, or a policy said why it may not."""
    if step.refusal:
        return step.refusal == "policy"
    return not step.unfinished


def _has_failed(step: Step, reading: Reading, forms: Sequence[Form]) -> bool:
    if step.exit_code or reading.failure or step.refusal:
        return True
    if len(step.output) > SHORT:
        return False
    # A program before a pipe may have complained in its own name.
    own = [line for line in step.output.splitlines() if line.startswith(f"{forms[0].core[0]}: ")]
    if len(forms) > 1 and any("warning" not in line for line in own):
        return True
    return holds_any(step.output.lower(), NOTHING_RAN)


def _shows_tests(reading: Reading) -> bool:
    return reading.failure is not None and all(each.nature is Nature.TEST for each in reading.failure.diagnostics)


def _may_complain(step: Step) -> bool:
    return step.tool == "shell" and bool(phrases_in(searched(step.output)))


def _is_pass(reading: Reading, forms: Sequence[Form]) -> bool:
    if reading.complete or reading.benign:
        return True
    return reading.passing or all(form.only_looks for form in forms)


def _texts_in(arguments: str) -> dict[str, str]:
    try:
        return {name: value for name, value in json.loads(arguments).items() if isinstance(value, str)}
    except (ValueError, AttributeError, RecursionError):
        return {}
