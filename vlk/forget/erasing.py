"""Forgetting on request: an entry, every copy of its text, and the bytes that held them."""

import glob
import json
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress

from vlk.capture import faults, spool
from vlk.db import legacy, meta
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.db.meta import SCRUB_DUE
from vlk.episodes.sql import episodes
from vlk.forget import sql as erasure
from vlk.model import EVERY_PROJECT, Entry, Role, State, Step, StoreError, VlkError
from vlk.output.reader import fingerprint_anything, read
from vlk.recall.indexing import scrub_index
from vlk.text.digest import new_uid
from vlk.timeline.named import known_entries
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.tuples import NamedTuple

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
    ids, found = set[int](), set[int]()
    async with engine.db.read() as db:
        for spelling in spellings(text):
            ids |= await erasure.entries_holding(db, spelling)
            found |= await erasure.facts_holding(db, spelling)
    return Selection(frozenset(ids), frozenset(found), text=text)


def spellings(text: str) -> set[str]:
    """The text with either kind of line end, both plain and as a program would print it inside JSON."""
    plain = {text, text.replace("\r\n", "\n"), text.replace("\r\n", "\n").replace("\n", "\r\n")}
    return plain | {json.dumps(each, ensure_ascii=escape)[1:-1] for each in plain for escape in (False, True)}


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


async def lookalikes(engine: Engine, project: str, selection: Selection) -> list[int]:
    """The project's other entries that have a diagnostic of the selection's amid different text."""
    line = min((line for line in selection.lines if len(line) >= _SHORTEST_QUOTE), default="")
    if not line:
        return []
    async with engine.db.read() as db:
        holding = await erasure.entries_holding(db, line) & await erasure.entries_in(db, project, None)
    return sorted(holding - selection.entries)


async def forget(engine: Engine, selection: Selection, show: Callable[[int, int], None] = lambda *_: None) -> bool:
    """Purge the selection. Returns whether its bytes are gone already; if not, the next cycle sees to them."""
    ids, texts = sorted(selection.entries), spellings(selection.text) if selection.text else set()
    for start in range(0, len(ids) or 1, _BATCH):
        batch = ids[start : start + _BATCH]
        async with engine.db.write() as db:
            if not start:
                await erasure.forget_facts(db, selection.facts)
                for text in texts:
                    await erasure.drop_traces_holding(db, text)
                await legacy.cut_out(db, texts or await _adopted_texts(db, selection))
                if selection.project is not None:
                    await erasure.drop_project_state(db, selection.project)
            await erasure.blank_excerpts(db, batch)
            await erasure.drop_traces(db, batch, selection.lines)
            await entries.move(db, batch, State.PURGED, Reason.FORGOTTEN, engine.clock())
            await request_scrub(db)
        show(start, len(ids))
        if start + _BATCH < len(ids):
            await engine.db.breathe()
    erased = False
    with suppress(StoreError):
        erased = await scrub(engine)
    if texts:
        faults.drop_holding(engine.db.location.path, texts)
        for backup in legacy.backups(engine.db.location.path):
            await engine.db.offload(legacy.cut_out_of_backup, backup, texts)
    return erased


async def _adopted_texts(db: Database, selection: Selection) -> set[str]:
    """What the Rust Vlk may have copied from these entries into its own facts."""
    chosen = (await entries.get(db, sorted(selection.entries)[:_FOLLOW_COPIES_OF])).values()
    texts = [entry.learning_summary or entry.raw_log for entry in chosen if entry.project == EVERY_PROJECT]
    return {text for text in (*texts, *selection.lines) if len(text) >= _SHORTEST_QUOTE}


def files_holding(database: str, text: str) -> list[str]:
    """Which of the database and the files beside it hold the text. Close the database first, or its locks are lost."""
    needles, holding = [each.encode() for each in spellings(text)], []
    for path in (*sorted(glob.glob(glob.escape(database) + "*")), *spool.waiting(database)):
        with suppress(OSError), open(path, "rb") as file:
            window, overlap = b"", max(map(len, needles))
            while chunk := file.read(1 << 22):
                window = window[-overlap:] + chunk
                if any(needle in window for needle in needles):
                    holding.append(path)
                    break
    return holding


async def request_scrub(db: Database) -> None:
    """Note, in the transaction that forgets something, that its bytes are still to be erased."""
    await meta.put(db, SCRUB_DUE, new_uid(0))


async def scrub(engine: Engine) -> bool:
    """Erase what forgetting left in the index, the file's free space and the WAL. Returns whether all is done.

    Raises StoreError if the disk has no room for the rewrite. What is done is not done again, since a reader that
    stays would make the WAL grow by the whole file in every cycle.
    """
    async with engine.db.outside() as db:
        request = await meta.get(db, SCRUB_DUE)
    if request is None:
        return True
    try:
        await _once(engine, request, "index scrubbed", scrub_index)
        await _once(engine, request, "file rewritten", _rewrite)
    finally:
        emptied = await _empty_wal(engine)  # without the rewrite too: it takes out nearly all, and frees space
    if emptied:
        async with engine.db.write() as db:
            if await meta.get(db, SCRUB_DUE) == request:  # else someone has forgotten more meanwhile
                await meta.put(db, SCRUB_DUE, None)
    return emptied


async def _once(engine: Engine, request: str, name: str, work: Callable[[Engine], Awaitable[None]]) -> None:
    async with engine.db.outside() as db:
        if await meta.get(db, name) == request:
            return
    await work(engine)
    async with engine.db.write() as db:
        await meta.put(db, name, request)


async def _rewrite(engine: Engine) -> None:
    async with engine.db.outside() as db:
        await erasure.vacuum(db)


async def _empty_wal(engine: Engine) -> bool:
    for _ in range(20):
        async with engine.db.outside() as db:
            if await erasure.empty_wal(db):
                return True
        await engine.db.pause(0.05)
    return False
