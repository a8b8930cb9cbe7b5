"""The Go compiler, vet, panics and tests."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise, takewhile

from vlk.model import Diagnostic
from vlk.output.diagnostics import build_error, crash
from vlk.output.failing_tests import failed_test
from vlk.output.log import Log
from vlk.text.lazy import pattern

_ERROR = pattern(r"(?:vet: )?(\S+\.go):\d+:\d+: (.+)")
_CONSTANT = pattern(r"(?<=^cannot use ).*(?=\(untyped )")
_TEST = pattern(r'(?:^|(?<="Output":") *+)--- FAIL: (\S+)(?: \(\S+s\))?')
_NOT_ERRORS = ("too many errors", "other declaration", "can inline", "inlining ")


def errors(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding(".go:"):
        error = _ERROR.match(line)
        if error and not error[2].startswith(_NOT_ERRORS):
            yield build_error("go:error", _CONSTANT.sub("", error[2]), line, "Go build error", error[1])
    for _, line in log.holding(": import cycle not allowed"):
        if line.startswith("imports "):  # the files through which the cycle runs change with each attempt
            package = line.split()[1].rstrip(":")
            yield build_error("go:error", f"import cycle through {package}", line, "Go build error")


def panics(log: Log) -> Iterator[Diagnostic]:
    for index, line in log.holding("panic: ", "fatal error: "):
        if line.startswith(("panic: ", "fatal error: ")):
            message = line.partition(": ")[2].partition(" [recovered")[0]
            yield crash("go:panic", message, line, "Go panic", *_failing_frame(log.after(index, 30)))
            return


def tests(log: Log) -> Iterator[Diagnostic]:
    """A package's name comes after its tests. Across a cut in the log, the next name may be another's."""
    start = 0
    for index, line in log.holding("FAIL\t", "truncated", "clipped"):
        if line.startswith("FAIL\t") or (log.clipped and line.startswith(("...", "[", "…"))):
            package = "".join(line.split()[1:2]) if line.startswith("FAIL\t") else ""
            yield from _tests_of(Log(log.lines[start:index]), package)
            start = index
    yield from _tests_of(Log(log.lines[start:]), "")


def _tests_of(log: Log, package: str) -> Iterator[Diagnostic]:
    failed = {test[1]: test[0] for _, line in log.holding("--- FAIL: ") if (test := _TEST.search(line))}
    for index, _ in log.holding("running tests:"):  # when the time ran out
        running = takewhile(lambda line: line.startswith("Test"), log.after(index, 20))
        failed |= {line.partition(" ")[0]: f"test timed out: {line}" for line in running}
    parents = {name.rpartition("/")[0] for name in failed}
    printed = _printed(log) if failed else {}
    for name, line in failed.items():
        if name not in parents:
            found = failed_test(name, line, "Go test", printed.get(name, ()), home=package)
            yield found._replace(test=name.partition("/")[0])


def _printed(log: Log) -> dict[str, list[str]]:
    """What each test reported, which is indented under `--- FAIL: name`, or with `-v` under `=== RUN name`."""
    printed: dict[str, list[str]] = defaultdict(list)
    name = ""
    for line in log.lines:
        if line.lstrip().startswith(("--- FAIL", "--- PASS", "--- SKIP", "=== ")):
            name = "".join(line.split()[2:3])
        elif line.startswith(("    ", "\t", "panic: ")):
            printed[name].append(line)
    return printed


def _failing_frame(below: list[str]) -> tuple[str, str]:
    for call, place in pairwise(below):
        if ".go:" in place and call.endswith(")") and not call.startswith(("runtime.", "panic(", "testing.")):
            return call.rpartition("(")[0].rpartition("/")[2].partition(".")[2], place.rpartition(":")[0]
    return "", ""
