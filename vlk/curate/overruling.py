"""Correcting, revoking and restoring a fact or a lesson. A reference to an earlier revision leads to the latest.

`project` is an agent's own, or None for a person, who may reach any.
"""

from vlk.commands.safety import hazard_in_prose
from vlk.curate import rules, sql
from vlk.curate.naming import candidates, the_one
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts.sql import facts
from vlk.lessons import keeping
from vlk.lessons import sql as lessons
from vlk.lessons.sql import Lesson
from vlk.model import Author, Entry, Fact, Role, State, VlkError
from vlk.refs import Ref, entry_ref, fact_ref
from vlk.revisions.revising import BY_REQUEST, revise
from vlk.revisions.sql import lineage
from vlk.secrets.redact import safe, safe_start
from vlk.timeline.named import known_entries
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries, live
from vlk.tuples import NamedTuple

MAX_STATEMENT = 2000
_MAX_REASON = 1000


class Revoked(NamedTuple):
    ref: Ref
    type: str  # a fact's type, or `lesson`
    project: str
    text: str
    author: Author  # who revoked it; empty if that was done on another machine
    reason: str
    at: float


async def correct(
    engine: Engine, project: str | None, ref: Ref, text: str, author: Author = "person", reason: str = ""
) -> Fact | Entry:
    """Reword it, and put it back in use if it was not. Returns the new revision."""
    async with engine.db.write() as db:
        old, why, now = await _latest(db, project, ref), rules.deed("corrected", author), engine.clock()
        await _check_right(db, old, author)
        if isinstance(old, Fact):
            if author == "agent" and (danger := hazard_in_prose(text)):  # an output may have put it up to this
                raise VlkError(f"That is never taught, since {danger}. Word it otherwise, or revoke the fact.")
            new = old._replace(statement=_statement(text), author=author, origin="", holds=True, status="live")
            return await _revise_fact(db, old, new, why, reason, now)
        lesson = await _lesson(db, old, "corrected")
        return await keeping.reword(db, lesson, keeping.wording(text, author), author, why, ground_of(reason), now)


async def revoke(
    engine: Engine, project: str | None, ref: Ref, author: Author = "person", reason: str = ""
) -> Fact | Entry:
    """Stop a fact, a lesson or an anchor from being told. Returns it as it then is."""
    async with engine.db.write() as db:
        old, now = await _latest(db, project, ref), engine.clock()
        await _check_right(db, old, author)
        if isinstance(old, Entry):
            return await _revoke_entry(db, old, author, reason, now)
        if old.status == "revoked":
            raise VlkError(f"{fact_ref(old.id)} is revoked already. Nothing is left to do.")
        return await _revise_fact(db, old, old._replace(status="revoked"), rules.deed("revoked", author), reason, now)


async def revoke_constraint(engine: Engine, project: str, number: int) -> Entry:
    """Vlk²'s revocation, which reaches any anchor or lesson of the project, whoever wrote it."""
    async with engine.db.write() as db:
        await known_entries(db, project, [number])
        (entry,) = await known_entries(db, project, [await live.latest_revision(db, number)])
        return await _revoke_entry(db, entry, "agent", "", engine.clock())


async def restore(
    engine: Engine, project: str | None, ref: Ref, author: Author = "person", reason: str = ""
) -> Fact | Entry:
    """Put back in use what was revoked, or what Vlk itself stopped telling. Returns the new revision."""
    async with engine.db.write() as db:
        old, why, now = await _latest(db, project, ref), rules.deed("restored", author), engine.clock()
        await _check_right(db, old, author)
        if isinstance(old, Entry):
            lesson = await _lesson(db, old, "restored")
            if keeping.is_in_force(lesson, now):
                raise VlkError(f"{entry_ref(old.id)} is in use already. Nothing is left to do.")
            return await keeping.reword(db, lesson, lesson.text, lesson.author, why, ground_of(reason), now)
        if old.status == "live" and old.holds:
            raise VlkError(f"{fact_ref(old.id)} is in use already. Nothing is left to do.")
        # Undoing a revocation gives back exactly what was there, doubts included.
        source = old.id if old.status == "revoked" else await sql.last_holding(db, old.id)
        new = (await facts.get(db, [source]))[source]._replace(status="live")
        return await _revise_fact(db, old, new, why, reason, now)


async def revoked(engine: Engine, project: str | None, limit: int) -> list[Revoked]:
    """What was revoked and can be restored, the latest first."""
    async with engine.db.read() as db:
        found = [
            Revoked(Ref("entry", it.id), "lesson", it.project, it.text, it.revoked_by, it.revoked_for, it.moved_at)
            for it in await lessons.revoked(db, project, limit)
        ]
        for fact in (await facts.get(db, await sql.revoked_facts(db, project, limit))).values():
            deed, reason = await sql.grounds(db, fact.id)
            about = (Ref("fact", fact.id), fact.type, fact.project, fact.statement)
            found.append(Revoked(*about, rules.doer(deed), "" if reason == BY_REQUEST else reason, fact.created_at))
    return sorted(found, key=lambda each: -each.at)[:limit]


def ground_of(reason: str) -> str:
    """A reason as it is stored."""
    return safe_start(reason, _MAX_REASON).strip() or BY_REQUEST


async def _latest(db: Database, project: str | None, ref: Ref) -> Fact | Entry:
    found = await candidates(db, project, ref)
    told = [each for each in found if isinstance(each, Fact) or each.role in (Role.LESSON, Role.ANCHOR)]
    record = the_one(told or found, project, ref)
    if isinstance(record, Entry):
        return (await known_entries(db, project, [await live.latest_revision(db, record.id)]))[0]
    number = await lineage.latest_revision(db, record.id)
    fact = (await facts.get(db, [number]))[number]
    if fact.status == "forgotten":
        raise VlkError(f"{fact_ref(fact.id)} was forgotten, which is final.")
    return fact


async def _check_right(db: Database, record: Fact | Entry, author: Author) -> None:
    """A lesson or a revocation whose author is unknown may be a person's, and counts as one."""
    if isinstance(record, Fact):
        done_by = rules.doer((await sql.grounds(db, record.id))[0])
        rules.check_right(author, fact_ref(record.id), record.author == "person", "wrote")
        rules.check_right(author, fact_ref(record.id), record.status == "revoked" and done_by != "agent", "revoked")
        rules.check_right(author, fact_ref(record.id), done_by == "person", "restored")
    elif lesson := (await lessons.get(db, [record.id])).get(record.id):
        rules.check_right(author, entry_ref(lesson.id), lesson.author != "agent", "wrote")
        rules.check_right(author, entry_ref(lesson.id), keeping.is_revoked_by_person(lesson), "revoked")


async def _lesson(db: Database, entry: Entry, verb: str) -> Lesson:
    if entry.role is not Role.LESSON:
        raise VlkError(
            f"Only facts and lessons can be {verb}, and the role of {entry_ref(entry.id)} is {entry.role}. "
            "A fact's reference starts with f."
        )
    return (await lessons.get(db, [entry.id]))[entry.id]


def _statement(text: str) -> str:
    if len(text) > MAX_STATEMENT:
        raise VlkError(f"A fact's text has at most {MAX_STATEMENT:,} characters. Shorten it, or keep it as a lesson.")
    if not (statement := " ".join(safe(text).split())):
        raise VlkError("The text is blank. Say what agents should be told, or revoke the fact.")
    return statement


async def _revise_fact(db: Database, old: Fact, new: Fact, why: str, reason: str, now: float) -> Fact:
    number = await facts.add(db, new._replace(revision=old.revision + 1, supersedes=old.id, created_at=now))
    await revise(db, "facts", old.project, old.id, number, why, now, ground_of(reason))
    return (await facts.get(db, [number]))[number]


async def _revoke_entry(db: Database, entry: Entry, author: Author, reason: str, now: float) -> Entry:
    if not await entries.move(db, [entry.id], State.PAST, Reason.REVOKED, now):
        where = "`vlk-core timeline --state future`" if author == "person" else "The fetched context"
        raise VlkError(
            f"Timeline entry {entry.id} is in {entry.temporal_state}, and only a FUTURE constraint can be revoked. "
            f"{where} lists those."
        )
    await entries.set_pinned(db, entry.id, False)
    await lessons.note_revocation(db, entry.id, author, safe_start(reason, _MAX_REASON).strip())
    return entry._replace(temporal_state=State.PAST, pinned=False)
