"""Single words of a command: flags, paths and globs, and how each is typed."""

import posixpath
from collections.abc import Sequence

from vlk.commands.dialects import as_statement
from vlk.commands.pipelines import join_path

Words = tuple[str, ...]

BACKTICKS = "`"
EMPTY = "''"
_SCRATCH = ("/tmp/", "/var/", "/private/", "/dev/")
_MADE_AFRESH = ("CACHE", "TMP", "TEMP", "TARGET_DIR")  # such a variable may name any empty folder
_TAKE_PATTERNS = ("-name", "-iname", "-path", "-g", "--glob", "--include", "--exclude", "-k", "-run")
_MAX_ITEMS = 30


def holds_any(text: str, pieces: Sequence[str]) -> bool:
    return any(map(text.__contains__, pieces))


def is_verb(word: str) -> bool:
    """It could be a subcommand or a script's name, as `check` and `test:e2e` could."""
    return word[:1].isalpha() and word.replace("::", " ").replace("-", "").replace(":", "").isalnum()


def is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def is_option(word: str) -> bool:
    """A flag, or a variable that is given as an argument, as in `make test DB=lite`."""
    name, equals, _ = word.partition("=")
    return is_flag(word) or bool(equals and name.isidentifier() and name.isupper())


def name_of(word: str) -> str:
    """A flag or a variable without its value."""
    return word.partition("=")[0]


def marks_of(word: str) -> list[str]:
    """The word, and the parts of it that an error or a rule may name."""
    if not word:
        return [EMPTY]
    if not is_option(word):
        return [word, *word.split(",")[:_MAX_ITEMS], numberless(word), *revisions_in(word)]
    name, _, value = word.partition("=")
    marks = [name, *value.split(",")[:_MAX_ITEMS]]
    if name[1:].isalpha() and len(name) < 6:
        marks += [f"-{letter}" for letter in name[1:]]
    return marks


def revisions_in(word: str) -> list[str]:
    """The two ends of a range of commits, as in `main...HEAD`."""
    ends = word.replace("...", "..").split("..")
    return ends if len(ends) == 2 and "../" not in word and "/.." not in word else []


def numberless(path: str) -> str:
    """The path of a URL, with a blank for each number in it."""
    return "/".join("<n>" if part.isdigit() else part for part in path.partition("?")[0].split("/"))


def is_scratch(word: str) -> bool:
    """Whether it names a place that is gone by the next session."""
    name, _, place = word.rpartition("=")
    if holds_any(name, _MADE_AFRESH):
        return False
    return place.startswith(_SCRATCH) or "/Temp/" in place


def is_outside(path: str) -> bool:
    """Whether a path that is told from the project's root leads out of the project."""
    return path.startswith(("/", "~", "$", "..")) or path[1:2] == ":"


def is_under(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def relative(path: str, root: str) -> str:
    """A path from the project's root, or as it is if it lies outside."""
    path, root = join_path("", path), join_path("", root)
    if root and is_under(path, root):
        return path.removeprefix(root).lstrip("/")
    return path


def local(word: str, folder: str, root: str) -> str:
    """A full path into the project, as it can be given from one of its folders in any clone."""
    if not posixpath.isabs(word) or is_outside(folder):
        return word
    path = relative(word, root)
    return word if is_outside(path) else posixpath.relpath(f"/{path}", f"/{folder}")


def shape_of(word: str, before: str) -> str:
    """What a shell would take for a glob in a word that is meant for the program."""
    if holds_any(word, " $") or not holds_any(word, "*?["):
        return ""
    if is_flag(word):
        return f"{name_of(word)}=*"
    if "=" in word.partition("?")[2]:
        return "?"
    if before in _TAKE_PATTERNS:
        return f"{before} *"
    if holds_any(word, "*?"):
        return ""
    return "[]" if "/[" in word or "/" not in word else ""  # `app/[id]/page.tsx` and `.[dev]`, but not `src/a[12].c`


def runs_backticks(command: str) -> bool:
    """Whether a backtick stands where the shell runs what it encloses."""
    quote, characters = "", iter(command.partition("<<'")[0].partition('<<"')[0])
    for character in characters:
        match quote, character:
            case "" | '"', "\\":
                next(characters, "")
            case "" | '"', "`":
                return True
            case "", "'" | '"':
                quote = character
            case _ if quote == character:
                quote = ""
    return False


def spelled(words: Sequence[str]) -> str:
    """The words as they can be typed."""
    return " ".join(map(_typed, words))


def _typed(word: str) -> str:
    if not word:
        return EMPTY
    if statement := as_statement(word):
        return statement
    if word.endswith(" &&") or not holds_any(word, " *?[]()<>|&;'\"!#"):
        return word
    name, _, value = word.partition("=")
    if value and name.lstrip("-").replace("-", "_").isidentifier():
        return f"{name}={_typed(value)}"
    return f'"{word}"' if holds_any(word, "$'") else f"'{word}'"
