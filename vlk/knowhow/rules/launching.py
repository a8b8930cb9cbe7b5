"""Differences in how a call is started: its variables, its folder, its launcher, its program."""

from itertools import pairwise, takewhile

from vlk.commands.wrappers import names, program_name
from vlk.knowhow.rules.complaints import About
from vlk.knowhow.rules.corrections import MISSING, Correction, Trap, target_of
from vlk.knowhow.rules.forms import head_of
from vlk.knowhow.rules.pairs import Pair, launch_of, plain
from vlk.knowhow.rules.recipes import purpose_of, recipe_of
from vlk.knowhow.rules.words import Words, is_flag, is_outside, is_verb, name_of, spelled

_MAX_LAUNCHER = 6  # words
_LANGUAGES = (
    names("node npm npx pnpm pnpx yarn bun bunx deno jest vitest tsc eslint prettier biome turbo nx"),
    names("python python3 pytest pip pip3 uv uvx poetry pipenv pdm hatch tox nox ruff mypy black flake8 pylint"),
    names("go gofmt golangci-lint staticcheck gotestsum"),
    names("cargo rustc rustfmt"),
    names("mvn ./mvnw gradle ./gradlew sbt java"),
    names("ruby bundle rake rspec rails rubocop"),
    names("php composer phpunit"),
)
_STAND_INS = tuple(
    map(names, ("rg grep ag ack", "fd fdfind find tree", "bat batcat cat", "curl wget", "docker podman"))
)


def added_setting(pair: Pair) -> Correction | None:
    """The same call with a variable, or after an activation."""
    added, head = pair.added_setting, pair.head
    if not added or pair.has_moved or not _is_same_run(pair):
        return None
    adds = tuple(map(name_of, added))
    if pair.has_same_launcher:
        return Correction(Trap.VARIABLE, spelled(pair.start), spelled(added), head, head, adds=adds, target=pair.target)
    rule = _relaunch(pair)
    return rule._replace(right=f"{spelled(added)} {rule.right}", adds=adds)


def _is_same_run(pair: Pair) -> bool:
    """The same program with the same arguments, whatever launches it."""
    (old, *before), (new, *after) = plain(pair.failed.core), plain(pair.passed.core)
    return program_name(old) == program_name(new) and pair.asks_the_same(tuple(before), tuple(after))


def other_folder(pair: Pair) -> Correction | None:
    failed, folder = pair.failed, pair.passed.folder
    if not pair.has_moved or not pair.has_same_launcher:
        return None
    if pair.failed.head != pair.passed.head or not _is_same_run(pair):
        return None
    if failed.effect != "run" or any(map(is_outside, (failed.folder, folder))):
        return None
    told, head = pair.start, failed.head
    if pair.complaint.about == About.PATH:
        told = failed.core_head
        if pair.complaint.word not in map(failed.path_of, told):
            return None  # what is missing is the task's own argument, and not the script
    return Correction(Trap.FOLDER, spelled(told), folder, head, head, folder=failed.folder, target=target_of(failed))


def added_wrapper(pair: Pair) -> Correction | None:
    """The same call with words put before it."""
    before, after = pair.before, pair.after
    program = before[0].removeprefix("./")
    # The last, as in `mise x hk -- hk`.
    start = max((at for at, word in enumerate(after) if word.removeprefix("./") == program), default=0)
    if pair.has_moved or not 0 < start <= _MAX_LAUNCHER:
        return None
    if pair.failed.works and not pair.passed.works:
        return None
    if not pair.asks_the_same(before[1:], after[start + 1 :]) and not _runs_alike(pair, after[start:]):
        return None
    right = after[:start] + pair.start
    return Correction(Trap.WRAPPER, spelled(pair.start), spelled(right), pair.head, head_of(right), target=pair.target)


def _runs_alike(pair: Pair, wrapped: Words) -> bool:
    """Where the error names the fault, the same subcommand will do, whatever its arguments."""
    if not pair.complaint.is_pointed or pair.passed.effect != "run":
        return False
    return head_of(wrapped)[1:2] == head_of(pair.before)[1:2]


def dropped_wrapper(pair: Pair) -> Correction | None:
    """The same call with words taken from its start."""
    launcher, rest = pair.before[: -len(pair.after)], pair.before[-len(pair.after) :]
    if pair.has_moved or rest != pair.after:
        return None
    if not 0 < len(launcher) <= _MAX_LAUNCHER:
        return None
    if pair.blames_program:
        return Correction(Trap.WRAPPER, launcher[0], "", launcher[:1], note=MISSING)
    head, aim = head_of(launcher + rest[:1]), head_of(rest)
    return Correction(Trap.WRAPPER, spelled(launcher + aim), spelled(aim), head, aim[:1], target=pair.target)


def other_launcher(pair: Pair) -> Correction | None:
    """The same program and arguments, started from another place or by another launcher."""
    if pair.has_same_launcher or pair.has_moved:
        return None
    return _relaunch(pair) if _is_same_run(pair) else None


def _relaunch(pair: Pair) -> Correction:
    wrong, right = launch_of(pair.failed), launch_of(pair.passed)
    head = pair.head[: len(head_of(wrong))]
    return Correction(Trap.PROGRAM, spelled(wrong), spelled(right), head, head_of(right), target=pair.target)


def as_a_script(pair: Pair) -> Correction | None:
    """The project's script in place of the runner's own command of that name, as `bun run test` is of `bun test`."""
    match pair.before, pair.after:
        case (runner, task, *before), (same, "run" | "task" as verb, script, *after) if (runner, task) == (
            same,
            script,
        ):
            if not pair.has_moved and pair.asks_the_same(tuple(before), tuple(after)):
                head, aim = (runner, task), (runner, verb, task)
                return Correction(Trap.PROGRAM, spelled(head), spelled(aim), head, aim, target=pair.target)
    return None


def other_name(pair: Pair) -> Correction | None:
    """`python3` for `python`, `docker compose` for `docker-compose`, `grep` for `rg`."""
    old = pair.failed.program
    right = _kin(pair) if pair.blames_program else ()
    if right in ((), (old,)):
        return None
    return Correction(Trap.PROGRAM, old, spelled(right), (old,), right, note=MISSING)


def _kin(pair: Pair) -> Words:
    old, new = pair.failed.program, pair.passed.words
    name = new[0].rpartition("/")[2]
    if old == "-".join(new[:2]):
        return new[:2]
    if any({old, name} <= group for group in _STAND_INS):
        shared = set(pair.failed.words[1:]) & set(new[1:])
        return () if all(map(is_flag, shared)) else new[:1]
    unversioned = old.rstrip("0123456789.")
    return new[:1] if name.rstrip("0123456789.") in (unversioned, f"g{old}", f"{old}w") else ()


def other_program(pair: Pair) -> Correction | None:
    """Another program for the same arguments."""
    shared = _shared_end(pair.before, pair.after)
    if not shared or pair.failed.program == pair.passed.program:
        return None
    wrong, right = pair.before[: -len(shared)], pair.after[: -len(shared)]
    if not _may_stand_in(pair) or not all(map(_is_general, (wrong, right))):
        return None
    if pair.has_moved and all(map(is_verb, shared)):
        return None  # another part of the project
    if wrong[-1] == "--" and is_flag(shared[0]):  # the first program does not pass the flag on
        flag = name_of(shared[0])
        return _other_program(pair, wrong, right, (flag,))._replace(marks=("--", flag))
    verbs = tuple(takewhile(is_verb, shared))[:2]
    return _other_program(pair, wrong, right, verbs)._replace(target=pair.target)


def other_program_for_a_task(pair: Pair) -> Correction | None:
    """`just test`, where `make` has no such target."""
    return other_program(pair) if pair.complaint.word in pair.failed.head[1:] else None


def other_runner(pair: Pair) -> Correction | None:
    """The same file of tests passes under another runner."""
    forms = (pair.failed, pair.passed)
    if {purpose_of(form.core) for form in forms} != {"test"} or pair.has_moved:
        return None
    file = pair.failed.core[-1]
    if "." not in file or pair.passed.core[-1] != file or pair.failed.core[0] == pair.passed.core[0]:
        return None
    wrong, right = pair.before[:-1], pair.after[:-1]
    if not _may_stand_in(pair) or not all(map(_is_general, (wrong, right))):
        return None
    return Correction(Trap.PROGRAM, spelled(wrong), spelled(right), pair.head, pair.passed.head, target=pair.target)


def as_a_module(pair: Pair) -> Correction | None:
    """`python -m tools.report` for `python tools/report.py`."""
    script = next((word for word in pair.before if word.endswith(".py")), "")
    if not script or pair.has_moved:
        return None
    launcher = pair.before[: pair.before.index(script)]
    right = (*launcher, "-m", script.removesuffix(".py").replace("/", "."))
    if pair.after[: len(right)] != right:
        return None
    wrong = spelled([*launcher, script])
    return Correction(Trap.PROGRAM, wrong, spelled(right), pair.head, pair.passed.head, (script,), right[-1:])


def _other_program(pair: Pair, wrong: Words, right: Words, ending: Words) -> Correction:
    told = spelled(right + ending)
    if pair.has_moved and pair.passed.folder:
        told = f"cd {spelled([pair.passed.folder])} && {told}"
    return Correction(Trap.PROGRAM, spelled(wrong + ending), told, pair.head, right[:1])


def other_script(pair: Pair) -> Correction | None:
    """Another subcommand, script or program with the purpose of the one that is not there."""
    failed, missing = pair.failed, pair.complaint.word
    if missing not in filter(is_verb, failed.words) or pair.has_moved:
        return None
    at = failed.words.index(missing)
    if missing in pair.passed.words[: at + 1] or not _may_stand_in(pair):
        return None
    if not (right := _same_job(pair, at)):
        return None
    rule = Correction(Trap.PROGRAM, spelled(failed.words[: max(at + 1, len(pair.head))]), right, pair.head)
    if at:  # which scripts there are depends on the folder
        rule = rule._replace(folder=failed.folder)
    return rule._replace(aim=pair.passed.head)


def _same_job(pair: Pair, at: int) -> str:
    """The passed call, if it does what the word at this place in the failed one asked for."""
    failed, passed = pair.failed.words[: at + 1], pair.passed.words[: at + 1]
    if at and _is_respelled(failed, passed):
        return spelled(passed)
    recipe = recipe_of(pair.passed)
    if recipe and recipe.purpose == purpose_of(pair.failed.core):
        return recipe.command
    return ""


def _is_respelled(first: Words, second: Words) -> bool:
    """As `npm run tests` is of `npm run test`."""
    short, long = sorted(("".join(filter(str.isalpha, words[-1])) for words in (first, second)), key=len)
    if first[:-1] != second[:-1] or len(short) < 3:
        return False
    return long.startswith(short)


def _is_general(words: Words) -> bool:
    """A program with its subcommands and options, and none of a task's arguments."""
    others = [word for before, word in pairwise(words) if not is_flag(before) and not is_verb(word)]
    if len(words) > _MAX_LAUNCHER or any("=" in word for word in words):
        return False
    return all(map(is_flag, others))


def _may_stand_in(pair: Pair) -> bool:
    """Both do work, and not in two different languages."""
    programs = {pair.failed.program, pair.passed.program}
    if sum(not language.isdisjoint(programs) for language in _LANGUAGES) > 1:
        return False
    return pair.failed.works and pair.passed.works


def _shared_end(first: Words, second: Words) -> Words:
    ends = zip(reversed(first[1:]), reversed(second[1:]), strict=False)
    return tuple(word for word, _ in takewhile(lambda both: both[0] == both[1], ends))[::-1]
