"""Reading the hosts' transcript files into the memory, and ending their sessions."""

import os
import time

from vlk.capture import writing
from vlk.capture.cursor import Batch, read_on
from vlk.capture.delivery import Delivery, size_of
from vlk.capture.observe import Observation, observe
from vlk.capture.record import note_gap
from vlk.capture.rules import overtaken
from vlk.capture.spool import FOREVER
from vlk.capture.sql import events, transcripts
from vlk.capture.sql.transcripts import Transcript
from vlk.capture.storable import episode_of
from vlk.db.engine import Engine
from vlk.episodes.sql import episodes, marks
from vlk.hosts.calls import rooted
from vlk.hosts.records import Record, steps_in
from vlk.hosts.registry import host_named
from vlk.model import Episode, Step
from vlk.projects.checkouts import Checkout
from vlk.projects.scope import ignored_until, is_ignored
from vlk.settings import Settings
from vlk.timeline.sql import sessions


async def scan(engine: Engine, path: str, deadline: float = FOREVER) -> None:
    """Read a registered file to its last complete line, or until the monotonic clock reaches `deadline`."""
    while await _scan_batch(engine, path) and time.monotonic() < deadline:
        await engine.db.breathe()


async def scan_session(engine: Engine, session: str, deadline: float = FOREVER) -> None:
    async with engine.db.read() as db:
        paths = await transcripts.paths_of(db, session)
    for path in paths:
        if time.monotonic() < deadline:
            await scan(engine, path, deadline)


async def end_session(engine: Engine, session: str) -> bool:
    """Adopt a session into main. Returns whether it was open."""
    async with engine.db.write() as db:
        projects = await events.end_session(db, session, engine.clock())
        for project in projects:
            await episodes.adopt(db, project, session)
        for path in await transcripts.paths_of(db, session):
            if (transcript := await transcripts.get(db, path)) and size_of(path) > transcript.cursor.position:
                await transcripts.advance(db, path, transcript.cursor, behind=True)
    return bool(projects)


async def _scan_batch(engine: Engine, path: str) -> bool:
    """Commit the next records together with the cursor. Returns whether there may be more."""
    db = engine.db
    async with db.read():
        transcript = await transcripts.get(db, path)
    if transcript is None or is_ignored(_place_of(transcript)):
        return False
    scope, batch = transcript.scope, await db.offload(_read, transcript)
    if batch.cursor == transcript.cursor and not transcript.behind:
        return False
    batch = _own_part(batch, transcript)
    steps = steps_in(batch.live) if host_named(scope.host).counts_transcript else []
    counted = set[str]()
    if steps:
        async with db.read():
            counted = await events.counted_calls(db, scope.session, [step.call_id for step in steps])
    missed = overtaken(steps, counted)
    steps = [step for step in steps if step.call_id not in counted]
    observations, records = await db.offload(_prepare, transcript, batch, steps, engine.settings)
    async with db.write():
        latest, now = await transcripts.get(db, path), engine.clock()
        if latest is None or latest.cursor != transcript.cursor:
            return True  # another process has read these lines
        forgotten = await marks.forgotten_among(db, scope, records)
        observations = tuple(seen for seen in observations if seen.call_id not in forgotten)
        await _write_steps(engine, Delivery("pause", scope, now, observations), missed)
        await writing.write(engine, Delivery("pause", scope, now, episodes=records))
        await transcripts.advance(db, path, batch.cursor, batch.more)
        if latest.ended:  # lines that come late do not reopen a session
            await events.end_session(db, scope.session, now)
            await episodes.adopt(db, scope.project, scope.session)
        elif batch.live:
            await sessions.touch(db, scope, now)
    return batch.more


def _read(transcript: Transcript) -> Batch:
    parse = host_named(transcript.scope.host).transcript.parse
    try:
        if os.path.isfile(transcript.path):  # opening a pipe would wait for ever
            with open(transcript.path, "rb") as file:
                return read_on(file, transcript.cursor, parse)
    except OSError:
        pass  # the host may be replacing it, and the cursor loses nothing by waiting
    return Batch(transcript.cursor, [], [], more=False)


async def _write_steps(engine: Engine, delivery: Delivery, missed: set[str]) -> None:
    """A transcript has its steps in order, so they are placed by it and not by the time."""
    db, scope = engine.db, delivery.scope
    for seen in await writing.uncounted(engine, delivery):
        position, late = await events.position(db, scope), seen.call_id in missed
        await writing.write_step(engine, scope, seen, delivery.at, late)
        if not late:  # a hook that brings the rest of this batch joins it
            await events.save_position(db, scope, position._replace(batch=seen.batch))
        elif writing.effect_of(seen) in ("passed", "changed"):
            await note_gap(db, scope, delivery.at)


def _place_of(transcript: Transcript) -> Checkout:
    return Checkout(transcript.scope.worktree, project=transcript.scope.project)


def _own_part(batch: Batch, transcript: Transcript) -> Batch:
    """Less what a fork copied from its parent, and what was done in a project while it was ignored."""
    folders = {record.step.folder for record in batch.records if record.step}
    barred = {folder for folder in folders if is_ignored(Checkout(folder))}
    start = max(transcript.forked_at, ignored_until(_place_of(transcript)))

    def is_own(record: Record) -> bool:
        is_earlier = 0 < record.at < start
        return not is_earlier and not (record.step and record.step.folder in barred)

    return batch._replace(records=[*filter(is_own, batch.records)], live=[*filter(is_own, batch.live)])


def _prepare(
    transcript: Transcript, batch: Batch, steps: list[Step], settings: Settings
) -> tuple[tuple[Observation, ...], tuple[Episode, ...]]:
    kept = batch.records if transcript.keep and settings.capture_transcripts else []
    return (
        tuple(observe(rooted(step, transcript.folder), transcript.scope, settings) for step in steps),
        tuple(episode_of(record, transcript.scope) for record in kept),
    )
