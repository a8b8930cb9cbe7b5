"""What the editors share. Each edit is a splice, and is kept only if the text then parses to exactly what was meant."""

import copy
import re
from abc import ABC, abstractmethod
from typing import Any

from vlk.model import VlkError

Key = str | int
Keys = tuple[Key, ...]

_COMMENT_MARK = re.compile(r"#|//|/\*")


class Malformed(Exception):
    """The text is not in its format. The message names the line."""


def look_up(data: Any, keys: Keys) -> Any:
    """The value at `keys`, or None."""
    for key in keys:
        if isinstance(data, list) and isinstance(key, int) and key < len(data):
            data = data[key]
        elif isinstance(data, dict):
            data = data.get(key)
        else:
            return None
    return data


def has(data: Any, keys: Keys) -> bool:
    parent = look_up(data, keys[:-1])
    if isinstance(parent, list):
        return keys[-1] in range(len(parent))
    return isinstance(parent, dict) and keys[-1] in parent


def essence(value: Any) -> Any:
    """The value less its empty parts, since YAML and TOML cannot always tell an emptied table from none."""
    if isinstance(value, dict):
        return {key: kept for key, item in value.items() if (kept := essence(item)) is not None} or None
    if isinstance(value, list):
        return [essence(item) for item in value] or None
    return repr(value) if isinstance(value, float) else value  # NaN differs from itself


class Document(ABC):
    FORMAT: str

    def __init__(self, name: str, text: str, baseline: str | None = None) -> None:
        """`baseline` is the text from before Vlk was installed, where that is known."""
        self.name, self.text = name, text
        try:
            self.data = self._load(text)
            self.baseline = None if baseline is None else self._load(baseline)
        except Malformed as error:
            raise VlkError(f"{name} is not valid {self.FORMAT}: {error}. Mend that; Vlk left it untouched.") from None

    def get(self, *keys: Key) -> Any:
        return look_up(self.data, keys)

    def table(self, *keys: Key) -> dict[str, Any]:
        return dict(self._expect(keys, dict, "a table of names and values"))

    def array(self, *keys: Key) -> list[Any]:
        return list(self._expect(keys, list, "a list"))

    def put(self, keys: Keys, value: Any) -> None:
        """Set a value, making the tables above it. An index one past the end of a list appends."""
        if self.get(*keys) == value:
            return
        for depth, key in enumerate(keys):
            (self.array if isinstance(key, int) else self.table)(*keys[:depth])
        while len(keys) > 1 and self.get(*keys[:-1]) is None:
            keys, value = keys[:-1], [value] if isinstance(keys[-1], int) else {keys[-1]: value}
        meant = copy.deepcopy(self.data)
        parent, exists = look_up(meant, keys[:-1]), has(meant, keys)
        if isinstance(parent, list) and not exists:
            parent.append(value)
        else:
            parent[keys[-1]] = value
        self._accept(self._replaced(keys, value) if exists else self._inserted(keys, value), keys, meant)

    def append(self, keys: Keys, value: Any) -> None:
        """Add a value to a list that lacks it."""
        if value not in (items := self.array(*keys)):
            self.put((*keys, len(items)), value)

    def remove(self, keys: Keys) -> None:
        """Remove a value, and the tables that held nothing else unless they were there before Vlk."""
        if not has(self.data, keys):
            return
        while len(keys) > 1 and len(self.get(*keys[:-1])) == 1 and not has(self.baseline, keys[:-1]):
            inner, outer = (len(_COMMENT_MARK.findall(self._deleted(each))) for each in (keys, keys[:-1]))
            if outer < inner:
                break  # the table still holds a comment of the user's
            keys = keys[:-1]
        self.delete(keys)

    def withdraw(self, keys: Keys, value: Any) -> None:
        """Undo `append`."""
        if value in (items := self.array(*keys)) and value not in (look_up(self.baseline, keys) or ()):
            self.remove((*keys, items.index(value)))

    def delete(self, keys: Keys) -> None:
        meant = copy.deepcopy(self.data)
        del look_up(meant, keys[:-1])[keys[-1]]
        self._accept(self._deleted(keys), keys, meant)

    def _accept(self, text: str, keys: Keys, meant: Any) -> None:
        try:
            if essence(data := self._load(text)) == essence(meant):
                self.text, self.data = text, data
                return
        except Malformed:
            pass
        raise VlkError(
            f"Vlk cannot change {_dotted(keys)} in {self.name} without changing something else, and left the file"
            " untouched. Write that part out plainly, with no aliases or repeated keys."
        )

    def _expect(self, keys: Keys, kind: type, words: str) -> Any:
        value = self.get(*keys)
        if value is not None and not isinstance(value, kind):
            raise VlkError(f"In {self.name}, {_dotted(keys)} must be {words}. Mend that; Vlk left it untouched.")
        return value or ()

    def _load(self, text: str) -> dict[Any, Any]:
        try:
            data = self._parse(text)
            essence(data)  # finds nesting that is too deep to edit, or circular
        except RecursionError:
            raise Malformed("it is nested too deeply") from None
        if not isinstance(data, dict | None):
            raise Malformed("from line 1 on, it should be a table of names and values")
        return data or {}

    @abstractmethod
    def _parse(self, text: str) -> Any: ...

    @abstractmethod
    def _inserted(self, keys: Keys, value: Any) -> str: ...

    @abstractmethod
    def _replaced(self, keys: Keys, value: Any) -> str: ...

    @abstractmethod
    def _deleted(self, keys: Keys) -> str: ...


def _dotted(keys: Keys) -> str:
    return ".".join(map(str, keys))
