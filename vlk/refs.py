"""References: how people and models name a fact (`f12`) or a timeline entry (`e12`)."""

from vlk.lean import Literal
from vlk.model import VlkError
from vlk.tuples import NamedTuple

RefKind = Literal["fact", "entry", ""]

_PREFIXES: dict[str, RefKind] = {"f": "fact", "fact:": "fact", "e": "entry", "entry:": "entry", "#": "entry", "": ""}
_MOST_DIGITS = 18  # more would overflow SQLite's integers


class Ref(NamedTuple):
    kind: RefKind  # empty for a bare number, which may be either
    id: int

    def __str__(self) -> str:
        return f"{self.kind[:1]}{self.id}"


def fact_ref(number: int) -> str:
    return str(Ref("fact", number))


def entry_ref(number: int) -> str:
    return str(Ref("entry", number))


def as_ref(text: str) -> Ref | None:
    """The reference that the whole text is, if it is one."""
    name = text.strip().lower()
    prefix = name.rstrip("0123456789")
    digits = name[len(prefix) :]
    if prefix not in _PREFIXES or not 0 < len(digits) <= _MOST_DIGITS:
        return None
    return Ref(_PREFIXES[prefix], int(digits))


def parse_ref(text: str) -> Ref:
    if (ref := as_ref(text)) is None:
        raise VlkError("That is no reference. Give one such as f12 for a fact, or e12 for a lesson or another entry.")
    return ref
