"""One pass over a text, and the limit on its cost."""

import re
from collections.abc import Iterator

REDACTED = "[REDACTED]"
Span = tuple[int, int]

# Each name that secrets are given holds one of these.
TELLING = ("pass", "pw", "secret", "token", "key", "auth", "cred", "kennwort", "senha", "contrasena", "psk", "salt")

_STRETCH = 128 * 1024
_MAX_COST = 150_000  # a glance at a word costs 1
_JUDGING = 10
_TOKEN_CHARACTERS = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.~+:/"
_CLASSES = bytes(b" a"[code in _TOKEN_CHARACTERS] for code in range(256))
_LONG = b"a" * 19  # the shortest token, with its prefix
# Words for a secret, and for `is`. Each takes as much room as what it stands for.
_IN_ASCII = {
    **dict.fromkeys(("APIキー", "API密钥", "токен"), "token"),
    **dict.fromkeys(("密码", "密碼", "口令"), "pw"),
    **dict.fromkeys(("пароль", "Пароль"), "passwd"),
    **dict.fromkeys("：是为は는", ":"),
    "パスワード": "__pwd",
    "비밀번호": "_pwd",
    "ñ": "n",
}


class FloodError(Exception):
    """The text holds too many possible secrets to judge in time."""


class Scan:
    """`exact` and `lower` are ASCII, with one character for each of the text's, so that offsets agree."""

    def __init__(self, text: str) -> None:
        self.text = self.exact = text
        if not text.isascii():
            for foreign, plain in _IN_ASCII.items():
                text = text.replace(foreign, plain)
            self.exact = text.encode("ascii", "replace").decode()
        self.lower = self.exact.lower()
        self.long_words = "\n".join(set(_long_words(self.exact)))
        self._room = _MAX_COST

    def holds_any(self, literals: tuple[str, ...]) -> bool:
        is_short = len(self.lower) <= _STRETCH
        return any(map(self.lower.__contains__ if is_short else self.holds, literals))

    def holds(self, literal: str) -> bool:
        """Whether `lower` holds it."""
        text = self.lower
        if len(text) <= _STRETCH:
            return literal in text
        # Looking for one character is many times faster than for several, and most stretches lack one of them.
        for start in range(0, len(text), _STRETCH):
            end = start + _STRETCH + len(literal)
            if all(text.find(char, start, end) >= 0 for char in literal) and text.find(literal, start, end) >= 0:
                return True
        return False

    def places(self, literal: str, text: str) -> Iterator[int]:
        at = text.find(literal)
        while at >= 0:
            self.spend(1)
            yield at
            at = text.find(literal, at + len(literal))

    def matches(self, pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
        for match in pattern.finditer(text):
            self.spend()
            yield match

    def before(self, at: int, width: int = 80) -> str:
        """The line's text up to this offset. A line may also end in an escaped newline."""
        return self.exact[max(0, at - width) : at].rpartition("\n")[2].rpartition("\\n")[2]

    def spend(self, cost: int = _JUDGING) -> None:
        self._room -= cost
        if self._room < 0:
            raise FloodError


def _long_words(text: str) -> Iterator[str]:
    """Few words are as long as a token, and it is cheaper to look for the prefixes in those alone."""
    classes, end = text.encode().translate(_CLASSES) + b" ", 0
    while (start := classes.find(_LONG, end)) >= 0:
        end = classes.find(b" ", start)
        yield text[start:end]
