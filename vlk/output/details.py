"""What the lines around a complaint add to it: the rest of its message, its file and its function."""

from itertools import pairwise, takewhile

from vlk.output.diagnostics import is_library
from vlk.output.log import Log
from vlk.output.masks import subject_of
from vlk.output.peel import LABEL, Complaint, Rank, is_sentence, is_troubled, peel
from vlk.output.verdicts import is_aside, is_telling
from vlk.text.lazy import pattern

CROSSES = "✖✗×✘❌⨯"
DECORATION = f" \t│╷╵|*!{CROSSES}🚨⛔\ufe0f╰─▶┌"
_CAUSES = ("Caused by:", "cause: ", "╰─▶ ", "Caused by ", "Cause: ", "Reason: ", "reason: ", "Details: ", "↳ ")
_UNFINISHED = (" type", " of", " to", " the", " with", " but", " for")
_ATTEMPTS = ("failed to ", "could not ", "couldn't ", "unable to ", "cannot ", "can't ", "error ")
_SEARCHES = ("find", "resolve", "locate", "found", "import")

_CODE = pattern(r"^[A-Z]+\d+: ")
_FUNCTION = pattern(
    r"\bin (?:function|method|upvalue|local|field|procedure) [`'\"]?([\w.:]+)|:in [`'](?:block in )?([\w#.:]+[?!]?)'"
    r"|^at ([\w.:$<>]+) ?\(|^#\d+ (?:\S+: |\S+ +in )([\w:>\\-]+)|^\S+:\d+: ([\w.]+)/\d|^Error in ([\w.]+)\("
    r"|\(procedure \"([^\"]+)\"|^(?:Raised (?:by primitive operation )?at|Called from) ([\w.]+)"
)
_FILE = r"((?:[A-Za-z]:)?[\w./\\@+~-]*+(?<=[A-Za-z]))"
_PLACED_FILE = pattern(rf"""(?<![^\s("'\[])(?:file://)?{_FILE}["']?(?::\d|\(\d|,? (?:on )?line:? \d|:line \d)""")
_POINTER = pattern(rf"(?:--> |┌─ |└─ |╭─\[|,-\[|on |at )?{_FILE}(?::\d+:\d+\]?:?$| line \d+[,:]|(?::\d+)*+ [\w/ ]+━|$)")


def whole_message(log: Log, complaint: Complaint) -> str:
    """A message that is empty, or gives no reason, goes on below."""
    message, index = complaint.message.strip(), complaint.at
    if message.endswith(("proj]", ".sln]", ".slnx]")):  # MSBuild adds the project's file
        message = message.rpartition(" [")[0]
    if complaint.rank < Rank.STATED:
        return _with_start(log, index, message)
    below = [each for line in log.after(index, 10) if (each := line.strip(DECORATION))]
    if marked := _marked_below(log, index, message):
        return f"{message.rstrip('.')}: {marked}".removeprefix(": ")
    if not message and (nested := _nested_error(log, index)):
        return nested
    if _is_unfinished(message, "".join(log.lines[index + 1 : index + 2])):
        return _continued(message, below, index)
    if cause := _cause_in(log.after(index, 10)):
        return f"{message}: {cause}"
    if complaint.path:
        detail = "" if names_something(message.rstrip(".。")) else _symbol_below(log, index)
    else:
        detail = _named_below(log, complaint, below) or _reason_below(log, index, message)
    return f"{message.rstrip('.')}: {detail}" if detail else message


def with_lines_above(log: Log, index: int, text: str) -> str:
    """A program's last words may only sum up, in any language, what it said under its own name just before."""
    speaker, colon, said = log.lines[index].partition(": ")
    is_a_program = (
        colon and speaker.islower() and speaker.replace("-", "").isalnum() and not LABEL.match(f"{speaker}: ")
    )
    if not is_a_program or names_something(_CODE.sub("", said).rstrip(".")):
        return text
    above = takewhile(lambda line: line.startswith(f"{speaker}: "), reversed(log.lines[max(index - 3, 0) : index]))
    named = [line for line in above if names_something(_CODE.sub("", line.partition(": ")[2]).rstrip("."))]
    return " | ".join([*reversed(named), text])


def names_something(message: str) -> bool:
    return any(mark in message for mark in "'\"`‘“«»「_/.:(")


def lacks_reason(message: str) -> bool:
    """It names nothing, or only what was attempted, so another cause could be told in the same words."""
    lower = message.lower().rstrip(".:!。 ")
    if not names_something(lower):
        return True
    is_attempt = lower.startswith(_ATTEMPTS) or lower.endswith((" failed", "失敗しました", "失败", "fehlgeschlagen"))
    return is_attempt and ": " not in lower and not any(word in lower[:30] for word in _SEARCHES)


def place_of(log: Log, index: int) -> str:
    """The file that is pointed to right under the message, or that heads the list in which it stands."""
    below = [line.strip(" │╷") for line in log.after(index, 3)]
    pointers = [line for line in below if (":" in line or " line " in line) and not line.startswith("at ")][:1]
    if log.lines[index].startswith(" "):
        pointers += [line.strip() for line in log.lines[max(index - 100, 0) : index] if _is_heading(line)][-1:]
    return next((place[1] for place in map(_POINTER.match, pointers) if place and _is_file(place[1])), "")


def blamed_file(log: Log, index: int) -> str:
    """The first of the project's files with a line number, in the message or in the frames under it."""
    lines = [log.lines[index], *log.after(index, 8)]
    paths = (path for line in lines if "***" not in line for path in _PLACED_FILE.findall(line))
    return next((path for path in paths if _is_file(path) and not is_library(path)), "")


def function_near(log: Log, index: int) -> str:
    for line in [log.lines[index].strip(), *log.after(index, 8)]:
        if not line.startswith(("[C]", "at System.", ":erlang")) and (frame := _FUNCTION.search(line)):
            name = frame[frame.lastindex or 0]
            return name.replace("#", ".").replace(":", ".").replace(">", ".").rpartition(".")[2]
    return ""


def _is_heading(line: str) -> bool:
    return bool(line[:1].strip()) or line.endswith("━")


def _is_file(word: str) -> bool:
    stem, _, suffix = word.rpartition(".")
    return bool(stem) and suffix.isalnum() and suffix not in ("com", "org", "net", "io", "local")


def _with_start(log: Log, index: int, message: str) -> str:
    """A sentence that was wrapped begins on the line above."""
    above = log.lines[index - 1].strip() if index else ""
    is_an_end = message == log.lines[index] and message[0].islower() and message.endswith(".")
    is_a_start = len(above) > 40 and above[0].isupper() and above[-1].isalpha()
    return f"{above} {message}" if is_an_end and is_a_start else message


def _is_unfinished(message: str, below: str) -> bool:
    if message.endswith(_UNFINISHED):
        return below.startswith("  ")
    if message.endswith(":"):
        goes_on = below.startswith(" ") and below.lstrip(" '\"")[:1].isalpha() and not below.endswith((";", "{", "("))
        return (goes_on and not is_troubled(message)) or not names_something(message[:-1])
    is_only_a_code = message.startswith("[") and message.endswith("]") and " " not in message
    return is_only_a_code or not message


def _nested_error(log: Log, index: int) -> str:
    """A bare `error:` may head an indented trace, which ends in the real one."""
    trace = takewhile(lambda line: not line[:1].strip(), log.lines[index + 1 : index + 100])
    return "".join([line.partition(": ")[2] for line in trace if line.lstrip().startswith("error: ")][-1:])


def _continued(message: str, below: list[str], index: int) -> str:
    chain = [line.partition(": ")[2] for line in takewhile(lambda line: line.partition(": ")[0].isdigit(), below)]
    if chain:  # numbered causes, the root last
        return f"{message} {': '.join(chain)}".strip()
    detail = next(filter(is_telling, below[:2]), "")
    if "│" in detail:  # a listing
        return message
    inner = peel(detail, index) if detail else None
    return "" if inner and inner.labelled else f"{message} {detail}".strip()


def _cause_in(below: list[str]) -> str:
    """The last of a chain of causes that starts right under the message."""
    if not any(line.startswith(_CAUSES) for line in below[:2]):
        return ""
    causes = [line.partition(" ")[2].removeprefix("by: ") for line in below if line.startswith(_CAUSES)]
    causes += [cause.lstrip("0123456789: ") for line, cause in pairwise(below) if line == _CAUSES[0]]
    return "".join([cause for cause in causes if is_telling(cause)][-1:])


def _named_below(log: Log, complaint: Complaint, below: list[str]) -> str:
    """A sentence that quotes the subject, or else the piece of source that is underlined."""
    if not complaint.labelled or names_something(complaint.message.strip().rstrip(".")):
        return ""
    for line in takewhile(lambda line: not LABEL.match(line), below):
        is_prose = line[0].isupper() and line.count(" ") > 3
        if is_prose and '"' in line and not is_aside(line):
            return line.partition(". ")[0]  # the rest wraps with the terminal's width
    return log.underlined(complaint.at)


def _reason_below(log: Log, index: int, message: str) -> str:
    """Prose that is indented right under the message."""
    line, below = log.lines[index], "".join(log.lines[index + 1 : index + 2])
    text = below.strip(DECORATION + "-•")
    is_deeper = len(below) - len(below.lstrip()) > len(line) - len(line.lstrip())
    if not is_deeper or not text[:1].isalpha() or text.endswith((";", "{", "(", ",")):
        return ""
    gives_reason = is_sentence(text) and is_telling(text)
    return text if gives_reason and lacks_reason(message) else ""


def _marked_below(log: Log, index: int, message: str) -> str:
    """What a message without a name leaves to its listing: the words under the carets, or TeX's `l.12 …`."""
    below = [line.partition("] ")[2].lstrip() if line.startswith("[") else line for line in log.after(index, 4)]
    if below[:1] and below[0].startswith("l.") and below[0][2:3].isdigit():
        return below[0].rpartition(" ")[2]
    for carets, words in pairwise(below):
        if (
            carets.strip("| ")
            and not carets.strip("|^ ")
            and words.startswith("| ")
            and words[1:].lstrip()[:1].isalpha()
        ):
            return "" if names_something(subject_of(message)) else words.lstrip("| ")
    return ""


def _symbol_below(log: Log, index: int) -> str:
    """A compiler shows the source and a caret, and may then name the symbol: `symbol: method sum(int)`."""
    match [line.rpartition("] ")[2].strip() if line.startswith("[") else line for line in log.after(index, 3)]:
        case [_, "^", field] if field.partition(":")[0].isalpha() and is_telling(field):
            return " ".join(field.partition(":")[2].split())
    return ""
