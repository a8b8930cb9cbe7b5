"""Adding the entries and facts that a store meets for the first time."""

from collections.abc import Iterable, Sequence
from typing import TypeVar

from vlk.db.database import Database
from vlk.episodes.sql import episodes
from vlk.episodes.sql.episodes import Attachment
from vlk.lessons.keeping import find_opposition
from vlk.model import Role, Scope, State
from vlk.revisions.sql import contradictions
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import backlog
from vlk.transfer.rules import EntryRecord, FactRevision, Record
from vlk.transfer.sql import adding, incoming

R = TypeVar("R", EntryRecord, FactRevision)


async def add_new(
    db: Database, records: Sequence[Record], arrival: Reason, now: float
) -> list[EntryRecord | FactRevision]:
    """Add the first record of each entry and fact that the store lacks, and return those records."""
    entries = await _unknown(db, "agent_timeline", [each for each in records if isinstance(each, EntryRecord)])
    if entries := await _without_known_episodes(db, entries):
        await _add_entries(db, entries, arrival, now)
    if facts := await _unknown(db, "semantic_facts", [each for each in records if isinstance(each, FactRevision)]):
        await _add_facts(db, facts, now)
    return [*entries, *facts]


async def _unknown(db: Database, table: str, records: list[R]) -> list[R]:
    seen, found = await adding.held(db, table, (record.uid for record in records)), []
    for record in records:
        if record.uid not in seen:
            seen.add(record.uid)
            found.append(record)
    return found


async def _without_known_episodes(db: Database, records: list[EntryRecord]) -> list[EntryRecord]:
    """Two machines that read one transcript give its records different uids."""
    seen, found = await adding.held_episodes(db, _episode_ids(records)), []
    for record in records:
        if record.episode:
            if (record.episode.episode_id, record.project) in seen and record.state is not State.PURGED:
                continue
            seen.add((record.episode.episode_id, record.project))
        found.append(record)
    return found


def _episode_ids(records: Iterable[EntryRecord]) -> list[str]:
    return [record.episode.episode_id for record in records if record.episode]


async def _add_entries(db: Database, records: list[EntryRecord], arrival: Reason, now: float) -> None:
    last, _ = await adding.last_ids(db)
    numbered = {(last := max(last + 1, record.id)): record for record in records}
    await adding.add_entries(db, numbered, arrival, now)
    await _attach_episodes(db, numbered)
    # The newest first, so that a contradiction dates from its later side.
    for entry, record in reversed(numbered.items()):
        if (record.role, record.state) == (Role.LESSON, State.FUTURE):
            scope, born = Scope(record.project, record.session_id), record.moves[0].moved_at
            await find_opposition(db, scope, entry, record.learning_summary or "", born)


async def _attach_episodes(db: Database, records: dict[int, EntryRecord]) -> None:
    """Most go in together. One that claims, corrects or is corrected is weighed against just those before it."""
    corrected = await adding.corrected_episodes(db, _episode_ids(records.values()))
    waiting: list[Attachment] = []
    for entry, record in records.items():
        if not (part := record.episode):
            continue
        if record.state is State.PURGED:
            await adding.add_episode_tombstone(db, entry, record.project, part.episode_id, part.supersedes)
            continue
        new = Attachment(entry, record.project, part.episode_id, part.with_text(record.raw_log), part.local_to)
        waiting.append(new)
        corrected.add(part.supersedes or "")
        if record.role is Role.EPISODE and any((part.proposition, part.supersedes, part.episode_id in corrected)):
            await episodes.attach(db, waiting)
            await episodes.weigh_in(db, new, record.moves[0].moved_at)
            waiting.clear()
    await episodes.attach(db, waiting)
    stored = [entry for entry, it in records.items() if (it.role, it.state) == (Role.EPISODE, State.PAST)]
    await backlog.add(db, "index", stored)


async def _add_facts(db: Database, records: list[FactRevision], now: float) -> None:
    """A fact keeps its id if no fact has come that far, and none of this store's own entries has it."""
    last_entry, last = await adding.last_ids(db)
    taken, numbered = await adding.own_entries(db, (record.id for record in records if record.id)), {}
    for record in records:
        keeps_id = record.id > last and record.id not in taken
        last = record.id if keeps_id else max(last, last_entry) + 1
        numbered[last] = record
    await adding.add_facts(db, numbered, now)
    for fact, record in numbered.items():
        for rival in await incoming.earlier_rivals(db, fact) if record.supersedes else ():
            await contradictions.add(db, record.project, "fact", rival, fact, "two corrections of one fact", now)
