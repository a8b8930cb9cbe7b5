"""JSON, with the comments and trailing commas that some hosts allow."""

import json
import re
from typing import Any

from vlk.configs.formats import brackets
from vlk.configs.formats.brackets import Brackets, Extent
from vlk.configs.formats.document import Document, Key, Keys, Malformed

_STRING = r'"(?:[^"\\\n]++|\\.)*+"?'
_COMMENTS = re.compile(rf"{_STRING}|(//[^\n]*|/\*(?s:.*?)\*/)|/\*(?s:.*)")
_TRAILING_COMMAS = re.compile(rf"{_STRING}|[\[{{]\s*+,|(,)(?=\s*+[\]}}])")
_SPACE = re.compile(r"\s*")
_DECODER = json.JSONDecoder()


def _blanked(pattern: re.Pattern[str], text: str) -> str:
    """The text with spaces for what the pattern's group matches, so that positions stay the same."""
    return pattern.sub(lambda found: re.sub(r"[^\n]", " ", found[1]) if found[1] else found[0], text)


class Json(Document):
    FORMAT = "JSON"

    def _parse(self, text: str) -> Any:
        strict = _blanked(_TRAILING_COMMAS, _blanked(_COMMENTS, text))
        try:
            data = json.loads(strict) if strict.strip() else {}
        except json.JSONDecodeError as error:
            raise Malformed(f"line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}") from None
        if data is None:
            raise Malformed("line 1: it holds only null")
        return data

    def _inserted(self, keys: Keys, value: Any) -> str:
        text = self.text
        if not _blanked(_COMMENTS, text).strip():
            text += "\n" * bool(text.strip()) + "{}\n"
        label = f"{json.dumps(keys[-1], ensure_ascii=False)}: " if isinstance(keys[-1], str) else ""
        around, _ = _find(text, keys[:-1])
        return brackets.add(text, around, lambda margin: label + self._render(value, margin), self._step())

    def _replaced(self, keys: Keys, value: Any) -> str:
        around, places = _find(self.text, keys[:-1])
        index, start = places[keys[-1]]
        on_lines = "\n" in self.text[around.opening : around.items[0].start]
        rendered = self._render(value, brackets.margin(self.text, start) if on_lines else None)
        return self.text[:start] + rendered + self.text[around.items[index].end :]

    def _deleted(self, keys: Keys) -> str:
        around, places = _find(self.text, keys[:-1])
        return brackets.drop(self.text, around, places[keys[-1]][0])

    def _step(self) -> str:
        first = re.search(r'(?m)^[ \t]++(?=")', self.text)
        return first[0] if first else "  "

    def _render(self, value: Any, margin: str | None) -> str:
        text = json.dumps(value, ensure_ascii=False, indent=None if margin is None else self._step())
        return text.replace("\n", f"\n{margin}")


def _find(text: str, keys: Keys) -> tuple[Brackets, dict[Key, tuple[int, int]]]:
    """The object or array at `keys`, and for each of its keys the item's index and where its value starts."""
    plain = _blanked(_COMMENTS, text)
    strict = _blanked(_TRAILING_COMMAS, plain)

    def skip(at: int) -> int:
        space = _SPACE.match(plain, at)
        return space.end() if space else at

    def read(opening: int) -> tuple[Brackets, dict[Key, tuple[int, int]]]:
        items: list[Extent] = []
        places: dict[Key, tuple[int, int]] = {}
        at = skip(opening + 1)
        while plain[at] not in "]}":
            start, key = at, len(items)
            if plain[opening] == "{":
                key, at = _DECODER.raw_decode(strict, at)
                at = skip(skip(at) + 1)
            places[key] = len(items), at
            end = _DECODER.raw_decode(strict, at)[1]
            at = skip(end)
            items.append(Extent(start, end, at if plain[at] == "," else None))
            at = skip(at + (plain[at] == ","))
        return Brackets(opening, at, items), places

    found = read(skip(0))
    for key in keys:
        found = read(found[1][key][1])
    return found
