"""`trust`: taking in the entries of the shared file that a person has seen."""

from collections.abc import Iterable

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts import beliefs
from vlk.facts.sql import facts
from vlk.lessons import keeping
from vlk.lessons import sql as lessons
from vlk.model import SHARED_FILE, Fact, Scope, State, VlkError
from vlk.refs import Ref
from vlk.revisions.sql import lineage
from vlk.text.counts import counted
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.trust import reading, rules, sql
from vlk.trust.rules import Shared
from vlk.tuples import NamedTuple


class Gone(NamedTuple):
    """A record in use whose entry has left the file, or was changed there."""

    digest: str
    ref: Ref
    text: str


class Offer(NamedTuple):
    """What trusting the file would change."""

    new: list[Shared]
    gone: list[Gone]
    held: list[str]  # the digest of each entry in the file
    edition: str


async def offer(engine: Engine, scope: Scope) -> Offer | None:
    """None if there is no file, and nothing in use came from one. Raises VlkError for a bad file."""
    text = reading.read(scope.worktree)
    held = {entry.digest: entry for entry in reading.entries_in(text) if not entry.has_expired(engine.clock())}
    async with engine.db.read() as db:
        trusted = await sql.trusted(db, scope.project)
        left = {digest: ref for digest, ref in trusted.items() if ref and digest not in held}
        gone = [Gone(digest, ref, told) for digest, ref in left.items() if (told := await _told_from_file(db, ref))]
    if text is None and not gone:
        return None
    new = [entry for digest, entry in held.items() if digest not in trusted]
    return Offer(new, gone, list(held), reading.edition(text))


async def warning(engine: Engine, scope: Scope) -> str:
    """What `status` says of the file, if anything. It quotes none of it."""
    try:
        found = await offer(engine, scope)
    except VlkError:
        return f"{SHARED_FILE} is here, but cannot be used. `vlk-core trust` says why."
    if found is None:
        return ""
    if found.new:
        waiting = counted(len(found.new), "untrusted entry", "untrusted entries")
        return f"{SHARED_FILE} has {waiting}, which agents are not told. `vlk-core trust` shows them."
    if found.gone:
        lost = counted(len(found.gone), "entry", "entries")
        return f"{SHARED_FILE} has lost {lost} that you had trusted, which agents here are not told."
    return ""


async def trust(engine: Engine, scope: Scope, seen: Offer) -> None:
    """Take in exactly what was shown, whatever the file says by now."""
    now = engine.clock()
    async with engine.db.write() as db:
        for digest, ref, _ in seen.gone:
            await sql.distrust(db, scope.project, digest)
            if ref.kind == "fact":
                await lineage.set_status(db, ref.id, "retired")
            else:
                await entries.move(db, [ref.id], State.PAST, Reason.SUPERSEDED, now)
        for entry in seen.new:
            take = _take_lesson if entry.type == "lesson" else _take_fact
            await sql.trust(db, scope.project, entry.digest, await take(db, scope, entry, now), entry.once)
        await sql.note_edition(db, scope.project, seen.held, seen.edition)


async def stand_for(engine: Engine, entry_ids: Iterable[int], fact_ids: Iterable[int]) -> bool:
    """Whether one of these records has been in a shared file."""
    async with engine.db.outside() as db:
        return await sql.any_trusted(db, entry_ids, fact_ids)


async def _told_from_file(db: Database, ref: Ref) -> str:
    """The record's text, if it is in use and came from the file."""
    if ref.kind == "fact":
        fact = (await facts.get(db, [ref.id]))[ref.id]
        return fact.statement if (fact.origin, fact.status) == (SHARED_FILE, "live") else ""
    lesson = (await lessons.get(db, [ref.id]))[ref.id]
    return lesson.text if (lesson.origin, lesson.state) == (SHARED_FILE, State.FUTURE) else ""


async def _take_lesson(db: Database, scope: Scope, entry: Shared, now: float) -> Ref:
    draft = keeping.draft_of(entry.text, "agent" if entry.by == "agent" else "", entry.expires)
    for known in await lessons.on_topic(db, scope.project, draft.fingerprint or ""):
        stands = keeping.is_in_force(known, now) and not known.private
        if known.text == entry.text and (stands or known.revoked_by == "person"):
            return Ref("entry", known.id)
    lesson = await entries.add(db, scope, draft._replace(origin=SHARED_FILE), now)
    await keeping.find_opposition(db, scope, lesson, entry.text, now)
    return Ref("entry", lesson)


async def _take_fact(db: Database, scope: Scope, entry: Shared, now: float) -> Ref:
    new = rules.fact_of(entry, scope.project, now)
    known = next((fact for fact in await sql.know_how(db, scope.project) if _is_about(fact, entry)), None)
    if known is None:
        return Ref("fact", await facts.add(db, new))
    is_decided_here = known.status == "revoked" or known.author == "person"
    is_briefed = rules.is_confirmed(known) or known.origin == SHARED_FILE
    adds_nothing = entry.once or (is_briefed and known.statement == new.statement)
    if is_decided_here or adds_nothing:
        return Ref("fact", known.id)
    revision = new._replace(id=known.id, revision=known.revision, line=known.line)
    return Ref("fact", await beliefs.revise(db, revision, "the shared file has it too", now, SHARED_FILE))


def _is_about(fact: Fact, entry: Shared) -> bool:
    return fact.type == entry.type and entry.is_about(entry._replace(rule=fact.rule))
