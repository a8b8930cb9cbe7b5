"""Differences in what a program is given: its flags, its operands, their quoting, a remote path."""

from itertools import pairwise, takewhile

from vlk.commands.noise import selects_tests
from vlk.commands.programs import SEARCHES, operands
from vlk.commands.safety import is_remote
from vlk.knowhow.rules.complaints import About
from vlk.knowhow.rules.corrections import SYSTEM, Correction, Trap, operand_count, target_of
from vlk.knowhow.rules.failures import named_flags, names_word
from vlk.knowhow.rules.forms import Form
from vlk.knowhow.rules.pairs import Pair, plain
from vlk.knowhow.rules.recipes import PICK_TESTS, purpose_of
from vlk.knowhow.rules.words import (
    EMPTY,
    Words,
    holds_any,
    is_flag,
    is_option,
    name_of,
    numberless,
    revisions_in,
    spelled,
)

_MAX_ADDED = 4  # words
_TRUNKS = frozenset({"main", "master", "trunk", "develop"})


def rejected_flag(pair: Pair) -> Correction | None:
    failed, passed, mark = pair.failed, pair.passed, pair.complaint.word
    if not is_flag(mark) or mark in passed.marks:
        return None
    if holds_any(mark, " |"):
        return None  # it is a pattern that was taken for a flag
    head = failed.core[:1] if mark in failed.core[1:2] else failed.core_head  # it may come before the subcommand
    if passed.core_head[: len(head)] != head:
        return None
    gone = {name_of(word) for word in filter(is_flag, failed.core) if word not in passed.core}
    added = [name_of(word) for word in filter(is_flag, _only_in(passed, failed))]
    are_letters = passed.only_looks and 0 < len(added) < 4 and all(len(flag) == 2 for flag in added)
    is_swap = gone == {mark} and (len(added) == 1 or are_letters)
    if _has_other_pattern(pair) and not is_swap:
        return None  # the flag said how to read the pattern, so dropping it is not enough
    return _flag(head, mark, spelled(added) if is_swap else "")


def rejected_field(pair: Pair) -> Correction | None:
    """One item of a flag's list, as in `--json title,state`."""
    field, head = pair.complaint.word, pair.failed.core_head
    before, after = _lists_in(pair.failed), _lists_in(pair.passed)
    flag = next((flag for flag in before.keys() & after.keys() if field in before[flag] - after[flag]), "")
    if not flag or len(before[flag]) < 2 or not pair.has_same_head:
        return None
    rule = Correction(Trap.FLAG, spelled([*head, flag, field]), "", head, head, (field,))
    added, gone = after[flag] - before[flag], before[flag] - after[flag]
    return rule._replace(right=spelled([flag, *added])) if len(added) == len(gone) == 1 else rule


def blamed_flag(pair: Pair) -> Correction | None:
    """A flag that the error speaks of, and that the later call is without."""
    failed, passed = pair.failed, pair.passed
    if not _is_rerun(pair):
        return None
    added, dropped = _only_in(passed, failed), _only_in(failed, passed)
    blamed = [word for word in named_flags(failed, pair.complaint.line) if name_of(word) not in passed.marks]
    if (pair.complaint.about, dropped) == (About.NOTHING_RAN, ("--",)):
        blamed = ["--"]
    if not blamed:
        return None
    if value := _blamed_value(pair, blamed[0]):  # with another value the flag is in order
        head = failed.core_head
        return Correction(Trap.FLAG, spelled([*head, blamed[0], value]), "", head, head, (blamed[0], value))
    is_swap = dropped == (blamed[0],) and len(added) <= 2
    if "=" in blamed[0]:
        added = tuple(map(name_of, added))  # the value is the task's
    return _flag(failed.core_head, name_of(blamed[0]), spelled(added) if is_swap else "")


def _blamed_value(pair: Pair, flag: str) -> str:
    value = dict(pairwise(pair.failed.core)).get(flag, "")
    is_quoted = any(f"{quote}{value}{quote}" in pair.complaint.line for quote in "'\"`")
    return value if is_quoted and value not in pair.passed.core else ""


def added_flags(pair: Pair) -> Correction | None:
    """More flags for the same target."""
    failed, head = pair.failed, pair.failed.core_head
    added = _only_in(pair.passed, failed)
    if not _is_rerun(pair) or not 0 < len(added) <= _MAX_ADDED:
        return None
    if set(plain(failed.core)) != set(plain(pair.passed.core)) - set(added):
        return None
    adds = tuple(map(name_of, filter(is_option, added)))
    if purpose_of(failed.core) == "test" and not PICK_TESTS.isdisjoint(adds):
        return None  # it may pass only because it leaves the failing tests out
    rule = Correction(Trap.FLAG, spelled(head), spelled(added), head, head, adds=adds)
    for path in (*failed.paths, failed.folder):
        if "/" in path and path in pair.complaint.line:
            return rule._replace(marks=(path,))
    return rule._replace(target=target_of(failed))


def added_variables(pair: Pair) -> Correction | None:
    """As in `make test DB=lite`."""
    rule = added_flags(pair)
    return rule if rule and not any(map(is_flag, rule.adds)) else None


def other_workspace(pair: Pair) -> Correction | None:
    """A script that is missing here, and that a flag finds elsewhere, as in `npm run lint --workspace web`."""
    rule = added_flags(pair) if pair.complaint.word in pair.failed.head else None
    return rule if rule and len(rule.adds) == 1 and holds_any(rule.right, " =") else None


def other_value(pair: Pair) -> Correction | None:
    """The one word that the error names, put right: a package, a branch, a container, a type."""
    before, after = plain(pair.failed.core), plain(pair.passed.core)
    if len(before) != len(after) or pair.has_moved:
        return None
    changed = [at for at, word in enumerate(before) if word != after[at]]
    if len(changed) != 1 or not changed[0]:
        return None
    at = changed[0]
    old, new = _differing(before[at], after[at])
    flag = tuple(filter(is_flag, before[at - 1 : at]))
    if not _is_put_right(old, new, "".join(flag), pair.complaint.line):
        return None
    head = tuple(takewhile(old.__ne__, pair.failed.core_head))
    return Correction(Trap.FLAG, spelled([*head, *flag, old]), spelled([*flag, new]), head, head, (old,))


def _differing(old: str, new: str) -> tuple[str, str]:
    """Of two ranges of commits, the one end in which they differ."""
    ends = [pair for pair in zip(revisions_in(old), revisions_in(new), strict=False) if pair[0] != pair[1]]
    return ends[0] if len(ends) == 1 else (old, new)


def _is_put_right(old: str, new: str, flag: str, error: str) -> bool:
    if is_flag(old):
        return False
    if "=" in old:  # a specifier, as in `-destination 'name=iPhone 16'`
        return names_word(error, flag)
    branches = {name.removeprefix("origin/").removeprefix("upstream/") for name in (old, new)}
    if branches <= _TRUNKS:
        return old in error
    return names_word(error, old) and _is_other_name(old, new)


def _is_other_name(old: str, new: str) -> bool:
    """For the same thing. Another number or path is another thing."""
    if holds_any(old, " /.0123456789"):
        return False
    if {old, new} == {"test", "check"}:
        return True
    short, long = sorted((old, new), key=len)
    return len(short) > 1 and (long.startswith(short) or long.endswith(short))


def empty_value(pair: Pair) -> Correction | None:
    """A flag that needs a value here, if only an empty one, as BSD's `sed -i` does."""
    before, after = pair.failed.core, pair.passed.core
    if "" not in set(after) - set(before) or before[0] != after[0]:
        return None
    flag = after[after.index("") - 1]
    if flag not in filter(is_flag, before):
        return None
    return _flag(before[:1], flag, f"{flag} {EMPTY}")._replace(adds=(EMPTY,), note=SYSTEM)


def fewer_operands(pair: Pair) -> Correction | None:
    failed, passed, head = pair.failed, pair.passed, pair.failed.core_head
    if not pair.has_same_head or not 1 == operand_count(passed) < operand_count(failed):
        return None
    rule = Correction(Trap.COUNT, spelled(head), "", head, head)
    if "--" in set(failed.core) - set(passed.core) and holds_any(failed.core[-1], "./"):
        return rule._replace(note="no paths")
    return rule._replace(note=f"only one {pair.complaint.label or 'argument'} at a time")


def quoted(pair: Pair) -> Correction | None:
    shape, passed = pair.complaint.word, pair.passed
    if shape not in set(passed.quoted) - set(passed.bare):
        return None
    return Correction(Trap.QUOTING, shape, spelled(passed.core_head), marks=(shape,), note=pair.complaint.label)


def hosts_tool(pair: Pair) -> Correction | None:
    """A search that the shell's program would not make, and a host's tool did."""
    head, marks, tool = pair.failed.words[:1], (pair.complaint.word,), pair.passed.words[:1]
    if not is_flag(marks[0]) or not _seeks(pair.failed, "".join(pair.passed.words[2:])):
        return None
    return Correction(Trap.TOOL, spelled(head + marks), tool[0], head, tool, marks)


def other_route(pair: Pair) -> Correction | None:
    """The same thing, known by its number, reached by another path."""
    failed, passed = pair.failed, pair.passed
    if failed.program != passed.program or not is_remote(failed.core[:1]):
        return None
    numbers = {part for part in filter(str.isdigit, "/".join(failed.core).split("/")) if len(part) > 4}
    routes = (word for word in passed.core if "/" in word and word not in failed.core)
    if not (right := next((numberless(word) for word in routes if numbers & set(word.split("/"))), "")):
        return None
    rule = Correction(Trap.ROUTE, "", "", failed.core_head, passed.core_head, adds=(right,))
    for wrong in set(map(numberless, failed.core)) - {right}:
        if set(wrong.split("/")) == set(right.split("/")):
            return rule._replace(wrong=_tail(wrong, right), right=_tail(right, wrong), marks=(wrong,))
    asked = [flag for flag in filter(is_flag, failed.core) if names_word(right.rpartition("/")[2], flag)][:1]
    if not asked or pair.has_same_head:
        return None
    wrong, tail = spelled([*rule.head, *asked]), "/".join(["…", *right.split("/")[-4:]])
    return rule._replace(wrong=wrong, right=tail, marks=tuple(asked), at_times=pair.complaint.about == About.WAITING)


def _has_other_pattern(pair: Pair) -> bool:
    return pair.failed.core[0] in SEARCHES and operands(pair.failed.core)[:1] != operands(pair.passed.core)[:1]


def _flag(head: Words, mark: str, instead: str) -> Correction:
    return Correction(Trap.FLAG, spelled([*head, mark]), instead, head, head, (mark,))


def _is_rerun(pair: Pair) -> bool:
    if pair.has_moved or not pair.failed.works:
        return False
    return pair.has_same_head and pair.has_same_launcher


def _only_in(form: Form, other: Form) -> Words:
    """Its flags that the other has not, each with its value."""
    new = [pair for pair in pairwise(plain(form.core)) if pair[1] not in other.core]
    flags = {word for _, word in new if is_option(word) and not selects_tests(word)}
    # After a flag of a program that looks comes what it looks at.
    valued = set(filter(is_flag, flags)) if form.works else set()
    return tuple(word for before, word in new if word in flags or before in valued)


def _lists_in(form: Form) -> dict[str, set[str]]:
    return {flag: set(value.split(",")) for flag, value in pairwise(form.core) if is_flag(flag)}


def _seeks(form: Form, pattern: str) -> bool:
    if form.program in ("find", "fd"):
        return pattern.startswith("*.") or "**/" in pattern
    return form.only_looks and pattern in (word.replace("\\|", "|") for word in form.words)


def _tail(path: str, other: str) -> str:
    """The path from the last part that it shares with the other."""
    parts = path.split("/")
    shared = list(takewhile(lambda both: both[0] == both[1], zip(parts, other.split("/"), strict=False)))
    return "/".join(["…", *parts[max(0, len(shared) - 1) :]])
