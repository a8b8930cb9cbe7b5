"""The Python API, for people who write their own agent. Import its names from `vlk`."""

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import date
from typing import get_args, overload

from vlk import settings as configuration
from vlk.advice import briefing, context
from vlk.browse import views
from vlk.capture import record
from vlk.capture.record import Recorded
from vlk.db.engine import Engine
from vlk.db.locate import locate
from vlk.db.threaded import ThreadedDatabase
from vlk.episodes import storing as episodes
from vlk.lessons import keeping as lessons
from vlk.model import Entry, Episode, Fact, FactType, Scope, Step, Tool, VlkError
from vlk.projects.scope import Off, scope_of
from vlk.recall import search
from vlk.recall import stages as recall
from vlk.recall.stages import Recalled
from vlk.settings import MEMORY, Location
from vlk.text.moments import moment
from vlk.timeline.sql import sessions
from vlk.upkeep.cycle import consolidate

When = date | str | None  # a date or datetime, or text such as "7d" and "2026-12-24"


class Memory:
    """One session's view of a memory. Get one from `open_memory`. Its methods raise `VlkError`."""

    def __init__(self, engine: Engine, scope: Scope) -> None:
        self._open_engine: Engine | None = engine
        self._scope = scope

    @property
    def _engine(self) -> Engine:
        # The database would open again, and its thread would then keep the program from ever ending.
        if self._open_engine is None:
            raise VlkError("This memory is closed. Use it inside its `async with vlk.open_memory(...)` block.")
        return self._open_engine

    async def record(
        self, raw_log: str, *, command: str = "", exit_code: int | None = None, file_context: str | None = None
    ) -> Recorded:
        """Record a failure or a state. With `exit_code=0` and no failure in the log, report a pass."""
        step = _checked(Step(command, raw_log, exit_code))
        return await record.record_state(self._engine, self._scope, step, file_context)

    async def record_step(self, step: Step) -> Recorded:
        """Take in any tool call, edits and passes included. Only a failure becomes an entry."""
        return await record.record_step(self._engine, self._scope, _checked(step))

    async def fetch_context(self) -> str:
        """The constraints in force and the open failures, within the token budget."""
        return await context.fetch_context(self._engine, self._scope)

    async def brief(self, *, compacted: bool = False) -> str:
        """What to tell the agent at its start, or once its context was `compacted`. Later, only what has changed."""
        audience = briefing.Audience(self._scope, (), self._engine.settings.token_budget)
        tell = briefing.after_compaction if compacted else briefing.at_start
        async with self._engine.db.write() as db:
            await sessions.touch(db, self._scope, self._engine.clock())
            return await tell(db, audience, self._engine.clock())

    async def facts(self, query: str = "", *, type: FactType | None = None, limit: int = 20) -> list[Fact]:
        """The live facts of the project and of this machine that have every word of the query."""
        if limit < 1:
            raise VlkError(f"limit is {limit}. Ask for at least 1.")
        if type not in (None, *get_args(FactType)):
            raise VlkError(f"type is {type!r}. Give one of {', '.join(get_args(FactType))}.")
        found = await views.facts(self._engine, self._scope.project, limit, query=query, type=type)
        return [belief.fact for belief in found]

    @overload
    async def search(
        self, query: str, *, limit: int = ..., all_projects: bool = ..., since: When = ..., until: When = ...
    ) -> list[Entry]: ...

    @overload
    async def search(
        self,
        query: str,
        *,
        kinds: Sequence[str],
        limit: int = ...,
        all_projects: bool = ...,
        since: When = ...,
        until: When = ...,
    ) -> list[Entry | Fact]: ...

    async def search(
        self,
        query: str,
        *,
        kinds: Sequence[str] = (),
        limit: int = 20,
        all_projects: bool = False,
        since: When = None,
        until: When = None,
    ) -> list[Entry] | list[Entry | Fact]:
        """The best matches first, of what was made from `since` on and before `until`.

        `kinds` are `fact`, `lesson`, `loop`, `log`, `episode`, `chat` or `all`. Facts and chat come only if asked for.
        """
        if limit < 1:
            raise VlkError(f"limit is {limit}. Ask for at least 1.")
        chosen = search.kinds_named([kinds] if isinstance(kinds, str) else kinds)
        start, end = (moment(str(when), self._engine.clock()) if when else None for when in (since, until))
        return await search.search(
            self._engine, self._scope, query, limit, all_projects, kinds=chosen, since=start, until=end
        )

    async def remember(
        self,
        text: str,
        *,
        source: str = "",
        revision: str = "",
        outcome: str = "pending",
        cues: Sequence[str] = (),
        proposition: str | None = None,
        polarity: str | None = None,
        supersedes: str | None = None,
        metadata: dict[str, object] | None = None,
    ) -> str:
        """Store an observation exactly as given, and return its episode id. Storing it again changes nothing.

        The source is `user` and the revision `1`, unless given; a correction takes its original's source and the next.
        """
        words = (cues,) if isinstance(cues, str) else tuple(cues)
        episode = Episode(text, source, revision, outcome, words, proposition, polarity, supersedes, metadata)
        episode = await episodes.with_defaults(self._engine, self._scope, episode)
        return (await episodes.store_episode(self._engine, self._scope, episode)).episode_id

    async def recall(self, query: str, *, limit: int = 5, all_projects: bool = False) -> list[Recalled]:
        """Episodes and past conversation, the best match first. A disputed claim has the verdict `conflict`."""
        if limit < 1:
            raise VlkError(f"limit is {limit}. Ask for at least 1.")
        _, page = await recall.recall(self._engine, self._scope, query, limit, all_projects=all_projects)
        return page.memories

    async def time_travel(self, learning: str, *, targets: Sequence[int] = (), excerpt: str = "") -> int:
        """Keep a lesson, and return its timeline id. With `targets`, they go to PAST and `excerpt` is the evidence."""
        return (await lessons.time_travel(self._engine, self._scope, learning, targets, excerpt, not targets)).lesson

    async def consolidate(self) -> None:
        """Run one cycle. Call it now and then if no server is running on this database."""
        if error := (await consolidate(self._engine)).error:
            raise VlkError(error)


def _checked(step: Step) -> Step:
    """Steps are often built straight from `subprocess` or a model's tool call, whose values differ from these."""
    if not isinstance(step.command, str) or not isinstance(step.output, str):
        raise VlkError("A step's command and output must be str. Join a list of arguments, and decode bytes.")
    if not isinstance(step.exit_code, int | None):
        raise VlkError("A step's exit_code must be an int, or None if it is unknown.")
    if step.tool not in get_args(Tool):
        raise VlkError(f"A step's tool is {step.tool!r}. Use one of: {', '.join(get_args(Tool))}.")
    return step._replace(folder=os.fspath(step.folder), edits=tuple(step.edits))


@asynccontextmanager
async def open_memory(
    database: str | os.PathLike[str] | None = None,
    *,
    session_id: str = "",
    project: str | None = None,
    folder: str | os.PathLike[str] = "",
) -> AsyncIterator[Memory]:
    """Open a memory, by default the one that `vlk-core` uses, for the project of the working folder.

    `session_id` names one run of your agent. As with a host's session, its lessons and fixes serve later ones.
    """
    settings = configuration.load({"database": database and os.fspath(database), "project": project})
    try:
        scope = scope_of(settings, os.fspath(folder), session_id, host="python" if session_id else "")
        db = ThreadedDatabase(locate(settings)[0])
    except Off:  # the program goes on, with a memory that starts empty and ends with it
        scope, db = Scope("off"), ThreadedDatabase(Location(MEMORY))
    memory = Memory(Engine(db, settings), scope)
    try:
        async with db.outside():  # a bad file is reported here, not at the first call
            pass
        yield memory
    finally:
        memory._open_engine = None
        await db.close()
