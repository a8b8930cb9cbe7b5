"""A line of any tool's output, peeled: the program's name, the place and the label come off, leaving the message."""

from itertools import pairwise

from vlk.commands.wrappers import names
from vlk.lean import IntEnum
from vlk.output.languages import with_english_label
from vlk.output.verdicts import is_aside, words_of
from vlk.text.lazy import pattern
from vlk.tuples import NamedTuple


class Rank(IntEnum):
    MENTION = 1  # prose with a troubled word, or a linter's warning
    LOCATED = 2  # `file:3: message`
    STATED = 3  # `ERROR message`, `Could not ...`
    LABELLED = 4  # `error: message`, `SomeError: message`, `program: cannot ...`


class Complaint(NamedTuple):
    rank: Rank
    at: int  # the line's index
    message: str
    code: str = ""
    path: str = ""
    labelled: bool = False
    troubled: bool = False  # its words alone suggest an error

    @property
    def is_prose(self) -> bool:
        return self.rank is Rank.MENTION and not self.path


_PLACE = pattern(
    r"(?:(?:\w{2,}+:(?=[^\s\d]))?(<[^>]++>|(?:[A-Za-z]:)?[^\s:()\[]++)"
    r"(?::\d++(?:[:.-]\d++)*+|:?\(\d++(?:[,:] ?\d++)*+\)(?:-\([\d,]+\))?"
    r"|: ?(?:line|Zeile|ligne|línea|строка|行|第) \d+(?: 行)?|: \d+(?=: ))"
    r"(?::in [`'][^']*+')?(?: ?:| -)?|(\S+\.\w+) :(?= error)"
    r"|\(eval\):(?:\w+:)?\d+:|\d+:\d+:?|\^[-^]*+)(?: ++|$)"
)
_PROGRAM = pattern(r"(?:[A-Za-z]:)?[\w./\\+@-]{1,120}(?:\[\d+\]| \([\w ]+\)| )?: +|\[[^\]]{1,40}\]:? +")
LABEL = pattern(
    r"(?i:(?:[\w+.-]{1,16}+ ){0,2}?(?:error|fatal|panic|exception|failure|failed|fail|critical|abort(?:ed)?|err))"
    r"(?: ?\[([^\]]{1,60})\]| ?\(([^)]{1,60})\)| ([A-Z]{0,6}-?\d{1,6})| (?:in|at|on|near) .{1,200}?)?"
    r" ?(?:[:!](?: +|$)|\. (?=[A-Z]\w+\.))"
    r"|([A-Z]+\d+) \[ERROR\]: |(ERR_[A-Z_]+)\s\s+|[Ee]: |(SC\d+) \(error\): "
    r"|\[(?i:error|fatal|fail|emerg|crit)\]:? *(?:\d+#\d+: )?|✖  "
    r"|(?:error|FATAL)(?:  +| [•-] )|[A-Z][a-z ]{3,30}: (?=Error: )"
)
_EXCEPTION = pattern(
    r"(?:Uncaught |Unhandled )?\(?(?:\w++(?:\.|::|\\))*+([A-Z]\w*?(?:Error|Exception)|Error|Exception)(?:\) | ?: |:$)"
)
_TRAILING_CLASS = pattern(r" [(\[]((?:[A-Z]\w*+::)++[A-Z]\w++|[A-Z]\w*?(?:Error|Exception|Defect))[)\]]$")
_LEVEL = pattern(
    r"(?:[\w.:\[\]-]{1,40}+ +(?:- )?){0,3}?(?:ERROR|FATAL|CRITICAL|SEVERE|FAIL|FAILED)\b[: -]*"
    r"|E\d{4} [\d:. ]++\S+\] |error |\{ ?\"errors?\": ?(?=\"\w|\[?\{\")"
    r"|(?>.*?(?:level=\"?|\"level\": ?\")(?i:error|fatal)).*?(?:msg|message)\"?[=:] ?"
)
# Words, and pairs of words joined by `_`.
_TROUBLE = names(
    "cannot can_t could_not couldn_t unable_to failed not_found no_such denied refused invalid "
    "unknown unrecognized undefined unexpected illegal missing does_not doesn_t is_not not_a "
    "not_defined not_permitted unbound error timed_out attempt_to bad already required requires must "
    "fatal unsupported expected unterminated malformed corrupt not_in exception wrong by_zero out_of "
    "not_allowed not_set mismatch too_many not_match unresolved forbidden "
    "unauthorized conflict no_space not_empty no_module no_matching incorrect exceeded unreachable "
    "not_supported duplicate not_installed not_exist not_be not_available not_valid undeclared "
    "insufficient unavailable not_recognized not_specified not_configured not_provided not_enough too_few "
    "double_free corrupted smashing unmatched in_use not_authorized nicht kein keine "
    "too_old too_large too_long expired incompatible no_valid no_longer has_no exceeds not_ready nonexistent"
)
_OPENINGS = (
    *("Cannot ", "Can't ", "Could not ", "Couldn't ", "Unable to ", "Failed to ", "Error ", "No such ", "Invalid "),
    *("Permission denied", "Unknown ", "Undefined ", "Illegal ", "Uncaught ", "Unhandled "),
)
_ABOUT_A_FILE = ("no such file", "permission denied", "is a directory", "not a directory")
_TOPICS = tuple(f"Error {noun}" for noun in ("log:", "logs", "count", "rate", "handling:", "summary", "messages"))
_HARMLESS_LABELS = names("warning warn note info hint help debug notice deprecated trace w ok pass passed")
# Programs print their results under these names, which are no program's own.
_FIELDS = names(
    "status state result results message msg reason output input value name type description expected actual got "
    "response detail details title text label summary before after left right received comment body data case test "
    "feat fix chore docs refactor"
)


def peel(line: str, index: int) -> Complaint | None:
    rest, path, code = line.replace("：", ": "), "", ""
    labelled = owned = placed = logged = False
    after_program = ""
    for _ in range(6):
        rest = with_english_label(rest)
        if _is_harmless(rest):
            warning = Complaint(Rank.MENTION, index, rest.partition(" ")[2], path=path)
            return warning if placed and not labelled else None
        if part := _PLACE.match(rest):
            if part[0].endswith("  ") and part[1] and not LABEL.match(rest, part.end()):
                return None  # an indented line of source, as grep shows it
            path, placed = part[1] or part[2] or path, True
        elif part := _EXCEPTION.match(rest):
            code, labelled = (code if part[1] in ("Error", "Exception") else part[1]), True
        elif part := LABEL.match(rest):
            code = next(filter(None, part.groups()), code)
            if rest.startswith("[") and not placed:
                logged = True
            else:
                labelled = True
            if part[0].endswith(" failed: ") and "_" in part[0]:
                break  # `test_login failed: ...` names its subject first
        elif not (labelled or placed) and (part := _PROGRAM.match(rest)):
            if not after_program:
                owned, after_program = _is_a_program(rest.partition(":")[0]), rest[part.end() :]
        else:
            break
        rest = rest[part.end() :]
    is_about_a_file = after_program.lower().startswith(_ABOUT_A_FILE) and "." in line.partition(":")[0]
    if is_about_a_file and not (placed or labelled):
        rest = line  # in `a.csv: no such file`, the only name is the subject
    elif not (placed or labelled):
        rest = after_program or rest  # in `tar: a.tgz: Cannot open`, the second name is the subject
    elif thrown := rest.endswith((")", "]")) and _TRAILING_CLASS.search(rest):
        rest, code, labelled = rest[: thrown.start()], thrown[1].rpartition(":")[2], True
    path = "" if path in ("zsh", "bash", "sh") else path
    if labelled:
        return Complaint(Rank.LABELLED, index, rest, "" if " " in code else code, path, labelled=True)
    by_shell = "sh: line " in line or line.startswith(("(eval):", "zsh:"))  # a shell names a line only to complain
    complaint = Complaint(Rank.MENTION, index, rest, path=path, troubled=by_shell or is_troubled(rest))
    return _unlabelled(complaint, owned, placed, logged)


def _is_harmless(text: str) -> bool:
    return text.partition(" ")[0].strip("[]:").lower() in _HARMLESS_LABELS or "Warning: " in text[:40]


def _is_a_program(name: str) -> bool:
    if name.strip().lower() in _FIELDS:
        return False
    return name[0].islower() or name[0] in "./" or name.endswith(" ")  # PowerShell puts a space before the colon


def _unlabelled(complaint: Complaint, owned: bool, placed: bool, logged: bool) -> Complaint | None:
    rest = complaint.message
    if not placed and _ends_with_a_place(rest):
        placed = owned = True
    is_a_program_s_own = owned and not logged
    if is_a_program_s_own and complaint.troubled and is_sentence(rest):
        return complaint._replace(rank=Rank.LOCATED if rest.endswith(" failed") else Rank.LABELLED)  # that, not why
    if level := _LEVEL.match(rest):
        return complaint._replace(rank=Rank.STATED, message=rest[level.end() :])
    opens_plainly = rest.startswith(_OPENINGS) and not rest.startswith(_TOPICS)
    if logged or (opens_plainly and not placed):
        return complaint._replace(rank=Rank.STATED)
    if placed and is_sentence(rest.strip(), 2) and not rest.startswith(("in ", "In ")):
        return complaint._replace(rank=Rank.LOCATED)
    return complaint if complaint.troubled and not is_aside(rest) else None


def _ends_with_a_place(message: str) -> bool:
    """As Perl's messages do."""
    return " line " in message and message.endswith(".") and message.rpartition(" ")[2][:-1].isdigit()


def is_sentence(text: str, words: int = 3) -> bool:
    """It has this many words, or is in a script that may not space them."""
    return text.count(" ") >= words - 1 or not text.isascii()


def is_troubled(line: str) -> bool:
    """Whether a word suggests an error. In `logs/error`, `'errors'`, `no errors` and `0 invalid rows`, none does."""
    if "/" in line or "'" in line:
        line = " ".join(word for word in line.split() if not _is_a_name(word))
    words = words_of(f" {line}".replace(" 0 个", " no ").replace(" 0 ", " no "))
    if "FAIL" in line or not _TROUBLE.isdisjoint(map("_".join, pairwise(words))):
        return True
    if "no" in words:
        words = [word for before, word in pairwise(["", *words]) if before != "no"]
    text = " ".join(words)
    return not _TROUBLE.isdisjoint(words) or "error" in text or "exception" in text


def _is_a_name(word: str) -> bool:
    return ("/" in word and ":" not in word) or word[0] == word[-1] == "'"
