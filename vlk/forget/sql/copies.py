"""Finding the entries and facts that hold a text, or that were made from one another."""

import json
from collections.abc import Collection, Iterable

from vlk.db.database import Database, listed
from vlk.forget.rules import Passages
from vlk.model import MACHINE, Entry, Role
from vlk.tuples import NamedTuple

IDS = "(SELECT value FROM json_each(:ids))"
HELD = "agent_timeline t JOIN memory_contents c ON c.id = t.content_id WHERE t.temporal_state <> 'PURGED'"
_PAGE = 200


class Within(NamedTuple):
    """Where to look. None stands for all."""

    projects: Collection[str] | None = None
    sessions: Collection[str] | None = None

    def values(self) -> dict[str, str | None]:
        return {name: None if names is None else listed(names) for name, names in self._asdict().items()}


def among(column: str, name: str) -> str:
    """SQL for whether a column is within `projects` or `sessions`."""
    return f"(:{name} IS NULL OR {column} IN (SELECT value FROM json_each(:{name})))"


def has_needle(text: str) -> str:
    return f"EXISTS (SELECT 1 FROM needles WHERE instr(lower({text}), needle))"


WITH_NEEDLES = "WITH needles(needle) AS MATERIALIZED (SELECT DISTINCT lower(value) FROM json_each(:needles))"


async def _ids(db: Database, sql: str, **values: object) -> set[int]:
    return {row[0] for row in await db.all(sql, values)}


async def _quoting(db: Database, select: str, passages: Passages, digested: bool, **values: object) -> set[int]:
    """`select` gives each row's `id` and all its `text`. They are read a page at a time."""
    sql = (
        f"{WITH_NEEDLES} SELECT * FROM ({select}) WHERE id > :after AND {has_needle('text')} ORDER BY id LIMIT {_PAGE}"
    )
    values |= {"needles": listed(passages.needles()), "after": 0}
    found: set[int] = set()
    while passages and (rows := await db.all(sql, values)):
        found |= await db.offload(lambda: {row[0] for row in rows if passages.are_in(row[1], digested)})
        values["after"] = rows[-1][0]
    return found


def _lines(*columns: str) -> str:
    return " || char(10) || ".join(f"ifnull({column}, '')" for column in columns)


async def entries_quoting(db: Database, passages: Passages, roles: Collection[Role], within: Within) -> set[int]:
    text = _lines("c.raw_log", "c.file_context", "c.tool_payload", "t.learning_summary")
    about = _lines("source", "revision", "cues", "proposition", "metadata")
    select = f"""
        SELECT t.id, {text} || char(10)
                     || iif(t.role = 'episode', (SELECT {about} FROM episodes WHERE timeline_id = t.id), '') AS text
        FROM {HELD} AND t.role IN (SELECT value FROM json_each(:roles))
          AND {among("+t.project", "projects")} AND {among("t.session_id", "sessions")}"""
    return await _quoting(db, select, passages, set(roles) == {Role.ANCHOR}, roles=listed(roles), **within.values())


async def facts_quoting(db: Database, passages: Passages, within: Within, since: float = 0) -> set[int]:
    select = f"""
        SELECT id, {_lines("kind", "subject", "line", "statement", "changes", "rule")} AS text FROM semantic_facts f
        WHERE status <> 'forgotten' AND created_at >= :since AND {among("+project", "projects")} AND (
            :sessions IS NULL
            OR EXISTS (SELECT 1 FROM fact_evidence WHERE fact_id = f.id AND {among("session_id", "sessions")}))"""
    return await _quoting(db, select, passages, True, since=since or float("-inf"), **within.values())


async def entries_in(db: Database, project: str | None, session: str | None, role: Role | None = None) -> set[int]:
    return await _ids(
        db,
        f"""SELECT t.id FROM {HELD} AND ifnull(t.project = :project, 1) AND ifnull(t.session_id = :session, 1)
            AND ifnull(t.role = :role, 1)""",
        project=project,
        session=session,
        role=role,
    )


async def facts_in(db: Database, project: str) -> set[int]:
    return await _ids(db, "SELECT id FROM semantic_facts WHERE project = :p AND status <> 'forgotten'", p=project)


async def twins_of(db: Database, entry: Entry) -> set[int]:
    """The entries that are this one over again: the same text, a lesson's revisions, and the logs behind an anchor."""
    return await _ids(
        db,
        f"""SELECT t.id FROM {HELD} AND t.project = :project AND t.fingerprint = :fingerprint AND CASE t.role
                WHEN 'log' THEN c.raw_log = :raw_log
                WHEN 'lesson' THEN t.learning_summary = :learning_summary END
            UNION SELECT t.id FROM {HELD} AND :role = 'lesson' AND t.role = 'lesson'
                AND (t.supersedes = :id OR t.id = (SELECT supersedes FROM agent_timeline WHERE id = :id))
            UNION SELECT t.id FROM {HELD} AND :project = '' AND t.project = '' AND t.role = 'log'
                AND c.raw_log = ifnull(:learning_summary, :raw_log) -- adopted entries have no fingerprint
            UNION SELECT evidence_id FROM entry_evidence WHERE timeline_id = :id AND :role = 'anchor'""",
        **entry._asdict(),
    )


async def repeats_in_chat(db: Database, ids: Iterable[int], same_record: bool) -> set[int]:
    """The project's chat records with the same text as one of these. A fork also keeps the host's id of each record."""
    record = "substr(e.source, instr(e.source, '#'))" if same_record else "''"
    chat = f"episodes e, {HELD} AND e.timeline_id = t.id AND t.role = 'transcript'"
    key = f"t.project, {record}, c.raw_log"
    return await _ids(
        db, f"SELECT t.id FROM {chat} AND ({key}) IN (SELECT {key} FROM {chat} AND t.id IN {IDS})", ids=listed(ids)
    )


async def anchors_on(db: Database, logs: Iterable[int], lines: Iterable[str]) -> set[int]:
    """The anchors that stand for these logs, or for one of these failures in their projects."""
    return await _ids(
        db,
        f"""SELECT t.id FROM {HELD} AND t.role = 'anchor'
              AND t.project IN (SELECT project FROM agent_timeline WHERE id IN {IDS}) AND (
                  t.id IN (SELECT timeline_id FROM entry_evidence WHERE evidence_id IN {IDS})
                  OR EXISTS (SELECT 1 FROM json_each(:lines) WHERE instr(c.raw_log, value))
                  OR t.project = '' AND length(c.raw_log) >= 12 AND EXISTS (
                      SELECT 1 FROM agent_timeline g JOIN memory_contents d ON d.id = g.content_id
                      WHERE g.id IN {IDS} AND instr(d.raw_log, c.raw_log)))""",
        ids=listed(logs),
        lines=listed(lines),
    )


async def commands_of(db: Database, logs: Iterable[int]) -> set[str]:
    rows = await db.all(
        f"""SELECT CAST(json_extract(c.tool_payload, '$.command') AS TEXT) FROM {HELD} AND t.id IN {IDS}
            AND json_valid(c.tool_payload)""",
        {"ids": listed(logs)},
    )
    return {row[0] for row in rows if row[0]}


async def is_in_more_than(db: Database, command: str, most: int, within: Within) -> bool:
    """Whether more logs and chat records than that hold a command."""
    return bool(
        await db.one(
            f"""SELECT 1 FROM {HELD} AND {among("+t.project", "projects")} AND CASE t.role
                    WHEN 'log' THEN instr(c.tool_payload, :escaped)
                    WHEN 'transcript' THEN instr(c.raw_log, :command) END
                LIMIT 1 OFFSET :most""",
            {
                "command": command,
                "escaped": json.dumps(command, ensure_ascii=False)[1:-1],
                "most": most,
                **within.values(),
            },
        )
    )


async def facts_from(db: Database, ids: Iterable[int], lines: Iterable[str]) -> set[int]:
    """Facts that rest on these entries, or are about one of these lines in their projects."""
    return await _ids(
        db,
        f"""SELECT id FROM semantic_facts WHERE status <> 'forgotten' AND (
                id IN (SELECT fact_id FROM fact_evidence WHERE timeline_id IN {IDS})
                OR line IN (SELECT value FROM json_each(:lines))
                   AND project IN (SELECT project FROM agent_timeline WHERE id IN {IDS}))""",
        ids=listed(ids),
        lines=listed(lines),
    )


async def facts_taught_by(db: Database, session: str, within: Within) -> set[int]:
    """The facts whose first evidence, and so whose text, came from this session."""
    return await _ids(
        db,
        f"""SELECT id FROM semantic_facts f WHERE {among("project", "projects")} AND :session = (
                SELECT session_id FROM fact_evidence WHERE fact_id = f.id ORDER BY seen_at LIMIT 1)""",
        session=session,
        **within.values(),
    )


async def machine_facts_taught_in(db: Database, project: str) -> set[int]:
    return await _ids(
        db,
        """SELECT id FROM semantic_facts f WHERE project = :machine AND (
               SELECT session_id FROM fact_evidence WHERE fact_id = f.id ORDER BY seen_at LIMIT 1
           ) IN (SELECT id FROM sessions WHERE project = :project)""",
        machine=MACHINE,
        project=project,
    )


async def with_revisions(db: Database, facts: Iterable[int]) -> set[int]:
    return await _ids(
        db,
        """WITH RECURSIVE kin(id) AS (
               SELECT value FROM json_each(:ids)
               UNION SELECT f.id FROM kin JOIN semantic_facts f ON f.supersedes = kin.id
               UNION SELECT f.supersedes FROM kin JOIN semantic_facts f ON f.id = kin.id)
           SELECT id FROM semantic_facts WHERE id IN kin AND status <> 'forgotten'""",
        ids=listed(facts),
    )


async def facts_sharing_a_change(db: Database, facts: Iterable[int]) -> set[int]:
    """One edit may mend several failures, and is then in a fact for each."""
    witnessed = "semantic_facts f JOIN fact_evidence e ON e.fact_id = f.id, json_each(f.changes) change"
    key = "f.project, e.session_id, change.value"
    return await _ids(
        db,
        f"""SELECT f.id FROM {witnessed} WHERE json_extract(change.value, '$[1]') <> ''
            AND ({key}) IN (SELECT {key} FROM {witnessed} WHERE f.id IN {IDS})""",
        ids=listed(facts),
    )


async def facts_of_the_same_remedy(db: Database, facts: Iterable[int]) -> set[int]:
    """A call in its right form teaches both a correction and, with its arguments, a fix of the failure."""
    witnessed = "semantic_facts f JOIN fact_evidence e ON e.fact_id = f.id"
    is_a_call = "(f.type = 'correction' OR f.type = 'fix' AND json_extract(f.changes, '$[0][0]') = '')"
    logs = f"SELECT e.timeline_id FROM {witnessed} WHERE f.id IN {IDS} AND {is_a_call}"
    return await _ids(
        db, f"SELECT f.id FROM {witnessed} WHERE e.timeline_id IN ({logs}) AND {is_a_call}", ids=listed(facts)
    )


async def witnesses(db: Database, facts: Iterable[int]) -> set[str]:
    """The sessions that these facts were learned in."""
    rows = await db.all(f"SELECT session_id FROM fact_evidence WHERE fact_id IN {IDS}", {"ids": listed(facts)})
    return {row[0] for row in rows}


async def changes_only_by(db: Database, project: str | None, session: str) -> list[tuple[str, str, float]]:
    """The path, text and time of a session's changes. A path or a text that another session has too is left blank."""
    others = "SELECT {0} FROM changes WHERE ifnull(project = :project, 1) AND session_id <> :session"
    rows = await db.all(
        f"""SELECT iif(path IN ({others.format("path")}), '', path), iif(text IN ({others.format("text")}), '', text),
                   made_at
            FROM changes WHERE ifnull(project = :project, 1) AND session_id = :session""",
        {"project": project, "session": session},
    )
    return [(row[0], row[1], row[2]) for row in rows]
