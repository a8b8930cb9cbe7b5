"""What an output holds against the call itself, as against the code that the call ran."""

from collections.abc import Sequence

from vlk.knowhow.rules.forms import Form, form_from
from vlk.lean import Any, StrEnum
from vlk.tuples import NamedTuple

MAX_LINE = 300
SHORT = 1000  # characters of an output that is little but an error
_ENDS = 8000  # characters that are searched at each end of an output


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
        return self.about in PHRASES


UNCLOSED = (': unmatched "', ": unmatched `", "in command substitution", "looking for matching ``")
NOTHING_RAN = ("no tests found", "matched no packages", "no tests ran", "no test files found", "no packages to test")
PHRASES = {
    About.QUOTING: ("no matches found", "no matches for wildcard", *UNCLOSED),
    About.PROGRAM: ("command not found", ": not found", "is not recognized as", "no module named", "failed to spawn"),
    About.COUNT: ("accepts at most", "arg(s), received", "too many arguments", "extra operand"),
    About.PATH: (
        *("no such file", "does not exist", "did not match any file", "directory not found", "cannot find path"),
        *("cannot find the path", "cannot find the file", "path not in the working tree", "could not open input"),
        *("cannot find module", "is not in std", "file not found", "could not find the file"),
    ),
    About.ARGUMENT: (
        *("unknown ", "unrecogni", "unexpected argument", "illegal option", "invalid option", "invalid choice"),
        *("no such option", "no such command", "no such subcommand", "missing script", "script not found"),
        *("not defined: -", "no rule to make target", "not contain recipe", "no task ", "_no_script", "bad option"),
        *("wasn't expected", "' is not a ", '" not found', "' not found", "t know how to build", "invalid flag"),
    ),
}


def searched(output: str) -> str:
    return output if len(output) <= 2 * _ENDS else f"{output[:_ENDS]}\n{output[-_ENDS:]}"


def phrases_in(text: str) -> list[tuple[About, str]]:
    lower = text.lower()
    return [(about, phrase) for about, phrases in PHRASES.items() for phrase in phrases if phrase in lower]


def complaint_from(fields: Sequence[Any]) -> Complaint:
    complaint = Complaint(*fields)
    return complaint._replace(form=complaint.form and form_from(complaint.form))
