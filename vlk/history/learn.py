"""Learning from past sessions: their steps go through the engine at their recorded times, and their chat nowhere."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from vlk.capture.observe import observe
from vlk.capture.record import apply
from vlk.db.engine import Engine
from vlk.history import sql
from vlk.history.order import in_time_order
from vlk.history.paths import PastPaths
from vlk.history.places import Places
from vlk.history.transcripts import Finder, Transcript
from vlk.model import Scope, Step
from vlk.text.quote import encodable
from vlk.tuples import NamedTuple

# Of one transaction. Hooks wait for no more than this, and run while the next is being read.
_STEPS_AT_ONCE = 100
_CHARACTERS_AT_ONCE = 4 * 1024 * 1024


class Skip(StrEnum):
    """Why a transcript taught nothing."""

    WATCHED = "seen_by_hooks"
    KNOWN = "already_learned"
    EMPTY = "no_calls"
    ELSEWHERE = "other_project"
    IGNORED = "ignored_project"
    NO_FOLDER = "no_folder"
    NO_RESULTS = "no_results"


@dataclass
class Learned:
    sessions: set[tuple[str, str]] = field(default_factory=set)  # each with its project
    calls: int = 0
    facts: dict[str, int] = field(default_factory=dict)  # new and live, by type
    skipped: Counter[Skip] = field(default_factory=Counter)
    interrupted: bool = False


class Due(NamedTuple):
    transcript: int
    mark: int
    scope: Scope
    step: Step
    at: float


class Learner:
    """One run. What it has committed is whole at any moment, so it may be interrupted, and run again."""

    def __init__(self, engine: Engine, finder: Finder, places: Places, all_projects: bool) -> None:
        self._engine, self._finder, self._places, self._all_projects = engine, finder, places, all_projects
        self._watched_calls: set[int] = set()
        self._paths: dict[str, PastPaths] = defaultdict(PastPaths)  # by project
        self._read: set[int] = set()
        self._taught: set[int] = set()
        self.learned = Learned()

    async def learn(self, transcripts: Sequence[Transcript], progress: Callable[[int, int], None]) -> Learned:
        """`transcripts` come oldest first. `progress` is told how many have been begun, and of how many."""
        async with self._engine.db.read() as db:
            last_fact, watched = await sql.last_fact(db), await sql.watched_sessions(db)
        try:
            chosen = self._choose(transcripts, watched)
            for batch in self._batches(chosen):
                await self._take(batch)
                progress(len(self._read), len(chosen))
            self.learned.skipped.update(self._idle(chosen))
        except KeyboardInterrupt:
            self.learned.interrupted = True
        async with self._engine.db.read() as db:
            self.learned.facts = await sql.facts_after(db, last_fact)
        return self.learned

    def _choose(self, transcripts: Sequence[Transcript], watched: set[str]) -> list[tuple[Transcript, Scope]]:
        chosen: list[tuple[Transcript, Scope]] = []
        unread: list[Transcript] = []
        for transcript in transcripts:
            scope = self._scope_of(transcript)
            if isinstance(scope, Skip):
                self.learned.skipped[scope] += 1
            elif not watched.isdisjoint({scope.session, scope.agent}):
                self.learned.skipped[Skip.WATCHED] += 1
                unread.append(transcript)
            else:
                # It may be a fork of an older session that hooks saw.
                self._watched_calls.update(mark for each in unread for mark, _ in self._finder.steps(each))
                unread.clear()
                chosen.append((transcript, scope))
        return chosen

    def _scope_of(self, transcript: Transcript) -> Scope | Skip:
        heading = transcript.heading
        if not heading.has_results:
            return Skip.NO_RESULTS
        if not os.path.isabs(heading.folder):
            return Skip.NO_FOLDER
        if not (scope := self._places.scope_of(heading)):
            return Skip.IGNORED
        if not (self._all_projects or self._places.is_here(heading)):
            return Skip.ELSEWHERE
        return scope._replace(session=_name(heading.session), host=transcript.host, agent=_name(heading.agent))

    def _batches(self, chosen: list[tuple[Transcript, Scope]]) -> Iterator[list[Due]]:
        starts = [transcript.heading.started or transcript.changed for transcript, _ in chosen]
        batch: list[Due] = []
        size, now = 0, self._engine.clock()
        for index, mark, (step, at, agent) in in_time_order(starts, lambda at: self._finder.steps(chosen[at][0])):
            self._read.add(index)
            if mark not in self._watched_calls:
                batch.append(Due(index, mark, chosen[index][1]._replace(agent=_name(agent)), step, min(at, now)))
                size += len(step.output) + len(step.command)
            if len(batch) == _STEPS_AT_ONCE or size > _CHARACTERS_AT_ONCE:
                yield batch
                batch, size = [], 0
        yield batch

    async def _take(self, batch: list[Due]) -> None:
        engine = self._engine
        async with engine.db.read() as db:
            known = await sql.learned_among(db, (due.mark for due in batch))
        fresh = [(due, observe(due.step, due.scope, engine.settings)) for due in batch if due.mark not in known]
        if not fresh:
            return
        taken = []
        async with engine.db.write() as db:
            for due, seen in fresh:
                if await sql.note_learned(db, due.mark):
                    paths = self._paths[due.scope.project]
                    paths.take_in(seen.outcome)
                    await apply(engine, due.scope, seen, due.at, history=True, existed=paths.exists)
                    taken.append(due)
            await sql.close_sessions(db, (due.scope for due in taken))
        self._taught.update(due.transcript for due in taken)
        self.learned.sessions.update((due.scope.project, due.scope.session) for due in taken)
        self.learned.calls += len(taken)

    def _idle(self, chosen: list[tuple[Transcript, Scope]]) -> Iterator[Skip]:
        for index, (transcript, _) in enumerate(chosen):
            if index in self._taught:
                continue
            if index in self._read:
                yield Skip.KNOWN
            elif transcript.name not in self._finder.faults:
                yield Skip.EMPTY


def _name(text: str) -> str:
    return encodable(text[:200])
