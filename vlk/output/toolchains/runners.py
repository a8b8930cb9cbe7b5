"""The ways in which other test runners name a failing test. The first layout that fits speaks for the log."""

import re
from collections.abc import Iterator

from vlk.model import Diagnostic
from vlk.output.failing_tests import failed_test, is_script, reports
from vlk.output.log import Log
from vlk.text.lazy import pattern
from vlk.tuples import NamedTuple


class _Layout(NamedTuple):
    runner: str
    literals: tuple[str, ...]  # a line that names a failing test holds one of these
    line: re.Pattern[str]  # its groups are `name`, and perhaps the test's `home` and its `message`
    opening: str = ""  # if the report comes before that line, how the line starts that opens it


def _layout(runner: str, literals: str, line: str, opening: str = "") -> _Layout:
    return _Layout(runner, tuple(literals.split("|")), pattern(line), opening)


_LAYOUTS = (
    _layout(
        "CTest",
        "Test #|Test  #",
        r"\d+/\d+ +Test +#\d+: (?P<name>\S+) \.*+ ?(?:\*\*\*(?!Skip|Not Run \(Dis)|Subprocess)",
    ),
    _layout("CTest", "(Failed)|(SEGFAULT)|(Timeout)|aborted)", r"\d+ - (?P<name>\S+) \((?!Skip|Dis)[A-Za-z ]+\)"),
    _layout("GoogleTest", "[  FAILED  ]", r"\[  FAILED  \] (?P<name>[A-Za-z_][^\s,]*)", "[ RUN "),
    _layout("RSpec", "rspec ", r"rspec \S+ # (?P<name>.+)"),
    _layout("Test::More", "#   Failed test", r"#   Failed test '(?P<name>.+)'"),
    _layout("TAP", "not ok ", r"not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(?P<name>.+?)(?: in \d+ ?m?s| # .*)?$"),
    _layout("Minitest", "#test_", r"(?P<home>[A-Z][\w:]*)#(?P<name>test_.+?)(?: \[\S+\])?:$"),
    _layout("test-unit", "Failure: test|Error: test", r"(?:Failure|Error): (?P<name>test\w+)\((?P<home>[\w:]+)\)"),
    _layout(
        "dotnet test",
        "Failed |Fehler |失敗 |失败 ",
        r"(?:Failed|Fehler|失敗|失败) (?:(?P<home>\w+)\.)*(?P<name>\w.*?) \[[<\d][\w <]*[sm]\]$",
    ),
    _layout(  # the terminal logger, and the newer testing platform
        "dotnet test",
        "s): |failed ",
        r"(?:failed |(?=.*s\): Error Message))(?:(?P<home>\w+)\.)*(?P<name>\w.*?)"
        r" \(\d[\dms ]*s\)(?:$|: (?P<message>.*))",
    ),
    _layout(
        "XCTest",
        "Test Case '|Test case '",
        r"Test [Cc]ase '(?:-\[)?(?:(?P<home>\w+)[. ])*(?P<name>\w+)(?:\]|\(\))?' failed",
        "Test Case '",
    ),
    _layout(
        "Swift Testing",
        " recorded an issue",
        r"(?:\S +)?Test (?P<name>.+?) recorded an issue.*? at \S+:\d+:\d+:(?P<message>.*)",
    ),
    _layout("ScalaTest", "*** FAILED ***", r"(?:\[info\] )?- (?P<name>.+) \*\*\* FAILED"),
    _layout(
        "testthat",
        "Failure (|Error (",
        r"(?:── |-- )?(?:\d+\. )?(?:Failure|Error) \('?(?:[^)]+\.[Rr]:[\d:]+|Line \d+|\?\?\?)'?\): "
        r"(?P<name>.+?)(?: [─-]+)?$",
    ),
    _layout("Meson", " FAIL ", r"\d+/\d+ (?P<name>\S.*?) ++FAIL ++[\d.]+s"),
    _layout("Dart", " [E]", r"(?:\d+:\d+ )?\+\d+(?: ~\d+)? -\d+: (?:\S+\.dart: )?(?!loading )(?P<name>.+) \[E\]$"),
    _layout("dotted list", ".. FAIL", r"(?:test )?(?P<name>[^\s.].*?) ?\.\.++ FAIL(?:ED)?(?: \(\w+\))?$"),
)
_NUMBERED = pattern(r"(\d+)\) (.+)")
_HEADINGS = ("There w", "Pending:", "Failures:")
_COUNTED = pattern(
    r"(?m)^ *(?:Failures:$|There w\w+ \d+ (?:failure|error)|[1-9]\d* fail(?:ing|ed)$)|, [1-9]\d* failures?\b"
)


def tests(log: Log) -> Iterator[Diagnostic]:
    for layout in _LAYOUTS:
        matches = ((index, layout.line.match(line)) for index, line in log.holding(*layout.literals))
        failed = {index: test for index, test in matches if test and _is_a_test(log, index, test["name"])}
        if failed:
            return _reported(log, layout, failed)
    return _numbered(log) if log.has("1) ") and _COUNTED.search(log.text) else iter(())


def _reported(log: Log, layout: _Layout, failed: dict[int, re.Match[str]]) -> Iterator[Diagnostic]:
    openings = [index for index, _ in log.holding(layout.opening)] if layout.opening else []
    printed = reports(log, [*failed, *openings], above=bool(layout.opening))
    for index, test in failed.items():
        parts = test.groupdict("")
        report = [parts["message"]] if parts.get("message") else printed[index]
        if layout.runner == "RSpec":  # it lists the names at the end
            report = _under(log, f") {test['name']}")
        yield failed_test(test["name"], test.string, f"{layout.runner} test", report, home=parts.get("home"))


def _under(log: Log, heading: str) -> list[str]:
    return next((log.after(index, 12) for index, line in log.holding(heading) if line.endswith(heading)), [])


def _is_a_test(log: Log, index: int, name: str) -> bool:
    is_suite = any("subtestsFailed" in line for line in log.after(index, 6))
    return not is_suite and not is_script(name)


def _numbered(log: Log) -> Iterator[Diagnostic]:
    """`1) name`, as PHPUnit, Mocha, ExUnit, RSpec, JUnit and Playwright write it."""
    failed: dict[str, tuple[int, str]] = {}  # of two with one number, the later is the report
    heading = ""
    for index, line in log.holding(") ", *_HEADINGS):
        lists_failures = not heading or "ailure" in heading or " error" in heading  # skipped tests are numbered too
        if line.startswith(_HEADINGS):
            heading = line
        elif lists_failures and (item := _NUMBERED.match(line)):
            failed[f"{heading}{item[1]}"] = (index, item[2])
    printed = reports(log, (index for index, _ in failed.values()))
    for index, first in failed.values():
        *suite, title = _levels(first, log.lines[index + 1 : index + 6])
        name = title.rpartition("::")[2].rpartition(" › ")[2].rstrip(":─ ")
        if name.endswith(")") and (name.startswith("test") or " " not in name):
            name = name.rpartition("(")[0].strip()
        path = next((part.partition(":")[0] for part in title.split(" › ") if is_script(part.partition(":")[0])), "")
        report = printed[index][len(suite) :]
        rule = "numbered list of failing tests"
        yield failed_test(name, f"FAILED {name}", rule, report, path=path, suite=" > ".join(suite))


def _levels(title: str, below: list[str]) -> list[str]:
    """Mocha puts each suite on a line of its own, and a colon after the test."""
    levels = [title]
    for line in below:
        is_level = line.startswith("       ") and line.lstrip()[0] not in "✓✔-" and ": " not in line
        if levels[-1].endswith(":") or not is_level:
            break
        levels.append(line.strip())
    return levels if levels[-1].endswith(":") else [title]
