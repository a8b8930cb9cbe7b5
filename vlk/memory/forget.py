"""Forgetting on request: an entry, every copy of its text, and the bytes that held them."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from vlk.fingerprint.reader import fingerprint_anything, read
from vlk.memory import spool
from vlk.memory.curate import known_entries
from vlk.memory.engine import Engine
from vlk.memory.search import scrub_index
from vlk.model import Entry, Role, State, Step, StoreError, VlkError
from vlk.rules.transitions import Reason
from vlk.store import entries, episodes, erasure, meta
from vlk.store.database import Database

SCRUB_DUE = "scrub due"
_SHORTEST_QUOTE = 12  # a shorter line, such as "FAILED", is in too many entries to count as a copy
_FOLLOW_COPIES_OF = 200  # entries; forgetting a whole session or project takes its copies along anyway
_BATCH = 500


class Selection(NamedTuple):
    """What would go."""

    entries: frozenset[int] = frozenset()
    facts: frozenset[int] = frozenset()
    lines: frozenset[str] = frozenset()  # diagnostics that were quoted from the entries
    text: str = ""  # to be removed wherever else it is
    project: str | None = None  # one that goes as a whole


async def select_entries(engine: Engine, project: str | None, ids: list[int]) -> Selection:
    await spool.drain(engine)
    async with engine.db.read() as db:
        await known_entries(db, project, ids, purged=True)
        return await _with_copies(db, ids)


async def select_episode(engine: Engine, project: str, episode_id: str) -> Selection:
    async with engine.db.outside() as db:
        entry = await episodes.entry_of_episode(db, project, episode_id)
    if entry is None:
        raise VlkError(f"There is no episode {episode_id[:80]} in this project. Recall shows episodes with their ids.")
    return await select_entries(engine, project, [entry])


async def select_scope(engine: Engine, project: str | None, session: str | None) -> Selection:
    """A session, in one project or wherever it is; or, with no session, a whole project."""
    await spool.drain(engine)
    async with engine.db.read() as db:
        ids = await erasure.entries_in(db, project, session)
        if session is None and project is not None:
            return Selection(frozenset(ids), frozenset(await erasure.facts_in(db, project)), project=project)
        return Selection(frozenset(ids), frozenset(await erasure.facts_from(db, ids, ())))


async def select_matching(engine: Engine, text: str) -> Selection:
    """Everything, in any project, that holds this exact text."""
    await spool.drain(engine)
    async with engine.db.read() as db:
        ids, found = await erasure.entries_holding(db, text), await erasure.facts_holding(db, text)
    return Selection(frozenset(ids), frozenset(found), text=text)


async def _with_copies(db: Database, ids: Iterable[int]) -> Selection:
    chosen, waiting, lines = set(ids), set(ids), set[str]()
    texts: set[tuple[object, ...]] = set()
    while waiting and len(texts) < _FOLLOW_COPIES_OF:
        batch, waiting = (await entries.get(db, waiting)).values(), set()
        for entry in batch:
            text = (entry.project, entry.session_id, entry.raw_log, entry.learning_summary)
            if entry.temporal_state is not State.PURGED and text not in texts:
                texts.add(text)
                quoted = await db.offload(_quotable, entry)
                lines.update(quoted)
                telling = [line for line in quoted if len(line) >= _SHORTEST_QUOTE]
                copies = await erasure.copies_of(db, entry, telling)
                # An anchor that merely quotes the text goes without taking its other occurrences along.
                found = await entries.get(db, copies - chosen)
                waiting |= {copy.id for copy in found.values() if copy.role in (Role.LOG, Role.LESSON)}
                chosen |= copies
    return Selection(frozenset(chosen), frozenset(await erasure.facts_from(db, chosen, lines)), frozenset(lines))


def _quotable(entry: Entry) -> list[str]:
    if entry.role is Role.ANCHOR:
        return entry.raw_log.split("\n")
    if entry.role is not Role.LOG:
        return []
    failure = read(Step("", entry.raw_log)).failure or fingerprint_anything(entry.raw_log)
    return [diagnostic.line for diagnostic in failure.diagnostics]


async def forget(engine: Engine, selection: Selection) -> bool:
    """Purge the selection. Returns whether its bytes are gone already; if not, the next cycle sees to them."""
    ids = sorted(selection.entries)
    for start in range(0, len(ids) or 1, _BATCH):
        batch = ids[start : start + _BATCH]
        async with engine.db.write() as db:
            if not start:
                await erasure.forget_facts(db, selection.facts)
                if selection.text:
                    await erasure.drop_traces_holding(db, selection.text)
                if selection.project is not None:
                    await erasure.drop_project_state(db, selection.project)
            await erasure.blank_excerpts(db, batch)
            await erasure.drop_traces(db, batch, selection.lines)
            await entries.move(db, batch, State.PURGED, Reason.FORGOTTEN, engine.clock())
            await request_scrub(db)
        if start + _BATCH < len(ids):
            await engine.db.pause(0.02)
    with suppress(StoreError):
        return await scrub(engine)
    return False


async def request_scrub(db: Database) -> None:
    """Note, in the transaction that forgets something, that its bytes are still to be erased."""
    await meta.put(db, SCRUB_DUE, entries.new_uid(0))


async def scrub(engine: Engine) -> bool:
    """Erase what forgetting left in the index, the file's free space and the WAL. Returns whether all is done."""
    async with engine.db.outside() as db:
        request = await meta.get(db, SCRUB_DUE)
    if request is None:
        return True
    await scrub_index(engine)
    async with engine.db.outside() as db:
        await erasure.vacuum(db)
    for _ in range(20):
        async with engine.db.outside() as db:
            emptied = await erasure.empty_wal(db)
        if emptied:
            async with engine.db.write() as db:
                if await meta.get(db, SCRUB_DUE) == request:  # else someone has forgotten more meanwhile
                    await meta.put(db, SCRUB_DUE, None)
            return True
        await engine.db.pause(0.05)
    return False
