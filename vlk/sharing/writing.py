"""`share`: bringing the shared file up to date with what the project knows here."""

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts.sql import facts
from vlk.lessons import sql as lessons
from vlk.lessons.sql import Lesson
from vlk.model import SHARED_FILE, Author, Fact, Scope, State, VlkError
from vlk.refs import Ref
from vlk.revisions.sql.lineage import latest_revision
from vlk.sharing import file
from vlk.team.folders import Folders
from vlk.timeline.rules.transitions import Reason
from vlk.trust import reading, rules, sql
from vlk.trust.rules import Shared, SharedType
from vlk.tuples import NamedTuple


class Written(NamedTuple):
    entries: list[Shared]  # all that the file now has
    added: int
    removed: int
    withheld: dict[Ref, str]  # each with the reason


async def share(engine: Engine, scope: Scope) -> Written:
    """Add what is missing, and remove what was revoked, reworded or forgotten here. Others' entries stay."""
    text, now = reading.read(scope.worktree), engine.clock()
    held = reading.entries_in(text)
    async with engine.db.write() as db:
        trusted = await sql.trusted(db, scope.project)
        ended = {it.digest for it in held if it.has_expired(now) or await _has_ended(db, trusted.get(it.digest))}
        known = [fact for fact in await sql.know_how(db, scope.project) if fact.status == "live"]
        offers, withheld = _offers([*await lessons.in_force(db, scope.project, now), *known], scope)
        ended |= {it.digest for it in held if it.once and it._replace(once=False) in offers.values()}  # met again
        kept = list({entry.digest: entry for entry in held if entry.digest not in ended}.values())
        added: list[Shared] = []
        for ref, entry in offers.items():
            is_new = not any(entry.is_about(other) for other in (*kept, *added))
            if is_new:
                added.append(entry)
            if is_new or entry in kept:
                await sql.trust(db, scope.project, entry.digest, ref, entry.once)
        if added or ended:
            edited = file.edited(text, ended, added)
            _check_size(edited)
            file.write(scope.worktree, edited)
            await sql.note_edition(db, scope.project, [it.digest for it in (*kept, *added)], reading.edition(edited))
    return Written([*kept, *added], len(added), len(ended), withheld)


async def _has_ended(db: Database, ref: Ref | None) -> bool:
    """Whether it was withdrawn here. Falling out of use on one machine says nothing about the others."""
    if ref is None:
        return False
    if ref.kind == "fact":
        (latest,) = (await facts.get(db, [await latest_revision(db, ref.id)])).values()
        return latest.id != ref.id or not latest.holds or latest.status not in ("live", "retired")
    lesson = (await lessons.get(db, [ref.id]))[ref.id]
    return lesson.state is not State.FUTURE and lesson.reason != Reason.OVER_BUDGET


def _offers(records: list[Lesson | Fact], scope: Scope) -> tuple[dict[Ref, Shared], dict[Ref, str]]:
    """What came from the file is not offered to it: if it is missing there, someone took it out."""
    offers, withheld, folders = {}, {}, Folders.here([scope.worktree])
    for record in records:
        if record.origin == SHARED_FILE:
            continue
        try:
            if isinstance(record, Fact):
                ref = Ref("fact", record.id)
                offers[ref] = _of_fact(record, folders)
            else:
                ref = Ref("entry", record.id)
                offers[ref] = _of_lesson(record, folders)
        except VlkError as error:
            withheld[ref] = str(error)
    return offers, withheld


def _of_lesson(lesson: Lesson, folders: Folders) -> Shared:
    by: Author = "agent" if lesson.author == "agent" else ""
    expires = None if lesson.pinned else lesson.expires_at
    return rules.checked(Shared("lesson", folders.masked(lesson.text), by, expires).fields())


def _of_fact(fact: Fact, folders: Folders) -> Shared:
    kind: SharedType = "recipe" if fact.type == "recipe" else "correction"
    entry = Shared(kind, fact.statement, fact.author, rule=fact.rule, once=not rules.is_confirmed(fact))
    texts = [fact.statement, *map(str, fact.rule.values())]
    if any(folders.masked(text) != text for text in texts):
        raise VlkError("It names a folder of this machine.")
    return rules.checked(entry.fields())


def _check_size(text: str) -> None:
    if len(text.encode()) > reading.MAX_BYTES:
        raise VlkError(f"{SHARED_FILE} would be over {reading.MAX_BYTES >> 10} KB. Revoke what is out of date first.")
    reading.entries_in(text)
