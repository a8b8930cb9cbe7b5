"""Forgetting on request: choose what goes, erase it with every copy of its text, and keep it from coming back."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress

from vlk.capture import spool
from vlk.capture.scan import scan
from vlk.capture.sql import transcripts
from vlk.curate.naming import named
from vlk.db import legacy
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.episodes.sql import episodes, marks
from vlk.facts.sql import facts
from vlk.forget import files, tracing
from vlk.forget.rules import SHORTEST, TELLING, Passages, lines_of, spellings
from vlk.forget.scrubbing import request_scrub, scrub
from vlk.forget.sql import copies, records, working
from vlk.forget.sql.copies import Within
from vlk.forget.tracing import Selection
from vlk.model import DAY, EVERY_PROJECT, Entry, Fact, Role, State, StoreError, VlkError
from vlk.refs import Ref
from vlk.text.quote import quote
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries

__all__ = ["Selection", "erase", "forget", "scrub"]

_BATCH = 500


async def select(engine: Engine, project: str | None, refs: Iterable[Ref]) -> Selection:
    """Facts and entries. `project` is an agent's own, or None for a person, who may reach any."""
    await _catch_up(engine)
    async with engine.db.read() as db:
        found = [await named(db, project, ref) for ref in refs]
        fact_ids = [each.id for each in found if isinstance(each, Fact)]
        return await tracing.trace_records(db, [each.id for each in found if isinstance(each, Entry)], fact_ids)


async def select_entries(engine: Engine, project: str | None, ids: Iterable[int]) -> Selection:
    return await select(engine, project, [Ref("entry", number) for number in ids])


async def select_episode(engine: Engine, project: str, episode_id: str) -> Selection:
    async with engine.db.outside() as db:
        entry = await episodes.entry_of_episode(db, project, episode_id)
    if entry is None:
        raise VlkError(f"There is no episode {episode_id[:80]} in this project. Recall shows episodes with their ids.")
    return await select_entries(engine, project, [entry])


async def select_scope(engine: Engine, project: str | None, session: str | None) -> Selection:
    """A session, in one project or wherever it is; or, with no session, a whole project."""
    await _catch_up(engine)
    async with engine.db.read() as db:
        if session is not None:
            return await tracing.trace_session(db, project, session)
        if project is None:
            raise VlkError("Name a session or a project to forget.")
        return await tracing.trace_project(db, project)


async def select_matching(engine: Engine, text: str) -> Selection:
    await _catch_up(engine)
    async with engine.db.read() as db:
        return await tracing.trace_text(db, text)


async def _catch_up(engine: Engine) -> None:
    """Take in all that is on its way, so that it is found now and does not arrive afterwards."""
    await spool.drain(engine)
    async with engine.db.read() as db:
        followed = await transcripts.followed(db, ended_after=engine.clock() - DAY)
    for transcript in followed:
        await scan(engine, transcript.path)


async def lookalikes(engine: Engine, project: str | None, selection: Selection) -> list[int]:
    """The entries that stay although they show a failure of the selection's, amid text of their own."""
    failures = Passages(lines_of(selection.failures))
    async with engine.db.read() as db:
        found = await copies.entries_quoting(db, failures, list(Role), Within(None if project is None else [project]))
    return sorted(found - selection.entries)


async def forget(engine: Engine, selection: Selection, show: Callable[[int, int], None] = lambda *_: None) -> bool:
    """Erase the selection. Returns whether its bytes are gone already; if not, the next cycle sees to them."""
    # Copies go first. Were this cut short, the sources that are left would lead to the rest.
    async with engine.db.write() as db:
        passages = await _erase_copies(db, selection)
    ids = sorted(selection.entries)
    for start in range(0, len(ids), _BATCH):
        await engine.db.breathe()
        async with engine.db.write() as db:
            await _erase_entries(db, ids[start : start + _BATCH], selection, engine.clock())
        show(start, len(ids))
    await engine.db.offload(files.clear, engine.db.location.path, passages, selection.text)
    with suppress(StoreError):
        return await scrub(engine)
    return False


async def erase(db: Database, selection: Selection, now: float) -> None:
    """Erase a few records inside the caller's write, as a tombstone from elsewhere asks. `scrub` must follow."""
    await _erase_copies(db, selection)
    await _erase_entries(db, sorted(selection.entries), selection, now)


async def _erase_copies(db: Database, selection: Selection) -> Passages:
    """Erase the selection's facts, and what anchors, logs and working state quote. Returns the passages."""
    owners = await records.owners(db, selection.entries)
    sessions = {session for _, session in owners} | await copies.witnesses(db, selection.facts)
    passages = Passages(())
    if selection.is_scope:
        await working.clear_scope(db, selection.project, selection.session)
        sessions.add(selection.session or "")
    if not selection.is_whole_project:
        passages, quoting = await _clear_quotations(db, selection, {project for project, _ in owners})
        sessions |= quoting
    await marks.add(db, [marks.of_call(*call) for call in await working.latest_calls(db, sessions)])
    await legacy.cut_out(db, spellings(selection.text) if selection.text else await _adopted_texts(db, selection))
    await working.clear_telling_of(db, selection.facts)
    await records.forget_facts(db, selection.facts)
    await working.clear_orphans(db)
    await request_scrub(db)
    return passages


async def _clear_quotations(db: Database, selection: Selection, projects: set[str]) -> tuple[Passages, set[str]]:
    """Returns the passages that were looked for, and the sessions whose working state had one."""
    gone = list((await facts.get(db, selection.facts)).values())
    projects = projects | {fact.project for fact in gone} | set(filter(None, [selection.project]))
    within = Within(None if selection.text else tracing.projects_of(projects))
    texts = {*selection.passages, *await records.lesson_texts(db, selection.entries)}
    texts |= await tracing.remedies_of(db, gone)
    paths = {change.path for fact in gone for change in fact.changes}
    fragments = [selection.text] if selection.text else []
    passages = Passages(texts | selection.incidental, fragments)
    sessions = await working.clear_quoting(db, passages, within, own=False)
    sessions |= await working.clear_quoting(db, Passages(texts, fragments), within, own=True)
    await _strip_anchors(db, Passages(texts | paths | selection.incidental, fragments), within)
    await _trim(db, selection.trimmed, Passages(lines_of(texts, SHORTEST)))
    return passages, sessions


async def _strip_anchors(db: Database, passages: Passages, within: Within) -> None:
    """An anchor that tells of a forgotten fix or attempt keeps just its count and its failure."""
    found = await copies.entries_quoting(db, passages, [Role.ANCHOR], within)
    for anchor in (await entries.get(db, found)).values():
        heading = (anchor.learning_summary or "").partition("\n")[0]
        kept = [] if passages.are_in(heading) else [heading]
        await records.set_notice(db, anchor.id, "\n".join([*kept, quote(anchor.raw_log.partition("\n")[0])]))


async def _trim(db: Database, ids: Collection[int], passages: Passages) -> None:
    def trimmed(text: str | None) -> str | None:
        return text and "\n".join("…" if passages.are_in(line) else line for line in text.split("\n"))

    for number, *texts in await records.contents(db, ids):
        await records.set_content(db, number, [trimmed(text) for text in texts])


async def _erase_entries(db: Database, ids: list[int], selection: Selection, now: float) -> None:
    chat = [each for each in (await episodes.get(db, ids)).values() if each.role is Role.TRANSCRIPT]
    await marks.add(db, [marks.of_record(each.episode) for each in chat])
    if not selection.is_scope:  # it was chosen for what it says
        await marks.add(db, [marks.of_text(each.episode.text) for each in chat])
    await working.clear_pointing_at(db, ids)
    await working.clear_orphans(db)
    await records.detach(db, ids)
    await entries.move(db, ids, State.PURGED, Reason.FORGOTTEN, now)
    await request_scrub(db)


async def _adopted_texts(db: Database, selection: Selection) -> set[str]:
    """What the Rust Vlk may have copied from these entries into its own facts."""
    chosen = (await entries.get(db, sorted(selection.entries)[:_BATCH])).values()
    texts = [entry.learning_summary or entry.raw_log for entry in chosen if entry.project == EVERY_PROJECT]
    return {text for text in (*texts, *selection.failures) if len(text) >= TELLING}
