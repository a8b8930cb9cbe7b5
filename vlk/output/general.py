"""The fallback for tools that have no family: the shapes that nearly all error messages share.

Each line is peeled (decoration, the program's name, the place, the label) and ranked by how plainly it reports an
error. The plainest lines are the diagnostics. The exit code never chooses among them; it only helps to decide whether
the less plain ones are a failure at all.
"""

from itertools import pairwise, takewhile

from vlk.commands.wrappers import names
from vlk.model import Diagnostic, Nature, Stage
from vlk.output.diagnostics import crash, diagnostic
from vlk.output.log import Log
from vlk.output.masks import is_nameless, subject_of
from vlk.output.peel import LABEL, Complaint, Rank, is_troubled, peel
from vlk.output.verdicts import is_aside, is_verdict
from vlk.text.lazy import pattern

_MAX_LINES = 3000  # from each end
_CROSSES = "✖✗×✘❌⨯"
_DECORATION = f" \t│╷╵|*!{_CROSSES}🚨⛔\ufe0f╰─▶┌"
_FUNCTION = pattern(
    r"\bin (?:function|method|upvalue|local|field|procedure) [`'\"]?([\w.:]+)|:in [`'](?:block in )?([\w#.:]+[?!]?)'"
    r"|^at ([\w.:$<>]+) ?\(|^#\d+ (?:\S+: |\S+ +in )([\w:>\\-]+)|^\S+:\d+: ([\w.]+)/\d|^Error in ([\w.]+)\("
    r"|\(procedure \"([^\"]+)\"|^(?:Raised (?:by primitive operation )?at|Called from) ([\w.]+)"
)
_EXCUSES = (
    *("retrying", "will retry", "ignored", "ignoring", "as expected", "got expected", "(expected)"),
    *("caught", "correctly", "non-fatal", "falling back", "job control", "terminal process group", "skipping"),
)
_CAUSES = ("Caused by:", "cause: ", "╰─▶ ")
_UNFINISHED = (" type", " of", " to", " the", " with", " but", " for")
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
_NO_ERRORS = names("none (none) null nil <nil> false no undefined [] {} \"\" '' n/a")


def complaints(log: Log) -> list[Complaint]:
    """The lines of the highest rank."""
    indices = [index for index, line in enumerate(log.lines) if line]
    if len(indices) > 2 * _MAX_LINES:
        indices = [index for index in indices if is_troubled(log.lines[index])]
        indices = indices[:_MAX_LINES] + indices[_MAX_LINES:][-_MAX_LINES:]
    found = [complaint for index in indices if (complaint := _read_line(log, index))]
    best = max((complaint.rank for complaint in found), default=Rank.MENTION)
    plainest = [complaint for complaint in found if complaint.rank == best]
    if best is Rank.STATED and not any(_names_something(complaint.message.rstrip(".: ")) for complaint in plainest):
        # A headline such as `Error compiling:` vouches for the places listed under it.
        listed = [each for each in found if each.rank is Rank.LOCATED and each.troubled and each.at > plainest[0].at]
        return [each._replace(rank=Rank.STATED) for each in listed] or plainest
    return plainest


def diagnostic_of(log: Log, complaint: Complaint) -> Diagnostic:
    line, message = log.lines[complaint.at].strip(_DECORATION), complaint.message
    if message not in line:
        line = f"{line} {message[message.find(line[-8:]) + 8 :] if line[-8:] in message else message}"
    kind, rule = f"general:{complaint.code or 'error'}", f"general: {complaint.rank.name.lower()} line"
    thrown = complaint.code.endswith(("Error", "Exception"))
    if thrown or is_nameless(subject_of(message)):
        return crash(kind, message, line, rule, _function_near(log, complaint.at), complaint.path)
    if complaint.path and complaint.labelled:
        return diagnostic(kind, message, line, rule, Nature.BUILD, Stage.BUILD, complaint.path)
    return diagnostic(kind, message, line, rule, path=complaint.path)


def _read_line(log: Log, index: int) -> Complaint | None:
    raw = log.lines[index]
    line = raw.lstrip(_DECORATION).removeprefix("##")
    if not line or line.startswith(("✓", "✔", "ok ", "> ", "+", "#", "//", "$ ", "at ", "from ")):
        return None
    if line.endswith((" ok", " OK", " PASSED")) or " ... skipped" in line or _is_data(raw) or _is_a_commit(line):
        return None
    crossed = raw.lstrip()[0] in _CROSSES
    if ":" not in line and not crossed and not is_troubled(line) and " line " not in line:
        return None
    complaint = peel(line, index)
    if crossed and (complaint is None or complaint.rank < Rank.STATED):
        complaint = Complaint(Rank.STATED, index, line)
    if complaint is None or (is_verdict(line) and not _goes_on(complaint)):
        return None
    if not (complaint.labelled or complaint.path) and _is_a_count(line):
        return None
    message = _with_details(log, index, complaint)
    if (
        _is_a_value(message)
        or message.startswith(_ADVICE)
        or message.lstrip("> 0123456789").startswith("|")
        or (not complaint.code and is_verdict(message))
    ):
        return None
    lower = line.lower().replace("uncaught", "").replace("unexpected", "")
    excused = lower.startswith(("expected ", "retry ")) or any(excuse in lower for excuse in _EXCUSES)
    excused = excused and not line.startswith("FAIL")
    if excused or (not complaint.path and not raw.lstrip()[:1].isdigit() and _is_source(raw, line)):
        return complaint._replace(rank=Rank.MENTION, message=message, labelled=False)
    return complaint._replace(message=message)


def _is_source(raw: str, line: str) -> bool:
    """Code, a docstring or a listing, where `error:` is a name. Tools do not indent their own errors so."""
    if line.partition(" ")[0] in _KEYWORDS:
        return True
    indented = raw.startswith(("   ", "\t"))
    return indented or (raw[0] == " " and (line[0].islower() or line.endswith((",", ";", "{", "(", "["))))


def _is_data(raw: str) -> bool:
    """A row of a table or of a JSON array."""
    return raw.count("│") > 2 or (raw[0] == "|" and raw.count("|") > 2) or raw.endswith(('"},', '"}]'))


def _is_a_commit(line: str) -> bool:
    """Git quotes a commit's subject after `[main 3f2a1bc]` and `HEAD is now at`."""
    branch, _, name = line.partition("] ")[0].rpartition(" ")
    is_hash = 7 <= len(name) <= 12 and not name.strip("0123456789abcdef")
    return (branch.startswith("[") and is_hash and not name.isdigit()) or line.startswith("HEAD is now at ")


def _is_a_value(message: str) -> bool:
    """As in `error: null` and `mean squared error: 0.31`."""
    first = message.partition(" ")[0].strip("-+,%")
    is_decimal = first.count(".") == 1 and first.partition("e")[0].replace(".", "").isdigit()
    return is_decimal or message.lower().rstrip(",;.") in _NO_ERRORS


def _is_a_count(line: str) -> bool:
    """As in `Invalid rows: 3`, `Could not parse: 0`, `Unknown fields: none` and `FAIL 0  PASS 9`."""
    name, _, value = line.replace("=", ":").partition(":")
    first = "".join(value.split()[:1]).rstrip(",;.").lower()
    plural = name.endswith(("rows", "files", "lines", "items", "records", "entries", "words", "retries", "cases"))
    counted = first in ("0", "0%", "0.0%", "[]", "{}", "none", "(none)") or (plural and first.isdigit())
    return (counted and name.count(" ") < 5) or line.split()[1:2] == ["0"]


def _goes_on(complaint: Complaint) -> bool:
    return complaint.labelled and not complaint.message.strip()


def _with_details(log: Log, index: int, complaint: Complaint) -> str:
    """A message that is empty, or names nothing, goes on below."""
    message = complaint.message.strip()
    if message.endswith("proj]"):  # MSBuild adds the project's file
        message = message.rpartition(" [")[0]
    if complaint.rank < Rank.STATED:
        return message
    below = [each for line in log.after(index, 10) if (each := line.strip(_DECORATION))]
    only_code = message[:1] == "[" and message[-1] == "]" and " " not in message
    wrapped = message.endswith(_UNFINISHED) and "".join(log.lines[index + 1 : index + 2]).startswith("  ")
    unfinished = wrapped or (message.endswith(":") and not _names_something(message[:-1]))
    if not message or only_code or unfinished:
        detail = next((line for line in below[:2] if not is_aside(line) and not is_verdict(line)), "")
        inner = peel(detail, index) if detail else None
        return "" if inner and inner.labelled else f"{message} {detail}".strip()
    if cause := _cause_in(log.after(index, 10)):
        return f"{message}: {cause}"
    if complaint.labelled and not complaint.path and not _names_something(message.rstrip(".")):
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
    for line in takewhile(lambda line: not LABEL.match(line), below):
        if line[0].isupper() and line.count(" ") > 3 and '"' in line and not is_aside(line):
            return line.partition(". ")[0]  # the rest wraps with the terminal's width
    return log.underlined(index)


def _names_something(message: str) -> bool:
    return any(mark in message for mark in "'\"`‘_/.:(")


def _function_near(log: Log, index: int) -> str:
    for line in [log.lines[index].strip(), *log.after(index, 8)]:
        if not line.startswith(("[C]", "at System.", ":erlang")) and (frame := _FUNCTION.search(line)):
            name = frame[frame.lastindex or 0]
            return name.replace("#", ".").replace(":", ".").replace(">", ".").rpartition(".")[2]
    return ""
