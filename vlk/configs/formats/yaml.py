"""YAML, edited at the positions that the parser reports: writing it out again would indent and wrap it anew."""

import json
import re
import warnings
from collections.abc import Iterator
from typing import Any

from ruamel.yaml import YAML, events
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from vlk.configs.formats import brackets
from vlk.configs.formats.brackets import Brackets, Extent, line_end, line_start
from vlk.configs.formats.document import Document, Key, Keys, Malformed
from vlk.tuples import NamedTuple

_PLAIN = re.compile(r"(?ai)(?!(?:true|false|yes|no|on|off|null|y|n)\Z)[a-z/][\w./-]*")
_COMMA = re.compile(r"(?:\s++|#[^\n]*+)*+,")


class Node(NamedTuple):
    start: int
    end: int
    flow: bool = False
    members: "dict[Key, Member] | None" = None  # None for a scalar or an alias


class Member(NamedTuple):
    start: int
    key_end: int
    value: Node


class Yaml(Document):
    FORMAT = "YAML"

    def _parse(self, text: str) -> Any:
        try:
            with warnings.catch_warnings(action="ignore"):
                return YAML(typ="safe", pure=True).load(text)
        except MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            begun = f" (in what starts on line {error.context_mark.line + 1})" if error.context_mark else ""
            # A problem may go on to quote values, which can be secrets.
            raise Malformed(f"line {mark.line + 1}: {str(error.problem).partition(' with value')[0]}{begun}") from None
        except (YAMLError, ValueError, TypeError) as error:
            line = f"line {text.count(chr(10), 0, error.position) + 1}: " if hasattr(error, "position") else ""
            raise Malformed(line + str(error).partition("\n")[0]) from None

    def _inserted(self, keys: Keys, value: Any) -> str:
        text, parent, key = self.text, self._find(keys[:-1]), keys[-1]
        if parent.flow:
            item = (f"{_flow(key)}: " if isinstance(key, str) else "") + _flow(value)
            return brackets.add(text, self._brackets(parent), lambda _: item, None)
        if not parent.members:
            return _with_lines(text, len(text), _block(key, value, "", "  "))
        first = next(iter(parent.members.values())).start
        margin = " " * (first - line_start(text, first))
        return _with_lines(text, self._after(parent.end), _block(key, value, margin, self._step()))

    def _replaced(self, keys: Keys, value: Any) -> str:
        text, parent = self.text, self._find(keys[:-1])
        if keys[-1] not in (parent.members or {}):
            return self._inserted(keys, value)  # it was merged in from elsewhere
        start, key_end, old = (parent.members or {})[keys[-1]]
        was_on_one_line = old.flow or not old.members
        fits_one_line = parent.flow or not isinstance(value, dict)
        if old.start < old.end and was_on_one_line and fits_one_line:
            return text[: old.start] + _flow(value) + text[old.end :]
        begin, end = line_start(text, start), self._after(old.end)
        lines = _block(keys[-1], value, " " * (start - begin), self._step())
        comment = re.search(r"(?<![ \t])[ \t]++#[^\n]*", text[key_end : line_end(text, key_end)])
        return text[:begin] + lines.replace("\n", (comment[0] if comment else "") + "\n", 1) + text[end:]

    def _deleted(self, keys: Keys) -> str:
        parent = self._find(keys[:-1])
        members = parent.members or {}
        if keys[-1] not in members:
            return self.text
        if parent.flow:
            return brackets.drop(self.text, self._brackets(parent), list(members).index(keys[-1]))
        member = members[keys[-1]]
        return self.text[: line_start(self.text, member.start)] + self.text[self._after(member.value.end) :]

    def _after(self, end: int) -> int:
        """The start of the line after a value. A block scalar's end is there already."""
        return line_end(self.text, end - 1)

    def _step(self) -> str:
        first = re.search(r"(?m)^ ++(?=\w)", self.text)
        return first[0] if first else "  "

    def _brackets(self, node: Node) -> Brackets:
        items = []
        for start, _, value in (node.members or {}).values():
            comma = _COMMA.match(self.text, value.end)
            items.append(Extent(start, value.end, comma.end() - 1 if comma else None))
        return Brackets(node.start, node.end - 1, items)

    def _find(self, keys: Keys) -> Node:
        stream = iter(YAML(typ="safe", pure=True).parse(self.text))
        first = next((event for event in stream if isinstance(event, events.NodeEvent)), None)
        node = nowhere = Node(0, 0)
        if first:
            node = self._node(first, stream)
        for key in keys:
            node = node.members[key].value if node.members and key in node.members else nowhere
        return node

    def _node(self, event: Any, stream: Iterator[Any]) -> Node:
        if not isinstance(event, events.CollectionStartEvent):
            return Node(event.start_mark.index, event.end_mark.index)
        members: dict[Key, Member] = {}
        end = 0
        while not isinstance(inner := next(stream), events.CollectionEndEvent):
            first = value = self._node(inner, stream)
            key, start = len(members), first.start
            if isinstance(event, events.MappingStartEvent):
                key, value = getattr(inner, "value", key), self._node(next(stream), stream)
                if value.start == value.end:
                    value = Node(colon := self.text.find(":", first.end) + 1, colon)
            elif not event.flow_style:
                start = self.text.rfind("-", 0, start)
            members[key], end = Member(start, first.end, value), value.end
        if event.flow_style:
            return Node(event.end_mark.index - 1, inner.end_mark.index, True, members)
        return Node(event.start_mark.index, end, False, members)


def _with_lines(text: str, at: int, lines: str) -> str:
    return text[:at] + "\n" * (at > 0 and text[at - 1] != "\n") + lines + text[at:]


def _block(key: Key, value: Any, margin: str, step: str) -> str:
    if isinstance(key, int):
        return f"{margin}- {_flow(value)}\n"
    if isinstance(value, dict) and value:
        inner = (_block(str(name), item, margin + step, step) for name, item in value.items())
        return f"{margin}{_flow(key)}:\n" + "".join(inner)
    return f"{margin}{_flow(key)}: {_flow(value)}\n"


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    plain = isinstance(value, str) and _PLAIN.fullmatch(value)
    return str(value) if plain else json.dumps(value, ensure_ascii=False, default=str)
