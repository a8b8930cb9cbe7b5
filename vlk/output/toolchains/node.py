"""tsc, uncaught errors in Node, and npm."""

from collections.abc import Iterator
from itertools import takewhile

from vlk.model import Diagnostic, Nature, Stage
from vlk.output.diagnostics import build_error, crash, diagnostic, is_library, status_in
from vlk.output.log import Log
from vlk.text.lazy import pattern

_TSC = pattern(r"(?:(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+): (.+)")
_THROWN = pattern(r"(\[cause\]: )?(?:Uncaught |\[)?([A-Z]\w*+)(?: \[\w+\])?(?:: (.*)|$)")
_URL = pattern(r"url: '([^\s']++)'")
_FRAME = pattern(r"at (?:async )?(?:(.+?) \()?(.+?):\d+:\d+\)?(?: \{)?$")
_RELAY = pattern(r"^(?:(?:npm|gyp|node-pre-gyp) (?:error|ERR!)(?: |$))+(?:stack )?")
_GYP_DETAILS = pattern(r"gyp (?:info|verb|http|ERR! (?:System|command|cwd|node|not ok))")
_OWN_WORDS = ("Cannot read propert", "Cannot set propert", "is not a function", "Cannot find module", "not iterable")
_NPM_DETAILS = ("code ", "errno ", "syscall ", "path ", "A complete log", "workspace ", "location ", "Log files")


def type_errors(log: Log) -> Iterator[Diagnostic]:
    for index, line in log.holding("error TS"):
        if error := _TSC.match(line):
            message = error[3]
            # The reasons go deeper line by line, and only the last names the property or type at fault.
            reasons = list(takewhile(_is_reason, log.lines[index + 1 : index + 20]))
            if reasons:
                message = f"{message[:80]} {reasons[-1].strip()}"
            yield build_error(f"typescript:{error[2]}", message, line, "tsc error", error[1] or "")


def _is_reason(line: str) -> bool:
    if not line.startswith("  ") or "error TS" in line:
        return False
    return line.lstrip()[0].isupper() and line.endswith(".")


def uncaught(log: Log) -> Iterator[Diagnostic]:
    found: list[Diagnostic] = []
    url = _URL.search(log.text) if log.has("url: '") else None  # in the dump of a request
    died = log.has("Node.js v")
    for index, line in log.holding("Error", "Exception", ": "):
        line = line.removeprefix("# ")  # as Node's runner passes it on
        if not (thrown := _THROWN.match(line)):
            continue
        cause, name, message = thrown.groups("")
        was_fatal = died and "".join(log.after(index, 1)).startswith("at ") and "Warning" not in name
        if not was_fatal and not name.endswith(("Error", "Exception")):
            continue
        below = [each for each in log.after(index, 20) if each.startswith("at ")]
        frames = [frame for each in below[:6] if (frame := _FRAME.match(each))]
        familiar = name == "ReferenceError" or (any(words in message for words in _OWN_WORDS) and message[0] != "'")
        if not (frames or familiar or died):
            continue
        own = next((frame for frame in frames if not is_library(frame[2])), None)
        function, path = (own[1] or "", own[2]) if own else ("", "")
        if cause and found:
            found.pop()
        message = message.removesuffix(" {").rpartition("rejected with the reason ")[2]
        if message.endswith("is not valid JSON"):
            message = message.partition("', ")[0] + "' in JSON"  # the rest is a piece of the input
        if url and status_in(message) and "://" not in message:
            message = f"{message} {url[1]}"
        found.append(crash(f"node:{name}", message, line, "uncaught error in Node", function, path))
    yield from found or _thrown_values(log)


def _thrown_values(log: Log) -> Iterator[Diagnostic]:
    """What is not an Error has no frames, and is shown under the line that threw it."""
    for index, line in log.holding("^") if log.has("Node.js v") else ():
        if line == "^" and (value := "".join(log.after(index, 2)[:1])):
            yield crash("node:thrown", value, value, "uncaught error in Node")


def npm(log: Log) -> Iterator[Diagnostic]:
    lines = [line for _, line in log.holding("npm error", "npm ERR!") if line.startswith("npm ")]
    messages = [line.partition(" ")[2].partition(" ")[2] for line in lines]
    code = next((message[5:] for message in messages if message.startswith("code ")), "error")
    if code == "ELIFECYCLE" or code.isdigit() or any(each.startswith(("Lifecycle", "command f")) for each in messages):
        return  # a script failed, and said why itself
    telling = [each for each in messages if each.startswith(("peer ", "Missing: ", "Invalid: "))]
    for message in (telling or [each for each in messages if each and not each.startswith(_NPM_DETAILS)])[:1]:
        line = lines[messages.index(message)]
        said = message.partition(" while parsing ")[0]  # the rest is a piece of the input
        yield diagnostic(f"npm:{code}", said, line, "npm error", Nature.SETUP, Stage.START)


def script_output(log: Log) -> Log | None:
    """What stands before npm's report, and what the report quotes of a script that failed."""
    report = [index for index, line in enumerate(log.lines) if line.startswith(("npm error", "npm ERR!"))]
    commands = [index for index in report if _RELAY.sub("", log.lines[index]).startswith("command ")]
    if not commands:
        return None
    quoted = (log.lines[index] for index in report if index > commands[:2][-1])
    said = [_RELAY.sub("", line) for line in quoted if not _GYP_DETAILS.search(line)]
    return log.only([*log.lines[: report[0]], *said, "command failed"])
