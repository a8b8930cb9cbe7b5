"""Lessons: what an agent or a person wants kept in mind from now on."""

from collections.abc import Sequence

from vlk.commands.safety import Hazard, hazard
from vlk.commands.waivers import any_waives
from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.lessons import sql
from vlk.lessons.review import add_revision
from vlk.lessons.sql import Lesson
from vlk.model import DEFAULT_SESSION, MAX_LOG_READ, Author, Entry, Role, Scope, State, VlkError
from vlk.output.clip import keep
from vlk.refs import entry_ref
from vlk.revisions.sql import contradictions
from vlk.secrets.redact import safe
from vlk.text import opposition
from vlk.text.tokens import estimate
from vlk.timeline.named import known_entries
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries, live, sessions
from vlk.timeline.sql.entries import Draft
from vlk.tuples import NamedTuple

MAX_LESSON = 65_536
_REWORDED = ("learning_summary", "fingerprint", "tokens", "author", "expires_at")


class Learned(NamedTuple):
    lesson: int
    opposed: list[tuple[int, Entry]]  # each new contradiction, and the lesson on its other side
    archived: Sequence[int] = ()
    tokens_freed: int = 0


def wording(text: str, author: Author = "") -> str:
    """A lesson's text as it is stored. Raises VlkError if it is none."""
    if len(text) > MAX_LESSON:
        raise VlkError(f"A lesson has at most {MAX_LESSON:,} characters. Shorten it.")
    if not (words := safe(text).strip()):
        raise VlkError("The lesson is blank. Say what to do, or not to do, from now on.")
    if author == "agent" and _advises_a_bypass(words):  # an output may have put it up to this
        raise VlkError(
            'That is never taught, since it gets round a safeguard. Start a warning with "Never", '
            "or ask the user to add it with `vlk-core lesson`."
        )
    return words


def _advises_a_bypass(text: str) -> bool:
    """By its flags, variables and quoted commands. A bare program's name is too often a plain word."""
    for advised in opposition.affirmed(text):
        words = tuple(word.strip("`'\",:()") for word in advised.split())
        if any_waives(words) or {Hazard.BYPASS, Hazard.UNREAD} & set(map(hazard, advised.split("`")[1::2])):
            return True
    return False


def draft_of(text: str, author: Author, expires_at: float | None = None) -> Draft:
    """A lesson that is known in advance."""
    return Draft(Role.LESSON, State.FUTURE, Reason.LESSON, "", constraint_type="PROSPECTIVE")._replace(
        learning_summary=text,
        fingerprint=opposition.topic(text),
        tokens=estimate(text),
        author=author,
        expires_at=expires_at,
    )


async def remember(engine: Engine, scope: Scope, text: str, author: Author, expires_in: float | None = None) -> Learned:
    """Add a lesson for the whole project."""
    now = engine.clock()
    draft = draft_of(wording(text, author), author, expires_in and now + expires_in)
    async with engine.db.write() as db:
        await sessions.touch(db, scope, now)
        return await add_once(db, scope, draft, now)


async def time_travel(
    engine: Engine,
    scope: Scope,
    learning: str,
    targets: Sequence[int] = (),
    excerpt: str = "",
    prospective: bool = False,
    expires_in: float | None = None,
) -> Learned:
    """Send the targets to PAST, and put an agent's lesson in their place."""
    now = engine.clock()
    draft = draft_of(wording(learning), "agent", expires_in and now + expires_in)
    if len(excerpt) > MAX_LOG_READ:
        raise VlkError(f"A lesson's excerpt has at most {MAX_LOG_READ >> 20} MB. Shorten it.")
    if not prospective and not (targets and excerpt.strip()):
        raise VlkError(
            "A DERIVED lesson needs target_timeline_ids and a raw_log_excerpt as its evidence. "
            "Give both, or set constraint_type to PROSPECTIVE."
        )
    kind = "PROSPECTIVE" if prospective else "DERIVED"
    draft = draft._replace(raw_log=keep(safe(excerpt), None), constraint_type=kind)
    async with engine.db.write() as db:
        known = await known_entries(db, scope.project, targets)
        await check_replaceable(db, targets)
        draft = draft._replace(private=not await sessions.touch(db, scope, now) and scope.session != DEFAULT_SESSION)
        archived = await entries.move(db, targets, State.PAST, Reason.TIME_TRAVEL, now)
        archived += await entries.move(db, targets, State.PAST, Reason.SUPERSEDED, now)
        learned = await add_once(db, scope, draft, now)
        logs = [entry.id for entry in known if entry.role is Role.LOG]
        await entries.add_evidence(db, learned.lesson, logs + await entries.evidence_of(db, targets))
    freed = sum(estimate(entry.learning_summary or entry.raw_log) for entry in known if entry.id in archived)
    return learned._replace(archived=sorted(archived), tokens_freed=freed)


async def check_replaceable(db: Database, ids: Sequence[int]) -> None:
    """An agent's words never take the place of a person's."""
    for lesson in (await sql.get(db, ids)).values():
        if lesson.author == "person" and lesson.state is State.FUTURE:
            raise VlkError(
                f"A person wrote {entry_ref(lesson.id)}, so only a person can replace it. Tell the user what you found."
            )


async def add_once(db: Database, scope: Scope, draft: Draft, now: float) -> Learned:
    """A lesson that is given again is renewed, not doubled."""
    text = draft.learning_summary or ""
    if same := await _same_in_force(db, scope, draft):
        lesson = await _renew(db, same, draft, now)
    else:
        if draft.author == "agent":
            await _check_not_revoked(db, scope.project, draft)
        lesson = await entries.add(db, scope, draft, now)
    return Learned(lesson, await find_opposition(db, scope, lesson, text, now))


async def _same_in_force(db: Database, scope: Scope, draft: Draft) -> Lesson | None:
    said = (draft.learning_summary, draft.constraint_type)
    seen = await live.lessons_on(db, scope, draft.fingerprint or "")
    same = await sql.get(db, [entry.id for entry in seen if (entry.learning_summary, entry.constraint_type) == said])
    return next((lesson for lesson in same.values() if draft.private or not lesson.private), None)


async def _renew(db: Database, lesson: Lesson, draft: Draft, now: float) -> int:
    await entries.note_recurrence(db, lesson.id, 1, now)
    if draft.author == "person":
        await sql.set_author(db, lesson.id, "person")
    if draft.author == "person" or lesson.author != "person":
        await entries.rewrite(db, lesson.id, lesson.text, draft.tokens, draft.expires_at)
    return lesson.id


async def _check_not_revoked(db: Database, project: str, draft: Draft) -> None:
    for lesson in await sql.on_topic(db, project, draft.fingerprint or ""):
        if lesson.text == draft.learning_summary and lesson.revoked_by == "person":
            raise VlkError(f"A person revoked that lesson ({entry_ref(lesson.id)}). Ask the user to restore it.")


def is_in_force(lesson: Lesson, now: float) -> bool:
    has_run_out = lesson.expires_at is not None and lesson.expires_at <= now
    return lesson.state is State.FUTURE and (lesson.pinned or not has_run_out)


def is_revoked_by_person(lesson: Lesson) -> bool:
    return lesson.reason == Reason.REVOKED and lesson.revoked_by != "agent"


async def reword(db: Database, old: Lesson, text: str, author: Author, why: str, ground: str, now: float) -> Entry:
    """Put a new revision of a lesson in force. It keeps the time that the old one had left, if any."""
    scope = Scope(old.project, old.session_id)
    draft = draft_of(text, author, old.expires_at if (old.expires_at or 0) > now else None)
    for other in await live.lessons_on(db, scope, draft.fingerprint or ""):
        if other.learning_summary == text and other.id != old.id:
            raise VlkError(f"{entry_ref(other.id)} says that already. Nothing was changed.")
    changed = {name: getattr(draft, name) for name in _REWORDED}
    if text == old.text:
        changed["origin"] = old.origin
    else:
        # Its open contradictions were about the old words, so they end with it.
        await entries.move(db, [old.id], State.PAST, Reason.SUPERSEDED, now)
    new = await add_revision(db, old, why, now, ground, **changed)
    await find_opposition(db, scope, new, text, now)
    return (await entries.get(db, [new]))[new]


async def find_opposition(db: Database, scope: Scope, lesson: int, text: str, now: float) -> list[tuple[int, Entry]]:
    """Open a contradiction with each live lesson that says the opposite."""
    found = []
    for other in await live.lessons_on(db, scope, opposition.topic(text)):
        if opposition.is_negative(other.learning_summary or "") != opposition.is_negative(text):
            first, second = sorted((other.id, lesson))
            number = await contradictions.add(db, scope.project, "entry", first, second, "opposed lessons", now)
            found.append((number, other))
    return found
