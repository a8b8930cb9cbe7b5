"""The records that an export and a team exchange, and what makes one valid.

Fields are named as the schema's columns are. Records refer to each other by `uid`, which is the same in every store.

An older Vlk refuses a record with a field that it does not know, so a released type of record never gains one. What is
new goes into a new type, which an older teammate passes over.
"""

import json
from datetime import datetime
from operator import attrgetter
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    Strict,
    StrictBool,
    StrictFloat,
    StrictStr,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from vlk.episodes.rules import check_episode, episode_id, episode_uid
from vlk.model import Author, Episode, Role, State, VlkError
from vlk.text.quote import inline
from vlk.timeline.rules.transitions import MOVES, Reason

FORMAT = 1

_EPISODE_FIELDS = attrgetter(*Episode._fields[1:])

Name = Annotated[str, Field(max_length=4096)]
Uid = Annotated[str, Field(min_length=1, max_length=128)]
EpisodeId = Annotated[str, Field(pattern=r"^memory:[0-9a-f]{64}$")]
Count = Annotated[int, Field(ge=0, lt=2**40)]
Time = Annotated[float, Field(gt=-62e9, lt=253e9)]  # the years 1 to 9999, which SQLite can show
Rule = dict[
    str, StrictStr | StrictBool | Annotated[Count, Strict()] | StrictFloat | list[StrictStr] | dict[str, StrictStr]
]

_COMPUTED_WITH = {"outside": list, "others": int, "flips": int, "files": dict}  # in a fix's or a known failure's rule


def _as_hooks_need_it(rule: Rule) -> Rule:
    for name in rule.keys() & _COMPUTED_WITH.keys():
        if not isinstance(rule[name], _COMPUTED_WITH[name]):
            raise ValueError(f"{name} is no {_COMPUTED_WITH[name].__name__}")
    return rule


def _as_sqlite_writes_it(text: str) -> str:
    try:
        if datetime.fromisoformat(text).replace(tzinfo=None).isoformat(" ", "seconds") == text:
            return text
    except ValueError:
        pass
    raise ValueError("it is not a time in UTC such as 2026-01-31 09:30:00")


class _Part(BaseModel):
    # With a limit on length pydantic reads each text, and so refuses the lone surrogates that SQLite would.
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, str_max_length=2**30)


class RecordedMove(NamedTuple):
    state: State
    reason: Reason
    moved_at: Time


class SessionRecord(_Part):
    record: Literal["session"]
    project: Name
    id: Name
    host: Name = ""
    started_at: Time
    last_seen: Time
    ended_at: Time | None = None
    hints: Count = 0


class EpisodePart(_Part):
    """What an episode has beyond its entry, whose `raw_log` is its text."""

    episode_id: EpisodeId
    source: str = ""
    revision: str = ""
    outcome: str = ""
    cues: tuple[str, ...] = ()
    proposition: str | None = None
    polarity: Literal["support", "refute"] | None = None
    supersedes: EpisodeId | None = None
    metadata: dict[str, Any] | None = None
    superseded_by: EpisodeId | None = None
    local_to: Name | None = None
    requests: tuple[Uid, ...] = ()

    def with_text(self, text: str) -> Episode:
        return Episode(text, *_EPISODE_FIELDS(self))


class EntryRecord(_Part):
    """An entry, which is in the state that its last move led to. In PURGED it is a tombstone."""

    record: Literal["entry"]
    uid: Uid
    id: Count = 0  # kept if the store has not come that far
    project: Name
    session_id: Name
    sequence_order: Annotated[int, Field(gt=-(2**62), lt=2**62)] | None = None
    role: Role
    moves: Annotated[tuple[RecordedMove, ...], Field(min_length=1)]
    created_at: Annotated[str, AfterValidator(_as_sqlite_writes_it)] | None = None
    raw_log: str = ""
    file_context: str | None = None
    tool_payload: str | None = None
    learning_summary: str | None = None
    constraint_type: Literal["DERIVED", "PROSPECTIVE"] | None = None
    fingerprint: Name | None = None
    expires_at: float | None = None
    tokens: Count | None = None
    private: bool = False
    supersedes: Uid | None = None
    origin: Name = ""
    pinned: bool = False
    first_seen: Time | None = None
    last_seen: Time | None = None
    recurrence: Count = 0
    last_recalled: Time | None = None
    recall_count: Count = 0
    resolved_at: Time | None = None
    episode: EpisodePart | None = None

    @property
    def state(self) -> State:
        return self.moves[-1].state

    @property
    def is_forgotten(self) -> bool:
        return self.moves[-1].reason is Reason.FORGOTTEN

    @model_validator(mode="after")
    def _check(self) -> Self:
        before = None
        for state, reason, _ in self.moves:
            if reason not in MOVES.get((before, state), ()):
                raise ValueError(f"no entry goes from {before or 'new'} to {state} for the reason '{reason}'")
            before = state
        is_episode = self.role in (Role.EPISODE, Role.TRANSCRIPT)
        if self.episode and not is_episode:
            raise ValueError(f"a {self.role} has no episode")
        if self.state is State.PURGED:
            if any((self.raw_log, self.file_context, self.tool_payload, self.learning_summary, self.pinned)):
                raise ValueError("a PURGED entry has no text and no pin")
        elif is_episode:
            self._check_episode()
        elif self.role is not Role.LOG and self.learning_summary is None:
            raise ValueError(f"the {self.role} has no learning_summary")
        return self

    def _check_episode(self) -> None:
        if self.episode is None or self.state is not State.PAST:
            raise ValueError(f"an entry with the role {self.role} is in PAST and has an episode")
        episode = self.episode.with_text(self.raw_log)
        if self.role is Role.EPISODE:
            check_episode(episode)
        if episode_id(episode) != self.episode.episode_id:
            raise ValueError("the episode was changed, so it no longer matches its episode_id")
        if self.role is Role.EPISODE and self.uid != episode_uid(self.project, self.episode.episode_id):
            raise ValueError("the episode's uid belongs to another project or episode")


class EvidenceRecord(_Part):
    """The logs behind an anchor or a lesson. It follows the entries, since a log may be newer than its anchor."""

    record: Literal["evidence"]
    entry: Uid
    logs: tuple[Uid, ...]


class Witness(_Part):
    witness: Uid
    session_id: Name
    origin: Name = ""
    seen_at: Time
    log: Uid | None = None  # only in know-how, whose witness is a session. A fix's witness is its log


class FactRevision(_Part):
    """One revision of a fact. A forgotten one is a tombstone."""

    record: str
    uid: Uid
    id: Count = 0
    project: Name
    type: str
    diagnostic: Name = ""
    kind: str = ""
    subject: str = ""
    line: str = ""
    statement: str = ""
    changes: tuple[tuple[str, str], ...] = ()
    holds: bool = True
    status: str
    flips: Count = 0
    revision: Annotated[Count, Field(ge=1)] = 1
    supersedes: Uid | None = None
    origin: Name = ""
    created_at: Time
    last_used: Time | None = None
    evidence: tuple[Witness, ...] = ()

    @property
    def is_forgotten(self) -> bool:
        return self.status == "forgotten"

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.is_forgotten:
            if any((self.kind, self.subject, self.line, self.statement, self.changes, self.evidence)):
                raise ValueError("a forgotten fact has no text and no evidence")
        elif (self.status == "superseded") != self.flips % 2:
            raise ValueError("flips is odd for a superseded fact, and even for any other")
        return self


class FactRecord(FactRevision):
    """If it was revoked or reworded it does not hold here, so that an older Vlk stays silent. Its details say more."""

    record: Literal["fact"]
    type: Literal["pattern", "fix"]
    status: Literal["live", "superseded", "retired", "forgotten"]


class KnowhowRecord(FactRevision):
    record: Literal["knowhow"]
    type: Literal["correction", "recipe", "known_failure"]
    status: Literal["live", "superseded", "retired", "revoked", "forgotten"]
    rule: Annotated[Rule, AfterValidator(_as_hooks_need_it)] = Field(default_factory=dict)
    author: Author = ""

    @model_validator(mode="after")
    def _check_tombstone(self) -> Self:
        if self.is_forgotten and self.rule:
            raise ValueError("a forgotten fact has no rule")
        return self


class DetailsRecord(_Part):
    """What a fix, a pattern or a lesson has that its own record, which comes first, has no field for."""

    record: Literal["details"]
    of: Literal["fact", "entry"]
    uid: Uid
    project: Name
    author: Author = ""
    rule: Annotated[Rule, AfterValidator(_as_hooks_need_it)] = Field(default_factory=dict)
    holds: bool = True
    revoked: bool = False
    revoked_by: Author = ""  # a lesson's. A fact's is the reason for its revision
    revoked_for: Name = ""


class TellingRecord(_Part):
    """A line of a fact's track record."""

    record: Literal["telling"]
    fact: Uid
    project: Name
    session_id: Name
    agent: Name = ""
    occasion: Literal["hint", "notice", "briefing", "guard", "untold"]
    tokens: Count = 0
    told_at: Time
    tried_at: Time | None = None
    worked: bool | None = None
    compacted: bool = False
    origin: Name = ""


class Sides(_Part):
    """A contradiction, without how it stands."""

    record: str
    project: Name
    between: Literal["fact", "entry"]
    first: Uid
    second: Uid
    reason: Name
    found_at: Time

    @model_validator(mode="after")
    def _check_sides(self) -> Self:
        if self.first == self.second:
            raise ValueError("its two sides are the same")
        return self


class ReopeningRecord(Sides):
    """Two stores resolved it in opposite ways, so no resolution up to this time counts."""

    record: Literal["reopening"]
    reopened_at: Time


class ContradictionRecord(Sides):
    record: Literal["contradiction"]
    keep: Literal["first", "second", "both"] | None = None
    resolution: Name | None = None
    resolved_at: Time | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.keep is None) != (self.resolved_at is None):
            raise ValueError("keep and resolved_at go together")
        return self


Record = (
    SessionRecord
    | EntryRecord
    | EvidenceRecord
    | FactRecord
    | KnowhowRecord
    | DetailsRecord
    | TellingRecord
    | ContradictionRecord
    | ReopeningRecord
)

_RECORD: TypeAdapter[Record] = TypeAdapter(Annotated[Record, Field(discriminator="record")])


def parse(value: object) -> Record:
    """Raises VlkError, which names the first field at fault and quotes none of the text."""
    try:
        return _RECORD.validate_python(value)
    except ValidationError as error:
        raise _explained(error) from None


def parse_line(line: str | bytes) -> Record:
    """Like `parse`, from JSON."""
    try:
        return _RECORD.validate_json(line)
    except ValidationError as error:
        raise _explained(error) from None


def _explained(error: ValidationError) -> VlkError:
    fault = error.errors()[0]
    if not fault["loc"]:
        return VlkError("its `record` is of no type that this Vlk knows. If a newer one wrote it, upgrade Vlk.")
    place = inline(".".join(map(str, fault["loc"])), 80)
    return VlkError(f"{place}: {inline(fault['msg'].removeprefix('Value error, '))}.")


def counted_as(record: str) -> str:
    """The type under which a record is counted for a person. Empty for one that only adds to another."""
    return {"knowhow": "fact", "reopening": "contradiction", "details": "", "telling": ""}.get(record, record)


def line_of(record: Record) -> str:
    """The record as JSON, without the fields that have their default."""
    return json_line(record.model_dump(exclude_defaults=True))


def json_line(fields: dict[str, Any]) -> str:
    """In ASCII, so that no editor, terminal or database finds a line end, a code or another encoding in it."""
    return json.dumps(fields, separators=(",", ":"))
