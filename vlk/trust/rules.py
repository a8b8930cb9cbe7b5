"""The entries of the shared file, and what makes one valid. The file is someone else's text."""

import json
import tomllib
import unicodedata
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal, get_args

from vlk.knowhow.rules.arrivals import vetted
from vlk.knowhow.rules.corrections import correction_from, is_same
from vlk.model import SHARED_FILE, Author, Fact, VlkError
from vlk.secrets.redact import redact
from vlk.text.digest import digest
from vlk.text.quote import inline
from vlk.tuples import NamedTuple

FORMAT = 1
MAX_ENTRIES = 1000
MAX_TEXT = 2000

SharedType = Literal["lesson", "correction", "recipe"]
TYPES: tuple[SharedType, ...] = get_args(SharedType)
_OTHER_FIELDS = {"lesson": ("by", "expires"), "correction": ("by", "rule", "once"), "recipe": ("by", "rule")}
_JOINERS = "\u200c\u200d"  # invisible, but Persian and emoji need them


class Shared(NamedTuple):
    """One entry of the file. Unless someone has reworded a fact, its text follows from its rule."""

    type: SharedType
    text: str
    by: Author = ""
    expires: float | None = None
    rule: Mapping[str, Any] = {}
    once: bool = False  # only one session has met it, so it answers its failure but is not briefed

    @property
    def digest(self) -> str:
        """It changes with anything that the entry does, but not when a later Vlk words the same rule otherwise."""
        is_worded_by_vlk = self.rule and not self.by
        return digest(json.dumps(self._replace(text="") if is_worded_by_vlk else self, sort_keys=True), size=16)

    @property
    def place(self) -> tuple[int, str]:
        """Where it sorts in the file."""
        return TYPES.index(self.type), self.text.casefold()

    def has_expired(self, now: float) -> bool:
        return self.expires is not None and self.expires <= now

    def fields(self) -> dict[str, Any]:
        expires = self.expires and datetime.fromtimestamp(self.expires, UTC)
        given = {self.type: self.text, "by": self.by, "once": self.once, "expires": expires, "rule": dict(self.rule)}
        return {name: value for name, value in given.items() if value}

    def is_about(self, other: "Shared") -> bool:
        """Whether both are the same lesson, trap or command, however it is worded."""
        match self.type, other.type:
            case "lesson", "lesson":
                return self.text == other.text
            case "correction", "correction":
                return is_same(correction_from(self.rule), correction_from(other.rule))
            case "recipe", "recipe":
                return all(self.rule.get(name) == other.rule.get(name) for name in ("command", "folder"))
        return False


def fact_of(entry: Shared, project: str, now: float) -> Fact:
    """Raises VlkError if the entry is no fact that Vlk would teach."""
    kind: Literal["recipe", "correction"] = "recipe" if entry.type == "recipe" else "correction"
    blank = Fact(0, project, kind, "", "", "", "", entry.text, (), True, "live", 1, None, 0, SHARED_FILE, now)
    # Anyone can write `by = "person"`, so its words are held to the rules for an agent's.
    return vetted(blank._replace(rule=entry.rule, author="agent" if entry.by else ""))._replace(author=entry.by)


def is_confirmed(fact: Fact) -> bool:
    """As for the briefing: a correction that only one session has met may be a typo."""
    return bool(fact.author) or fact.type == "recipe" or fact.evidence_count > 1


def parse(text: str) -> list[Shared]:
    """A file's entries in its own order. Raises VlkError for the first fault, and quotes no more than a name."""
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise VlkError("It nests too deeply. Mend it.") from None
    except ValueError as error:
        advice = "Resolve its merge conflict" if "\n<<<<<<< " in f"\n{text}" else "Mend it"
        raise VlkError(f"It is not valid TOML: {inline(str(error))}. {advice}.") from None
    if document.pop("format", FORMAT) != FORMAT:
        raise VlkError(f"This Vlk reads only `format = {FORMAT}`. Mend that line, or upgrade Vlk if it is higher.")
    entries = document.pop("entries", [])
    if document or not isinstance(entries, list):
        other = inline(min(document, default="entries"), 40)
        raise VlkError(f"It may have only `format` and the list `entries`. Mend or remove `{other}`.")
    if len(entries) > MAX_ENTRIES:
        raise VlkError(f"It has more than {MAX_ENTRIES:,} entries, which nobody can review. Remove some.")
    found = []
    for number, fields in enumerate(entries, 1):
        try:
            found.append(checked(fields))
        except VlkError as error:
            raise VlkError(f"Entry {number}: {error}") from None
    return found


def checked(fields: object) -> Shared:
    """An entry as it would be used. Raises VlkError if it may not be."""
    kind, given = _typed(fields)
    if unknown := given.keys() - {kind, *_OTHER_FIELDS[kind]}:
        allowed = ", ".join(_OTHER_FIELDS[kind])
        raise VlkError(f"It has the field `{inline(min(unknown), 40)}`. A {kind} may have only {allowed}.")
    if (by := given.get("by", "")) not in get_args(Author):
        raise VlkError('Its `by` is neither "agent" nor "person".')
    if not isinstance(once := given.get("once", False), bool):
        raise VlkError("Its `once` is neither true nor false.")
    entry = Shared(kind, _checked_text(given[kind]), by, _expiry(given.get("expires")), given.get("rule", {}), once)
    if kind == "lesson":
        return entry
    fact = fact_of(entry, "", 0)
    return entry._replace(text=_checked_text(fact.statement), rule=fact.rule)


def _typed(fields: object) -> tuple[SharedType, dict[str, Any]]:
    if isinstance(fields, dict):
        for kind in TYPES:
            if isinstance(fields.get(kind), str):
                return kind, fields
    raise VlkError('It has no lesson, correction or recipe in quotes. Write one such as {lesson = "Use pnpm"}.')


def _checked_text(text: str) -> str:
    text = text.replace("\r\n", "\n").strip()
    if not 0 < len(text) <= MAX_TEXT:
        raise VlkError(f"Its text has {len(text):,} characters. Give it 1 to {MAX_TEXT:,}.")
    if hidden := next(filter(_is_hidden, text), ""):
        raise VlkError(f"Its text has the control or invisible character U+{ord(hidden):04X}. Remove that.")
    if redact(text) != text:
        raise VlkError("Its text seems to hold a secret. Take that out.")
    return text


def _is_hidden(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cf", "Cs", "Co", "Zl", "Zp") and character not in "\n\t" + _JOINERS


def _expiry(value: object) -> float | None:
    match value:
        case None:
            return None
        case datetime(tzinfo=tzinfo()) if 1970 < value.year < 9999:
            return float(int(value.timestamp()))
    raise VlkError("Its `expires` is no time with a zone. Write one such as 2027-01-31T09:00:00Z, without quotes.")
