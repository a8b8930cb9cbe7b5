"""The ways in which other test runners name a failing test. The first layout that fits speaks for the log."""

from collections.abc import Iterator

from vlk.model import Diagnostic
from vlk.output.diagnostics import failed_test, is_test_file
from vlk.output.log import Log
from vlk.text.lazy import pattern

_LAYOUTS = (
    (
        "CTest",
        ("Test #", "Test  #"),
        pattern(r"\d+/\d+ +Test +#\d+: (\S+) \.*+ ?(?:\*\*\*(?!Skip|Not Run \(Dis)|Subprocess)"),
    ),
    ("CTest", ("(Failed)", "(SEGFAULT)", "(Timeout)", "aborted)"), pattern(r"\d+ - (\S+) \((?!Skip|Dis)[A-Za-z ]+\)")),
    ("GoogleTest", ("[  FAILED  ]",), pattern(r"\[  FAILED  \] ([A-Za-z_][^\s,]*)")),
    ("RSpec", ("rspec ",), pattern(r"rspec \S+ # (.+)")),
    ("Test::More", ("#   Failed test",), pattern(r"#   Failed test '(.+)'")),
    ("TAP", ("not ok ",), pattern(r"not ok \d+ (?:- )?(?!.*# (?:TODO|SKIP))(.+?)(?: in \d+ ?m?s| # .*)?$")),
    ("Minitest", ("#test_",), pattern(r"[A-Z][\w:]*#(test_.+?)(?: \[\S+\])?:$")),
    ("test-unit", ("Failure: test", "Error: test"), pattern(r"(?:Failure|Error): (test\w+)\([\w:]+\)")),
    ("dotnet test", ("Failed ",), pattern(r"Failed (?:\w+\.)*(\w.*?) \[[<\d][\w <]*s\]$")),
    ("XCTest", ("Test Case '",), pattern(r"Test Case '.*?(\w+)\]?' failed")),
    ("ScalaTest", ("*** FAILED ***",), pattern(r"(?:\[info\] )?- (.+) \*\*\* FAILED")),
    ("testthat", ("── ", "-- "), pattern(r"(?:──|--) (?:\d+\. )?(?:Failure|Error) \([^)]*\): (.+?) [─-]+$")),
    ("Meson", (" FAIL ",), pattern(r"\d+/\d+ (\S.*?) ++FAIL ++[\d.]+s")),
    ("dotted list", (".. FAIL",), pattern(r"(?:test )?([^\s.].*?) ?\.\.++ FAIL(?:ED)?(?: \(\w+\))?$")),
)
_NUMBERED = pattern(r"(\d+)\) (.+)")
_COUNTED = pattern(
    r"(?m)^ *(?:Failures:$|There w\w+ \d+ (?:failure|error)|[1-9]\d* fail(?:ing|ed)$)|, [1-9]\d* failures?\b"
)


def tests(log: Log) -> Iterator[Diagnostic]:
    for runner, literals, layout in _LAYOUTS:
        failed = {
            test[1]: line
            for index, line in log.holding(*literals)
            if (test := layout.match(line)) and not _is_suite(log, index) and not is_test_file(test[1])
        }
        if failed:
            yield from (failed_test(name, line, f"{runner} test") for name, line in failed.items())
            return
    if log.has("1) ") and _COUNTED.search(log.text):
        yield from _numbered(log)


def _is_suite(log: Log, index: int) -> bool:
    return any("subtestsFailed" in line for line in log.after(index, 6))


def _numbered(log: Log) -> Iterator[Diagnostic]:
    """`1) name`, as PHPUnit, Mocha, ExUnit, RSpec, JUnit and Playwright write it."""
    failed: dict[str, tuple[str, str]] = {}
    heading = ""
    for index, line in log.holding(") ", "There w", "Pending:", "Failures:"):
        if not (item := _NUMBERED.match(line)):
            heading = line if line.startswith(("There w", "Pending:", "Failures:")) else heading
            continue
        if heading and "ailure" not in heading and " error" not in heading:
            continue  # skipped and risky tests are numbered too
        *suite, title = _levels(item[2], log.lines[index + 1 : index + 6])
        name = title.rpartition("::")[2].rpartition(" › ")[2].rstrip(":─ ")
        if name.endswith(")") and (name.startswith("test") or " " not in name):
            name = name.rpartition("(")[0].strip()
        failed[f"{heading}{item[1]}"] = (" > ".join(suite), name)  # of two with one number, the later is the report
    for suite_name, name in failed.values():
        yield failed_test(name, f"FAILED {name}", "numbered list of failing tests", suite=suite_name)


def _levels(title: str, below: list[str]) -> list[str]:
    """Mocha puts each suite on a line of its own, and a colon after the test."""
    levels = [title]
    for line in below:
        if levels[-1].endswith(":") or not line.startswith("       ") or line.lstrip()[0] in "✓✔-" or ": " in line:
            break
        levels.append(line.strip())
    return levels if levels[-1].endswith(":") else [title]
