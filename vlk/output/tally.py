"""What a tool's own summary counts. This runs on passing output too, so it compiles no pattern."""

from vlk.commands.wrappers import names
from vlk.output.log import Log

_FAILED = names("failed failing failure failures fail error errors exceptions errored offense offenses")
_PASSED = frozenset(("passed", "passing", "pass", "successes", "successful", "succeeded"))
_RESULTS = _FAILED | _PASSED
_RAN = frozenset(("test", "tests", "example", "examples", "runs", "run", "specs"))
_NUMBERED = frozenset(("test", "case", "step", "check", "attempt", "job", "line", "status", "code", "http", "#"))
_LEADS = frozenset((",", "-", "tests", "total", "info]", "error]"))
_BETWEEN = frozenset(("previous", "test", "tests", "example", "examples"))
_SEPARATORS = str.maketrans({":": ": ", "=": ": ", "|": " , ", ",": " , ", ";": " , ", "(": " , ", ")": " , "})
_COUNTING = ("pass", "fail", "error", "ran ", "ok", "success")
_SUMMARIES = ("fail ", "failed in ", "failed, ", "tests: ", "test suites: ", "test files ")
_NO_TESTS = ("no tests ran", "ran 0 tests", "no tests found", "no test files found", "no tests to run", "0 examples,")


class Tally:
    """`failed` counts failing tests or errors, last in the line `summary`. At `clean_at`, every test had passed."""

    def __init__(self, log: Log) -> None:
        self.failed = 0
        self.failed_tests = False
        self.passing = False
        self.clean_at = -1
        self.summary = ""
        self._lines = log.lines
        self.says_zero = False
        if any(word in log.lower for word in _COUNTING):
            self._count(log)
        if self.failed_tests:
            self.clean_at = -1
        self.no_tests = not self.passing and any(phrase in log.lower for phrase in _NO_TESTS)

    def _count(self, log: Log) -> None:
        ran_above = 0
        lines = log.lower.rstrip().replace("(s)", "s").split("\n")
        for index, line in enumerate(lines):
            if len(line) > 200 or not any(map(line.__contains__, _COUNTING)):
                continue
            if "failed=" in line and index < len(lines) - 5:
                continue  # a program's own log, which a summary would have ended
            if line.startswith(("ok  \t", "ok\t", "all tests successful")) and "no tests to run" not in line:
                self.passing, self.clean_at = True, index
            elif line.startswith(("--- pass", "ok ")) or line.endswith("... ok"):
                self.passing = True
            failed, passed, ran = _counts(line)
            if passed and not failed and "error: " in line:
                continue  # "TypeError: too few arguments, 1 passed"
            if line.startswith("ran ") and ran:  # unittest gives its verdict on a later line
                ran_above = ran
            elif line.startswith(("failed (", "ok (")) or line == "ok":
                self._add(index, line, failed or 0, None, ran or ran_above)
            elif failed is not None or passed is not None:
                self._add(index, line, failed, passed, ran)

    def _add(self, index: int, line: str, failed: int | None, passed: int | None, ran: int) -> None:
        of_tests = passed is not None or ran > 0
        if failed:
            self.summary = self._lines[index]
            # Cargo has a summary for each test program, while other runners say one thing in several ways.
            self.failed = self.failed + failed if line.startswith("test result:") else max(self.failed, failed)
            is_summary = line.lstrip("#ℹ=[ 0123456789").startswith(_SUMMARIES) or line.endswith(" failing")
            self.failed_tests |= of_tests or is_summary
        elif failed == 0:
            self.says_zero = True
        if passed is None:
            passed = max(ran - (failed or 0), 0)
        if passed:
            self.passing = True
            if not failed:
                self.clean_at = index


def _counts(line: str) -> tuple[int | None, int | None, int]:
    """The failed, passed and run in "2 failed, 3 passed", "Tests run: 5, Failures: 2" or "# fail 2"."""
    words = [word.rstrip(".!") for word in line.strip("=!#ℹ []").translate(_SEPARATORS).split()]
    labels_first = line.startswith("[ fail ") or (len(words) == 2 and line[0] in "#ℹ")
    padded = [",", ",", *words, "", ""]
    failed, passed, ran = None, None, 0
    for index, word in enumerate(words):
        if not (word.isascii() and word.isdigit() and len(word) < 8):
            continue
        label = _label_of(padded[index : index + 5], labels_first)
        if label in _FAILED:
            failed = (failed or 0) + int(word)
        elif label in _PASSED:
            passed = (passed or 0) + int(word)
        elif label in _RAN:
            ran = int(word)
    return failed, passed, ran


def _label_of(around: list[str], labels_first: bool) -> str:
    """What the number in the middle of these five words counts."""
    lead, before, number, following, later = around
    field = before[:-1] if before.endswith(":") else ""
    if field in _RESULTS | _RAN and following not in _RESULTS:
        opens_a_count = lead in _LEADS or lead.isdigit()  # "GET /a failed: 429" counts nothing
        return field if opens_a_count and field != "error" else ""
    if labels_first and before in ("pass", "fail"):
        return before
    if before in _NUMBERED:
        return ""  # "test 2 failed"
    if following in _BETWEEN and later in _RESULTS:
        return later
    names_an_error = following in ("error", "failure") and number != "1"
    return "" if field.isdigit() or names_an_error else following  # "3:7 error" and "a 500 error"
