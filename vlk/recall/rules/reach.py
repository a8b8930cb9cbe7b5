"""What a query may find, and what the index has for it."""

from enum import StrEnum

from vlk.model import Entry, Fact, Role, Scope
from vlk.tuples import NamedTuple


class Kind(StrEnum):
    """The things that a search tells apart, by the names that people use."""

    FACT = "fact"
    LESSON = "lesson"
    LOOP = "loop"
    LOG = "log"
    EPISODE = "episode"
    CHAT = "chat"


DEFAULT_KINDS = (Kind.LESSON, Kind.LOOP, Kind.LOG, Kind.EPISODE)  # what a program gets unless it asks for others
ROLES = {Kind.LOOP: Role.ANCHOR, Kind.CHAT: Role.TRANSCRIPT}  # any other kind is named as its role is

_KINDS = {role: kind for kind, role in ROLES.items()}


class Reach(NamedTuple):
    kinds: tuple[Kind, ...]
    scope: Scope
    all_projects: bool = False
    since: float | None = None
    until: float | None = None


class Postings(NamedTuple):
    """For each key of a query. Ids have commas between them, and may repeat."""

    words: list[str]  # the ids of those that have the key
    subjects: list[str]  # of those that have it in their label or cues, which say what they are about
    frequencies: list[float]  # about how many have it, also where not all are listed


def kind_of(found: Entry | Fact) -> Kind:
    return Kind.FACT if isinstance(found, Fact) else Kind(_KINDS.get(found.role, found.role))
