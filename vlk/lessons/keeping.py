"""Lessons: what an agent or a person wants kept in mind from now on."""

from collections.abc import Sequence

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.model import DEFAULT_SESSION, MAX_LOG_READ, Entry, Role, Scope, State, VlkError
from vlk.output.clip import keep
from vlk.revisions.sql import contradictions
from vlk.secrets.redact import safe
from vlk.text import opposition
from vlk.text.tokens import estimate
from vlk.timeline.named import known_entries
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries, live, sessions
from vlk.tuples import NamedTuple

MAX_LESSON = 65_536


class Learned(NamedTuple):
    lesson: int
    archived: list[int]
    tokens_freed: int
    opposed: list[tuple[int, Entry]]  # each new contradiction, and the lesson on its other side


async def time_travel(
    engine: Engine,
    scope: Scope,
    learning: str,
    targets: Sequence[int] = (),
    excerpt: str = "",
    prospective: bool = False,
    expires_in: float | None = None,
) -> Learned:
    """Send the targets to PAST, and put a lesson in their place."""
    if not learning.strip():
        raise VlkError("The lesson is blank. Say what to do, or not to do, from now on.")
    if len(learning) > MAX_LESSON or len(excerpt) > MAX_LOG_READ:
        raise VlkError(f"A lesson has at most {MAX_LESSON:,} characters, and its excerpt 16 MB. Shorten it.")
    if not prospective and not (targets and excerpt.strip()):
        raise VlkError(
            "A DERIVED lesson needs target_timeline_ids and a raw_log_excerpt as its evidence. "
            "Give both, or set constraint_type to PROSPECTIVE."
        )
    text, now = safe(learning).strip(), engine.clock()
    draft = entries.Draft(
        Role.LESSON,
        State.FUTURE,
        Reason.LESSON,
        keep(safe(excerpt), None),
        learning_summary=text,
        constraint_type="PROSPECTIVE" if prospective else "DERIVED",
        fingerprint=opposition.topic(text),
        expires_at=None if expires_in is None else now + expires_in,
        tokens=estimate(text),
    )
    async with engine.db.write() as db:
        known = await known_entries(db, scope.project, targets)
        draft = draft._replace(private=not await sessions.touch(db, scope, now) and scope.session != DEFAULT_SESSION)
        archived = await entries.move(db, targets, State.PAST, Reason.TIME_TRAVEL, now)
        archived += await entries.move(db, targets, State.PAST, Reason.SUPERSEDED, now)
        lesson = await _add_once(db, scope, draft, now)
        logs = [entry.id for entry in known if entry.role is Role.LOG]
        await entries.add_evidence(db, lesson, logs + await entries.evidence_of(db, targets))
        opposed = await find_opposition(db, scope, lesson, text, now)
    freed = sum(estimate(entry.learning_summary or entry.raw_log) for entry in known if entry.id in archived)
    return Learned(lesson, sorted(archived), freed, opposed)


async def _add_once(db: Database, scope: Scope, draft: entries.Draft, now: float) -> int:
    """A lesson that is given again is renewed, not doubled."""
    for same in await live.lessons_on(db, scope, draft.fingerprint or ""):
        if (same.learning_summary, same.constraint_type) == (draft.learning_summary, draft.constraint_type):
            await entries.note_recurrence(db, same.id, 1, now)
            await entries.rewrite(db, same.id, same.learning_summary or "", draft.tokens, draft.expires_at)
            return same.id
    return await entries.add(db, scope, draft, now)


async def find_opposition(db: Database, scope: Scope, lesson: int, text: str, now: float) -> list[tuple[int, Entry]]:
    """Open a contradiction with each live lesson that says the opposite."""
    found = []
    for other in await live.lessons_on(db, scope, opposition.topic(text)):
        if opposition.is_negative(other.learning_summary or "") != opposition.is_negative(text):
            first, second = sorted((other.id, lesson))
            number = await contradictions.add(db, scope.project, "entry", first, second, "opposed lessons", now)
            found.append((number, other))
    return found
