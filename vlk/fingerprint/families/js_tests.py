"""Jest, Vitest, Node's own runner, and whatever else marks a failing test with a cross."""

from collections.abc import Iterator

from vlk.fingerprint.diagnostics import build_error, failed_test
from vlk.fingerprint.log import Log
from vlk.model import Diagnostic
from vlk.text.lazy import pattern

_DURATION = pattern(r" [(\[]?\d[\d.]* ?m?s[)\]]?$")
_NO_TESTS = ("Console", "Test suite failed to run", "Validation ", "Deprecation ", "failing tests:", "process.exit")
_RUNNER_SIGNS = ("✓", "✔", "√", "Tests", "tests", "FAIL", "expect(", "AssertionError", "(pass)")


def tests(log: Log) -> Iterator[Diagnostic]:
    if not log.has(*_RUNNER_SIGNS):
        return
    for index, _ in log.holding("● Test suite failed to run"):
        for reason in log.after(index, 3)[:1]:
            if "error TS" not in reason:  # tsc's family reads those
                yield build_error("jest:suite", reason.partition(" from '")[0], reason, "Jest could not load a suite")
    suites = {line[2:] for _, line in log.holding("▶ ")}
    detailed = [(line[2:], line) for _, line in log.holding("● ") if line.startswith("● ")]
    if not log.has("Tests:", "FAIL", "expect("):  # systemd uses the same bullet
        detailed = []
    detailed += [(line[5:], line) for _, line in log.holding(" > ") if line.startswith("FAIL ")]
    marked = [(_DURATION.sub("", line.partition(" ")[2]), line) for _, line in _crossed(log)]
    seen = set()
    for title, line in detailed + marked:
        name = title.rpartition(" › ")[2].rpartition(" > ")[2].strip()
        if name not in seen and name not in suites and not name.startswith(_NO_TESTS) and " problem" not in name[:14]:
            seen.add(name)
            path = title.partition(" > ")[0].strip() if line.startswith("FAIL ") else ""
            yield failed_test(name, line, "failing test in a JavaScript runner", path)


def _crossed(log: Log) -> Iterator[tuple[int, str]]:
    marks = ("✕ ", "× ", "✖ ", "✗ ", "(fail) ")
    counted = any(word in log.lower for word in ("tests", "passed", "# pass", "ℹ pass", " pass\n"))
    for index, line in log.holding(*marks):
        if line.startswith(marks) and (counted or line.endswith(("ms", "ms)", "ms]"))):
            yield index, line
