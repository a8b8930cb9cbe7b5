"""A correction as a rule: which calls it is about, and which failures it answers."""

import posixpath
from collections.abc import Mapping
from itertools import pairwise

from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.forms import Form, Words, is_flag, name_of
from vlk.lean import Any, StrEnum
from vlk.tuples import NamedTuple

# Notes that say how far a trap reaches.
MISSING = "missing"  # the program is not installed
SYSTEM = "system"  # this system's own program differs
_MAX_ERRORS = 4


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


def is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def error_key(complaint: Complaint) -> str:
    if complaint.is_pointed or complaint.about == About.LEFTOVER:
        return f"{complaint.about} {complaint.word}".strip()
    from vlk.output.masks import subject_of

    return subject_of(complaint.line)


def operand_count(form: Form) -> int:
    """How many of the words after its head are surely not the values of flags."""
    words = form.core[len(form.heads()[1]) - 1 :]
    if form.effect != "look" and "--" in words:
        words = words[: words.index("--")]
    pairs = pairwise(words)
    return sum(not is_flag(word) and (not is_flag(before) or before in ("-q", "-v", "--")) for before, word in pairs)


def target_of(form: Form) -> str:
    given = [path for path in form.paths if posixpath.basename(path) not in form.heads()[0]]
    return "".join(given[:1])


def is_wrong_form(rule: Correction, form: Form) -> bool:
    if rule.trap == Trap.PATH:
        return any(is_under(path, rule.wrong) for path in form.paths)
    if rule.trap == Trap.LEFTOVER:
        return False
    return _resembles(rule, form) and _has(rule.marks, form) and rule.target in ("", target_of(form))


def is_right_form(rule: Correction, form: Form) -> bool:
    match rule.trap:
        case Trap.PATH:
            return bool(rule.right) and any(rule.subject in (path, posixpath.dirname(path)) for path in form.paths)
        case Trap.QUOTING:
            return rule.marks[0] in form.quoted and rule.marks[0] not in form.bare
        case Trap.LEFTOVER:
            return form.program == "rm" and any(is_under(path, rule.right) for path in form.paths)
        case Trap.FOLDER:
            return _starts(form, rule.aim) and form.folder == rule.right
    if not rule.aim or not _starts(form, rule.aim) or not _has(rule.adds, form):
        return False
    return not is_wrong_form(rule._replace(target=""), form)


def answers(rule: Correction, complaint: Complaint, form: Form) -> bool:
    """Whether this complaint about this form is the rule's trap. Paths have rules of their own."""
    key = error_key(complaint)
    if rule.trap in (Trap.LEFTOVER, Trap.QUOTING):
        return key in rule.errors
    if rule.trap == Trap.PATH or not _resembles(rule, form):
        return False
    if rule.trap == Trap.TOOL:
        return complaint.about == About.ARGUMENT
    if rule.trap == Trap.POLICY:
        return complaint.about == About.POLICY and _has(rule.marks, form)
    if rule.trap == Trap.VARIABLE and any(name_of(each) in complaint.line for each in rule.adds):
        return True
    if rule.adds and rule.marks and not rule.at_times:  # its form says so much that the error's words may differ
        return _has(rule.marks, form) and (key in rule.errors or complaint.about in (About.START, About.NOTHING_RAN))
    return key in rule.errors


def is_disproved(rule: Correction, complaint: Complaint, form: Form) -> bool:
    """Whether the right form has failed as the wrong one did."""
    if rule.trap == Trap.PATH:
        return complaint.about == About.PATH and complaint.word == rule.subject
    if rule.trap in (Trap.LEFTOVER, Trap.QUOTING, Trap.COUNT, Trap.ROUTE) or not is_right_form(rule, form):
        return False
    brought = {*rule.aim, *rule.adds, *map(name_of, rule.right.split())} - set(rule.head)
    rejected = complaint.about in (About.PROGRAM, About.ARGUMENT) and complaint.word in brought
    return rejected or error_key(complaint) in rule.errors


def is_same(first: Correction, second: Correction) -> bool:
    """Whether two rules are one trap with one remedy, whatever errors showed it."""
    if first.trap == Trap.PATH == second.trap:
        return is_under(second.wrong, first.wrong) or is_under(first.wrong, second.wrong)
    names = ("trap", "head", "aim", "marks", "adds", "folder")
    return all(getattr(first, name) == getattr(second, name) for name in names) and first.wrong == second.wrong


def merged(old: Correction, new: Correction) -> Correction:
    """What is known of a trap after another finding of it. The first remedy stands, unless it was a bare one."""
    if old.trap != new.trap:
        return old
    if old.trap == Trap.PATH:
        is_wider = is_under(old.wrong, new.wrong) and len(new.wrong) < len(old.wrong.rstrip("/"))
        is_found = not old.right and is_under(old.wrong, new.wrong)
        return new if new.right and (is_wider or is_found) else old
    if new.right and not old.right:
        old = old._replace(right=new.right, aim=new.aim)
    errors = tuple(dict.fromkeys(old.errors + new.errors))[:_MAX_ERRORS]
    return old._replace(errors=errors, target=old.target if old.target == new.target else "")


def _resembles(rule: Correction, form: Form) -> bool:
    if not _starts(form, rule.head, as_launched=rule.trap in (Trap.PROGRAM, Trap.WRAPPER, Trap.VARIABLE)):
        return False
    if rule.trap == Trap.FOLDER or rule.folder:
        return form.folder == rule.folder
    if rule.trap == Trap.COUNT:
        return operand_count(form) > 1
    is_activated = any(each.endswith("&&") or name_of(each) == "PATH" for each in form.setting)
    if is_activated and rule.trap in (Trap.PROGRAM, Trap.WRAPPER):
        return False
    return not (rule.adds and _has(rule.adds, form))


def _starts(form: Form, head: Words, as_launched: bool = False) -> bool:
    return any(each[: len(head)] == head for each in form.heads()[: 1 if as_launched else 2])


def _has(marks: Words, form: Form) -> bool:
    return not marks or set(marks) <= form.marks | {form.folder, *form.paths}


def correction_from(fields: Mapping[str, Any]) -> Correction:
    given = ({"trap": "", "wrong": "", "right": ""} | Correction._field_defaults | dict(fields)).get
    return Correction._make(tuple(each) if isinstance(each, list) else each for each in map(given, Correction._fields))
