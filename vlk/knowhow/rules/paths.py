"""Corrections of paths: where a file or a folder that an agent guessed at really is."""

import posixpath
from collections.abc import Callable

from vlk.commands.safety import cache_folder
from vlk.commands.wrappers import names
from vlk.knowhow.rules.complaints import About, Complaint
from vlk.knowhow.rules.corrections import Correction, Trap, is_under
from vlk.knowhow.rules.forms import Form, is_scratch

Exists = Callable[[str], bool]  # given a path from the project's root

# Too many folders hold one of these for the name alone to say that two paths mean the same file.
_COMMON = names(
    "index main mod lib readme __init__ package cargo types utils src page test tests config tsconfig makefile go "
    "conftest route docs agents claude"
)
_TEST_ENDINGS = ("_test", ".test", ".spec", "_spec", "test", "tests")


def correction(complaint: Complaint, passed: Form, exists: Exists) -> Correction | None:
    """What a later call shows of a path that was missing."""
    wrong, failed = complaint.word, complaint.form
    if failed is None or _is_outside(wrong) or not _is_lasting(wrong):
        return None
    # A tool that passed has shown that its path is there. A word of a command may only look like a path.
    paths = [path for path in passed.paths if _is_lasting(path) and (passed.effect == "tool" or exists(path))]
    for path in paths:
        if right := _same_target(wrong, path):
            return _widest(wrong, right, exists)
    if failed.program != passed.program or not passed.only_looks or passed.program == "git":
        return None
    parent = posixpath.dirname(wrong)
    if parent and paths == [parent] and not _suffix(wrong):
        return Correction(Trap.PATH, f"{wrong}/", f"{parent}/")
    others = set(failed.paths) - {wrong}
    return Correction(Trap.PATH, wrong, "") if others & set(passed.paths) else None


def answers(rule: Correction, complaint: Complaint) -> bool:
    if rule.trap != Trap.PATH or complaint.about != About.PATH:
        return False
    return is_under(complaint.word, rule.wrong) or _is_namesake(complaint.word, rule.right)


def moved(rule: Correction, path: str, exists: Exists) -> str:
    """Where a missing path is found, if it is wrong in the same way as the rule's."""
    wrong, right = _without_shared_end(rule.wrong.rstrip("/"), rule.subject)
    fits = is_under(path, wrong) and not exists(wrong) if wrong else _stem(path) not in _COMMON
    found = posixpath.join(right, path.removeprefix(wrong).lstrip("/")).rstrip("/")
    return found if rule.right and (fits or is_under(path, rule.wrong)) and exists(found) else ""


def from_root(complaint: Complaint, folder: str, exists: Exists) -> str:
    """The path as it was given, if it is only missing because the shell stands in `folder`."""
    given = complaint.word.removeprefix(f"{folder}/")
    is_stray = complaint.about == About.PATH and given != complaint.word and not _is_outside(folder)
    return given if is_stray and exists(given) and not exists(complaint.word) else ""


def _is_outside(path: str) -> bool:
    return path.startswith(("/", "~")) or path[1:2] == ":"


def _is_lasting(path: str) -> bool:
    """It is neither a pattern, nor in a scratch folder or a cache."""
    return not (
        is_scratch(path) or path.startswith("..") or cache_folder(path) or any(mark in path for mark in "*?{$#|\\^")
    )


def _suffix(path: str) -> str:
    return posixpath.splitext(path)[1]


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0].lower()


def _same_target(wrong: str, path: str) -> str:
    """The path, or the folder on the way to it, that the wrong one was meant to be."""
    if is_under(path, wrong) or is_under(wrong, path):
        return ""
    if _is_namesake(wrong, path):
        return path
    parts = wrong.split("/")
    telling = [at for at, part in enumerate(parts) if _stem(part) not in _COMMON]
    if not telling or (_is_outside(path) and _suffix(wrong) not in (".sh", ".py")):
        return ""  # outside the project, only a script is the same thing as its namesake inside
    ending = "/" + "/".join(parts[telling[-1] :])
    start, found, _ = f"/{path}/".partition(f"{ending}/")
    return f"{start}{ending}"[1:] if found else ""


def _is_namesake(wrong: str, path: str) -> bool:
    """Two files of one folder, whose names an agent could have mixed up."""
    if posixpath.dirname(wrong) != posixpath.dirname(path) or not (_suffix(wrong) and _suffix(path)):
        return False
    first, second = _stem(wrong), _stem(path)
    if first == second:
        return _suffix(wrong) != ".lock" != _suffix(path)
    if _suffix(wrong) != _suffix(path) or _is_test(first) != _is_test(second):
        return False
    ones, others = (set(stem.replace("-", "_").replace(".", "_").split("_")) for stem in (first, second))
    pairs = [(one, other) for one in ones - others for other in others - ones]
    return ones == others or (len(pairs) <= 2 and any(_is_variant(*sorted(pair, key=len)) for pair in pairs))


def _is_test(stem: str) -> bool:
    return stem.endswith(_TEST_ENDINGS)


def _is_variant(short: str, long: str) -> bool:
    return len(short) > 2 and (short in long or (len(short) > 3 and long.startswith(short[:4])))


def _without_shared_end(wrong: str, right: str) -> tuple[str, str]:
    while wrong and right and posixpath.basename(wrong) == posixpath.basename(right):
        wrong, right = posixpath.dirname(wrong), posixpath.dirname(right)
    return wrong, right


def _widest(wrong: str, right: str, exists: Exists) -> Correction:
    """A rule for the whole folder, if that is what is missing."""
    rule = Correction(Trap.PATH, wrong, right)
    while posixpath.basename(wrong) == posixpath.basename(right):
        wrong, right = posixpath.dirname(wrong), posixpath.dirname(right)
        if not (wrong and right) or exists(wrong) or not exists(right):
            break
        rule = Correction(Trap.PATH, f"{wrong}/", f"{right}/")
    return rule
