"""What may cross between a machine and its team. Records are rebuilt from a list of fields, in both directions."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import lru_cache
from typing import TypeVar

from pydantic import BaseModel

from vlk.episodes.rules import canonical
from vlk.lessons.keeping import MAX_LESSON
from vlk.model import Episode, Role, State, VlkError
from vlk.secrets.redact import redact
from vlk.team.membership import MAX_NAME
from vlk.text.digest import digest
from vlk.text.quote import inline, without_escapes
from vlk.timeline.rules.transitions import Reason
from vlk.transfer.rules import (
    ContradictionRecord,
    EntryRecord,
    FactRecord,
    Record,
    RecordedMove,
    Witness,
    line_of,
    parse,
    parse_line,
)
from vlk.tuples import NamedTuple

Shared = EntryRecord | FactRecord | ContradictionRecord

M = TypeVar("M", bound=BaseModel)

# The fields that cross as they are.
_ENTRY = {"record", "uid", "project", "role"}
_LESSON = _ENTRY | {"learning_summary", "constraint_type", "expires_at", "supersedes"}
_EPISODE = {"episode_id", "superseded_by", *Episode._fields}
_TOMBSTONE = {"record", "uid", "project", "type", "status"}
_FACT = _TOMBSTONE | {"diagnostic", "kind", "subject", "line", "statement", "changes", "holds"}
_FACT |= {"flips", "revision", "supersedes"}

_MAX_FACT = 32_768  # characters, in all of its text
_MAX_WITNESSES = 1000
_SCREENED = 50
_SESSION = "team-"
_ALIAS = re.compile(_SESSION + "[0-9a-f]{8}")


class Parcel(NamedTuple):
    """A record as the server takes it."""

    uid: str
    tombstone: bool
    body: str


class Folders:
    """This machine's own paths, and what stands for each of them elsewhere."""

    def __init__(self, stand_ins: dict[str, str]) -> None:
        self._stand_ins = stand_ins
        spellings = {
            spelling: stand_in
            for path, stand_in in stand_ins.items()
            if len(bare := path.rstrip("/\\")) > 2  # not a root or a drive
            for spelling in (bare, bare.replace("\\", "/"), bare.replace("\\", "\\\\"))
        }
        self._patterns = [
            (re.compile(rf"(?<![\w.~-]){re.escape(path)}(?![\w-])", re.IGNORECASE if os.name == "nt" else 0), stand_in)
            for path, stand_in in sorted(spellings.items(), key=lambda pair: -len(pair[0]))
        ]

    @classmethod
    def here(cls, worktrees: Iterable[str]) -> "Folders":
        home = os.path.expanduser("~")
        return cls(dict.fromkeys(worktrees, ".") | dict.fromkeys((home, os.path.realpath(home)), "~"))

    def masked(self, text: str) -> str:
        for pattern, stand_in in self._patterns:
            text = pattern.sub(stand_in, text)
        return text

    def with_files(self, paths: Iterable[str]) -> "Folders":
        """Also the folders of those files that are outside the known ones."""
        outside = [os.path.dirname(path) for path in paths if os.path.isabs(path) and self.masked(path) == path]
        return Folders(dict.fromkeys(outside, "…") | self._stand_ins) if outside else self


def pack(fields: object, name: str, folders: Folders) -> Parcel | None:
    """The record as it may leave, or None if it is no business of the team's. Raises VlkError if it must stay."""
    original = parse(fields)
    if (record := _shared(original, name, float("inf"))) is None:
        return None
    if isinstance(record, ContradictionRecord):
        return Parcel(digest(*sorted((record.first, record.second)), size=16), False, line_of(record))
    if isinstance(record, FactRecord):
        record = _masked_fact(record, folders.with_files(path for path, _ in record.changes))
    elif record.learning_summary:
        record = record.model_copy(update={"learning_summary": folders.masked(record.learning_summary)})
    elif not getattr(original, "origin", "") and any(folders.masked(text) != text for text in _texts(record)):
        raise VlkError("it names a local path")  # an episode's id is a hash of its text, which so cannot be masked
    _check_size(record)
    if any(map(_holds_secret, _texts(record))):
        raise VlkError("it may hold a secret")
    return Parcel(record.uid, record.is_forgotten, line_of(record))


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
    if not isinstance(record, ContradictionRecord) and not record.origin:
        raise VlkError("it does not say where it came from")
    _check_size(record)
    return record


def _without_secrets(records: list[Shared]) -> list[Shared]:
    if not _holds_secret("\n\n".join(dict.fromkeys(text for record in records for text in _texts(record)))):
        return records
    return [record for record in records if not any(map(_holds_secret, _texts(record)))]


def _holds_secret(text: str) -> bool:
    # Colour codes can split a secret in two, or be all that sets it apart.
    return any(redact(spelling) != spelling for spelling in {text, without_escapes(text)})


def _shared(record: Record, name: str, now: float) -> Shared | None:
    """The part of a record that a team shares. No time in it is later than `now`, whatever its sender's clock said."""
    match record:
        case EntryRecord(role=Role.LESSON | Role.EPISODE, private=False):
            return _shared_entry(record, _tidy(record.origin or name), now)
        case FactRecord():
            return _shared_fact(record, _tidy(record.origin or name), name, now)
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


def _shared_fact(record: FactRecord, origin: str, name: str, now: float) -> FactRecord:
    about = {"origin": origin, "created_at": min(record.created_at, now)}
    if record.is_forgotten:
        return _only(record, _TOMBSTONE, **about)
    evidence = tuple(_shared_witness(seen, _tidy(seen.origin or name or origin), now) for seen in record.evidence)
    status = "live" if record.status == "retired" else record.status  # each machine retires what it does not use
    return _only(record, _FACT, **about, status=status, evidence=evidence)


def _shared_witness(seen: Witness, origin: str, now: float) -> Witness:
    session = _alias(seen.session_id, origin)
    return _only(seen, {"witness"}, origin=origin, session_id=session, seen_at=min(seen.seen_at, now))


def _only(record: M, kept: Set[str], **given: object) -> M:
    """The record with the `kept` fields and the `given` ones, and no other."""
    others = record.model_fields_set.difference(kept, given)
    changed = {name: value for name, value in given.items() if getattr(record, name) != value}
    changed |= {name: type(record).model_fields[name].default for name in others}
    return record.model_copy(update=changed) if changed else record


@lru_cache(4096)
def _tidy(origin: str) -> str:
    return inline(origin, MAX_NAME)


def _alias(session: str, origin: str) -> str:
    """A name that keeps a session's records together, tells nothing, and is no local session's."""
    is_alias = _ALIAS.fullmatch(session)
    return session if is_alias else _SESSION + digest(origin, session, size=4)


def _masked_fact(fact: FactRecord, folders: Folders) -> FactRecord:
    texts = {name: folders.masked(getattr(fact, name)) for name in ("subject", "line", "statement")}
    changes = tuple((folders.masked(path), folders.masked(text)) for path, text in fact.changes)
    return fact.model_copy(update={**texts, "changes": changes})


def _check_size(record: Shared) -> None:
    texts = list(_texts(record))
    if isinstance(record, FactRecord):
        if sum(map(len, texts)) > _MAX_FACT or len(texts) > 50 or len(record.evidence) > _MAX_WITNESSES:
            raise VlkError("it is too large for a fact")
    elif isinstance(record, EntryRecord) and len(record.learning_summary or "") > MAX_LESSON:
        raise VlkError("it is too long for a lesson")


def _texts(record: Shared) -> Iterator[str]:
    if isinstance(record, FactRecord):
        yield from (record.kind, record.subject, record.line, record.statement)
        yield from (text for change in record.changes for text in change)
    elif isinstance(record, ContradictionRecord):
        yield record.reason
    elif part := record.episode:
        yield from (record.raw_log, part.source, part.revision, part.proposition or "", *part.cues)
        if part.metadata:
            yield canonical(part.metadata)  # here a secret stands beside its name
            yield from _strings_in(part.metadata)
    else:
        yield record.learning_summary or ""


def _strings_in(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _strings_in(item)
