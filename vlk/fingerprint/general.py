"""The fallback for tools that have no family: the shapes that nearly all error messages share.

Each line is peeled (decoration, the program's name, the place, the label) and ranked by how plainly it reports an
error. The plainest lines are the diagnostics. The exit code never chooses among them; it only helps to decide whether
the less plain ones are a failure at all.
"""

from enum import IntEnum
from typing import NamedTuple

from vlk.fingerprint.diagnostics import crash, diagnostic
from vlk.fingerprint.log import Log
from vlk.fingerprint.masks import is_nameless, subject_of
from vlk.fingerprint.programs import names
from vlk.fingerprint.verdicts import is_aside, is_verdict, words_of
from vlk.model import Diagnostic, Nature, Stage
from vlk.text.lazy import pattern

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


_DECORATION = " \t│╷╵|*!✖✗×✘❌⨯🚨⛔\ufe0f╰─▶┌"
_PLACE = pattern(
    r"(?:((?:[A-Za-z]:)?[^\s:()\[]++)(?::\d++(?:[:.-]\d++)*+|:?\(\d++(?:[,:] ?\d++)*+\)(?:-\([\d,]+\))?|: line \d+)"
    r"(?::in [`'][^']*+')?(?: ?:| -)?|\d+:\d+:?|\^[-^]*+)(?: ++|$)"
)
_PROGRAM = pattern(r"(?:[A-Za-z]:)?[\w./\\+@-]{1,120}(?:\[\d+\]| \([\w ]+\))?: +|\[[^\]]{1,40}\]:? +")
_LABEL = pattern(
    r"(?i:(?:[\w+.-]{1,16} ){0,2}?(?:error|fatal|panic|exception|failure|failed|fail|critical|abort(?:ed)?|err))"
    r"(?: ?\[([^\]]{1,60})\]| ?\(([^)]{1,60})\)| ([A-Z]{0,6}-?\d{1,6})| (?:in|at|on|near) .{1,200}?)? ?(?:[:!](?: +|$)|\. (?=[A-Z]\w+\.))"
    r"|E: |(SC\d+) \(error\): |\[(?i:error|fatal)\]:? *|(?:error|FATAL)  +"
)
_EXCEPTION = pattern(
    r"(?:Uncaught |Unhandled )?\(?(?:\w++(?:\.|::|\\))*+([A-Z]\w*?(?:Error|Exception)|Error|Exception)(?:\) | ?: |:$)"
)
_TRAILING_CLASS = pattern(r" \(((?:[A-Z]\w*+::)*+[A-Z]\w++)\)$")
_LEVEL = pattern(
    r"(?:[\w.:\[\]-]{1,40} +(?:- )?){0,3}?(?:ERROR|FATAL|CRITICAL|SEVERE|FAIL|FAILED)\b[: -]*|E\d{4} [\d:. ]+\S+\] |error "
    r"|.*?(?:level=\"?(?:error|fatal)|\"level\": ?\"(?:error|fatal|ERROR)\").*?\"?(?:msg|message)\"?[=:] ?|\{ ?\"errors?\": ?(?=\"\w|\[?\{\")"
)
_FUNCTION = pattern(
    r"\bin (?:function|method|upvalue|local|field|procedure) [`'\"]?([\w.:]+)|:in [`'](?:block in )?([\w#.:]+[?!]?)'"
    r"|^at ([\w.:$<>]+) ?\(|^#\d+ (?:\S+: |\S+ +in )([\w:>\\-]+)|^\S+:\d+: ([\w.]+)/\d|^Error in ([\w.]+)\("
    r"|\(procedure \"([^\"]+)\"|^(?:Raised (?:by primitive operation )?at|Called from) ([\w.]+)"
)
_TROUBLE = (
    *(" cannot ", " can t ", " could not ", " couldn t ", " unable to ", " failed ", " not found ", " no such "),
    *(" denied ", " refused ", " invalid ", " unknown ", " unrecognized ", " undefined ", " unexpected ", " illegal "),
    *(" missing ", " does not ", " doesn t ", " is not ", " not a ", " not defined ", " not permitted ", " unbound "),
    *(" error ", " timed out ", " attempt to ", " bad ", " already ", " required ", " requires ", " must ", " fatal "),
    *(
        " unsupported ",
        " expected ",
        " unterminated ",
        " malformed ",
        " corrupt ",
        " not in ",
        " exception ",
        " wrong ",
    ),
    *(" by zero ", " out of ", " not allowed ", " not set ", " mismatch ", " too many ", " not match ", " unresolved "),
    *(
        " segmentation fault ",
        " core dumped ",
        " forbidden ",
        " unauthorized ",
        " conflict ",
        " no space ",
        " not empty ",
    ),
)
_OPENINGS = (
    *("Cannot ", "Can't ", "Could not ", "Couldn't ", "Unable to ", "Failed to ", "Error ", "No such ", "Invalid "),
    *("Permission denied", "Segmentation fault", "Unknown ", "Undefined ", "Illegal ", "Uncaught ", "Unhandled "),
)
_HARMLESS_LABELS = names("warning warn note info hint help debug notice deprecated trace w ok pass passed")
_EXCUSES = ("retrying", "will retry", "ignored", "ignoring", "as expected", "got expected", "(expected)")
_EXCUSES += ("caught", "correctly", "non-fatal", "falling back", "job control", "terminal process group", "skipping")
_NO_ERRORS = frozenset(("none", "null", "nil", "<nil>", "false", "no", "undefined", "[]", "{}", '""', "''", "n/a"))


def findings(log: Log) -> list[Finding]:
    """The lines of the highest rank."""
    indices = [index for index, line in enumerate(log.lines) if line]
    if len(indices) > 2 * _MAX_LINES:
        indices = [index for index in indices if _is_troubled(log.lines[index])]
        indices = indices[:_MAX_LINES] + indices[_MAX_LINES:][-_MAX_LINES:]
    found = [finding for index in indices if (finding := _read_line(log, index))]
    best = max((finding.rank for finding in found), default=Rank.MENTION)
    return [finding for finding in found if finding.rank == best]


def diagnostic_of(log: Log, finding: Finding) -> Diagnostic:
    line, message = log.lines[finding.at].strip(_DECORATION), finding.message
    if message not in line:
        line = f"{line} {message[message.find(line[-8:]) + 8 :] if line[-8:] in message else message}"
    kind, rule = f"general:{finding.code or 'error'}", f"general: {finding.rank.name.lower()} line"
    thrown = finding.code.endswith(("Error", "Exception"))
    if thrown or is_nameless(subject_of(message)):
        return crash(kind, message, line, rule, _function_near(log, finding.at), finding.path)
    if finding.path and finding.labelled and not line.startswith(("PHP", "jq")):
        return diagnostic(kind, message, line, rule, Nature.BUILD, Stage.BUILD, finding.path)
    return diagnostic(kind, message, line, rule, path=finding.path)


def _read_line(log: Log, index: int) -> Finding | None:
    raw = log.lines[index]
    line = raw.lstrip(_DECORATION).removeprefix("##")
    if not line or line.startswith(("✓", "✔", "ok ", "> ", "+", "#", "//", "$ ", "at ", "from ")):
        return None
    if line.endswith((" ok", " OK", " PASSED")):
        return None
    if ":" not in line and not _is_troubled(line) and " line " not in line:
        return None
    finding = _peel(line, index)
    if finding is None or (is_verdict(line) and not _goes_on(finding)):
        return None
    message = _with_details(log, index, finding)
    if message.lower().rstrip(",;.") in _NO_ERRORS or (not finding.code and is_verdict(message)):
        return None
    lower = line.lower().replace("uncaught", "").replace("unexpected", "")
    excused = lower.startswith("expected ") or any(excuse in lower for excuse in _EXCUSES)
    source_like = not finding.path and raw[0] in " \t" and line.endswith((",", ";", "{", "(", "["))
    if source_like or excused:
        return finding._replace(rank=Rank.MENTION, message=message)
    return finding._replace(message=message)


def _peel(line: str, index: int) -> Finding | None:
    rest, path, code = line, "", ""
    labelled = owned = placed = logged = False
    for _ in range(6):
        if rest.partition(" ")[0].strip("[]:").lower() in _HARMLESS_LABELS or "Warning: " in rest[:40]:
            return Finding(Rank.MENTION, index, rest.partition(" ")[2], path=path) if placed and not labelled else None
        if part := _PLACE.match(rest):
            path, placed = part[1] or path, True
        elif part := _EXCEPTION.match(rest):
            code, labelled = (code if part[1] in ("Error", "Exception") else part[1]), True
        elif part := _LABEL.match(rest):
            code = next(filter(None, part.groups()), code)
            if rest.startswith("[") and not placed:
                logged = True
            else:
                labelled = True
        elif not (labelled or placed or logged) and (part := _PROGRAM.match(rest)):
            owned = owned or rest[0].islower() or rest[0] in "./"
        else:
            break
        rest = rest[part.end() :]
    if placed and (thrown := _TRAILING_CLASS.search(rest)):
        rest, code, labelled = rest[: thrown.start()], thrown[1].rpartition(":")[2], True
    if labelled:
        return Finding(Rank.LABELLED, index, rest, code if " " not in code else "", path, labelled=True)
    return _unlabelled(Finding(Rank.MENTION, index, rest, path=path), owned, placed, logged)


def _unlabelled(finding: Finding, owned: bool, placed: bool, logged: bool) -> Finding | None:
    rest = finding.message
    troubled = _is_troubled(rest)
    if not placed and " line " in rest and rest.endswith(".") and rest.rpartition(" ")[2][:-1].isdigit():
        placed = owned = True  # Perl puts the place last
    if owned and troubled and not logged:
        return finding._replace(rank=Rank.LABELLED)
    if level := _LEVEL.match(rest):
        return finding._replace(rank=Rank.STATED, message=rest[level.end() :])
    if logged or (rest.startswith(_OPENINGS) and not placed):
        return finding._replace(rank=Rank.STATED)
    if placed and " " in rest.strip() and not rest.startswith(("in ", "In ")):
        return finding._replace(rank=Rank.LOCATED)
    return finding if troubled and not is_aside(rest) else None


def _is_troubled(line: str) -> bool:
    words = f" {' '.join(words_of(line))} "
    return any(phrase in words for phrase in _TROUBLE) or "rror" in line or "xception" in line or "FAIL" in line


def _goes_on(finding: Finding) -> bool:
    return finding.labelled and not finding.message.strip()


def _with_details(log: Log, index: int, finding: Finding) -> str:
    """A message that is empty, or names nothing, goes on below."""
    message = finding.message.strip()
    if finding.rank < Rank.STATED:
        return message
    below = [each for line in log.after(index, 10) if (each := line.strip(_DECORATION))]
    if not message or message.endswith(":") or (message[0] == "[" and message[-1] == "]" and " " not in message):
        detail = next((line for line in below[:2] if not is_aside(line)), "")
        inner = _peel(detail, index) if detail else None
        return "" if inner and inner.labelled else f"{message} {detail}".strip()
    if finding.labelled and not finding.path and not _names_something(message):
        for line in below:
            if _LABEL.match(line):
                break
            if line[0].isupper() and line.count(" ") > 3 and '"' in line and not is_aside(line):
                return f"{message}: {line}"
    return message


def _names_something(message: str) -> bool:
    return any(mark in message for mark in "'\"`‘_/.:(")


def _function_near(log: Log, index: int) -> str:
    for line in [log.lines[index].strip(), *log.after(index, 8)]:
        if not line.startswith(("[C]", "at System.", ":erlang")) and (frame := _FUNCTION.search(line)):
            name = frame[frame.lastindex or 0]
            return name.replace("#", ".").replace(":", ".").replace(">", ".").rpartition(".")[2]
    return ""
