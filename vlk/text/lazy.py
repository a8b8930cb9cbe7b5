"""Regular expressions that compile on first use, so that a hook pays only for those that it needs."""

import re

from vlk.lean import Any, cast


class _LazyPattern:
    def __init__(self, source: str, flags: int) -> None:
        self._source = source
        self._flags = flags

    def __getattr__(self, name: str) -> Any:
        value = getattr(re.compile(self._source, self._flags), name)
        setattr(self, name, value)
        return value


def pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    """Like `re.compile`, but later. Call the result's methods; the functions of `re` do not accept it."""
    return cast("re.Pattern[str]", _LazyPattern(source, flags))
