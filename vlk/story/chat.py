"""A stored transcript record as text that a person can read."""

import json
import re
from collections.abc import Iterator
from typing import Literal

from vlk.hosts.calls import tool_of
from vlk.tuples import NamedTuple

MessageKind = Literal["prompt", "reply", "command", "edit", "read", "call"]

_SPEAKERS: dict[str, MessageKind] = {"user": "prompt", "assistant": "reply"}
_CALL = re.compile(r"([\w.:-]+) (\{.*)")
_EDIT = re.compile(r"\w+ (\S.*)")
_FILE = re.compile(r"(?:/|[A-Z]:\\)\S+")
_PAIR = re.compile(r'"([\w-]+)": ?(?:"((?:[^"\\]|\\.)*+)|([\w.+-]+))')
_HOST_TAG = re.compile(r"</?(?:local-)?command-\w+>")
_TITLE = 90


class Message(NamedTuple):
    kind: MessageKind
    title: str  # of a tool call: its command, path or name
    text: str
    diff: str = ""


def message_of(speaker: str, stored: str) -> Message:
    if speaker in _SPEAKERS:
        return Message(_SPEAKERS[speaker], "", _HOST_TAG.sub("", stored).strip())
    first, _, rest = stored.partition("\n")
    if first.startswith("$ "):
        return Message("command", first[2:], rest)
    if call := _CALL.fullmatch(first):
        arguments = readable(call[2])
        name = call[1].removeprefix("mcp__").replace("__", " ")
        return Message("call", " ".join([name, *arguments.split("\n")[:1]]), f"{arguments}\n\n{readable(rest)}".strip())
    lines = rest.split("\n")
    changed = next((at for at, line in enumerate(lines) if not line.startswith(("+", "-"))), len(lines))
    if edit := _EDIT.fullmatch(first):
        return Message("edit", edit[1], "\n".join(lines[changed:]), "\n".join(lines[:changed]))
    return Message("read", first, rest)


def call_of(command: str) -> Message:
    """A step's command, which for a tool other than the shell is a path, or a name with its arguments."""
    if call := _CALL.fullmatch(command):
        return Message("call", f"{call[1]} {', '.join(readable(call[2]).splitlines())}", "")
    name, _, rest = command.partition(" ")
    is_file_tool = _FILE.match(rest) if tool_of(name) == "edit" else _FILE.fullmatch(command)
    return Message("call" if is_file_tool else "command", command, "")


def readable(text: str) -> str:
    """JSON as a line for each value, even where it was clipped. Any other text as it is."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        return "\n".join(_fields("", json.loads(text)))
    except (ValueError, RecursionError):
        pairs = [f"{name}: {_unescaped(string) or word}" for name, string, word in _PAIR.findall(text)]
        return "\n".join(pairs) or text


def _fields(name: str, value: object) -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _fields(key, inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(name, inner)
    elif value not in (None, ""):
        yield f"{name}: {value}".removeprefix(": ")


def _unescaped(string: str) -> str:
    return re.sub(r"\\(.)", lambda escape: {"n": "\n", "t": "\t"}.get(escape[1], escape[1]), string)


def title_of(prompt: str) -> str:
    """A prompt's first line. Empty for text that the host put in the user's mouth."""
    if prompt.startswith(("<", "[Request interrupted", "Caveat:")):
        return ""
    return shortened(" ".join(prompt.lstrip("# \n").partition("\n")[0].split()))


def shortened(line: str) -> str:
    return line if len(line) <= _TITLE else line[:_TITLE].rsplit(" ", 1)[0] + "…"
