"""A call that went wrong, and what each of the agent's next calls makes of it."""

from collections.abc import Sequence

from vlk.knowhow.rules import corrections, differences, paths, teaching
from vlk.knowhow.rules.complaints import About, Complaint, complaint_from
from vlk.knowhow.rules.corrections import Correction, Trap, clears, error_key
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.outcome import Outcome
from vlk.knowhow.rules.pairs import Pair
from vlk.lean import Any, Literal
from vlk.tuples import NamedTuple

NEXT_CALLS = 12


class Stumble(NamedTuple):
    complaint: Complaint
    failed: Form
    batch: str = ""
    since: Literal["", "cleared", "changed"] = ""  # what has been done in the meantime

    def came_before(self, outcome: Outcome) -> bool:
        """A call of the same batch was made before the agent saw the error."""
        return not self.batch or self.batch != outcome.batch


def stumble_from(fields: Sequence[Any]) -> Stumble:
    complaint = complaint_from(fields[0])
    assert complaint.form
    return Stumble(complaint, complaint.form, *fields[1:])


def fields_of(stumble: Stumble) -> list[object]:
    return [stumble.complaint, stumble.batch, stumble.since]


def answers(rule: Correction, complaint: Complaint, forms: Sequence[Form]) -> bool:
    """Whether the complaint, of a line with these forms, is the rule's trap."""
    if rule.trap == Trap.PATH:
        return paths.answers(rule, complaint)
    if complaint.is_pointed and complaint.form:  # only then is it sure of its form
        forms = [complaint.form]
    return any(corrections.answers(rule, complaint, form) for form in forms)


def remedy(stumble: Stumble, outcome: Outcome, exists: paths.Exists) -> tuple[Correction, Form] | None:
    """The correction that this later call gives, and the form in it that does."""
    if not _got_past(stumble.complaint, outcome) or not stumble.came_before(outcome):
        return None
    for form in outcome.forms:
        rule = _correction(stumble, form, exists) if form.seen else None
        if rule and _may_be_taught(rule, stumble.failed, form):
            return rule, form
        stumble = _after_form(stumble, form)
    return None


def is_over(stumble: Stumble, outcome: Outcome) -> bool:
    """The same call has got under way, so its form was not at fault."""
    if not outcome.got_going or not stumble.came_before(outcome):
        return False
    calls = [(form.words, form.folder, form.setting) for form in (stumble.failed, *outcome.forms)]
    return calls[0] in calls[1:]


def after(stumble: Stumble, outcome: Outcome) -> Stumble:
    """The stumble after a call that was not its remedy."""
    for form in () if outcome.complaints else outcome.forms:
        stumble = _after_form(stumble, form)
    return stumble


def _got_past(complaint: Complaint, outcome: Outcome) -> bool:
    """A call need not pass if the error said just what was wrong, or if it now gets as far as running its tests."""
    if complaint.is_pointed:
        return outcome.got_going
    could_not_start = complaint.about in (About.START, About.NOTHING_RAN)
    return outcome.passed or (could_not_start and outcome.ran_tests)


def _after_form(stumble: Stumble, form: Form) -> Stumble:
    if form.effect not in ("edit", "change", "run") and form.program != "edit":
        return stumble
    match stumble.complaint.about, stumble.since:
        case About.LEFTOVER, "" | "cleared" if clears(form, stumble.complaint.word):
            return stumble._replace(since="cleared")
    return stumble._replace(since="changed")


def _may_be_taught(rule: Correction, failed: Form, passed: Form) -> bool:
    return not teaching.objection(rule) and not teaching.adds_hazard(failed, passed)


def _correction(stumble: Stumble, passed: Form, exists: paths.Exists) -> Correction | None:
    pair = Pair(stumble.complaint, stumble.failed, passed)
    match stumble.complaint.about:
        case About.POLICY:
            return differences.alternative(pair)
        case About.LEFTOVER if (stumble.since, passed.head) == ("cleared", stumble.failed.head):
            return Correction(Trap.LEFTOVER, "", pair.complaint.word, aim=("rm",), errors=(error_key(pair.complaint),))
        case About.PATH:
            return differences.correction(pair) or paths.correction(pair, exists)
    rule = differences.correction(pair)
    if rule is None or not stumble.since:
        return rule
    return rule if _is_blamed(rule, stumble.complaint) else None  # else what was done in between may have helped


def _is_blamed(rule: Correction, complaint: Complaint) -> bool:
    """The error itself speaks of what the correction changes."""
    match rule.trap, rule.adds:
        case (Trap.ROUTE, _) | (Trap.FLAG, ()):
            return True
    return complaint.is_pointed
