"""rustc, cargo and Rust's test harness."""

from collections.abc import Iterator
from itertools import takewhile

from vlk.model import Diagnostic
from vlk.output.diagnostics import build_error, crash
from vlk.output.failing_tests import failed_test, reports, suite_if_vague
from vlk.output.log import Log
from vlk.text.lazy import pattern

_ERROR = pattern(r"(?:(\S+\.rs):\d+:\d+: )?error(?:\[(E\d{4})\])?: (.+)")
_PANIC = pattern(r"thread '[^']*'(?: \(\d+\))? panicked at (?:'(.*)', )?(\S+?):\d+:\d+:? ?(.*)")
_TEST = pattern(r"test (\S.*?) \.\.\. FAILED$|---- (\S.*?) stdout ----$|(\S+) --- FAILED$|FAIL \[ *[\d.]+s\] .*?(\S+)$")


def errors(log: Log) -> Iterator[Diagnostic]:
    for index, line in log.holding("error[E", "error: "):
        if not (error := _ERROR.match(line)):
            continue
        path, code, message = error.groups("")
        marked = ""
        if path:  # the short format adds the label, which the long one shows under the source
            message, label = _split_label(message)
        else:
            below = log.after(index, 24)
            path = below[0][4:].partition(":")[0] if below and below[0].startswith("--> ") else ""
            label = next((each.rpartition("^")[2].lstrip("- ") for each in below if "^" in each and "|" in each), "")
            if message == "mismatched types" and not label.startswith("expected"):
                label = _hanging_label(below)
            marked = log.underlined(index)
        if not code and not path.endswith(".rs"):
            continue
        if code == "E0308" and label.startswith("expected"):
            message = f"{message}: {label}"
        elif "`" not in message and marked.isidentifier():
            message = f"{message}: {marked}"
        yield build_error(f"rust:{code or 'error'}", message, line, "rustc error", path)


def panics(log: Log) -> Iterator[Diagnostic]:
    for index, line in log.holding("panicked at "):
        if panic := _PANIC.match(line):
            message = panic[1] or panic[3] or next(iter(log.after(index, 1)), "")
            yield crash("rust:panic", message, message or line, "Rust panic", path=panic[2])


def tests(log: Log) -> Iterator[Diagnostic]:
    names = _listed(log) if log.has("test result: FAILED") else []
    if not names:  # the list at the end is out of view
        lines = log.holding("FAIL") if log.has("successes:") else log.holding("FAIL", " stdout ----")
        names = [test[test.lastindex or 0] for _, line in lines if (test := _TEST.match(line))]
    panics = {line.split("'")[1]: index for index, line in log.holding(" panicked at ") if line.startswith("thread '")}
    printed = reports(log, panics.values())
    programs = {line.partition("--test ")[2].rstrip("`'") for _, line in log.holding("to rerun pass")}
    program = programs.pop() if len(programs) == 1 else ""
    for name in dict.fromkeys(names):
        *modules, own = name.removesuffix(" - should panic").partition(" (line ")[0].rpartition(" - ")[2].split("::")
        module = "::".join(each for each in modules if each not in ("test", "tests"))
        report = [log.lines[panics[name]], *printed[panics[name]][:4]] if name in panics else []
        line, suite = f"test {name} ... FAILED", suite_if_vague(own, module)
        yield failed_test(own, line, "Rust test", report, suite=suite, home=module or program)


def _listed(log: Log) -> list[str]:
    names: list[str] = []
    for index, line in log.holding("failures:"):
        for below in log.lines[index + 1 : index + 1000] if line == "failures:" else ():
            if not below.startswith("    ") or below.endswith(":"):
                break
            names.append(below.strip())
    return names


def _hanging_label(below: list[str]) -> str:
    """Where a line has several marks, their labels hang underneath."""
    report = takewhile(lambda line: not line.startswith(("error", "warning")), below)
    labels = (line.lstrip("| ") for line in report)
    return next((label for label in labels if label.startswith("expected ") and ", found " in label), "")


def _split_label(message: str) -> tuple[str, str]:
    """A colon ends the message, unless it is inside quotes or the subject follows it."""
    start = 0
    while (colon := message.find(": ", start)) >= 0:
        before, after = message[:colon], message[colon + 2 :]
        subject_follows = "`" not in before and after.startswith("`")
        if before.count("`") % 2 == 0 and not subject_follows:
            return before, after
        start = colon + 1
    return message, ""
