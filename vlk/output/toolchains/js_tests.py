"""Jest, Vitest, Node's own runner, and whatever else marks a failing test with a cross."""

from collections.abc import Iterator

from vlk.model import Diagnostic
from vlk.output.diagnostics import build_error, failed_test, is_test_file
from vlk.output.log import Log
from vlk.text.lazy import pattern

_DURATION = pattern(r" [(\[]?\d[\d.]* ?m?s[)\]]?$")
_BABEL_PLACE = pattern(r"(?<=^SyntaxError: )\S+\.\w+: | \(\d+:\d+\)$")
_NO_TESTS = ("Console", "Test suite failed to run", "Validation ", "Deprecation ", "failing tests:", "process.exit")
_RUNNER_SIGNS = ("✓", "✔", "√", "Tests", "tests", "FAIL", "expect(", "AssertionError", "(pass)")


def tests(log: Log) -> Iterator[Diagnostic]:
    if not log.has(*_RUNNER_SIGNS):
        return
    for index, _ in log.holding("● Test suite failed to run"):
        reason = _reason(log.after(index, 40))
        if reason and "error TS" not in reason:  # tsc's family reads those
            message = _BABEL_PLACE.sub("", reason.partition(" from '")[0])
            yield build_error("jest:suite", message, reason, "Jest could not load a suite")
    suites = {line[2:] for _, line in log.holding("▶ ")}
    detailed = [(line[2:], line) for _, line in log.holding("● ") if line.startswith("● ")]
    if not log.has("Tests:", "FAIL", "expect("):  # systemd uses the same bullet
        detailed = []
    detailed += [(line[5:], line) for _, line in log.holding(" > ") if line.startswith("FAIL ")]
    marked = [(_DURATION.sub("", line.partition(" ")[2]), line) for _, line in _crossed(log)]
    reported: set[str] = set()
    for title, line in detailed + marked:
        *outer, name = (part.strip() for part in title.replace(" › ", " > ").split(" > "))
        path = outer.pop(0) if outer and is_test_file(outer[0].rpartition(" ")[2]) else ""
        if name in suites or is_test_file(name) or name.startswith(_NO_TESTS) or " problem" in name[:14]:
            continue
        if outer or name not in reported:  # a list of results may leave out the suite that the report gives
            reported.add(name)
            yield failed_test(name, line, "failing test in a JavaScript runner", path, suite=" > ".join(outer))


def _reason(report: list[str]) -> str:
    """Why a suite did not load. A syntax error comes after a page of advice."""
    first = "".join(report[:1])
    details = (line for line in report if line.startswith("SyntaxError: "))
    return next(details, first) if first.startswith("Jest encountered") else first


def _crossed(log: Log) -> Iterator[tuple[int, str]]:
    marks = ("✕ ", "× ", "✖ ", "✗ ", "(fail) ")
    counted = any(word in log.lower for word in ("tests", "passed", "# pass", "ℹ pass", " pass\n"))
    for index, line in log.holding(*marks):
        if "".join(log.after(index, 1)).endswith(("subtest failed'", "subtests failed'")):
            continue  # a suite
        if line.startswith(marks) and (counted or line.endswith(("ms", "ms)", "ms]"))):
            yield index, line
