"""Python tracebacks."""

from collections.abc import Iterator
from itertools import pairwise

from vlk.model import Diagnostic
from vlk.output.diagnostics import crash, failed_request, is_library
from vlk.output.log import Log
from vlk.output.masks import subject_of
from vlk.output.verdicts import says_success
from vlk.tuples import NamedTuple

_CHAINED = ("The above exception was the direct cause", "During handling of the above exception")
_SYNTAX = ("SyntaxError", "IndentationError", "TabError")
_JVM = ("java.", "javax.", "org.", "com.", "kotlin.", "scala.", "junit.")
BUILT_IN = (
    *("KeyError", "ValueError", "AttributeError", "ImportError", "ModuleNotFoundError", "NameError", "IndexError"),
    *("FileNotFoundError", "ZeroDivisionError", "RuntimeError", "OSError", "PermissionError", "UnboundLocalError"),
    *("NotImplementedError", "IndentationError", "RecursionError", "ConnectionRefusedError", "TypeError"),
    *("AssertionError", "TimeoutError", "LookupError", "UnicodeDecodeError", "ConnectionError"),
)


class _Traceback(NamedTuple):
    diagnostic: Diagnostic
    level: str  # of the log record above it, if there is one


def tracebacks(log: Log) -> Iterator[Diagnostic]:
    found = _tracebacks(log)
    if not found:
        yield from _without_frames(log)
    else:  # those that were logged before a crash were survived, unless an assertion only noticed the harm
        explained = found[-1].level == "error" or found[-1].diagnostic.kind == "python:AssertionError"
        kept = ("", "error") if explained else ("",)
        yield from (each.diagnostic for each in found if each is found[-1] or each.level in kept)


def _tracebacks(log: Log) -> list[_Traceback]:
    found: list[_Traceback] = []
    function = path = source = own_source = own_function = own_path = level = ""
    margin = -1  # the indentation of the open traceback's frames
    chained = False
    for index, raw in enumerate(log.lines):
        raw = raw.removeprefix("INTERNALERROR> ")  # pytest's own crash
        line = raw.lstrip(" |+")  # exception groups draw a border
        depth = len(raw) - len(line)
        if line.startswith("Traceback (most"):
            own_source = own_function = own_path = ""
            level = _level_of(log.lines[index - 1]) if index else ""
        elif line.startswith('File "') and '", line ' in line and ", characters " not in line:
            margin, source = depth, ""
            path, _, rest = line[6:].partition('", line ')
            function = rest.partition(", in ")[2]
            if not is_library(path):
                own_function, own_path = function, path
        elif line.startswith(_CHAINED):
            chained = True
        elif margin >= 0 and depth < max(margin, 1) and (name := exception_name(line)):
            margin = -1
            if (line.endswith(":") and name != "AssertionError") or " validation error" in line:
                line = " ".join([line, *log.after(index, 2)[:1]])
            if is_library(path) and name not in _SYNTAX:  # a library raises for all its callers from one line
                function, path = (own_function, own_path) if own_path else (function, path)
                source = own_source or source
            if chained and found:
                # The cause decides, but only the outermost error of an HTTP client names the service.
                if request := failed_request(line, line, "Python traceback"):
                    found[-1] = found[-1]._replace(diagnostic=request)
            elif not name.endswith(("ExceptionGroup", "KeyboardInterrupt")):
                found.append(_Traceback(raised(line, function, source, path), level))
            chained = False
        elif margin < 0 and "+---" in log.lines[index - 1] and exception_name(line):
            found.append(_Traceback(raised(line), level))  # a member of a group that was never raised has no frames
        elif margin >= 0 and not source:
            source = line
            own_source = own_source if is_library(path) else line
    return found


def _level_of(line: str) -> str:
    if "ERROR" in line[:60] or "CRITICAL" in line[:60]:
        return "error"
    return "warning" if "WARN" in line[:60] else ""


def without_ignored(log: Log, failed: bool) -> Log:
    """The log less the tracebacks that did no harm: in a destructor, in a `.pth` file, or logged as a warning."""
    survived = not failed and says_success(log)
    kept, skipping = [], False
    for above, line in pairwise(["", *log.lines]):
        warned = survived and line.startswith("Traceback") and _level_of(above) == "warning"
        if warned or line.startswith(("Exception ignored", "Error processing line ")):
            skipping = True
        elif skipping and line[:1].strip() and not line.startswith("Traceback"):
            skipping = False  # this line closes the report
        elif not skipping:
            kept.append(line)
    return log.only(kept)


def raised(line: str, function: str = "", source: str = "", path: str = "") -> Diagnostic:
    """The diagnostic for a traceback's last line."""
    name, _, message = line.partition(":")
    wrapped, closed, inner = message.removeprefix(" (").partition(") ")
    if closed and wrapped.endswith("Error") and exception_name(wrapped):  # a wrapper that quotes its cause
        name, message = wrapped, inner
    name = name.rpartition(".")[2]
    message = _in_any_version(name, message.strip())
    place = source if function in ("", "<module>") or name == "AssertionError" else function
    found = crash(f"python:{name}", message, line, "Python traceback", place and subject_of(place), path)
    if name in _SYNTAX and source:  # versions word one mistake differently, and one wording covers many
        return found._replace(subject=subject_of(source))
    if name == "KeyError" and message.startswith("'") and len(message) < 8:
        return found._replace(subject=message)  # a short key is no id, even if it is a number
    return found


def exception_name(line: str) -> str:
    """The class in `pkg.SomeError: message`, or an empty string."""
    dotted = line.partition(":")[0]
    name = dotted.rpartition(".")[2]
    if not name.isidentifier() or any(mark in dotted for mark in " ("):
        return ""
    if line[len(dotted) + 1 :][:1] not in ("", " "):
        return ""
    capitalised = name.lstrip("_")[:1].isupper() and not name.isupper()
    is_a_module_s = "." in dotted and name.endswith(("error", "timeout"))  # `socket.timeout`
    return name if capitalised or is_a_module_s else ""


def _in_any_version(name: str, message: str) -> str:
    """The part of a message that every version of Python words alike."""
    if name == "ImportError" and message.endswith(")"):
        return message.rpartition(" (")[0]  # where the module lives
    if name == "UnboundLocalError" and "'" in message:
        return message[message.index("'") : message.rindex("'") + 1]
    if name == "RecursionError":
        return message.partition(" exceeded")[0]
    callee, called, rest = message.partition("() ")
    only_class_tells = callee.endswith("__") and "'" not in rest  # `Cart.__init__() takes 2 positional arguments`
    is_about_a_call = name == "TypeError" and called and " " not in callee
    if is_about_a_call and not only_class_tells:
        return callee.rpartition(".")[2] + called + rest
    return message


def _without_frames(log: Log) -> Iterator[Diagnostic]:
    """All that `| tail -1` leaves."""
    if log.has("  at ", ".rb:", "TypeError: Cannot ", "is not a function"):
        return  # other languages have errors of the same names
    for line in log.lines:
        name, colon, _ = line.partition(": ")
        if colon and (name in BUILT_IN or _is_a_module_s_error(exception_name(line), name)):
            yield raised(line)


def _is_a_module_s_error(name: str, dotted: str) -> bool:
    if name == dotted or dotted.startswith(_JVM):
        return False
    return name.endswith("Error") and dotted[0].islower()
