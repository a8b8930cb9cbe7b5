"""A call that went wrong, and what each of the agent's next calls makes of it."""

from collections.abc import Sequence

from vlk.knowhow.rules import corrections, differences, paths, teaching
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.corrections import Correction, Trap, error_key, is_under
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.outcome import Outcome
from vlk.tuples import NamedTuple

NEXT_CALLS = 12
_CLEARED = "cleared"
_CHANGED = "changed"


class Stumble(NamedTuple):
    complaint: Complaint
    batch: str = ""
    since: str = ""  # what has been done in the meantime: nothing, `_CLEARED` or `_CHANGED`


def answers(rule: Correction, complaint: Complaint, forms: Sequence[Form]) -> bool:
    if rule.trap == Trap.PATH:
        return paths.answers(rule, complaint)
    return any(corrections.answers(rule, complaint, form) for form in suspects(complaint, forms))


def suspects(complaint: Complaint, forms: Sequence[Form]) -> Sequence[Form]:
    """Only a pointed complaint is sure of its form."""
    return [complaint.form] if complaint.form and complaint.is_pointed else forms


def remedy(stumble: Stumble, outcome: Outcome, exists: paths.Exists) -> tuple[Correction, Form] | None:
    """The correction that this later call gives, and the form in it that does."""
    failed = stumble.complaint.form
    if failed is None or (stumble.batch and stumble.batch == outcome.batch):
        return None  # a call of the same batch was made before the agent saw the error
    for form in outcome.forms:
        rule = _correction(stumble, form, exists) if _got_past(stumble.complaint, form, outcome) else None
        if rule and not teaching.objection(rule) and not teaching.adds_hazard(failed, form):
            return rule, form
        stumble = _after_form(stumble, form)
    return None


def is_over(stumble: Stumble, outcome: Outcome) -> bool:
    """The same call has passed, so its form was not at fault; or it has failed again, and that is a new stumble."""
    failed = stumble.complaint.form
    if failed is None or (stumble.batch and stumble.batch == outcome.batch):
        return False
    return any(form[:3] == failed[:3] and form.setting == failed.setting for form in outcome.forms)


def after(stumble: Stumble, outcome: Outcome) -> Stumble:
    for form in outcome.forms if outcome.passed or not outcome.complaints else ():
        stumble = _after_form(stumble, form)
    return stumble


def _after_form(stumble: Stumble, form: Form) -> Stumble:
    changes = form.program == "edit" or form.effect in ("edit", "change", "run")
    if not changes or stumble.since == _CHANGED:
        return stumble
    place = stumble.complaint.word
    clears = form.program == "rm" and all(is_under(path, place) for path in form.paths)
    return stumble._replace(since=_CLEARED if clears and stumble.complaint.about == About.LEFTOVER else _CHANGED)


def _got_past(complaint: Complaint, form: Form, outcome: Outcome) -> bool:
    """Where the error said just what was wrong, it is enough that the call got under way."""
    if not complaint.is_pointed:
        return outcome.passed and form.seen
    return outcome.got_going and form.seen


def _correction(stumble: Stumble, passed: Form, exists: paths.Exists) -> Correction | None:
    complaint = stumble.complaint
    if complaint.about == About.POLICY:
        return differences.refusal(complaint, passed)
    if complaint.about == About.LEFTOVER:
        is_cured = stumble.since == _CLEARED and _is_rerun(complaint, passed)
        return (
            Correction(Trap.LEFTOVER, "", complaint.word, aim=("rm",), errors=(error_key(complaint),))
            if is_cured
            else None
        )
    rule = differences.correction(complaint, passed)
    if rule and stumble.since and not _is_blamed(rule, complaint):
        return None  # what was done in the meantime may be what helped
    if rule is None and complaint.about == About.PATH:
        return paths.correction(complaint, passed, exists)
    return rule


def _is_rerun(complaint: Complaint, passed: Form) -> bool:
    return complaint.form is not None and complaint.form.heads()[0] == passed.heads()[0]


def _is_blamed(rule: Correction, complaint: Complaint) -> bool:
    """The error itself speaks of what the correction changes."""
    return complaint.is_pointed or rule.trap == Trap.ROUTE or (rule.trap == Trap.FLAG and not rule.adds)
