"""What may cross between a machine and its team. Records are rebuilt from a list of fields, in both directions."""

import re
from collections.abc import Iterator, Sequence, Set
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import TypeVar

from pydantic import BaseModel

from vlk.episodes.rules import canonical
from vlk.lessons.keeping import MAX_LESSON
from vlk.model import SHARED_FILE, Episode, Role, State, VlkError
from vlk.secrets.redact import redact
from vlk.team.folders import Folders
from vlk.team.membership import MAX_NAME
from vlk.text.digest import digest
from vlk.text.quote import inline, without_escapes
from vlk.timeline.rules.transitions import Reason
from vlk.transfer.rules import (
    ContradictionRecord,
    DetailsRecord,
    EntryRecord,
    EpisodePart,
    FactRecord,
    FactRevision,
    KnowhowRecord,
    Record,
    RecordedMove,
    ReopeningRecord,
    Sides,
    TellingRecord,
    Witness,
    line_of,
    parse,
    parse_line,
)
from vlk.transfer.vetting import vet
from vlk.tuples import NamedTuple

Shared = (
    EntryRecord | FactRecord | KnowhowRecord | DetailsRecord | TellingRecord | ContradictionRecord | ReopeningRecord
)

M = TypeVar("M", bound=BaseModel)
F = TypeVar("F", bound=FactRevision)

# The fields that cross as they are.
_ENTRY = {"record", "uid", "project", "role"}
_LESSON = _ENTRY | {"learning_summary", "constraint_type", "expires_at", "supersedes"}
_EPISODE = {"episode_id", "superseded_by", *Episode._fields}
_TOMBSTONE = {"record", "uid", "project", "type", "status"}
_FACT = _TOMBSTONE | {"diagnostic", "kind", "subject", "line", "statement", "changes", "holds"}
_FACT |= {"flips", "revision", "supersedes", "rule", "author"}
_DETAILS = {"record", "of", "uid", "project", "author", "rule", "holds", "revoked", "revoked_by"}
_TRIAL = {"record", "fact", "project", "told_at", "worked"}

_MAX_FACT = 32_768  # characters, in all of its text
_MAX_WITNESSES = 1000
_MAX_CHANGES = 23
_SCREENED = 50
_SESSION = "team-"
_ALIAS = re.compile(_SESSION + "[0-9a-f]{8}")


class Parcel(NamedTuple):
    """A record as the server takes it."""

    uid: str
    tombstone: bool
    body: str


def pack(item: Sequence[object], name: str, folders: Folders) -> list[Parcel]:
    """An item's records as they may leave: none if it is no business of the team's. Raises VlkError if it must stay."""
    parcels: list[Parcel] = []
    for original in map(parse, item):
        if (record := _shared(original, name, float("inf"))) is None:
            break
        if isinstance(record, FactRevision):
            folders = folders.with_files(path for path, _ in record.changes)
        is_own = not getattr(original, "origin", "")
        record = _checked(_masked(record, folders, is_own))
        if any(map(_holds_secret, _texts(record))):
            raise VlkError("it may hold a secret")
        parcels.append(Parcel(_uid_of(record), getattr(record, "is_forgotten", False), line_of(record)))
    return parcels


def _uid_of(record: Shared) -> str:
    """A tombstone erases from the server every record that was sent under its uid."""
    if isinstance(record, Sides):
        return digest(*sorted((record.first, record.second)), size=16)
    return record.fact if isinstance(record, TellingRecord) else record.uid


def unpack(bodies: Sequence[str], project: str, now: float) -> list[Shared]:
    """Those of a teammate's records that may be stored, as they may be."""
    records = []
    for body in bodies:
        with suppress(VlkError):
            records.append(_unpacked(body, project, now))
    # Looking through many texts at once costs a fraction, and a secret is rare.
    groups = (records[start : start + _SCREENED] for start in range(0, len(records), _SCREENED))
    return [record for group in groups for record in _without_secrets(group)]


def _unpacked(body: str, project: str, now: float) -> Shared:
    record = _shared(parse_line(body), "", now)
    if record is None or record.project != project:
        raise VlkError("it is nothing that this project's team shares")
    if getattr(record, "origin", None) == "":
        raise VlkError("it does not say where it came from")
    return _checked(record)


def _without_secrets(records: list[Shared]) -> list[Shared]:
    if not _holds_secret("\n\n".join(dict.fromkeys(text for record in records for text in _texts(record)))):
        return records
    return [record for record in records if not any(map(_holds_secret, _texts(record)))]


def _holds_secret(text: str) -> bool:
    # Colour codes can split a secret in two, or be all that sets it apart.
    return any(redact(spelling) != spelling for spelling in {text, without_escapes(text)})


def _shared(record: Record, name: str, now: float) -> Shared | None:
    """The part of a record that a team shares. No time in it is later than `now`, whatever its sender's clock said."""
    if getattr(record, "origin", "") == SHARED_FILE:
        return None  # git carries it, and each machine's person trusts it or not
    match record:
        case EntryRecord(role=Role.LESSON | Role.EPISODE, private=False):
            return _shared_entry(record, _tidy(record.origin or name), now)
        case FactRecord() | KnowhowRecord(type="correction" | "recipe"):
            return _shared_fact(record, _tidy(record.origin or name), name, now)
        case DetailsRecord():
            return _only(record, _DETAILS)
        case TellingRecord(worked=bool()):
            return _shared_trial(record, _tidy(record.origin or name), now)
        case ReopeningRecord():
            return record.model_copy(update={"reason": inline(record.reason)})
        case ContradictionRecord(resolution=str(resolution), resolved_at=float()):
            # A person's reason stays at home, since no tombstone could take it back.
            why = resolution if resolution == "later evidence" else "by request"
            return record.model_copy(update={"resolution": why, "reason": inline(record.reason)})
    return None


def _shared_entry(record: EntryRecord, origin: str, now: float) -> EntryRecord | None:
    first, *later = (RecordedMove(state, reason, min(moved_at, now)) for state, reason, moved_at in record.moves)
    about = {"origin": origin, "session_id": _alias(record.session_id, origin)}
    if record.is_forgotten:
        return _only(
            record, _ENTRY, **about, moves=(RecordedMove(State.PAST, Reason.SYNC, later[-1].moved_at), later[-1])
        )
    if record.episode and record.state is State.PAST:
        moves, episode = (first._replace(reason=Reason.STORED),), _only(record.episode, _EPISODE)
        return _only(record, _ENTRY | {"raw_log"}, **about, moves=moves, episode=episode)
    if record.learning_summary and first.state is State.FUTURE:
        # Each machine lets a lesson expire by itself.
        ended = [move for move in later if move.reason in (Reason.REVOKED, Reason.SUPERSEDED)]
        return _only(record, _LESSON, **about, moves=(first._replace(reason=Reason.LESSON), *ended))
    return None


def _shared_fact(record: F, origin: str, name: str, now: float) -> F:
    about = {"origin": origin, "created_at": min(record.created_at, now)}
    if record.is_forgotten:
        return _only(record, _TOMBSTONE, **about)
    evidence = tuple(_shared_witness(seen, _tidy(seen.origin or name or origin), now) for seen in record.evidence)
    status = "live" if record.status == "retired" else record.status  # each machine retires what it does not use
    return _only(record, _FACT, **about, status=status, evidence=evidence)


def _shared_witness(seen: Witness, origin: str, now: float) -> Witness:
    session = _alias(seen.session_id, origin)
    return _only(seen, {"witness"}, origin=origin, session_id=session, seen_at=min(seen.seen_at, now))


def _shared_trial(record: TellingRecord, origin: str, now: float) -> TellingRecord:
    """Whether a remedy worked for a teammate. It was not told here, so no report counts it."""
    session, tried_at = _alias(record.session_id, origin), min(record.tried_at or record.told_at, now)
    return _only(record, _TRIAL, origin=origin, session_id=session, occasion="untold", tried_at=tried_at)


def _only(record: M, kept: Set[str], **given: object) -> M:
    """The record with the `kept` fields and the `given` ones, and no other."""
    others = record.model_fields_set.difference(kept, given)
    changed = {name: value for name, value in given.items() if getattr(record, name) != value}
    changed |= {name: type(record).model_fields[name].get_default(call_default_factory=True) for name in others}
    return record.model_copy(update=changed) if changed else record


@lru_cache(4096)
def _tidy(origin: str) -> str:
    return inline(origin, MAX_NAME)


def _alias(session: str, origin: str) -> str:
    """A name that keeps a session's records together, tells nothing, and is no local session's."""
    is_alias = _ALIAS.fullmatch(session)
    return session if is_alias else _SESSION + digest(origin, session, size=4)


def _masked(record: Shared, folders: Folders, is_own: bool) -> Shared:
    if isinstance(record, EntryRecord) and record.episode:
        if is_own and any(folders.masked(text) != text for text in _texts(record)):
            raise VlkError("it names a local path")  # an episode's id is a hash of its text, which so cannot be masked
        return record
    texts = record.model_fields_set & {"learning_summary", "subject", "line", "statement", "changes", "rule"}
    return record.model_copy(update={name: folders.masked_in(getattr(record, name)) for name in texts})


def _checked(record: Shared) -> Shared:
    if isinstance(record, FactRevision | DetailsRecord):
        texts = list(_texts(record))
        if sum(map(len, texts)) > _MAX_FACT or len(getattr(record, "changes", ())) > _MAX_CHANGES:
            raise VlkError("it is too large for a fact")
        if len(getattr(record, "evidence", ())) > _MAX_WITNESSES:
            raise VlkError("it has too much evidence for one record")
    elif isinstance(record, EntryRecord) and len(record.learning_summary or "") > MAX_LESSON:
        raise VlkError("it is too long for a lesson")
    return vet(record) if isinstance(record, KnowhowRecord) else record


def _texts(record: Shared) -> Iterator[str]:
    match record:
        case FactRevision():
            yield from (record.kind, record.subject, record.line, record.statement, *chain(*record.changes))
        case Sides():
            yield record.reason
        case EntryRecord(episode=None):
            yield record.learning_summary or ""
        case EntryRecord(episode=EpisodePart() as part):
            yield from (record.raw_log, part.source, part.revision, part.proposition or "", *part.cues)
            if part.metadata:
                yield canonical(part.metadata)  # here a secret stands beside its name
                yield from _strings_in(part.metadata)
    if isinstance(record, KnowhowRecord | DetailsRecord):
        yield from _strings_in(record.rule)


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings_in(item)
