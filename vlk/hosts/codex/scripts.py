"""Codex's code mode, in which the model calls its tools from a script. The script is read, never run."""

import re
from collections.abc import Iterator

from vlk.hosts.calls import decoded
from vlk.hosts.records import Json

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|`(?:[^`\\]|\\[\s\S])*+`"""
_CALL_OR_STRING = re.compile(rf"\btools\.(?P<name>exec_command|write_stdin)\(|{_STRING}")
_FIELD = re.compile(
    rf"""\s*+["']?(?P<name>\w++)["']?\s*+:\s*+(?P<value>{_STRING}|\[[^]]*+]|[\w.]++)\s*+(?P<end>[,}}])"""
)
_OPENING = re.compile(r"\s*+\{")
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|[\s\S])")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "\n": ""}
_TEXT = re.compile(_STRING)


def commands_in(script: str) -> list[tuple[str, Json]]:
    """The tool and the literal arguments of each command that the script starts or polls, in the order written."""
    found = (each for each in _CALL_OR_STRING.finditer(script) if each["name"])
    return [(each["name"], dict(_fields(script, each.end()))) for each in found]


def patches_in(script: str) -> list[str]:
    texts = (_literal(each[0]) for each in _TEXT.finditer(script))
    return [text for text in texts if text and text.lstrip().startswith("*** Begin Patch")]


def results_in(printed: list[str]) -> list[Json]:
    """The commands' results that a script printed whole."""
    found = []
    for text in printed:
        for value in _values(text):
            result = value.get("value", value)  # as `Promise.allSettled` wraps it
            if isinstance(result, dict) and "output" in result:
                found.append(result)
    return found


def _values(text: str) -> list[Json]:
    if text.startswith("["):
        listed = decoded(f'{{"all": {text}}}').get("all", [])
        return [each for each in listed if isinstance(each, dict)]
    return [decoded(text)]


def _fields(script: str, start: int) -> Iterator[tuple[str, object]]:
    """The fields of the object at `start`, up to the first that is computed."""
    found = _OPENING.match(script, start)
    while found and (found := _FIELD.match(script, found.end())):
        value = found["value"]
        yield found["name"], int(value) if value.isdecimal() and len(value) < 12 else _literal(value)
        if found["end"] == "}":
            return


def _literal(literal: str) -> str | None:
    """The value of a string literal. None for anything else, and for a template that computes a part."""
    if literal[0] not in "\"'`" or (literal[0] == "`" and re.search(r"(?<!\\)\$\{", literal)):
        return None
    text = _ESCAPE.sub(lambda escape: _character(escape[1]), literal[1:-1])
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: str) -> str:
    return chr(int(escape[1:], 16)) if len(escape) == 5 else _ESCAPED.get(escape, escape)
