"""What an output holds against the call itself, as against the code that the call ran.

A complaint counts only if it names a word of the call. So an output can point at what the agent wrote, but can never
add a word of its own.
"""

from collections.abc import Iterator, Sequence

from vlk.knowhow.rules.forms import BACKTICKS, Form, is_flag, marks_of, name_of, relative, shape_of
from vlk.lean import StrEnum
from vlk.tuples import NamedTuple

MAX_LINE = 300
_ENDS = 8000  # characters that are searched at each end of an output
_MAX_LINES = 12


class About(StrEnum):
    PROGRAM = "program"  # it is not installed
    PATH = "path"
    ARGUMENT = "argument"  # a flag, field, subcommand or script is unknown
    COUNT = "count"  # too many arguments
    QUOTING = "quoting"
    LEFTOVER = "leftover"  # the failure lies in a scratch folder
    POLICY = "policy"
    NOTHING_RAN = "nothing ran"
    WAITING = "waiting"  # the same call may pass later
    START = "start"  # it failed before it came to the project's code
    CODE = "code"  # a test, a build or the program failed


class Complaint(NamedTuple):
    about: str
    word: str  # what it names: a program, a flag, a path from the root, the shape of a glob
    line: str
    form: Form | None  # the run at fault, if that is known
    label: str = ""  # the program's own name for the argument, or the shell's name

    @property
    def is_pointed(self) -> bool:
        """It says just what is wrong with the call."""
        return self.about in (About.PROGRAM, About.PATH, About.ARGUMENT, About.COUNT, About.QUOTING)


_UNCLOSED = (': unmatched "', ": unmatched `", "in command substitution", "looking for matching ``")
_PHRASES = {
    About.QUOTING: ("no matches found", "no matches for wildcard", *_UNCLOSED),
    About.PROGRAM: ("command not found", ": not found", "is not recognized as"),
    About.COUNT: ("accepts at most", "arg(s), received", "too many arguments", "extra operand"),
    About.PATH: (
        *("no such file", "does not exist", "did not match any file", "directory not found", "cannot find path"),
        *("cannot find the path", "cannot find the file", "path not in the working tree", "could not open input"),
        *("cannot find module", "is not in std", "file not found", "could not find the file"),
    ),
    About.ARGUMENT: (
        *("unknown ", "unrecogni", "unexpected argument", "illegal option", "invalid option", "invalid choice"),
        *(
            "no such option",
            "no such command",
            "no such subcommand",
            "missing script",
            "script not found",
            "bad option",
        ),
        *("not defined: -", "no rule to make target", "not contain recipe", "no task ", "_no_script", "t be used"),
        *("wasn't expected", "' is not a ", '" not found', "' not found", "t know how to build", "invalid flag"),
    ),
}
_OPENINGS = (
    *("error", "fatal", "unknown ", "unrecogni", "invalid ", "accepts ", "flag provided", "err_", "npm err", "stat "),
    *("(eval)", "zsh", "bash", "sh:", "-bash", "/bin/", "/usr/bin/", "fish", "dash", "env:", "pattern ", "package "),
)
_QUOTES = str.maketrans(dict.fromkeys("`'\"‘’“”", "\0"))


def pointed_in(output: str, forms: Sequence[Form], command: str, root: str, failed: bool) -> list[Complaint]:
    """The complaints that name a word of one of the forms."""
    text = output if len(output) <= 2 * _ENDS else f"{output[:_ENDS]}\n{output[-_ENDS:]}"
    lower = text.lower()
    phrases = [(about, phrase) for about, phrases in _PHRASES.items() for phrase in phrases if phrase in lower]
    if not phrases:
        return []
    speakers = (*_OPENINGS, *(f"{form.core[0].rpartition('/')[2].lower()}:" for form in forms))
    found: dict[tuple[str, str], Complaint] = {}
    for line in _own_lines(text, [phrase for _, phrase in phrases], speakers, failed):
        matching = (each for each in phrases if each[1] in line.lower())
        complaints = (_complaint(about, phrase, line, forms, command, root) for about, phrase in matching)
        if complaint := next(filter(None, complaints), None):
            label = _operand_label(text) if complaint.about == About.COUNT else complaint.label
            found.setdefault((complaint.about, complaint.word), complaint._replace(label=label))
    return list(found.values())[:4]


def _own_lines(text: str, phrases: Sequence[str], speakers: tuple[str, ...], failed: bool) -> list[str]:
    """The lines in a program's own voice, as against text that it was asked to show."""
    lines = [
        line.strip() for line in text.splitlines() if len(line) < 2 * MAX_LINE and not line.startswith(("\t", "  "))
    ]
    is_short = failed and len(lines) < 40
    own = (line for line in lines if line.lower().startswith(speakers) or (is_short and not _is_shown(line)))
    return [line for line in own if any(phrase in line.lower() for phrase in phrases)][:_MAX_LINES]


def _is_shown(line: str) -> bool:
    """A line of a diff, a search or a listing of source."""
    place = line.split(":")[:2]
    return line.startswith(("+", "-", "#", "//", ">")) or any(part.isdigit() for part in place)


def _complaint(
    about: About, phrase: str, line: str, forms: Sequence[Form], command: str, root: str
) -> Complaint | None:
    if about is About.COUNT:
        crowded = [form for form in forms if "--" in form.words or len(forms) == 1] or forms[:1]
        return Complaint(about, "", line, crowded[0])
    ticked = next((form for form in forms if BACKTICKS in form.bare), None)
    for named in _named(line, phrase):
        if ticked and (phrase in _UNCLOSED or (about is not About.ARGUMENT and f"`{named}" in command)):
            return Complaint(About.QUOTING, BACKTICKS, line, ticked)
        for form in forms:
            if found := _JUDGES[about](named, line, form, root):
                return found
    return None


def _named(line: str, phrase: str) -> Iterator[str]:
    """The words that a line may be about, the likeliest first."""
    at = line.lower().find(phrase)
    before, after = line[:at], line[at + len(phrase) :]
    letter = after.partition(" -- ")[2].strip(" '‘’")
    if len(letter) == 1:
        yield f"-{letter}"
    yield from line.replace("n't ", "nt ").translate(_QUOTES).split("\0")[1::2][:3]
    near = [*after.partition(": ")[2].split()[:1], *after.split()[:2], *before.replace(": ", " ").split()[::-1][:3]]
    yield from filter(None, (word.strip("`'\"‘’“”:,;") for word in near))


def _missing_program(named: str, line: str, form: Form, root: str) -> Complaint | None:
    is_its_own_word = line.startswith(f"{named}: ") and not line.endswith("not found")  # `gh: Not Found (HTTP 404)`
    is_missing = named in (form.program, form.core[0]) and not is_its_own_word
    return Complaint(About.PROGRAM, named, line, form) if is_missing else None


def _missing_path(named: str, line: str, form: Form, root: str) -> Complaint | None:
    path = form.path_of(named) if not named.startswith("/") else relative(named, root)
    return Complaint(About.PATH, path, line, form) if path and path in form.paths else None


def _unmatched_glob(named: str, line: str, form: Form, root: str) -> Complaint | None:
    if named not in form.words[1:]:
        return None
    shape = shape_of(named, form.words[form.words.index(named, 1) - 1])
    return Complaint(About.QUOTING, shape, line, form, "fish" if "wildcard" in line else "zsh")


def _unknown_argument(named: str, line: str, form: Form, root: str) -> Complaint | None:
    speaker = line.partition(": ")[0]
    if form.core[0] != speaker and speaker in ("grep", "sed", "find", "head", "tail", "cat", "ls", "sort", "xargs"):
        return None
    for index, word in enumerate(form.words[1:], 1):
        is_long = len(named) == 2 and is_flag(named) and word.startswith(named)  # `-name`, read as `-n`
        if is_long or name_of(named) in marks_of(word):
            is_extra = "unexpected" in line and not is_flag(word) and not is_flag(form.words[index - 1])
            if is_extra and index > len(form.heads()[0]):
                return Complaint(About.COUNT, "", line, form)
            return Complaint(About.ARGUMENT, name_of(word) if len(word) > 4 and is_long else name_of(named), line, form)
    return None


_JUDGES = {
    About.PROGRAM: _missing_program,
    About.PATH: _missing_path,
    About.QUOTING: _unmatched_glob,
    About.ARGUMENT: _unknown_argument,
}


def _operand_label(text: str) -> str:
    """`FILE` in `Usage: tool [OPTIONS] <FILE>`."""
    usage = text.partition("Usage:")[2].strip().partition("\n")[0]
    labels = (word.strip("[]<>") for word in usage.split())
    return next((each for each in labels if each.isalpha() and each.isupper() and each != "OPTIONS"), "")[:20]
