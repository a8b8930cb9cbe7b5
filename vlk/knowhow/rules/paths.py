"""Corrections of paths: where a file or a folder that an agent guessed at really is."""

from collections.abc import Callable
from posixpath import basename, dirname, join, splitext

from vlk.commands.safety import cache_folder
from vlk.commands.wrappers import names
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.corrections import Correction, Trap
from vlk.knowhow.rules.pairs import Pair
from vlk.knowhow.rules.words import holds_any, is_outside, is_scratch, is_under

Exists = Callable[[str], bool]  # given a path from the project's root

# Too many folders hold one of these for the name alone to say that two paths mean the same file.
_COMMON = names(
    "index main mod lib readme __init__ package cargo types utils src page test tests config tsconfig makefile go "
    "conftest route docs agents claude"
)
_TEST_ENDINGS = ("test", "tests", "spec")
_SCRIPTS = (".sh", ".py")  # outside the project, only a script is the same thing as its namesake inside


def correction(pair: Pair, exists: Exists) -> Correction | None:
    """What a later call shows of a path that was missing."""
    wrong, failed, passed = pair.complaint.word, pair.failed, pair.passed
    if is_outside(wrong) or not _is_lasting(wrong):
        return None
    # A tool that passed has shown that its path is there. A word of a command may only look like a path.
    paths = [path for path in filter(_is_lasting, passed.paths) if passed.is_tool or exists(path)]
    for path in paths:
        if right := _same_target(wrong, path):
            return _widest(wrong, right, exists)
    if failed.program != passed.program or not passed.only_looks:
        return None
    if _is_inner_folder(wrong) and paths == [dirname(wrong)]:
        return Correction(Trap.PATH, f"{wrong}/", f"{paths[0]}/")
    if passed.program == "git" or set(failed.paths).isdisjoint(set(passed.paths) - {wrong}):
        return None
    return Correction(Trap.PATH, wrong, "")


def answers(rule: Correction, complaint: Complaint) -> bool:
    if complaint.about != About.PATH:
        return False
    return is_under(complaint.word, rule.wrong) or _is_namesake(complaint.word, rule.right)


def moved(rule: Correction, path: str, exists: Exists) -> str:
    """Where a missing path is found, if it is wrong in the same way as the rule's."""
    wrong, right = _without_shared_end(rule.wrong.rstrip("/"), rule.subject)
    if not rule.right or not _is_wrong_alike(rule, path, wrong, exists):
        return ""
    found = join(right, path.removeprefix(wrong).lstrip("/")).rstrip("/")
    return found if exists(found) else ""


def from_root(complaint: Complaint, folder: str, exists: Exists) -> str:
    """The path as it was given, if it is only missing because the shell stands in `folder`."""
    if complaint.about != About.PATH or is_outside(folder):
        return ""
    given = complaint.word.removeprefix(f"{folder}/")
    return given if (exists(given), exists(complaint.word)) == (True, False) else ""


def _is_wrong_alike(rule: Correction, path: str, start: str, exists: Exists) -> bool:
    """`start` is the part of the rule's wrong path that its right one has not."""
    if is_under(path, rule.wrong):
        return True
    if not start:
        return _stem(path) not in _COMMON
    return is_under(path, start) and not exists(start)


def _is_lasting(path: str) -> bool:
    """It is neither a pattern, nor in a scratch folder or a cache."""
    if is_scratch(path) or cache_folder(path):
        return False
    return not holds_any(path, (*"*?{$#|\\^", "../"))


def _is_inner_folder(path: str) -> bool:
    return "/" in path and not _suffix(path)


def _suffix(path: str) -> str:
    return splitext(path)[1]


def _stem(path: str) -> str:
    return splitext(basename(path))[0].lower()


def _same_target(wrong: str, path: str) -> str:
    """The path, or the folder on the way to it, that the wrong one was meant to be."""
    if is_under(path, wrong) or is_under(wrong, path):
        return ""
    if _is_namesake(wrong, path):
        return path
    if is_outside(path) and _suffix(wrong) not in _SCRIPTS:
        return ""
    parts = wrong.split("/")
    telling = [at for at, part in enumerate(parts) if _stem(part) not in _COMMON]
    if not telling:
        return ""
    ending = "/" + "/".join(parts[telling[-1] :])
    start, found, _ = f"/{path}/".partition(f"{ending}/")
    return f"{start}{ending}"[1:] if found else ""


def _is_namesake(wrong: str, path: str) -> bool:
    """Two files of one folder, whose names an agent could have mixed up."""
    suffixes, first, second = {_suffix(wrong), _suffix(path)}, _stem(wrong), _stem(path)
    if dirname(wrong) != dirname(path) or suffixes & {"", ".lock"}:
        return False
    if first == second:
        return True
    if len(suffixes) > 1 or first.endswith(_TEST_ENDINGS) != second.endswith(_TEST_ENDINGS):
        return False
    ones, others = (set(stem.replace("-", "_").replace(".", "_").split("_")) for stem in (first, second))
    pairs = [sorted((one, other), key=len) for one in ones - others for other in others - ones]
    if len(pairs) > 2:
        return False
    return ones == others or any(_is_variant(short, long) for short, long in pairs)


def _is_variant(short: str, long: str) -> bool:
    """As `env` is of `testenv`, and `logger` of `logging`."""
    if len(short) < 3:
        return False
    return short in long or long.startswith(short[:4])


def _without_shared_end(wrong: str, right: str) -> tuple[str, str]:
    while basename(wrong) == basename(right) != "":
        wrong, right = dirname(wrong), dirname(right)
    return wrong, right


def _widest(wrong: str, right: str, exists: Exists) -> Correction:
    """A rule for the whole folder, if that is what is missing."""
    rule = Correction(Trap.PATH, wrong, right)
    while basename(wrong) == basename(right):
        wrong, right = dirname(wrong), dirname(right)
        if "" in (wrong, right) or (exists(wrong), exists(right)) != (False, True):
            break
        rule = Correction(Trap.PATH, f"{wrong}/", f"{right}/")
    return rule
