"""The reader for tools that have no rules of their own: the shapes that nearly all error messages share.

Each line is peeled (decoration, the program's name, the place, the label) and ranked by how plainly it reports an
error. The plainest lines are the diagnostics. The exit code never chooses among them; it only helps to decide whether
the less plain ones are a failure at all.

A heading or a closing line may serve many causes, and no list of them is ever whole. So a complaint that has no place
of its own never stands alone beside another: together they are one diagnostic.
"""

from vlk.commands.wrappers import names
from vlk.model import Diagnostic, Nature, Stage
from vlk.output.details import (
    CROSSES,
    DECORATION,
    blamed_file,
    function_near,
    lacks_reason,
    names_something,
    place_of,
    whole_message,
    with_lines_above,
)
from vlk.output.diagnostics import crash, diagnostic
from vlk.output.log import Log
from vlk.output.masks import MAX_SUBJECT, fitted, is_nameless, subject_of
from vlk.output.peel import Complaint, Rank, is_troubled, peel
from vlk.output.verdicts import is_plain_complaint, is_verdict

_MAX_LINES = 3000  # from each end
_MAX_JOINED = 8  # more complaints than this are a list
_NEAR = 8  # lines between a complaint that gives no reason and the one that does
_NO_COMPLAINTS = ("✓", "✔", "ok ", "> ", "+", "#", "//", "$ ", "at ", "from ", "(pass) ", "--- PASS")
_PROGRESS = ("Compiling ", "Checking ", "Downloading ", "Downloaded ")
_CODE_MARKS = ('("', ");", " = ", " := ", " {", "=> ", "</")
_EXCUSES = (
    *("retrying", "will retry", "ignored", "ignoring", "as expected", "got expected", "(expected)"),
    *("caught", "correctly", "non-fatal", "falling back", "job control", "terminal process group", "skipping"),
)
_KEYWORDS = names("if elif else except class def case catch for while let var const return raise throw on no not -")
_ADVICE = (
    *("usage: ", "To see the full", "Re-run ", "For more information", "[Help ", "After correcting"),
    *("Please refer to", "Run with ", "Version: ", "Total time"),
)
_NO_ERRORS = names("none (none) null nil <nil> false no undefined [] {} \"\" '' n/a") | names(
    "keine aucune ninguno nenhum nessuno geen inga ingen brak žádná nincs yok нет немає なし 无 無 없음"
)
_COUNTED = ("rows", "files", "lines", "items", "records", "entries", "words", "retries", "cases")


def complaints(log: Log) -> list[Complaint]:
    """The lines of the highest rank, and where they give no reason, the lesser ones nearby that may."""
    indices = [index for index, line in enumerate(log.lines) if line]
    if len(indices) > 2 * _MAX_LINES:
        indices = [index for index in indices if is_troubled(log.lines[index])]
        indices = indices[:_MAX_LINES] + indices[_MAX_LINES:][-_MAX_LINES:]
    found = [complaint for index in indices if (complaint := _read_line(log, index))]
    best = max((complaint.rank for complaint in found), default=Rank.MENTION)
    plainest = [complaint for complaint in found if complaint.rank == best]
    if best < Rank.STATED or any(each.path for each in plainest):
        return plainest
    lesser = [each for each in found if each.rank < best and each.troubled]
    if not all(lacks_reason(each.message) for each in plainest):
        lesser = [each for each in lesser if is_plain_complaint(log.lines[each.at])]
    elif best is Rank.STATED and (listed := [each for each in lesser if each.path and each.at > plainest[0].at]):
        return [each._replace(rank=best) for each in listed]  # `Error compiling:` vouches for the places under it
    near = [each._replace(rank=best) for each in lesser if plainest[0].at - _NEAR <= each.at <= plainest[-1].at + _NEAR]
    return sorted(plainest + near[:_MAX_JOINED], key=lambda each: each.at)


def diagnostics_of(log: Log, found: list[Complaint]) -> list[Diagnostic]:
    """Beside complaints that have a place, one that has neither a place nor a code only sums them up."""
    found = [each._replace(path=each.path or place_of(log, each.at)) for each in found]
    placed = [_diagnostic(log, each) for each in found if each.path]
    loose = [each for each in found if not each.path and (_has_code(each) or not placed)]
    if placed or not all(map(_only_counts, loose)):
        loose = [each for each in loose if not _only_counts(each)]
    distinct: dict[str, Diagnostic] = {}
    for each in (_diagnostic(log, complaint) for complaint in loose):
        distinct.setdefault(each.subject, each)
    if len(distinct) > _MAX_JOINED or _are_alike(list(distinct)):
        return placed + list(distinct.values())
    return [*placed, _joined(list(distinct.values()))]


def _has_code(complaint: Complaint) -> bool:
    """As `E0425` is, and an exception's class is not."""
    return bool(complaint.code) and not complaint.code.endswith(("Error", "Exception"))


def _only_counts(complaint: Complaint) -> bool:
    """As `2 unresolved externals` does, in any language."""
    count, *rest = complaint.message.split() or [""]
    return count.isdigit() and len(count) < 3 and len(rest) < 4 and not names_something(complaint.message.rstrip("."))


def _are_alike(subjects: list[str]) -> bool:
    """They are one message about several things, as when three files are missing."""
    rows = [subject.split() for subject in subjects]
    if len({len(row) for row in rows}) > 1:
        return False
    columns = [set(column) for column in zip(*rows, strict=True)]
    return len(rows) < 2 or 3 * sum(len(column) > 1 for column in columns) <= len(columns)


def _joined(found: list[Diagnostic]) -> Diagnostic:
    """If the quotation cannot hold them all, those that give a reason or quote a name come first."""
    parts = [each for each in found if sum(each.subject in other.subject for other in found) == 1]
    telling = sorted(
        parts, key=lambda each: (lacks_reason(each.subject), "'" not in each.subject, each.kind == "general:error")
    )
    fits = sum(len(each.line) + 3 for each in parts) <= MAX_SUBJECT
    line = " | ".join(each.line for each in (parts if fits else telling))
    subject = fitted(" | ".join(sorted(each.subject for each in parts)))
    nature = next((each.nature for each in telling if each.nature is not Nature.OTHER), Nature.OTHER)
    return telling[0]._replace(subject=subject, line=line[:MAX_SUBJECT], nature=nature)


def _diagnostic(log: Log, complaint: Complaint) -> Diagnostic:
    line, message = log.lines[complaint.at].strip(DECORATION), complaint.message
    if message.endswith(line):  # it began above
        line = message
    elif message not in line.replace("：", ": "):  # it went on below
        ending = line.rstrip(".")[-8:]
        line = f"{line.rstrip('.')}{message.partition(ending)[2]}" if ending in message else f"{line} {message}"
    if not complaint.path and (fuller := with_lines_above(log, complaint.at, "")):
        line, message = fuller + line, fuller + message
    kind, rule = f"general:{complaint.code or 'error'}", f"general: {complaint.rank.name.lower()} line"
    path, subject = complaint.path or blamed_file(log, complaint.at), subject_of(message, whole=True)
    if path.isdigit():  # a line's number, in a list under the file's name
        path = place_of(log, complaint.at)
    if complaint.code.endswith(("Error", "Exception")) or is_nameless(subject):
        return crash(kind, message, line, rule, function_near(log, complaint.at), path)
    if complaint.path and complaint.labelled:
        return diagnostic(kind, message, line, rule, Nature.BUILD, Stage.BUILD, path, subject)
    return diagnostic(kind, message, line, rule, path=path, subject=subject)


def _read_line(log: Log, index: int) -> Complaint | None:
    raw = log.lines[index]
    line = raw.lstrip(DECORATION).removeprefix("##")
    if raw.startswith("   "):
        line = line.removeprefix("> ")  # a tool quotes the log of another
    complaint = _complaint_in(raw, line, index)
    if complaint is None:
        return None
    message = whole_message(log, complaint)
    if _is_no_message(message) or _is_only_a_verdict(complaint, line, message):
        return None
    is_source = not complaint.path and _is_source(raw, line)
    if is_source and any(mark in line for mark in _CODE_MARKS):
        return None
    excused = _is_excused(line) or log.after(index, 1) == ["...ignoring"]
    if is_source or excused:
        troubled = not excused and (complaint.labelled or is_plain_complaint(line))
        return complaint._replace(rank=Rank.MENTION, message=message, labelled=False, troubled=troubled)
    return complaint._replace(message=message)


def _complaint_in(raw: str, line: str, index: int) -> Complaint | None:
    if not line or _is_beside_the_point(raw, line):
        return None
    crossed = raw.lstrip()[0] in CROSSES
    may_have_label = any(mark in line for mark in (":", "：", " line "))
    if not (crossed or may_have_label or is_troubled(line)):
        return None
    complaint = peel(line, index)
    if crossed and (complaint is None or complaint.rank < Rank.STATED):
        complaint = Complaint(Rank.STATED, index, line)
    if complaint is None or complaint.labelled or complaint.path:
        return complaint
    return None if _is_a_count(line) else complaint


def _is_beside_the_point(raw: str, line: str) -> bool:
    if line.startswith(_PROGRESS):
        return ": " not in line and "fail" not in line
    return _is_a_pass(line) or _is_data(raw) or _is_a_commit(line) or _describes_a_flag(raw)


def _is_only_a_verdict(complaint: Complaint, line: str, message: str) -> bool:
    own = complaint.message.strip(". ")
    goes_on = message.startswith(own) and not is_verdict(message.removeprefix(own))
    if goes_on and (own or complaint.labelled):
        return False  # the reason is below
    return is_verdict(line) or (is_verdict(message) and not _has_code(complaint))


def _is_no_message(message: str) -> bool:
    """Advice, a line of a listing, or a value, as in `error: null` and `mean squared error: 0.31`."""
    first = message.partition(" ")[0].strip("-+,%")
    is_decimal = first.count(".") == 1 and first.partition("e")[0].replace(".", "").isdigit()
    if is_decimal or message.lower().rstrip(",;.") in _NO_ERRORS:
        return True
    return message.lstrip("> 0123456789").startswith(("|", "│")) or message.startswith(_ADVICE)


def _is_excused(line: str) -> bool:
    lower = line.lower().replace("uncaught", "").replace("unexpected", "")
    if line.startswith("FAIL"):
        return False
    return lower.startswith(("expected ", "retry ")) or any(excuse in lower for excuse in _EXCUSES)


def _is_a_pass(line: str) -> bool:
    return line.startswith(_NO_COMPLAINTS) or line.endswith((" ok", " OK", " PASSED")) or " ... skipped" in line


def _is_source(raw: str, line: str) -> bool:
    """Code, a docstring or a listing, where `error:` is a name. Tools do not indent their own errors so."""
    is_a_task_s = line.startswith("[") and line.partition("] ")[0][1:].isalpha()  # `[exec] …`
    if is_a_task_s or raw.lstrip()[0].isdigit():
        return False
    if line.partition(" ")[0] in _KEYWORDS or raw.startswith(("   ", "\t")):
        return True
    return raw[0] == " " and (line[0].islower() or line.endswith((",", ";", "{", "(", "[")))


def _is_data(raw: str) -> bool:
    """A row of a table or of a JSON array."""
    borders = raw.count("|" if raw[0] == "|" else "│")
    return borders > 2 or raw.endswith(('"},', '"}]'))


def _describes_a_flag(raw: str) -> bool:
    """A row of the usage that many programs print below their complaint."""
    flag, gap, _ = raw.strip().partition("  ")
    return raw.startswith(" ") and bool(gap) and flag.startswith("-") and flag.lstrip("-")[:1].isalpha()


def _is_a_commit(line: str) -> bool:
    """Git quotes a commit's subject after `[main 3f2a1bc]` and `HEAD is now at`."""
    branch, _, name = line.partition("] ")[0].rpartition(" ")
    is_hash = 7 <= len(name) <= 12 and not name.strip("0123456789abcdef") and not name.isdigit()
    return (branch.startswith("[") and is_hash) or line.startswith("HEAD is now at ")


def _is_a_count(line: str) -> bool:
    """As in `Invalid rows: 3`, `Could not parse: 0`, `Unknown fields: none` and `FAIL 0  PASS 9`."""
    name, _, value = line.replace("=", ":").partition(":")
    first = "".join(value.split()[:1]).rstrip(",;.").lower()
    is_nothing = first in ("0", "0%", "0.0%", "[]", "{}", "none", "(none)")
    counted = is_nothing or (name.endswith(_COUNTED) and first.isdigit())
    return (counted and name.count(" ") < 5) or line.split()[1:2] == ["0"]
