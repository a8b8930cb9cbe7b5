"""A correction as a rule: which calls it is about, and which failures it answers."""

import posixpath
from collections.abc import Mapping
from itertools import pairwise

from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.forms import Form, frozen
from vlk.knowhow.rules.words import BACKTICKS, Words, is_flag, is_under, name_of
from vlk.lean import Any, StrEnum
from vlk.tuples import NamedTuple

# Notes that say how far a trap reaches.
MISSING = "missing"  # the program is not installed
SYSTEM = "system"  # this system's own program differs
_MAX_ERRORS = 4
_VALUELESS = ("-q", "-v", "--")
_IDENTITY = ("trap", "wrong", "head", "aim", "marks", "adds", "folder")


class Trap(StrEnum):
    PROGRAM = "program"  # another program or script does the job
    WRAPPER = "wrapper"  # the same one, launched in another way
    FLAG = "flag"
    COUNT = "count"
    VARIABLE = "variable"
    FOLDER = "folder"
    QUOTING = "quoting"
    PATH = "path"
    ROUTE = "route"  # how a remote call is spelled
    TOOL = "tool"  # one of the host's tools does the job
    LEFTOVER = "leftover"
    POLICY = "policy"


# With these, the right form can draw the same words for a reason that has nothing to do with the trap.
_FAIL_ALIKE_ANYWAY = (Trap.LEFTOVER, Trap.QUOTING, Trap.COUNT, Trap.ROUTE)


class Correction(NamedTuple):
    """The difference between a call that failed and one that passed.

    The wrong form starts with `head`, has all of `marks` and is without `adds`. The right one starts with `aim`, has
    all of `adds` and none of `marks`.
    """

    trap: str
    wrong: str  # as it is told
    right: str
    head: Words = ()
    aim: Words = ()
    marks: Words = ()
    adds: Words = ()
    errors: Words = ()  # the keys of the complaints that the wrong form drew
    target: str = ""  # what it was run on, until the trap has been met with something else
    folder: str = ""  # where the wrong form fails, if that is the trap
    note: str = ""  # what its statement says besides: a shell's name, a refusal
    at_times: bool = False  # the wrong form passes as well, when its time has come

    @property
    def key(self) -> str:
        """What it is looked up by when a call goes wrong."""
        if self.trap == Trap.PATH:
            return f"path:{posixpath.dirname(self.wrong.rstrip('/'))}"
        return f"call:{''.join(self.head[:1])}"

    @property
    def subject(self) -> str:
        """What it is looked up by when a call goes right."""
        return self.right.rstrip("/") if self.trap == Trap.PATH else "".join(self.aim[:1])


def correction_from(fields: Mapping[str, Any]) -> Correction:
    given = Correction("", "", "")._asdict() | dict(fields)
    return Correction._make(frozen(given[name]) for name in Correction._fields)


def error_key(complaint: Complaint) -> str:
    if complaint.is_pointed or complaint.about == About.LEFTOVER:
        return f"{complaint.about} {complaint.word}".strip()
    from vlk.output.masks import subject_of

    return subject_of(complaint.line)


def operand_count(form: Form) -> int:
    """How many of the words after its head are surely not the values of flags."""
    words = form.core[len(form.core_head) - 1 :]
    if form.works and "--" in words:
        words = words[: words.index("--")]  # the rest is for the program that it starts
    after_no_flag = (word for before, word in pairwise(words) if before in _VALUELESS or not is_flag(before))
    return sum(not is_flag(word) for word in after_no_flag)


def target_of(form: Form) -> str:
    own = set(map(posixpath.basename, form.head))
    return next((path for path in form.paths if posixpath.basename(path) not in own), "")


def is_wrong_form(rule: Correction, form: Form) -> bool:
    match rule.trap:
        case Trap.PATH:
            return any(is_under(path, rule.wrong) for path in form.paths)
        case Trap.LEFTOVER:
            return False
    return _is_marked(rule, form) and rule.target in ("", target_of(form))


def always_fails(rule: Correction) -> bool:
    """Whether the wrong form is enough to fail. Backticks may be meant to run."""
    return not rule.at_times and rule.wrong != BACKTICKS


def is_right_form(rule: Correction, form: Form) -> bool:
    match rule.trap:
        case Trap.PATH:
            return rule.subject in {*form.paths, *map(posixpath.dirname, form.paths)} - {""}
        case Trap.QUOTING:
            return rule.marks[0] in set(form.quoted) - set(form.bare)
        case Trap.LEFTOVER:
            return clears(form, rule.right)
        case Trap.FOLDER:
            return _starts(form, rule.aim) and form.folder == rule.right
    if not rule.aim or _is_marked(rule, form):
        return False
    return _starts(form, rule.aim) and _has(rule.adds, form)


def clears(form: Form, folder: str) -> bool:
    return form.program == "rm" and all(is_under(path, folder) for path in form.paths)


def answers(rule: Correction, complaint: Complaint, form: Form) -> bool:
    """Whether this complaint about this form is the rule's trap. Paths have rules of their own."""
    is_its_error = error_key(complaint) in rule.errors
    if rule.trap in (Trap.LEFTOVER, Trap.QUOTING):
        return is_its_error
    if not _resembles(rule, form):
        return is_its_error and complaint.about == About.START and _is_started_alike(rule, form)
    match rule.trap:
        case Trap.TOOL:
            return complaint.about == About.ARGUMENT
        case Trap.POLICY:
            return complaint.about == About.POLICY and is_wrong_form(rule, form)
        case Trap.VARIABLE if any(name in complaint.line for name in rule.adds):
            return True
        case Trap.FLAG | Trap.ROUTE if _is_told_by_its_form(rule):
            return _has(rule.marks, form) and complaint.about in (About.START, About.NOTHING_RAN)
    return is_its_error


def is_disproved(rule: Correction, complaint: Complaint) -> bool:
    """Whether the right form has failed as the wrong one did."""
    if rule.trap == Trap.PATH:
        return (complaint.about, complaint.word) == (About.PATH, rule.subject)
    if complaint.form is None or rule.trap in _FAIL_ALIKE_ANYWAY:
        return False
    if not is_right_form(rule, complaint.form):
        return False
    brought = {*rule.aim, *rule.adds, *map(name_of, rule.right.split())} - set(rule.head)
    if complaint.about in (About.PROGRAM, About.ARGUMENT) and complaint.word in brought:
        return True
    return error_key(complaint) in rule.errors


def is_same(first: Correction, second: Correction) -> bool:
    """Whether two rules are one trap with one remedy, whatever errors showed it."""
    if first.trap == Trap.PATH == second.trap:
        return is_under(second.wrong, first.wrong) or is_under(first.wrong, second.wrong)
    return all(getattr(first, name) == getattr(second, name) for name in _IDENTITY)


def merged(old: Correction, new: Correction) -> Correction:
    """What is known of a trap after another finding of it. The first remedy stands, unless the new one is fuller."""
    if old.trap != new.trap:
        return old
    if old.trap == Trap.PATH:
        return new if _says_more(new, old) else old
    if _is_fuller(new, old):
        old = old._replace(right=new.right, aim=new.aim)
    if old.target != new.target:
        old = old._replace(target="")
    return old._replace(errors=tuple(dict.fromkeys(old.errors + new.errors))[:_MAX_ERRORS])


def _is_fuller(new: Correction, old: Correction) -> bool:
    """It has a remedy where there was none, or more of the same short flags, as `-vet` has of `-v`."""
    if not old.right:
        return bool(new.right)
    are_short = all(rule.right.startswith("-") and "--" not in rule.right for rule in (new, old))
    return new.trap == Trap.FLAG and are_short and set(old.right) - {" "} < set(new.right) - {" "}


def _says_more(new: Correction, old: Correction) -> bool:
    """It says where a path is that was only known to be missing, or holds for a whole folder."""
    if not new.right or not is_under(old.wrong, new.wrong):
        return False
    return not old.right or not is_under(new.wrong, old.wrong)


def _is_started_alike(rule: Correction, form: Form) -> bool:
    """A program that cannot start in this folder, or without this variable, cannot with any subcommand."""
    return rule.trap in (Trap.VARIABLE, Trap.FOLDER) and _resembles(rule._replace(head=rule.head[:1]), form)


def _is_told_by_its_form(rule: Correction) -> bool:
    """It names both a place and what is lacking there, so the error's words may differ."""
    return not rule.at_times and () not in (rule.adds, rule.marks)


def _is_marked(rule: Correction, form: Form) -> bool:
    return _resembles(rule, form) and _has(rule.marks, form)


def _resembles(rule: Correction, form: Form) -> bool:
    """It has the wrong form's head, and not what the right one adds."""
    if not _starts(form, rule.head) or (rule.folder and form.folder != rule.folder):
        return False
    match rule.trap:
        case Trap.FOLDER:
            return form.folder == rule.folder
        case Trap.COUNT:
            return operand_count(form) > 1
        case Trap.PROGRAM | Trap.WRAPPER if any(map(_sets_path, form.setting)):
            return False
        case Trap.PROGRAM | Trap.WRAPPER | Trap.VARIABLE if form.head[: len(rule.head)] != rule.head:
            return False  # it has a launcher, which may see to all that
    return not rule.adds or not _has(rule.adds, form)


def _sets_path(setting: str) -> bool:
    return setting.endswith("&&") or name_of(setting) == "PATH"


def _starts(form: Form, head: Words) -> bool:
    return head in (form.head[: len(head)], form.core_head[: len(head)])


def _has(marks: Words, form: Form) -> bool:
    return not marks or set(marks) <= form.marks | {form.folder, *form.paths}
