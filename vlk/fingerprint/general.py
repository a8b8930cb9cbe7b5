"""The fallback for tools that have no family: the shapes that nearly all error messages share.

Each line is peeled (decoration, the program's name, the place, the label) and ranked by how plainly it reports an
error. The plainest lines are the diagnostics. The exit code never chooses among them; it only helps to decide whether
the less plain ones are a failure at all.
"""

from enum import IntEnum
from itertools import pairwise, takewhile

from vlk.fingerprint.diagnostics import crash, diagnostic
from vlk.fingerprint.log import Log
from vlk.fingerprint.masks import is_nameless, subject_of
from vlk.fingerprint.verdicts import is_aside, is_verdict, words_of
from vlk.fingerprint.wrappers import names
from vlk.model import Diagnostic, Nature, Stage
from vlk.text.lazy import pattern
from vlk.tuples import NamedTuple

_MAX_LINES = 3000  # from each end


class Rank(IntEnum):
    MENTION = 1  # prose with a troubled word, or a linter's warning
    LOCATED = 2  # `file:3: message`
    STATED = 3  # `ERROR message`, `Could not ...`
    LABELLED = 4  # `error: message`, `SomeError: message`, `program: cannot ...`


class Finding(NamedTuple):
    rank: Rank
    at: int  # the line's index
    message: str
    code: str = ""
    path: str = ""
    labelled: bool = False
    troubled: bool = False  # its words alone suggest an error


_CROSSES = "✖✗×✘❌⨯"
_DECORATION = f" \t│╷╵|*!{_CROSSES}🚨⛔\ufe0f╰─▶┌"
_PLACE = pattern(
    r"(?:(?:\w{2,}+:(?=[^\s\d]))?(<[^>]++>|(?:[A-Za-z]:)?[^\s:()\[]++)"
    r"(?::\d++(?:[:.-]\d++)*+|:?\(\d++(?:[,:] ?\d++)*+\)(?:-\([\d,]+\))?|: ?line \d+|: \d+(?=: ))"
    r"(?::in [`'][^']*+')?(?: ?:| -)?|\d+:\d+:?|\^[-^]*+)(?: ++|$)"
)
_PROGRAM = pattern(r"(?:[A-Za-z]:)?[\w./\\+@-]{1,120}(?:\[\d+\]| \([\w ]+\))?: +|\[[^\]]{1,40}\]:? +")
_LABEL = pattern(
    r"(?i:(?:[\w+.-]{1,16}+ ){0,2}?(?:error|fatal|panic|exception|failure|failed|fail|critical|abort(?:ed)?|err))"
    r"(?: ?\[([^\]]{1,60})\]| ?\(([^)]{1,60})\)| ([A-Z]{0,6}-?\d{1,6})| (?:in|at|on|near) .{1,200}?)?"
    r" ?(?:[:!](?: +|$)|\. (?=[A-Z]\w+\.))"
    r"|([A-Z]+\d+) \[ERROR\]: |[Ee]: |(SC\d+) \(error\): "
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
_FUNCTION = pattern(
    r"\bin (?:function|method|upvalue|local|field|procedure) [`'\"]?([\w.:]+)|:in [`'](?:block in )?([\w#.:]+[?!]?)'"
    r"|^at ([\w.:$<>]+) ?\(|^#\d+ (?:\S+: |\S+ +in )([\w:>\\-]+)|^\S+:\d+: ([\w.]+)/\d|^Error in ([\w.]+)\("
    r"|\(procedure \"([^\"]+)\"|^(?:Raised (?:by primitive operation )?at|Called from) ([\w.]+)"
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
    "insufficient unavailable not_recognized"
)
_OPENINGS = (
    *("Cannot ", "Can't ", "Could not ", "Couldn't ", "Unable to ", "Failed to ", "Error ", "No such ", "Invalid "),
    *("Permission denied", "Unknown ", "Undefined ", "Illegal ", "Uncaught ", "Unhandled "),
)
_HARMLESS_LABELS = names("warning warn note info hint help debug notice deprecated trace w ok pass passed")
_EXCUSES = (
    *("retrying", "will retry", "ignored", "ignoring", "as expected", "got expected", "(expected)"),
    *("caught", "correctly", "non-fatal", "falling back", "job control", "terminal process group", "skipping"),
)
_CAUSES = ("Caused by:", "cause: ", "╰─▶ ")
_UNFINISHED = (" type", " of", " to", " the", " with", " but", " for")
# Programs print their results under these names, which are no program's own.
_FIELDS = names(
    "status state result results message msg reason output input value name type description expected actual got "
    "response detail details title text label summary before after left right received comment body data case test"
)
_KEYWORDS = names("if elif else except class def case catch for while let var const return raise throw on no not -")
_ADVICE = (
    "usage: ",
    "To see the full",
    "Re-run ",
    "For more information",
    "[Help ",
    "After correcting",
    "Please refer to",
)
_NO_ERRORS = frozenset(("none", "null", "nil", "<nil>", "false", "no", "undefined", "[]", "{}", '""', "''", "n/a"))


def findings(log: Log) -> list[Finding]:
    """The lines of the highest rank."""
    indices = [index for index, line in enumerate(log.lines) if line]
    if len(indices) > 2 * _MAX_LINES:
        indices = [index for index in indices if _is_troubled(log.lines[index])]
        indices = indices[:_MAX_LINES] + indices[_MAX_LINES:][-_MAX_LINES:]
    found = [finding for index in indices if (finding := _read_line(log, index))]
    best = max((finding.rank for finding in found), default=Rank.MENTION)
    plainest = [finding for finding in found if finding.rank == best]
    if best is Rank.STATED and not any(_names_something(finding.message.rstrip(".: ")) for finding in plainest):
        # A headline such as `Error compiling:` vouches for the places listed under it.
        listed = [each for each in found if each.rank is Rank.LOCATED and each.troubled and each.at > plainest[0].at]
        return [each._replace(rank=Rank.STATED) for each in listed] or plainest
    return plainest


def diagnostic_of(log: Log, finding: Finding) -> Diagnostic:
    line, message = log.lines[finding.at].strip(_DECORATION), finding.message
    if message not in line:
        line = f"{line} {message[message.find(line[-8:]) + 8 :] if line[-8:] in message else message}"
    kind, rule = f"general:{finding.code or 'error'}", f"general: {finding.rank.name.lower()} line"
    thrown = finding.code.endswith(("Error", "Exception"))
    if thrown or is_nameless(subject_of(message)):
        return crash(kind, message, line, rule, _function_near(log, finding.at), finding.path)
    if finding.path and finding.labelled:
        return diagnostic(kind, message, line, rule, Nature.BUILD, Stage.BUILD, finding.path)
    return diagnostic(kind, message, line, rule, path=finding.path)


def _read_line(log: Log, index: int) -> Finding | None:
    raw = log.lines[index]
    line = raw.lstrip(_DECORATION).removeprefix("##")
    if not line or line.startswith(("✓", "✔", "ok ", "> ", "+", "#", "//", "$ ", "at ", "from ")):
        return None
    if line.endswith((" ok", " OK", " PASSED")):
        return None
    crossed = raw.lstrip()[0] in _CROSSES
    if ":" not in line and not crossed and not _is_troubled(line) and " line " not in line:
        return None
    finding = _peel(line, index)
    if crossed and (finding is None or finding.rank < Rank.STATED):
        finding = Finding(Rank.STATED, index, line)
    if finding is None or (is_verdict(line) and not _goes_on(finding)):
        return None
    message = _with_details(log, index, finding)
    if (
        _is_a_value(message)
        or message.startswith(_ADVICE)
        or message.lstrip("> 0123456789").startswith("|")
        or (not finding.code and is_verdict(message))
    ):
        return None
    lower = line.lower().replace("uncaught", "").replace("unexpected", "")
    excused = lower.startswith(("expected ", "retry ")) or any(excuse in lower for excuse in _EXCUSES)
    excused = excused and not line.startswith("FAIL")
    if excused or (not finding.path and not raw.lstrip()[:1].isdigit() and _is_source(raw, line)):
        return finding._replace(rank=Rank.MENTION, message=message, labelled=False)
    return finding._replace(message=message)


def _peel(line: str, index: int) -> Finding | None:
    rest, path, code = line, "", ""
    labelled = owned = placed = logged = False
    after_program = ""
    for _ in range(6):
        if rest.partition(" ")[0].strip("[]:").lower() in _HARMLESS_LABELS or "Warning: " in rest[:40]:
            return Finding(Rank.MENTION, index, rest.partition(" ")[2], path=path) if placed and not labelled else None
        if part := _PLACE.match(rest):
            if part[0].endswith("  ") and part[1] and not _LABEL.match(rest, part.end()):
                return None  # an indented line of source, as grep shows it
            path, placed = part[1] or path, True
        elif part := _EXCEPTION.match(rest):
            code, labelled = (code if part[1] in ("Error", "Exception") else part[1]), True
        elif part := _LABEL.match(rest):
            code = next(filter(None, part.groups()), code)
            if rest.startswith("[") and not placed:
                logged = True
            else:
                labelled = True
            if part[0].endswith(" failed: ") and "_" in part[0]:
                break  # `test_login failed: ...` names its subject first
        elif not (labelled or placed) and (part := _PROGRAM.match(rest)):
            name = rest.partition(":")[0]
            owned = owned or (not after_program and (name[0].islower() or name[0] in "./") and name not in _FIELDS)
            after_program = after_program or rest[part.end() :]
        else:
            break
        rest = rest[part.end() :]
    if not (placed or labelled):
        rest = after_program or rest  # in `tar: a.tgz: Cannot open`, the second name is the subject
    if rest.endswith((")", "]")) and (placed or labelled) and (thrown := _TRAILING_CLASS.search(rest)):
        rest, code, labelled = rest[: thrown.start()], thrown[1].rpartition(":")[2], True
    if labelled:
        return Finding(Rank.LABELLED, index, rest, code if " " not in code else "", path, labelled=True)
    return _unlabelled(Finding(Rank.MENTION, index, rest, path=path), owned, placed, logged)


def _unlabelled(finding: Finding, owned: bool, placed: bool, logged: bool) -> Finding | None:
    rest = finding.message
    troubled = _is_troubled(rest)
    if not placed and " line " in rest and rest.endswith(".") and rest.rpartition(" ")[2][:-1].isdigit():
        placed = owned = True  # Perl puts the place last
    finding = finding._replace(troubled=troubled)
    if owned and troubled and not logged and rest.count(" ") > 1:
        return finding._replace(rank=Rank.LOCATED if rest.endswith(" failed") else Rank.LABELLED)  # that, and not why
    if level := _LEVEL.match(rest):
        return finding._replace(rank=Rank.STATED, message=rest[level.end() :])
    if logged or (rest.startswith(_OPENINGS) and not placed):
        return finding._replace(rank=Rank.STATED)
    if placed and " " in rest.strip() and not rest.startswith(("in ", "In ")):
        return finding._replace(rank=Rank.LOCATED)
    return finding if troubled and not is_aside(rest) else None


def _is_troubled(line: str) -> bool:
    words = words_of(line)
    phrases = [*words, *map("_".join, pairwise(words))]
    return not _TROUBLE.isdisjoint(phrases) or "rror" in line or "xception" in line or "FAIL" in line


def _is_source(raw: str, line: str) -> bool:
    """Code, a docstring or a listing, where `error:` is a name. Tools do not indent their own errors so."""
    if line.partition(" ")[0] in _KEYWORDS:
        return True
    indented = raw.startswith(("   ", "\t"))
    return indented or (raw[0] == " " and (line[0].islower() or line.endswith((",", ";", "{", "(", "["))))


def _is_a_value(message: str) -> bool:
    """As in `error: null` and `mean squared error: 0.31`."""
    first = message.partition(" ")[0].strip("-+,%")
    is_decimal = first.count(".") == 1 and first.partition("e")[0].replace(".", "").isdigit()
    return is_decimal or message.lower().rstrip(",;.") in _NO_ERRORS


def _goes_on(finding: Finding) -> bool:
    return finding.labelled and not finding.message.strip()


def _with_details(log: Log, index: int, finding: Finding) -> str:
    """A message that is empty, or names nothing, goes on below."""
    message = finding.message.strip()
    if message.endswith("proj]"):  # MSBuild adds the project's file
        message = message.rpartition(" [")[0]
    if finding.rank < Rank.STATED:
        return message
    below = [each for line in log.after(index, 10) if (each := line.strip(_DECORATION))]
    only_code = message[:1] == "[" and message[-1] == "]" and " " not in message
    wrapped = message.endswith(_UNFINISHED) and "".join(log.lines[index + 1 : index + 2]).startswith("  ")
    unfinished = wrapped or (message.endswith(":") and not _names_something(message[:-1]))
    if not message or only_code or unfinished:
        detail = next((line for line in below[:2] if not is_aside(line) and not is_verdict(line)), "")
        inner = _peel(detail, index) if detail else None
        return "" if inner and inner.labelled else f"{message} {detail}".strip()
    if cause := _cause_in(log.after(index, 10)):
        return f"{message}: {cause}"
    if finding.labelled and not finding.path and not _names_something(message.rstrip(".")):
        return f"{message.rstrip('.')}: {detail}" if (detail := _named_below(log, index, below)) else message
    return message


def _cause_in(below: list[str]) -> str:
    """The last of a chain of causes that starts right under the message."""
    if not any(line.startswith(_CAUSES) for line in below[:2]):
        return ""
    causes = [line.partition(" ")[2] for line in below if line.startswith(_CAUSES[1:])]
    causes += [cause.lstrip("0123456789: ") for line, cause in pairwise(below) if line == _CAUSES[0]]
    return "".join(causes[-1:])


def _named_below(log: Log, index: int, below: list[str]) -> str:
    """A sentence that quotes the subject, or else the piece of source that is underlined."""
    for line in takewhile(lambda line: not _LABEL.match(line), below):
        if line[0].isupper() and line.count(" ") > 3 and '"' in line and not is_aside(line):
            return line
    return log.underlined(index)


def _names_something(message: str) -> bool:
    return any(mark in message for mark in "'\"`‘_/.:(")


def _function_near(log: Log, index: int) -> str:
    for line in [log.lines[index].strip(), *log.after(index, 8)]:
        if not line.startswith(("[C]", "at System.", ":erlang")) and (frame := _FUNCTION.search(line)):
            name = frame[frame.lastindex or 0]
            return name.replace("#", ".").replace(":", ".").replace(">", ".").rpartition(".")[2]
    return ""
