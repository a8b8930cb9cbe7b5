"""From a call that failed and a later one that passed to the correction between them, if there is one.

The later call is a remedy only if it removes what the error complains of, or reaches the same target.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise, takewhile

from vlk.commands.noise import without_noise
from vlk.commands.safety import is_remote
from vlk.commands.wrappers import names, program_name
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.corrections import MISSING, SYSTEM, Correction, Trap, error_key, operand_count, target_of
from vlk.knowhow.rules.failures import named_flags, names_word
from vlk.knowhow.rules.forms import EMPTY, Form, Words, head_of, is_flag, is_verb, name_of, numberless, spelled
from vlk.knowhow.rules.recipes import purpose_of, recipe_of

_MAX_ADDED = 4  # words
_MAX_LAUNCHER = 6
_ASKS_ONLY = names("--help --version --list --listTests --collect-only --dry-run")
_FAMILIES = (
    names("node npm npx pnpm pnpx yarn bun bunx deno jest vitest tsc eslint prettier biome turbo nx"),
    names("python python3 pytest pip pip3 uv uvx poetry pipenv pdm hatch tox nox ruff mypy black flake8 pylint"),
    names("go gofmt golangci-lint staticcheck gotestsum"),
    names("cargo rustc rustfmt"),
    names("mvn ./mvnw gradle ./gradlew sbt java"),
    names("ruby bundle rake rspec rails rubocop"),
    names("php composer phpunit"),
)
_STAND_INS = (names("rg grep ag ack"), names("fd fdfind find tree"), names("bat batcat cat"), names("curl wget"))

Finder = Callable[[Complaint, Form, Form], Correction | None]


def correction(complaint: Complaint, passed: Form) -> Correction | None:
    failed = complaint.form
    if failed is None or failed.effect == "tool" or not _ASKS_ONLY.isdisjoint(passed.words):
        return None
    finders = _FINDERS.get(About(complaint.about), ())
    for find in (each for each in finders if (each is _tool) == (passed.effect == "tool")):
        if rule := find(complaint, failed, passed):
            return rule._replace(errors=(error_key(complaint),))
    return None


def refusal(complaint: Complaint, passed: Form | None = None) -> Correction | None:
    """A policy's refusal, with the later call as the alternative if the refusal names it."""
    if (failed := complaint.form) is None:
        return None
    head = failed.heads()[1]
    marks = tuple(map(name_of, named_flags(failed, complaint.line)))[:1]
    is_general = marks or names_word(complaint.line, head[0])
    if len(head) > 1 and not marks and is_general and not names_word(complaint.line, head[1]):
        head = head[:1]
    target = "" if is_general and failed.effect != "tool" else target_of(failed)
    wrong = spelled([*head, *marks, *filter(None, [target])])
    rule = Correction(Trap.POLICY, wrong, "", head, marks=marks, target=target, note=complaint.line)
    if passed is None:
        return rule
    aim = passed.heads()[0]
    named = tuple(word for index, word in enumerate(aim, 1) if all(names_word(complaint.line, w) for w in aim[:index]))
    return rule._replace(right=spelled(named), aim=named) if named and named != head[: len(named)] else None


def _plain(words: Words) -> Words:
    return (words[0], *without_noise(words)) if words[0] not in ("npm", "pnpm", "yarn") else words


def _setting(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    added = tuple(each for each in passed.setting if name_of(each) not in map(name_of, failed.setting))
    is_missing = complaint.about == About.PROGRAM
    is_same = failed.heads()[1] == passed.heads()[1] if is_missing else _plain(failed.words) == _plain(passed.words)
    if not (added and is_same and failed.folder == passed.folder):
        return None
    head = failed.heads()[0][: 1 if complaint.word == failed.program else None]
    adds = tuple(map(name_of, added))
    return Correction(Trap.VARIABLE, spelled(head), spelled(added), head, head, adds=adds, target=_target(complaint))


def _folder(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    is_inside = not any(folder.startswith(("/", "~", "$", "..")) for folder in (failed.folder, passed.folder))
    if failed.folder == passed.folder or not is_inside or failed.effect != "run":
        return None
    if _plain(failed.words) != _plain(passed.words):
        return None
    head = failed.heads()[0]
    wrong = spelled(failed.words[:2] if len(head) == 1 and complaint.about == About.PATH else head)
    return Correction(Trap.FOLDER, wrong, passed.folder, head, head, folder=failed.folder, target=target_of(failed))


def _wrapper(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """The same call with words put before it."""
    before, after = _plain(failed.words), _plain(passed.words)
    if failed.folder != passed.folder or (passed.only_looks and not failed.only_looks):
        return None
    names = [word.removeprefix("./") for word in after]
    # The last, as in `mise x hk -- hk`.
    start = max((at for at, name in enumerate(names) if name == before[0].removeprefix("./")), default=0)
    is_same = before[1:] == after[start + 1 :]
    is_alike = complaint.is_pointed and passed.effect == "run" and head_of(after[start:])[1:2] == head_of(before)[1:2]
    if not (is_same or is_alike) or not 0 < start <= _MAX_LAUNCHER:
        return None
    head = before[:1] if complaint.about == About.PROGRAM else head_of(before)
    right = (*after[:start], *head)
    return Correction(Trap.WRAPPER, spelled(head), spelled(right), head, head_of(right), target=_target(complaint))


def _no_wrapper(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """The same call with words taken from its start."""
    before, after = _plain(failed.words), _plain(passed.words)
    launcher = before[: -len(after)]
    if failed.folder != passed.folder or before != launcher + after or not 0 < len(launcher) <= _MAX_LAUNCHER:
        return None
    aim = head_of(after)
    if complaint.about == About.PROGRAM and complaint.word == failed.program:
        return Correction(Trap.WRAPPER, failed.program, "", before[:1], note=MISSING)
    head = head_of((*launcher, after[0]))
    return Correction(Trap.WRAPPER, spelled(launcher + aim), spelled(aim), head, aim[:1], target=_target(complaint))


def _launcher(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """The same program and arguments, started from another place or by another launcher."""
    before, after = _plain(failed.core), _plain(passed.core)
    is_same = program_name(before[0]) == program_name(after[0]) and before[1:] == after[1:]
    if not is_same or failed.folder != passed.folder or failed.program == passed.program:
        return None
    wrong, right = (form.words[: len(form.words) - len(form.core) + 1] for form in (failed, passed))
    head = wrong[:1] if complaint.word == failed.program else head_of(wrong)
    return Correction(Trap.PROGRAM, spelled(wrong), spelled(right), head, right[:1], target=_target(complaint))


def _other_name(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """`python3` for `python`, `docker compose` for `docker-compose`, `grep` for `rg`."""
    old, new = failed.program, passed.program
    name, right = new.rpartition("/")[2], passed.words[:1]
    if old == "-".join(passed.words[:2]):
        is_kin, right = True, passed.words[:2]
    elif _are_stand_ins(old, new):
        is_kin = not set(failed.words[1:]).isdisjoint(word for word in passed.words[1:] if not is_flag(word))
    else:
        is_kin = name.rstrip("0123456789.") == old.rstrip("0123456789.") or name in (f"g{old}", f"{old}w")
    if not is_kin or old == new or complaint.word != old:
        return None
    return Correction(Trap.PROGRAM, old, spelled(right), (old,), right, note=MISSING)


def _program(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """Another program for the same arguments."""
    before, after = _plain(failed.words), _plain(passed.words)
    shared = _shared_end(before, after)
    if not shared or failed.program == passed.program or not _may_stand_in(failed, passed):
        return None
    wrong, right = before[: -len(shared)], after[: -len(shared)]
    is_moved = failed.folder != passed.folder
    if not (_is_general(wrong) and _is_general(right)) or (is_moved and all(map(is_verb, shared))):
        return None
    head = before[:1] if complaint.word == failed.program else failed.heads()[0]
    marks = ("--", name_of(shared[0])) if wrong[-1] == "--" and is_flag(shared[0]) else ()
    ending = marks[1:] or tuple(takewhile(is_verb, shared))[:2]
    place = f"cd {spelled([passed.folder])} && " if is_moved and passed.folder else ""
    target = "" if marks else _target(complaint)
    told = (spelled(wrong + ending), place + spelled(right + ending))
    return Correction(Trap.PROGRAM, *told, head, after[:1], marks, target=target)


def _is_general(words: Words) -> bool:
    """A program with its subcommands and options, and none of a task's arguments."""
    is_plain = (
        is_verb(word) or (is_flag(word) and "=" not in word) or is_flag(before) for before, word in pairwise(words)
    )
    return len(words) <= _MAX_LAUNCHER and all(is_plain)


def _are_stand_ins(first: str, second: str) -> bool:
    return any({first, second} <= group for group in _STAND_INS)


def _may_stand_in(failed: Form, passed: Form) -> bool:
    """Both do work, and not in two different languages."""
    families = {family for form in (failed, passed) for family in _FAMILIES if form.program in family}
    return len(families) < 2 and {failed.effect, passed.effect} <= {"run", "change", "record"}


def _shared_end(first: Words, second: Words) -> Words:
    size = 0
    while size + 1 < min(len(first), len(second)) and first[-size - 1] == second[-size - 1]:
        size += 1
    return first[len(first) - size :]


def _script(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """Another subcommand, script or program with the purpose of the one that is not there."""
    missing = complaint.word
    if not is_verb(missing) or missing not in failed.words or not _may_stand_in(failed, passed):
        return None
    at = failed.words.index(missing)
    if failed.folder != passed.folder or missing in passed.words[: at + 1]:
        return None
    is_sibling = at > 0 and failed.words[:at] == passed.words[:at]
    if is_sibling and _is_respelled(missing, "".join(passed.words[at : at + 1])):
        right = spelled(passed.words[: at + 1])
    elif (recipe := recipe_of(passed)) and recipe.purpose == purpose_of(failed.core):
        right = recipe.command
    else:
        return None
    head = failed.heads()[0] if at else (missing,)
    wrong = spelled(failed.words[: max(at + 1, len(head))])
    return Correction(Trap.PROGRAM, wrong, right, head, passed.heads()[0], folder=failed.folder if at else "")


def _is_respelled(first: str, second: str) -> bool:
    first, second = ("".join(filter(str.isalpha, word)) for word in (first, second))
    return len(first) > 2 < len(second) and (first.startswith(second) or second.startswith(first))


def _rejected_flag(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    mark, head = complaint.word, failed.heads()[1]
    if mark in failed.core[1:2]:
        head = head[:1]  # it came before the subcommand
    if not is_flag(mark) or mark in passed.marks or passed.heads()[1][: len(head)] != head:
        return None
    added = [name_of(word) for word in _flags_only_in(passed, failed) if is_flag(word)]
    others_kept = all(word in passed.core or name_of(word) == mark for word in failed.core if is_flag(word))
    instead = added[0] if others_kept and len(added) == 1 else ""
    return Correction(Trap.FLAG, spelled([*head, mark]), instead, head, head, (mark,))


def _rejected_field(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """One item of a flag's list, as in `--json title,state`."""
    field, head = complaint.word, failed.heads()[1]
    before, after = ({flag: set(value.split(",")) for flag, value in pairwise(form.core)} for form in (failed, passed))
    flag = next((flag for flag, items in before.items() if is_flag(flag) and field in items), "")
    if not flag or passed.heads()[1] != head or field in after.get(flag, [field]) or len(before[flag]) < 2:
        return None
    added = after[flag] - before[flag]
    is_swap = len(added) == 1 and before[flag] - after[flag] == {field}
    return Correction(Trap.FLAG, spelled([*head, flag, field]), spelled([flag, *added]) * is_swap, head, head, (field,))


def _empty_value(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """A flag that needs a value here, if only an empty one, as BSD's `sed -i` does."""
    flag = next((flag for flag, value in pairwise(passed.core) if is_flag(flag) and not value), "")
    head = failed.core[:1]
    if not flag or flag not in failed.core or "" in failed.core or passed.core[:1] != head:
        return None
    return Correction(Trap.FLAG, spelled([*head, flag]), f"{flag} {EMPTY}", head, head, (flag,), (EMPTY,), note=SYSTEM)


def _flags_only_in(form: Form, other: Form) -> Words:
    """Its flags that the other has not, each with the value that the other has not either."""
    words, kept = _plain(form.core), set(other.core)
    if form.only_looks:
        return tuple(word for word in words if is_flag(word) and word not in kept)
    return tuple(b for a, b in pairwise(words) if b not in kept and (is_flag(b) or (is_flag(a) and a not in kept)))


def _flags(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """Flags added for the same target, or dropped where the error speaks of them."""
    head = failed.heads()[1]
    if passed.heads()[1] != head or failed.folder != passed.folder or failed.only_looks:
        return None
    added, dropped = _flags_only_in(passed, failed), _flags_only_in(failed, passed)
    blamed = [word for word in named_flags(failed, complaint.line) if name_of(word) not in passed.marks]
    if complaint.about == About.NOTHING_RAN and dropped == ("--",):
        blamed = ["--"]
    if blamed:
        mark = name_of(blamed[0])
        is_only_change = dropped == (blamed[0],) and len(added) <= 2
        return Correction(Trap.FLAG, spelled([*head, mark]), spelled(added * is_only_change), head, head, (mark,))
    is_rest_same = set(_plain(failed.core)) == set(_plain(passed.core)) - set(added)
    if not is_rest_same or not 0 < len(added) <= _MAX_ADDED:
        return None
    places = [path for path in (*failed.paths, failed.folder) if "/" in path and path in complaint.line][:1]
    adds = tuple(name_of(word) for word in added if is_flag(word))
    target = "" if places else target_of(failed)
    return Correction(Trap.FLAG, spelled(head), spelled(added), head, head, tuple(places), adds, target=target)


def _count(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    head = failed.heads()[1]
    if passed.heads()[1] != head or operand_count(passed) != 1 or operand_count(failed) < 2:
        return None
    were_paths = "--" in failed.core and "--" not in passed.core and any(mark in failed.core[-1] for mark in "./")
    limit = "no paths" if were_paths else f"only one {complaint.label or 'argument'} at a time"
    return Correction(Trap.COUNT, spelled(head), "", head, head, note=limit)


def _quoting(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    shape = complaint.word
    if shape not in passed.quoted or shape in passed.bare:
        return None
    return Correction(Trap.QUOTING, shape, spelled(passed.heads()[1]), marks=(shape,), note=complaint.label)


def _tool(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """A search that the shell's program would not make, and a host's tool did."""
    if len(passed.words) < 3 or not is_flag(complaint.word):
        return None
    pattern = passed.words[2]
    if failed.program in ("find", "fd"):
        is_same = pattern.startswith("*.") or "**/" in pattern
    else:
        is_same = failed.only_looks and pattern in (word.replace("\\|", "|") for word in failed.words)
    head, marks = failed.words[:1], (complaint.word,)
    return (
        Correction(Trap.TOOL, spelled(head + marks), passed.program, head, passed.words[:1], marks) if is_same else None
    )


def _route(complaint: Complaint, failed: Form, passed: Form) -> Correction | None:
    """The same thing, known by its number, reached by another path."""
    if failed.program != passed.program or not is_remote(failed.core[:1]):
        return None
    numbers = {part for word in failed.core for part in word.split("/") if part.isdigit() and len(part) > 4}
    route = next((word for word in passed.core if "/" in word and numbers & set(word.split("/"))), "")
    if not route or route in failed.core:
        return None
    head, aim, right = failed.heads()[1], passed.heads()[1], numberless(route)
    for wrong in map(numberless, failed.core):
        if "/" in wrong and wrong != right and set(wrong.split("/")) == set(right.split("/")):
            return Correction(Trap.ROUTE, _tail(wrong, right), _tail(right, wrong), head, aim, (wrong,), (right,))
    asked = [flag for flag in failed.core if is_flag(flag) and names_word(right.rpartition("/")[2], flag)]
    if not asked or head == aim:
        return None
    tail = "…/" + "/".join(right.split("/")[-4:])
    waits = complaint.about == About.WAITING
    wrong = spelled([*head, asked[0]])
    return Correction(Trap.ROUTE, wrong, tail, head, aim, (asked[0],), (right,), at_times=waits)


def _tail(path: str, other: str) -> str:
    """The path from the last part that it shares with the other."""
    parts: Sequence[str] = path.split("/")
    shared = next((at for at, (a, b) in enumerate(zip(parts, other.split("/"), strict=False)) if a != b), 1)
    return "…/" + "/".join(parts[max(0, shared - 1) :])


def _target(complaint: Complaint) -> str:
    """A complaint that names the fault holds whatever the call was run on."""
    return "" if complaint.is_pointed or complaint.form is None else target_of(complaint.form)


_FINDERS: dict[About, tuple[Finder, ...]] = {
    About.PROGRAM: (_setting, _wrapper, _no_wrapper, _other_name, _launcher, _program, _script),
    About.PATH: (_folder, _launcher),
    About.ARGUMENT: (
        _tool,
        _wrapper,
        _no_wrapper,
        _folder,
        _setting,
        _rejected_flag,
        _rejected_field,
        _launcher,
        _script,
    ),
    About.COUNT: (_count,),
    About.QUOTING: (_quoting,),
    About.NOTHING_RAN: (_flags, _setting, _folder, _wrapper, _no_wrapper, _launcher, _program),
    About.WAITING: (_route,),
    About.START: (_route, _empty_value, _setting, _folder, _wrapper, _no_wrapper, _flags, _launcher, _program),
    About.CODE: (_setting, _wrapper, _launcher),
}
