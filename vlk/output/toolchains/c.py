"""GCC, Clang, the linker, sanitizers and make."""

from collections.abc import Iterator

from vlk.model import Diagnostic, Nature, Stage
from vlk.output.diagnostics import build_error, crash, diagnostic
from vlk.output.log import Log
from vlk.text.lazy import pattern

_ERROR = pattern(r"(\S+\.(?:[ch](?:c|h|pp|xx|\+\+)?|mm?|cu|inc|tcc))(?::\d+)+: (?:fatal )?error: (.+)")
_LINK = pattern(
    r"(?:undefined reference to|multiple definition of|undefined symbol:) [`']?([^';]+)|cannot find (-l[^\s:]+)"
)
_ASSERTION = pattern(r"\S+: (\S+):\d+: .*: (Assertion .* failed)\.$")
_SANITIZER = pattern(r"SUMMARY: (\w+Sanitizer): (?:\d.* (leaked)|([\w-]+)(?: \S+ in (.+))?)")
_MAKE = pattern(r"(?:\S*make(?:\[\d+\])?|(\S+):\d+): \*\*\* (?!\[|Waiting|Deleting)(.+)")


def errors(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding(" error: "):
        if error := _ERROR.match(line):
            message = error[2].partition(" [-W")[0].partition(" (first use")[0].partition(" {aka")[0]
            yield build_error("c:error", message, line, "C compiler error", error[1])
    for _, line in log.holding(
        "undefined reference to", "multiple definition of", "ld: error: undef", "cannot find -l"
    ):
        is_the_linker_s = "ld: " in line or ":(." in line or line.partition(": ")[0][-1:].isdigit()
        if is_the_linker_s and (link := _LINK.search(line)):
            kind = "link:multiple" if "multiple definition" in line else "link:undefined"
            yield build_error(kind, link[1] or link[2], line, "linker error")


def aborts(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding(": Assertion "):
        if assertion := _ASSERTION.match(line):
            yield crash("c:assertion", assertion[2], line, "C assertion", path=assertion[1])
    for index, line in log.holding("terminate called after"):
        if line.startswith("terminate called"):
            message = "".join(each[7:].strip() for each in log.after(index, 1) if each.startswith("what():"))
            name = line.partition("'")[2].rstrip("'").rpartition("::")[2]
            yield crash(f"c:{name}", message, f"{line} {message}", "uncaught C++ exception")
    for _, line in log.holding("SUMMARY: "):
        if report := _SANITIZER.match(line):
            yield crash(f"c:{report[2] or report[3]}", report[4] or "", line, report[1])


def make(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding(": *** "):
        if error := _MAKE.match(line):
            message = error[2].removesuffix("Stop.").partition(", needed by")[0]
            yield diagnostic("make:error", message, line, "make", Nature.BUILD, Stage.START, error[1] or "")
