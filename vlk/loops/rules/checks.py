"""How two checks relate: which runs some of the other's tests, and which picks out one test."""

from vlk.model import Diagnostic, Nature
from vlk.text.lazy import pattern

_SELECTORS = (
    *("--", "-k", "-t", "-g", "-p", "-x", "-run", "-count", "-Dtest", "--lf", "--last-failed", "--maxfail", "--exact"),
    *("--lib", "--test", "--tests", "--filter", "--grep", "--testNamePattern", "--testPathPattern", "--no-cov"),
)
_FILE = pattern(r"[^-].*\.[a-z]{1,5}")
_BETWEEN_NAMES = str.maketrans(dict.fromkeys("\n:|^$()'\"=,#/.", " "))


def speaks_for(passed: str, check: str, diagnostic: Diagnostic) -> bool:
    """Whether a run of `passed` in which all tests pass would have run the test that `check` showed."""
    if diagnostic.nature is not Nature.TEST:
        return False
    if _narrows(check, passed):
        return True
    same_folder = passed.partition("\n")[0] == check.partition("\n")[0]
    return same_folder and picks(passed, diagnostic)


def picks(check: str, diagnostic: Diagnostic) -> bool:
    """Whether the check asks for this test by its name, or for all of its file."""
    if not diagnostic.test:
        return False
    arguments = check.partition("\n")[2].split()[1:]
    files = {file_name(word.partition("::")[0]) for word in arguments if _is_test_file(word)}
    homes = {file_name(diagnostic.home), file_name(diagnostic.path)} - {""}
    if files and homes and files.isdisjoint(homes):
        return False  # a test of the same name in another file
    if _names(check, diagnostic.test):
        return "not" not in arguments
    only_files = not any(word.startswith("-") or "::" in word for word in arguments)
    return only_files and not files.isdisjoint(homes)


def is_another_view(check: str, other: str, diagnostic: Diagnostic) -> bool:
    """Whether two checks differ only in how much of the same run they show."""
    if check == other or picks(check, diagnostic) or picks(other, diagnostic):
        return True
    kept, dropped = set(check.split()) <= set(other.split()), set(other.split()) - set(check.split())
    if kept and not any(word.startswith("-") for word in dropped):
        return True  # the same call, for fewer of its operands
    return diagnostic.nature in (Nature.TEST, Nature.BUILD) and _selection_left_out(check) == _selection_left_out(other)


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def _selection_left_out(check: str) -> set[str]:
    """The program, its subcommand, and the flags that do more than select."""
    program, *arguments = check.partition("\n")[2].split() or [""]
    flags = {word.partition("=")[0] for word in arguments if word.startswith("-")}
    return {program, *filter(str.isalpha, arguments[:1]), *flags} - {*_SELECTORS}


def _narrows(check: str, wider: str) -> bool:
    """Whether the check's added arguments pick some of the wider one's tests. `-m slow` may run others."""
    if not check.startswith(wider + " "):
        return False
    words = check.removeprefix(wider).split()
    if wider.endswith("go test") and not words[0].startswith("-"):
        return False  # bare, it tests only the package in its folder
    return all(word.partition("=")[0] in _SELECTORS for word in words if word.startswith("-"))


def _names(check: str, test: str) -> bool:
    def spaced(text: str) -> str:
        return f" {' '.join(text.translate(_BETWEEN_NAMES).split())} "

    selectors = (word for word in check.partition("\n")[2].split() if "::" in word or not _is_test_file(word))
    return spaced(test) in spaced(" ".join(word.rpartition("::")[2] for word in selectors))


def _is_test_file(word: str) -> bool:
    return bool(_FILE.fullmatch(word.partition("::")[0]))
