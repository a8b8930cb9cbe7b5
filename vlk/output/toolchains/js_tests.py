"""Jest, Vitest, Node's own runner, and whatever else marks a failing test with a cross."""

from collections.abc import Iterator

from vlk.model import Diagnostic
from vlk.output.diagnostics import build_error
from vlk.output.failing_tests import failed_test, is_script, reports
from vlk.output.log import Log
from vlk.text.lazy import pattern

_DURATION = pattern(r" [(\[]?\d[\d.]* ?m?s[)\]]?$")
_BABEL_PLACE = pattern(r"(?<=^SyntaxError: )\S+\.\w+: | \(\d+:\d+\)$")
_FILE_HEADING = pattern(
    r"(?:(?:FAIL|PASS|❯|test at) ++(?:\S++ ++)?(?=\S*\.))?([^\s:]+\.[cm]?[jt]sx?)(?::[\d:]*$|$| \(\d| \[)"
)
_NO_TESTS = ("Console", "Test suite failed to run", "Validation ", "Deprecation ", "failing tests:", "process.exit")
_RUNNER_SIGNS = ("✓", "✔", "√", "Tests", "tests", "FAIL", "expect(", "AssertionError", "(pass)", "(fail) ")


def tests(log: Log) -> Iterator[Diagnostic]:
    if not log.has(*_RUNNER_SIGNS):
        return
    files = _files(log)
    for index, _ in log.holding("● Test suite failed to run"):
        reason = _reason(log.after(index, 40))
        if reason and "error TS" not in reason:  # tsc's finder reads those
            message = _BABEL_PLACE.sub("", reason.partition(" from '")[0])
            yield build_error("jest:suite", message, reason, "Jest could not load a suite", files[index])
    suites = {line[2:] for _, line in log.holding("▶ ")}
    titles = _titles(log)
    results = [index for index, _ in log.holding("(pass) ")]
    printed = reports(log, [*titles, *results], above=log.has("(fail) "))  # Bun reports first, and then names the test
    reported: set[str] = set()
    for index, title in titles.items():
        *outer, name = (part.strip() for part in title.replace(" › ", " > ").split(" > "))
        names_file = bool(outer) and is_script(outer[0].rpartition(" ")[2])
        path = outer.pop(0).rpartition(" ")[2] if names_file else files[index]
        if name in suites or not _may_be_a_test(name):
            continue
        if outer or name not in reported:  # a list of results may leave out the suite that the report gives
            reported.update([name] * bool(outer))
            rule = "failing test in a JavaScript runner"
            yield failed_test(name, log.lines[index], rule, printed[index], path=path, suite=" > ".join(outer))


def _may_be_a_test(name: str) -> bool:
    return not (is_script(name) or name.startswith(_NO_TESTS) or " problem" in name[:14])


def _titles(log: Log) -> dict[int, str]:
    """The failing tests' titles by line: those that head a report, then those in lists."""
    titles = {}
    if log.has("Tests:", "FAIL", "expect("):  # systemd uses the same bullet
        titles = {index: line[2:] for index, line in log.holding("● ") if line.startswith("● ")}
    titles |= {index: line[5:] for index, line in log.holding(" > ") if line.startswith("FAIL ")}
    return titles | {index: _DURATION.sub("", line.partition(" ")[2]) for index, line in _crossed(log)}


def _files(log: Log) -> list[str]:
    """For each line, the file under whose heading it stands. A summary at the end stands under none."""
    files, path = [], ""
    for line in log.lines:
        is_frame = "❯" in line and ":" in line
        if "." in line and not is_frame and (heading := _FILE_HEADING.match(line.strip())):
            path = heading[1]
        elif line.endswith((" failed:", " skipped:", "failing tests:")) or "truncated" in line:
            path = ""
        files.append(path)
    return files


def _reason(report: list[str]) -> str:
    """Why a suite did not load. A syntax error comes after a page of advice."""
    first = "".join(report[:1])
    details = (line for line in report if line.startswith("SyntaxError: "))
    return next(details, first) if first.startswith("Jest encountered") else first


def _crossed(log: Log) -> Iterator[tuple[int, str]]:
    marks = ("✕ ", "× ", "✖ ", "✗ ", "(fail) ")
    counted = any(word in log.lower for word in ("tests", "passed", "# pass", "ℹ pass", " pass\n", "(fail) "))
    for index, line in log.holding(*marks):
        if "".join(log.after(index, 1)).endswith(("subtest failed'", "subtests failed'")):
            continue  # a suite
        if line.startswith(marks) and (counted or line.endswith(("ms", "ms)", "ms]"))):
            yield index, line
