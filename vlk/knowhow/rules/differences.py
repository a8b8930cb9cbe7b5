"""From a call that failed and a later one that passed to the correction between them, if there is one.

The later call is a remedy only if it removes what the error complains of, or reaches the same target.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from vlk.commands.wrappers import names
from vlk.knowhow.rules import arguments, launching
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.corrections import Correction, Trap, error_key, target_of
from vlk.knowhow.rules.failures import named_flags, names_word
from vlk.knowhow.rules.forms import INTERPRETERS, Form
from vlk.knowhow.rules.pairs import Pair
from vlk.knowhow.rules.words import name_of, spelled

Finder = Callable[[Pair], Correction | None]

_ASKS_ONLY = names("--help --version --list --listTests --collect-only --dry-run")
_STARTS = (launching.other_folder, launching.added_wrapper, launching.dropped_wrapper)
_FLAGS = (arguments.blamed_flag, arguments.added_flags, arguments.other_value)
_SAME_JOB = (launching.other_launcher, launching.as_a_script, launching.as_a_module, launching.other_runner)
_PROGRAMS = (*_SAME_JOB, launching.other_program)

# The differences that can be the remedy for each sort of complaint. The first that fits is taken.
_FINDERS: Mapping[str, Sequence[Finder]] = {
    About.PROGRAM: (*_STARTS, launching.other_name, *_PROGRAMS, launching.other_script),
    About.PATH: (launching.other_folder, launching.other_launcher),
    About.ARGUMENT: (
        *(*_STARTS, arguments.rejected_flag, arguments.rejected_field),
        *(launching.other_launcher, launching.other_script, arguments.other_value),
        *(arguments.other_workspace, launching.other_program_for_a_task),
    ),
    About.COUNT: (arguments.fewer_operands,),
    About.QUOTING: (arguments.quoted,),
    About.NOTHING_RAN: (*_FLAGS, *_STARTS, *_PROGRAMS),
    About.WAITING: (arguments.other_route,),
    About.START: (arguments.other_route, arguments.empty_value, *_STARTS, *_FLAGS, *_PROGRAMS),
    # Another flag, folder or program that passes may just have left the failing code out.
    About.CODE: (launching.added_wrapper, *_SAME_JOB, arguments.added_variables),
}
_BY_SETTING = (About.PROGRAM, About.ARGUMENT, About.NOTHING_RAN, About.START, About.CODE)


def correction(pair: Pair) -> Correction | None:
    if pair.failed.is_tool or not _ASKS_ONLY.isdisjoint(pair.passed.words):
        return None
    for find in _finders(pair):
        if rule := find(pair):
            return rule._replace(errors=(error_key(pair.complaint),), at_times=rule.at_times or _is_inline(pair))
    return None


def _is_inline(pair: Pair) -> bool:
    """It failed on code that was given to it, so it may well run other code."""
    if pair.complaint.is_pointed or pair.failed.core[0] not in INTERPRETERS:
        return False
    return not target_of(pair.failed)


def _finders(pair: Pair) -> Sequence[Finder]:
    about = pair.complaint.about
    if pair.passed.is_tool:
        return [arguments.hosts_tool] if about == About.ARGUMENT else []
    if about == About.PATH and pair.failed.program == "git":
        return [arguments.other_value]  # what git calls a path may be a branch
    if pair.added_setting and about in _BY_SETTING:
        # No other difference can have the credit, unless the error names it.
        return [launching.added_setting, *(_FINDERS[about] if about == About.ARGUMENT else ())]
    return _FINDERS.get(about, ())


def refusal(complaint: Complaint, refused: Form) -> Correction:
    """A policy's refusal, of as much of the call as it names."""
    head, text = refused.core_head, complaint.line
    marks = tuple(map(name_of, named_flags(refused, text)))[:1]
    rule = Correction(Trap.POLICY, spelled(head + marks), "", head, marks=marks, note=text)
    if marks:
        return rule
    if not refused.is_tool and (named := _named_start(head, text)):
        return rule._replace(wrong=spelled(named), head=named)
    target = target_of(refused)
    return rule._replace(wrong=spelled([*head, *filter(None, [target])]), target=target)


def alternative(pair: Pair) -> Correction | None:
    """The refusal with the later call as its alternative, if it names that."""
    rule = refusal(pair.complaint, pair.failed)
    aim = _named_start(pair.passed.head, pair.complaint.line)
    if pair.passed.is_tool or aim == rule.head[: len(aim)]:
        return None
    return rule._replace(right=spelled(aim), aim=aim)


def _named_start(head: tuple[str, ...], text: str) -> tuple[str, ...]:
    return tuple(takewhile(lambda word: names_word(text, word), head))
