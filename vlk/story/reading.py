"""Putting a session's story together from its entries, verdicts and tellings."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from vlk.browse import views
from vlk.browse.sql.beliefs import revisions
from vlk.browse.sql.listing import Item, items
from vlk.browse.sql.totals import Session
from vlk.db.database import Database, Row
from vlk.db.engine import Engine
from vlk.facts.sql import facts
from vlk.hosts.calls import decoded
from vlk.loops.rules.streak import RunEvent
from vlk.loops.sql import showings
from vlk.loops.sql.showings import Judged
from vlk.model import Fact, Role
from vlk.story import chat, rules, sql
from vlk.story.chat import Message
from vlk.story.rules import Ending, Said, Scene, SceneKind
from vlk.story.sql import Trouble
from vlk.tuples import NamedTuple

ENTRIES_A_PAGE = 150

_ENDINGS = {RunEvent.PASSED: Ending.PASSED, RunEvent.CLEARED: Ending.CLEARED, RunEvent.REPLACED: Ending.REPLACED}
_KINDS: dict[str, SceneKind] = {Role.LOG: "log", Role.ANCHOR: "loop", Role.LESSON: "lesson", Role.EPISODE: "note"}
_FOREVER = float("inf")


class Synopsis(NamedTuple):
    session: Session
    title: str  # empty if the session holds nothing to name it by
    calls: int
    is_learned: bool
    troubles: list[tuple[Trouble, Ending]]

    @property
    def overcome(self) -> int:
        return sum(ending.is_overcome for _, ending in self.troubles)


class Story(NamedTuple):
    scenes: list[Scene]
    more_after: int | None  # the place that the next page follows


async def synopses(engine: Engine, sessions: Iterable[Session]) -> list[Synopsis]:
    async def read(db: Database) -> list[Synopsis]:
        return [await _synopsis(db, session) for session in sessions]

    async with engine.db.read() as db:
        return await db.together(read)


async def _synopsis(db: Database, session: Session) -> Synopsis:
    name = (session.project, session.id)
    troubles = [(each, _ending(each)) for each in await sql.troubles(db, *name)]
    return Synopsis(session, await _title(db, *name), *await sql.calls(db, *name), troubles)


def _ending(trouble: Trouble) -> Ending:
    if trouble.event == RunEvent.PASSED and chat.call_of(trouble.command).kind != "command":
        return Ending.WORKED
    return _ENDINGS.get(RunEvent(trouble.event), Ending.AVOIDED if trouble.was_avoided else Ending.UNSEEN)


async def titles(engine: Engine, sessions: Iterable[tuple[str, str]]) -> dict[tuple[str, str], str]:
    """By each session's project and id."""

    async def read(db: Database) -> dict[tuple[str, str], str]:
        return {name: await _title(db, *name) for name in set(sessions)}

    async with engine.db.read() as db:
        return await db.together(read)


async def _title(db: Database, project: str, session: str) -> str:
    opening = await sql.opening(db, project, session)
    prompts = (chat.message_of("user", row["text"]).text for row in opening if row["role"] == Role.TRANSCRIPT)
    prompt = next(filter(None, map(chat.title_of, prompts)), "")
    if found := rules.title(session, prompt, await sql.edited(db, project, session)):
        return found
    first = await items(db, [row["id"] for row in opening if row["role"] != Role.TRANSCRIPT][:1])
    return "".join(chat.shortened(views.headline(item)) for item in first)


async def story(engine: Engine, project: str, session: str, after: int = 0) -> Story:
    """A page of it, from the entry that follows a place in the session's order."""
    async with engine.db.read() as db:
        rows = await sql.entries(db, project, session, after, ENTRIES_A_PAGE + 1)
        rows, following = rows[:ENTRIES_A_PAGE], rows[ENTRIES_A_PAGE:]
        others = await items(db, (row["id"] for row in rows if row["role"] != Role.TRANSCRIPT))
        verdicts = await showings.of_entries(db, session, (item.id for item in others))
        start = rows[0]["at"] if after and rows else -_FOREVER
        end = following[0]["at"] if following else _FOREVER
        told = await _told(db, await sql.tellings(db, project, session, start, end), verdicts)
    records = [_record(row) for row in rows if row["role"] == Role.TRANSCRIPT]
    unjudged = _unjudged(others, {row["id"]: row for row in rows}, verdicts)
    scenes = rules.woven(records, [*told, *runs(verdicts), *unjudged])
    return Story(scenes, rows[-1]["sequence_order"] if following else None)


def runs(verdicts: Sequence[Judged]) -> Iterator[Scene]:
    """A scene for each call, with its verdict on each diagnostic."""
    for (at, call, command, agent), group in groupby(verdicts, lambda v: (v.at, v.call_id, v.command, v.agent)):
        distinct = {verdict.diagnostic: verdict for verdict in reversed(list(group))}  # agents may share one
        yield Scene("run", at, list(distinct.values())[::-1], call, command, agent=agent)


async def messages(engine: Engine, entries: Iterable[Item]) -> dict[int, Message]:
    """The readable form of those that are transcript records."""
    records = {item.id: item.raw_log for item in entries if item.role is Role.TRANSCRIPT}
    async with engine.db.read() as db:
        speakers = await sql.speakers(db, records)
    return {number: chat.message_of(speakers.get(number, ""), text) for number, text in records.items()}


def _record(row: Row) -> Scene:
    message = chat.message_of(str(row["speaker"]), row["text"])
    kind: SceneKind = message.kind if message.kind in ("prompt", "reply") else "calls"
    call = str(row["source"]).rpartition("#")[2]
    return Scene(kind, row["at"], [Said(row["id"], message)], call, message.title)


def _unjudged(entries: Iterable[Item], rows: dict[int, Row], verdicts: Sequence[Judged]) -> Iterator[Scene]:
    """Lessons and notes, and the logs and loops that have no verdicts, as an import's have none."""
    judged = {number for verdict in verdicts for number in (verdict.timeline_id, verdict.anchor)}
    for item in entries:
        if item.id not in judged:
            command = str(decoded(rows[item.id]["tool_payload"]).get("command", ""))
            yield Scene(_KINDS[item.role], rows[item.id]["at"], [item], command=command)


async def _told(db: Database, tellings: Sequence[sql.Telling], verdicts: Sequence[Judged]) -> list[Scene]:
    """Less what was said at a failure, which its verdict holds word for word."""
    spoken = {(verdict.at, verdict.agent) for verdict in verdicts if verdict.said}
    kept = [each for each in tellings if each.occasion == "briefing" or (each.at, each.agent) not in spoken]
    latest = await facts.get(db, {number for each in kept for number in each.facts})
    return [
        Scene("told", at, [await _as_told(db, latest[number], at) for number in told], detail=occasion, agent=agent)
        for at, occasion, agent, told in kept
    ]


async def _as_told(db: Database, fact: Fact, at: float) -> Fact:
    """A telling moves on with its fact's revisions, so this goes back to the one of its time."""
    if fact.created_at <= at or not fact.supersedes:
        return fact
    earlier = [each for each in await revisions(db, fact.id) if each.created_at <= at]
    return earlier[-1] if earlier else fact
