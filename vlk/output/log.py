"""Raw output made ready for the rules: no colour, redrawn lines or prefixes, and of a bounded size."""

from collections.abc import Iterator
from itertools import pairwise

from vlk.output.languages import in_english
from vlk.text.lazy import pattern

MAX_LINE = 600
_END = 96 * 1024  # of a long log, this much of the start and of the end is read whole
_MIDDLE = 192 * 1024  # and this much of what lies between, chosen around the needles
_MAX_HITS = 30_000  # for each needle
_NEEDLES = ("traceback (most", "panic", "fatal", "exception", "error", "fail", "not ok ", "not found", "no such")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_CLIP_WORDS = ("truncated", "clipped", "omitted", "elided", "too large")

_ESCAPE = pattern(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)?|[()][0-B]|[0-~])?")
_STAMP = pattern(
    r"(?:[^\t]++\t[^\t]++\t\ufeff?)?"  # the job and step in a GitHub log
    r"\[?(?:\d{4}[-/]\d\d[-/]\d\d[T ])?\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d| UTC| [AP]M)?\]?:?(?: |$)"
    r"|#\d+ \d+\.\d+(?: |$)|\[pod/[^\] ]+\] ?"
)
_OWNER = pattern(r"(?:[A-Za-z][\w.-]*+ ++\||[@a-z][\w/-]*+:[a-z][\w-]*+:|\[[a-z\d][\w:-]*+\])(?: |$)")
_REPLICA = pattern(r"[a-z][\w.-]*[-_.]\d+ +\|")
_CLIP_MARK = pattern(
    r"(?:\[|<|\.\.\.|…|\(|^(?:warning: )?)[^\]>]{0,50}?(?:truncated|clipped|omitted|elided|output too large)", 2
)


class Log:
    """The cleaned lines of one step's output."""

    def __init__(self, lines: list[str], command: str = "", clipped: bool = False) -> None:
        self.lines = lines
        self.command = command
        self.clipped = clipped
        self.text = "\n".join(lines)
        self.lower = in_english(self.text.lower())

    def only(self, lines: list[str]) -> "Log":
        """The same step's log with these lines in place of its own."""
        return Log(lines, self.command, self.clipped)

    def has(self, *literals: str) -> bool:
        return any(map(self.text.__contains__, literals))

    def holding(self, *literals: str) -> Iterator[tuple[int, str]]:
        """The lines that hold one of the literals, stripped, each with its index."""
        present = [literal for literal in literals if literal in self.text]
        if present:
            for index, line in enumerate(self.lines):
                for literal in present:
                    if literal in line:
                        yield index, line.strip()
                        break

    def after(self, index: int, count: int) -> list[str]:
        """The lines with text among the `count` that follow, stripped."""
        return [line.strip() for line in self.lines[index + 1 : index + 1 + count] if line]

    def underlined(self, index: int) -> str:
        """The piece of source that carets mark below this line, or an empty string."""
        for source, marks in pairwise(self.lines[index + 1 : index + 6]):
            if marks.lstrip(" │|-").startswith("^^"):
                start = marks.index("^")
                return source[start : len(marks) - len(marks[start:].lstrip("^"))]
        return ""


def clean(output: str, command: str = "") -> Log:
    text, dropped = excerpt(output)
    text = text.lstrip("\ufeff").replace("\x00", "").replace("\u2009", " ")
    if "\x1b" in text:
        text = _ESCAPE.sub("", text)
    lines = [_unstamped(_as_shown(line)) for line in text.split("\n" if "\n" in text else "\r")]
    lines = [_unstamped(line)[:MAX_LINE].rstrip() for line in _without_owners(lines)]
    log = Log(lines, command)
    log.clipped = dropped or _has_clip_mark(log)
    return log


def _as_shown(line: str) -> str:
    """What a terminal leaves of a line that was drawn several times."""
    line = line.rstrip()
    return line[line.rfind("\r") + 1 :]


def _unstamped(line: str) -> str:
    for _ in range(3):  # the CI's time, the container's and the program's own
        stamp = _STAMP.match(line) if _may_be_stamped(line) else None
        if not stamp:
            break
        line = line[stamp.end() :]
    return line


def _may_be_stamped(line: str) -> bool:
    """A test that spares most logs the pattern."""
    if not line[1:2].isdigit():
        return line.startswith("[pod/") or "\t20" in line
    is_a_date = line[4:6].strip("0123456789") in ("-", "/")
    return is_a_date or line[:11].count(":") > 1 or line[0] == "#"


def _without_owners(lines: list[str]) -> list[str]:
    """Drop `web-1  | `, `app:build: ` and `[0] `, which say whose line it is. Most lines must have one."""
    filled = sum(1 for line in lines if line)
    likely = sum(1 for line in lines if line[:1] == "[" or " |" in line[:60] or line.partition(" ")[0].count(":") == 2)
    if likely * 2 <= filled and not any("1 |" in line[2:60] or "1  " in line[2:60] for line in lines if " |" in line):
        return lines
    owners = [_OWNER.match(line) for line in lines]
    names = [owner[0].strip(" |") for owner in owners if owner]
    shared = len(names) * 2 > filled and len(set(names)) * 2 <= len(names)
    return [
        line[owner.end() :] if owner and _is_owner(owner[0], shared) else line
        for line, owner in zip(lines, owners, strict=True)
    ]


def _is_owner(prefix: str, shared: bool) -> bool:
    if prefix.strip("[] ") in ("error", "fatal", "warn", "warning", "info", "debug"):
        return False
    return shared or ("|" in prefix and bool(_REPLICA.match(prefix)))


def _has_clip_mark(log: Log) -> bool:
    if not any(word in log.lower for word in _CLIP_WORDS):
        return False
    # pytest shortens its own comparisons, which hides no diagnostic.
    marked = (line for line in log.lower.split("\n") if any(word in line for word in _CLIP_WORDS))
    return any(_CLIP_MARK.search(line) for line in marked if not line.startswith("e  "))


def excerpt(output: str) -> tuple[str, bool]:
    """The start, the end and the troubled parts of a long log, and whether some trouble may be left out."""
    if len(output) <= 2 * _END + _MIDDLE:
        return output, False
    first = output.rfind("\n", 0, _END) + 1 or _END
    last = output.find("\n", len(output) - _END, -1) + 1 or len(output) - _END
    spans, dropped = _troubled_spans(output, first, last)
    parts, reached = [output[:first]], first
    for start, end in sorted(spans):
        if end > reached:
            parts.append(("\n" if start > reached else "") + output[max(start, reached) : end])
            reached = end
    parts.append(("\n" if last > reached else "") + output[last:])
    return "".join(parts), dropped


def _troubled_spans(output: str, first: int, last: int) -> tuple[list[tuple[int, int]], bool]:
    lower = output.encode("ascii", "replace").lower()  # keeps every offset, which `str.lower` does not
    spans: list[tuple[int, int]] = []
    seen: set[str] = set()
    dropped, room = False, _MIDDLE
    for needle in _NEEDLES:
        share, hits, position = room // 2, 0, first
        while (hit := lower.find(needle.encode(), position, last)) >= 0:
            hits += 1
            if hits > _MAX_HITS or share <= 0:
                dropped = True
                break
            near = max(hit - MAX_LINE, first)
            start = output.rfind("\n", near, hit) + 1 or near
            position = output.find("\n", hit, hit + MAX_LINE) + 1 or hit + MAX_LINE
            shape = output[start:position].translate(_NO_DIGITS)
            if shape not in seen:
                seen.add(shape)
                start = output.find("\n", max(start - 1000, first), start) + 1 or start
                end = output.rfind("\n", position, min(position + 1500, last)) + 1 or min(position, last)
                spans.append((start, end))
                share -= end - start
                room -= end - start
    return spans, dropped
