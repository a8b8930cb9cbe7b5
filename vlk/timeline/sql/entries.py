"""Adding entries to the timeline, moving them and reading them back."""

from collections.abc import Iterable

from vlk.db.database import Database, Row, listed
from vlk.model import Author, Entry, Role, Scope, State
from vlk.text.digest import new_uid
from vlk.timeline.rules.transitions import AUTOMATIC, Reason, check_arrival, sources
from vlk.tuples import NamedTuple

# Facts and entries draw on one sequence, so that a number never names one of each.
NEXT_NUMBER = "(SELECT seq + 1 FROM sqlite_sequence WHERE name = 'agent_timeline')"

SELECT_ENTRY = """
    SELECT t.id, t.project, t.session_id, t.sequence_order, t.role, t.temporal_state, c.raw_log, c.file_context,
           t.learning_summary, t.constraint_type, t.fingerprint, t.created_at, m.pinned
    FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id JOIN memory_metadata m ON m.timeline_id = t.id
"""


class Draft(NamedTuple):
    """An entry that is yet to be added."""

    role: Role
    state: State
    reason: Reason
    raw_log: str
    file_context: str | None = None
    tool_payload: str | None = None
    learning_summary: str | None = None
    constraint_type: str | None = None
    fingerprint: str | None = None
    expires_at: float | None = None
    tokens: int = 0
    private: bool = False
    supersedes: int | None = None
    uid: str = ""  # made here unless given
    origin: str = ""
    author: Author = ""  # of a lesson


def entry_of(row: Row) -> Entry:
    return Entry._make((*row[:4], Role(row[4]), State(row[5]), *row[6:12], bool(row[12])))


async def add(db: Database, scope: Scope, draft: Draft, now: float) -> int:
    check_arrival(draft.state, draft.reason)
    values = {**draft._asdict(), **scope._asdict(), "uid": draft.uid or new_uid(now), "now": now}
    await db.all(
        "INSERT INTO memory_contents (raw_log, file_context, tool_payload) "
        "VALUES (:raw_log, :file_context, :tool_payload)",
        values,
    )
    added: int = await db.value(
        """INSERT INTO agent_timeline (
               content_id, session_id, sequence_order, temporal_state, learning_summary, constraint_type, created_at,
               project, role, fingerprint, expires_at, tokens, private, supersedes, uid, origin, author, reason,
               moved_at)
           VALUES (
               last_insert_rowid(), :session,
               (SELECT ifnull(max(sequence_order), 0) + 1 FROM agent_timeline
                WHERE project IN (:project, '') AND session_id = :session),
               :state, :learning_summary, :constraint_type, datetime(:now, 'unixepoch'), :project, :role,
               :fingerprint, :expires_at, :tokens, :private, :supersedes, :uid, :origin, :author, :reason, :now)
           RETURNING id""",
        values,
    )
    return added


async def move(db: Database, ids: Iterable[int], target: State, reason: Reason, now: float) -> list[int]:
    """Move those of the entries for which the table allows it, and return them. The schema logs each move."""
    if not (ids := list(ids)):
        return []
    rows = await db.all(
        """UPDATE agent_timeline SET temporal_state = :target, reason = :reason, moved_at = :now
           WHERE id IN (SELECT value FROM json_each(:ids)) AND temporal_state IN (SELECT value FROM json_each(:sources))
             AND NOT (:automatic AND (SELECT pinned FROM memory_metadata WHERE timeline_id = agent_timeline.id))
           RETURNING id""",
        {
            "target": target,
            "reason": reason,
            "now": now,
            "ids": listed(ids),
            "sources": listed(sources(target, reason)),
            "automatic": reason in AUTOMATIC,
        },
    )
    return [row[0] for row in rows]


async def get(db: Database, ids: Iterable[int]) -> dict[int, Entry]:
    rows = await db.all(SELECT_ENTRY + "WHERE t.id IN (SELECT value FROM json_each(?))", (listed(ids),))
    return {row[0]: entry_of(row) for row in rows}


async def history(db: Database, scope: Scope, limit: int, before: int | None) -> list[Entry]:
    """A session's entries, newest first, without transcript records."""
    newest = """SELECT id FROM (
        SELECT id FROM agent_timeline WHERE project = {} AND session_id = :session AND role <> 'transcript'
          AND id < :before ORDER BY sequence_order DESC LIMIT :limit)"""
    rows = await db.all(
        f"{SELECT_ENTRY} WHERE t.id IN ({newest.format(':project')} UNION {newest.format(repr(''))}) "
        "ORDER BY t.id DESC LIMIT :limit",
        {**scope._asdict(), "before": before or 2**62, "limit": limit},
    )
    return [entry_of(row) for row in rows]


async def totals(db: Database, scope: Scope) -> dict[State, tuple[int, int]]:
    """A session's entries and tokens in each state, without transcript records."""
    rows = await db.all(
        """SELECT temporal_state, count(*), sum(tokens) FROM agent_timeline
           WHERE project IN (?, '') AND session_id = ? AND role <> 'transcript' GROUP BY 1""",
        (scope.project, scope.session),
    )
    return dict.fromkeys(State, (0, 0)) | {State(row[0]): (row[1], row[2]) for row in rows}


async def set_pinned(db: Database, entry: int, pinned: bool) -> None:
    await db.all("UPDATE memory_metadata SET pinned = ? WHERE timeline_id = ?", (pinned, entry))


async def note_recurrence(db: Database, entry: int, times: int, now: float) -> int:
    """Count more showings of an entry, and return how many it has had in all."""
    total: int = await db.value(
        """UPDATE memory_metadata SET recurrence = recurrence + ?, last_seen = ?, evaluated = 0
           WHERE timeline_id = ? RETURNING recurrence + 1""",
        (times, now, entry),
    )
    return total


async def note_recall(db: Database, ids: Iterable[int], now: float) -> None:
    await db.all(
        """UPDATE memory_metadata SET recall_count = recall_count + 1, last_recalled = ?, evaluated = 0
           WHERE timeline_id IN (SELECT value FROM json_each(?))""",
        (now, listed(ids)),
    )


async def note_resolved(db: Database, ids: Iterable[int], now: float) -> None:
    await db.all(
        "UPDATE memory_metadata SET resolved_at = ? WHERE timeline_id IN (SELECT value FROM json_each(?))",
        (now, listed(ids)),
    )


async def rewrite(db: Database, entry: int, summary: str, tokens: int, expires_at: float | None) -> None:
    """Bring an anchor's words and expiry up to date."""
    await db.all(
        "UPDATE agent_timeline SET learning_summary = ?, tokens = ?, expires_at = ? WHERE id = ?",
        (summary, tokens, expires_at, entry),
    )


async def add_evidence(db: Database, entry: int, evidence: Iterable[int]) -> None:
    await db.all(
        """INSERT OR IGNORE INTO entry_evidence
           SELECT ?, id FROM agent_timeline WHERE id IN (SELECT value FROM json_each(?))""",
        (entry, listed(evidence)),
    )


async def evidence_of(db: Database, ids: Iterable[int]) -> list[int]:
    rows = await db.all(
        "SELECT DISTINCT evidence_id FROM entry_evidence WHERE timeline_id IN (SELECT value FROM json_each(?))",
        (listed(ids),),
    )
    return [row[0] for row in rows]
