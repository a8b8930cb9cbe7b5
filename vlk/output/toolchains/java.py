"""javac, exceptions on the JVM, and JUnit under Maven, Gradle and Ant."""

from collections.abc import Iterator
from itertools import takewhile

from vlk.model import Diagnostic
from vlk.output.diagnostics import build_error, crash
from vlk.output.failing_tests import failed_test, reports, suite_if_vague
from vlk.output.log import Log
from vlk.output.verdicts import is_verdict
from vlk.text.lazy import pattern

_ERROR = pattern(r"(?:\[(?:ERROR|javac)\] +)?(\S+\.java):(?:\d+: error:|\[\d+,\d+\](?: error:)?) (.+)")
_CLASS = pattern(r" in (?:class [\w$]+|method [\w$]+\(.*)")  # where it is, not what it is
_THROWN = pattern(r'(Caused by: |Exception in thread "[^"]*" )?(?:[a-z][\w$]*+\.)*+([A-Z][\w$]*+)(?:: (.*)|:?$)')
_FRAME = pattern(r"at (?:\S*/)?([\w$.<>]+)\(([\w$ ]+(?:\.(?:java|kt|scala|groovy|clj))?)(?::\d+)?\)")
# Each layout gives a class and a test.
_TEST = pattern(
    r"(?:\[ERROR\] )?(?:([\w$.]+)\.)?(\w+)(?:\([\w$., ]*\))?(?:\[\d+\])? +(?:-- )?Time .* <<< (?:FA|ER)"
    r"|\[ERROR\] {3}(?:[\w$]++[.>])*?([A-Z][\w$]*+)\.(\w+)(?::\d+| »)"
    r"|(?:\w++\.)*+([\w$]+) > (?:.* > )?(.+?)(?:\(\))? FAILED$"
    r"|--- (?:\w++\.)*+([\w$]+)::(\w+)$"
    r"|MethodSource \[className = '(?:\w++\.)*+([\w$]+)', methodName = '(\w+)'"
)
_OLD_SUREFIRE = pattern(r"^((?:\[ERROR\] )?)(\w+)\(([\w$.]+)\)(?= +Time)")
_LIBRARIES = ("java.", "jdk.", "sun.", "kotlin.", "scala.")


def errors(log: Log) -> Iterator[Diagnostic]:
    for index, line in log.holding(".java:"):
        if error := _ERROR.match(line):
            message = _CLASS.sub("", error[2])
            if message == "cannot find symbol":
                symbol = next((each for each in log.after(index, 3) if "symbol: " in each), "")
                message = f"{message}: {symbol.partition('symbol: ')[2].strip()}"
                line = f"{line}: {message.partition(': ')[2]}" if symbol else line
            yield build_error("java:error", message, line, "javac error", error[1])


def exceptions(log: Log) -> Iterator[Diagnostic]:
    found: list[Diagnostic] = []
    for index, line in log.holding("Exception", "Error", "Caused by: "):
        if not (thrown := _THROWN.match(line)):
            continue
        opening, name, message = thrown.groups("")
        frames = [frame for each in log.after(index, 12) if (frame := _FRAME.match(each))]
        if not opening and not (frames and "." in line.partition(":")[0]):
            continue
        own = next((frame for frame in frames if not frame[1].startswith(_LIBRARIES)), None)
        function, path = (own[1].rpartition(".")[2], own[2]) if own else ("", "")
        if opening == "Caused by: " and found:
            found.pop()
        found.append(crash(f"java:{name}", message, line, "JVM exception", function, path))
    yield from found


def gradle(log: Log) -> Iterator[Diagnostic]:
    """The report is a chain of causes, the root last. Lines under a cause that gives no reason give it."""
    path = next((line.split("'")[1] for _, line in log.holding("' line: ") if line.count("'") > 1), "")
    for index, _ in log.holding("* What went wrong:"):
        report = [line.strip() for line in takewhile(bool, log.lines[index + 1 : index + 40])]
        root = max((at for at, line in enumerate(report) if line.startswith(">")), default=0)
        cause, detail = [*report[root : root + 2], "", ""][:2]
        cause = cause.lstrip("> ")
        if cause.endswith((":", " error")) or (detail.startswith("error: ") and is_verdict(cause)):
            cause = f"{cause.rstrip(':')}: {detail}".strip()
        if cause and not cause.startswith(("Compilation ", "There were failing")):  # those speak for themselves
            yield build_error("gradle:error", cause, cause, "Gradle", path)


def tests(log: Log) -> Iterator[Diagnostic]:
    lines = log.holding("<<< ", "[ERROR]   ", " FAILED", "--- ", "MethodSource [")
    failed = {index: test for index, line in lines if (test := _TEST.match(_OLD_SUREFIRE.sub(r"\1\3.\2", line)))}
    printed = reports(log, failed)
    for index, test in failed.items():
        last = test.lastindex or 1
        name, suite, line = test[last], (test[last - 1] or "").rpartition(".")[2], log.lines[index].strip()
        report = [line[test.end() :]] if line.startswith("[ERROR]   ") else printed[index]  # Maven's summary
        quoted = f"{suite}.{name} FAILED" if line.startswith("MethodSource") else line
        yield failed_test(name, quoted, "JUnit test", report, suite=suite_if_vague(name, suite), home=suite)
