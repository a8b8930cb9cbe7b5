"""tsc, uncaught errors in Node, and npm."""

from collections.abc import Iterator

from vlk.fingerprint.diagnostics import build_error, crash, diagnostic
from vlk.fingerprint.log import Log
from vlk.model import Diagnostic, Nature, Stage
from vlk.text.lazy import pattern

_TSC = pattern(r"(?:(\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error (TS\d+): (.+)")
_THROWN = pattern(r"(\[cause\]: )?(?:Uncaught |\[)?((?:[A-Z]\w*)?(?:Error|Exception))(?: \[\w+\])?(?:: (.*)|$)")
_FRAME = pattern(r"at (?:async )?(?:(.+?) \()?(.+?):\d+:\d+\)?(?: \{)?$")
_OWN_WORDS = ("Cannot read propert", "Cannot set propert", "is not a function", "Cannot find module", "not iterable")
_NPM_DETAILS = ("code ", "errno ", "syscall ", "path ", "A complete log", "workspace ", "location ", "Log files")


def type_errors(log: Log) -> Iterator[Diagnostic]:
    for _, line in log.holding("error TS"):
        if error := _TSC.match(line):
            yield build_error(f"typescript:{error[2]}", error[3], line, "tsc error", error[1] or "")


def uncaught(log: Log) -> Iterator[Diagnostic]:
    found: list[Diagnostic] = []
    for index, line in log.holding("Error", "Exception"):
        if not (thrown := _THROWN.match(line)):
            continue
        cause, name, message = thrown.groups("")
        frames = [frame for each in log.after(index, 12) if each.startswith("at ") and (frame := _FRAME.match(each))]
        familiar = name == "ReferenceError" or (any(words in message for words in _OWN_WORDS) and message[0] != "'")
        if not (frames or familiar or log.has("Node.js v")):
            continue
        own = next((frame for frame in frames if not frame[2].startswith("node:")), None)
        if cause and found:
            found.pop()
        message = message.removesuffix(" {")
        function, path = (own[1] or "", own[2]) if own else ("", "")
        found.append(crash(f"node:{name}", message, line, "uncaught error in Node", function, path))
    yield from found


def npm(log: Log) -> Iterator[Diagnostic]:
    lines = [line for _, line in log.holding("npm error", "npm ERR!") if line.startswith("npm ")]
    messages = [line.partition(" ")[2].partition(" ")[2] for line in lines]
    code = next((message[5:] for message in messages if message.startswith("code ")), "error")
    if code == "ELIFECYCLE" or code.isdigit() or any(each.startswith(("Lifecycle", "command f")) for each in messages):
        return  # a script failed, and said why itself
    telling = [each for each in messages if each.startswith(("peer ", "Missing: ", "Invalid: "))]
    for message in (telling or [each for each in messages if each and not each.startswith(_NPM_DETAILS)])[:1]:
        line = lines[messages.index(message)]
        yield diagnostic(f"npm:{code}", message, line, "npm error", Nature.SETUP, Stage.START)
