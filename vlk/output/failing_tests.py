"""What any runner's report says of a failing test: where the test lives, and which assertion failed."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from vlk.model import Diagnostic, Nature, Stage
from vlk.output.diagnostics import is_library, tidy_path
from vlk.output.identity import SOURCE_MARK
from vlk.output.log import Log
from vlk.output.masks import MAX_SUBJECT, subject_of, without_ids
from vlk.output.verdicts import is_verdict
from vlk.text.lazy import pattern

_MAX_REPORT = 120  # lines
_MAX_DETAIL = 120
_USUAL_FOLDERS = ("", ".", "..", "src", "t", "test", "tests", "spec", "specs", "__tests__")
_NO_HOMES = ("helper", "util", "support", "conftest", "setup")
_ASSERTING = ("assert", "expect", "want", "should", "equal", "error", "exception", "fail", "got ", "panic", "mismatch")
_SCAFFOLDING = (
    *("at ", "File ", "❯ ", "Traceback", "Error Trace:", "failureType:", "location:", "thread '", "def ", "async def "),
    *("FAIL", "--- ", "=== ", "(pass)", "✓", "✔", "ok ", "Test Case ", "Test Suite ", "> ", "[ FAIL "),
)

_FILE = pattern(
    r"""(?<![^\s("'\[=])(?:file://)?((?:[A-Za-z]:)?[\w./\\@+-]++)(?<=[A-Za-z])(?::\d|:line \d|\(\d|", line | line \d)"""
)
_SOURCE = pattern(r"> ++(?!Task |available fix)(?:\d+ ?\|)?(.+)|(?:Failure/Error:|code: ) (.+)|# +`(.+)' failed")
_NUMBERED_SOURCE = pattern(r"\d+ ?[|│](.+)")
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|<[^>]*+>|\[[^\]]*+\]|\{[^}]*+\}|-?\d[\w.]*+)"""
_VALUES = pattern(rf"(?<!\w){_VALUE}")
_WANTED = pattern(
    rf"(?i:want(?:ed)?|expected(?= ?:| \S+,? (?:but|got))|right|(?:equal|identical)(?: to)?|to be|==)[ :=(]*+({_VALUE})"
)


def failed_test(
    name: str,
    line: str,
    rule: str,
    report: Sequence[str] = (),
    *,
    path: str = "",
    raised: str = "",
    suite: str = "",
    home: str | None = None,
) -> Diagnostic:
    """A failing test. The values that it compared are no part of its identity, but an unexpected exception is.

    `report` is what the runner printed about it. `home` is its package or class; unless given, it is its file.
    """
    own, bracket, case = " ".join(name.split())[:MAX_SUBJECT].partition("[")
    name = own + bracket + without_ids(case)
    report = [text for each in report[:_MAX_REPORT] if (text := each.strip())]
    path = tidy_path(path or _blamed([line, *report]))
    message = _message_in(report)
    if message and message[:40] not in line and " - " not in line:
        line = f"{line.strip(' ─')} - {message}"
    subject = f"{suite[-80:]} > {name}"[:MAX_SUBJECT] if suite else name
    home = _file_home(path) if home is None else home
    return Diagnostic(
        kind=_kind_of(raised.rpartition(".")[2]),
        subject=subject,
        line=line.strip()[:MAX_SUBJECT],
        rule=rule,
        nature=Nature.TEST,
        stage=Stage.TEST,
        test=own.strip() or name,
        path=path,
        detail=(_source_in(report) or _without_actual(message, report))[:_MAX_DETAIL],
        home=home[-MAX_SUBJECT:],
    )


def reports(log: Log, heads: Iterable[int], above: bool = False) -> dict[int, list[str]]:
    """The lines between each of these and the next one, or the one before."""
    edges = [-1, *sorted(set(heads)), len(log.lines)]
    if above:
        return {end: log.lines[max(start + 1, end - _MAX_REPORT) : end] for start, end in pairwise(edges)}
    return {start: log.lines[start + 1 : min(end, start + _MAX_REPORT)] for start, end in pairwise(edges)}


def is_script(name: str) -> bool:
    """JavaScript's runners report a file that did not load as if it were a test."""
    return " " not in name and name.endswith((".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"))


def suite_if_vague(name: str, suite: str) -> str:
    """Where a suite is named after its file, moving a test renames it, so only a name like `test_new` needs it."""
    spaced = "".join(f" {each.lower()}" if each.isupper() else each if each.isalnum() else " " for each in name)
    return suite if sum(word not in ("test", "it", "should") for word in spaced.split()) < 2 else ""


def _kind_of(raised: str) -> str:
    is_an_assertion = "Assert" in raised or raised.endswith(("Failed", "Failure"))
    return f"test:{raised[:70]}" if raised and not is_an_assertion else "test:failed"


def _blamed(report: list[str]) -> str:
    """The first file of tests that the report points into, or else the first of the project's."""
    named = (path for line in report if "." in line and "***" not in line for path in _FILE.findall(line))
    own = [path for path in named if "." in path[-7:] and not is_library(path)]
    return next(filter(_holds_tests, own), "".join(own[:1]))


def _holds_tests(path: str) -> bool:
    name = tidy_path(path).rpartition("/")[2].lower()
    is_named_so = "test" in name or "spec" in name or name.endswith((".t", ".bats"))
    return is_named_so and not any(word in name for word in _NO_HOMES)


def _file_home(path: str) -> str:
    """The file's name, and its folder if that tells something. The rest depends on where the runner was started."""
    if not _holds_tests(path):
        return ""
    *_, folder, name = f"/{path}".split("/")
    is_rooted = path.startswith("/") or path[1:2] == ":"
    return name if is_rooted or folder in _USUAL_FOLDERS else f"{folder}/{name}"


def _source_in(report: list[str]) -> str:
    """The test's own line of source, as runners show it: after an arrow, over a caret, or under its frame."""
    for line, below in pairwise([*report, ""]):
        marked = _SOURCE.match(line) or (below.lstrip("|│ ").startswith("^") and _NUMBERED_SOURCE.match(line))
        if marked:
            return SOURCE_MARK + " ".join(marked[marked.lastindex or 0].split())
        if " in test" in line and line.rpartition(" in ")[2].isidentifier():
            return SOURCE_MARK + " ".join(below.split())
    return ""


def _message_in(report: list[str]) -> str:
    """The first line that says what was wrong. One that ends in a colon only announces the next."""
    prose = [line for line in report if not line.startswith(_SCAFFOLDING) and not _NUMBERED_SOURCE.match(line)]
    for line, below in pairwise([*prose, ""]):
        if any(word in line.lower() for word in _ASSERTING) and (line.endswith(":") or not is_verdict(line)):
            message = below if line.endswith(":") else line
            return " ".join(message.removeprefix("E ").split())
    return ""


def _without_actual(message: str, report: list[str]) -> str:
    """The message's words and the value that it wanted. What the test got changes with each attempt."""
    if not message:
        return ""
    wanted = next(filter(None, map(_WANTED.findall, [message, *report[:12]])), [""])[-1]
    words = _VALUES.sub("#", subject_of(message))[:80]
    return f"{words} {without_ids(wanted)}".strip()
