"""TOML, edited statement by statement: removing a table with tomlkit would take the next table's comments along."""

import tomllib
from collections.abc import Iterator
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from vlk.configs.formats.brackets import line_end, line_start
from vlk.configs.formats.document import Document, Keys, Malformed, look_up
from vlk.tuples import NamedTuple


class Statement(NamedTuple):
    start: int
    end: int
    table: Keys  # the table that it opens or stands in
    key: Keys  # empty for a header


class Toml(Document):
    """Edits whole tables, which is all that a host's TOML needs."""

    FORMAT = "TOML"

    def _parse(self, text: str) -> Any:
        try:
            return tomlkit.parse(text).unwrap()  # unlike tomllib, it reads TOML 1.1, as Codex does
        except TOMLKitError as error:
            cause = str(error)
        try:
            tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            cause = cause if "line" in cause else str(error)
        raise Malformed(cause)

    def _inserted(self, keys: Keys, value: Any) -> str:
        return self._inline(keys, value) or _appended(self.text, keys, value)

    def _replaced(self, keys: Keys, value: Any) -> str:
        return self._inline(keys, value) or _appended(self._deleted(keys), keys, value)

    def _deleted(self, keys: Keys) -> str:
        if edited := self._inline(keys, None):
            return edited
        text = self.text
        for start, end, table, key in reversed(list(_statements(text))):
            if (table + key)[: len(keys)] == keys:
                if not key and start and not text[line_start(text, start - 1) : start].strip():
                    start = line_start(text, start - 1)
                text = text[:start] + text[end:]
        return text

    def _inline(self, keys: Keys, value: Any) -> str | None:
        """The text with the value set, or removed if None, where `keys` leads into an inline table."""
        for start, end, table, key in _statements(self.text):
            if key and len(table + key) < len(keys) and keys[: len(table + key)] == table + key:
                statement = tomlkit.parse(self.text[start:end])
                parent = look_up(statement, keys[len(table) : -1])
                if value is None:
                    del parent[keys[-1]]
                else:
                    parent[keys[-1]] = _one_line(value)
                return self.text[:start] + statement.as_string() + self.text[end:]
        return None


def _one_line(value: Any) -> Any:
    if not isinstance(value, dict):
        return tomlkit.item(value)
    table = tomlkit.inline_table()
    table.update({key: _one_line(item) for key, item in value.items()})
    return table


def _appended(text: str, keys: Keys, value: Any) -> str:
    for key in reversed(keys):
        value = {key: value}
    gap = "" if not text else "\n" if text.endswith("\n") else "\n\n"
    return text + gap + tomlkit.dumps(value)


def _statements(text: str) -> Iterator[Statement]:
    table: Keys = ()
    start = 0
    while start < len(text):
        end = line_end(text, start)
        line = text[start:end].strip()
        if line.startswith("["):
            table = _keys(line)
            yield Statement(start, end, table, ())
        elif line and not line.startswith("#"):
            while end < len(text) and not _parses(text[start:end]):
                end = _next_closing_line(text, end)
            name = next(line[:at] for at, char in enumerate(line) if char == "=" and _parses(line[:at] + "= 0"))
            yield Statement(start, end, table, _keys(name + "= 0"))
        start = end


def _next_closing_line(text: str, start: int) -> int:
    """The end of the next line on which a value of several lines could end."""
    while (end := line_end(text, start)) < len(text):
        if any(mark in text[start:end] for mark in ("]", "}", '"""', "'''")):
            break
        start = end
    return end


def _parses(text: str) -> bool:
    try:
        tomlkit.parse(text)
    except TOMLKitError:
        return False
    return True


def _keys(statement: str) -> Keys:
    keys: list[str] = []
    value = tomlkit.parse(statement).unwrap()
    while isinstance(value, dict) and value:
        [(key, value)] = value.items()
        keys.append(key)
    return tuple(keys)
