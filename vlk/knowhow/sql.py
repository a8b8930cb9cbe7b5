"""Know-how among the facts, and the runs, stumbles and refusals that it is learned from."""

import json
from collections.abc import Iterable, Mapping, Sequence

from vlk.db.database import Database, Row, listed
from vlk.facts.sql.facts import SELECT_FACT, fact_of
from vlk.lean import Any
from vlk.model import DAY, MACHINE, Fact, FactType, Scope
from vlk.text.digest import digest

_MOST_FACTS = 60
_STUMBLES_KEPT = 14 * DAY
_RUNS_KEPT = 90 * DAY
_IN = "IN (SELECT value FROM json_each(:{}))".format
_OURS = f"project IN (:project, '{MACHINE}')"


async def corrections(db: Database, project: str, keys: Iterable[str], subjects: Iterable[str] = ()) -> list[Fact]:
    """The corrections that hold or were revoked, here or on this machine, under these keys or with these subjects."""
    rows = await db.all(
        f"""{SELECT_FACT} INDEXED BY facts_diagnostic WHERE {_OURS} AND diagnostic {_IN("keys")}
                AND status IN ('live', 'revoked') AND type = 'correction' AND holds
            UNION {SELECT_FACT} INDEXED BY facts_remedy WHERE {_OURS} AND subject {_IN("subjects")}
                AND status = 'live' AND type = 'correction' AND holds
            ORDER BY evidence_count DESC, id LIMIT {4 * _MOST_FACTS}""",
        {"project": project, "keys": listed(keys), "subjects": listed(subjects)},
    )
    return [fact_of(row) for row in rows]


async def ended(db: Database, project: str, key: str) -> list[Fact]:
    """The corrections under a key that Vlk has stopped believing."""
    rows = await db.all(
        f"{SELECT_FACT} WHERE project = ? AND diagnostic = ? AND status = 'live' AND type = 'correction' AND NOT holds",
        (project, key),
    )
    return [fact_of(row) for row in rows]


async def under_keys(db: Database, project: str, keys: Iterable[str]) -> list[Fact]:
    """The facts that hold or were revoked under these keys."""
    rows = await db.all(
        f"{SELECT_FACT} WHERE project = :project AND diagnostic {_IN('keys')} "
        "AND status IN ('live', 'revoked') AND holds",
        {"project": project, "keys": listed(keys)},
    )
    return [fact_of(row) for row in rows]


async def best(db: Database, project: str, type: FactType, sessions: int = 0, most: int = _MOST_FACTS) -> list[Fact]:
    """The facts of a type that the most sessions have borne out."""
    rows = await db.all(
        f"""{SELECT_FACT} INDEXED BY facts_briefed WHERE project = ? AND type = ? AND evidence_count >= ?
            AND status = 'live' AND holds ORDER BY evidence_count DESC, id DESC LIMIT ?""",
        (project, type, sessions, most),
    )
    return [fact_of(row) for row in rows]


async def vouched_for(db: Database, project: str) -> list[Fact]:
    """The corrections and recipes that someone has worded, or trusted in the project's shared file."""
    rows = await db.all(
        f"""{SELECT_FACT} INDEXED BY facts_vouched WHERE {_OURS} AND status = 'live' AND holds
            AND (author <> '' OR origin = '.vlk/knowledge.toml') AND type IN ('correction', 'recipe')
            AND NOT EXISTS (SELECT 1 FROM trusted WHERE fact_id = semantic_facts.id AND once)
            LIMIT {_MOST_FACTS}""",
        {"project": project},
    )
    return [fact_of(row) for row in rows]


async def witness(db: Database, fact: int, scope: Scope, entry: int | None, now: float) -> None:
    """Count a session for a fact, once."""
    given = {**scope._asdict(), "fact": fact, "entry": entry, "witness": digest(scope.session, size=16), "now": now}
    await db.all(
        """INSERT OR IGNORE INTO fact_evidence (fact_id, witness, timeline_id, session_id, seen_at)
           VALUES (:fact, :witness, (SELECT id FROM agent_timeline WHERE id = :entry), :session, :now)""",
        given,
    )
    await db.all(
        f"INSERT OR IGNORE INTO fact_projects SELECT id, :project FROM semantic_facts WHERE id = :fact "
        f"AND project = '{MACHINE}'",
        given,
    )


async def widespread(db: Database, facts: Iterable[int], project: str) -> set[int]:
    """Those of the machine's facts that this project has met, or two others."""
    rows = await db.all(
        f"""SELECT fact_id FROM fact_projects WHERE fact_id {_IN("facts")}
            GROUP BY fact_id HAVING count(*) > 1 OR max(project = :project)""",
        {"facts": listed(facts), "project": project},
    )
    return {row[0] for row in rows}


async def seldom_met(db: Database, facts: Sequence[int], project: str, sessions_for_each: int) -> set[int]:
    """Those that the project's sessions have not met in so many sessions for each one that did."""
    if not facts:
        return set()
    rows = await db.all(
        f"""WITH latest AS MATERIALIZED (
                SELECT started_at FROM sessions WHERE project = :project ORDER BY started_at DESC LIMIT 300)
            SELECT fact_id FROM fact_evidence WHERE fact_id {_IN("facts")} GROUP BY fact_id
            HAVING :each * count(*) < (SELECT count(*) FROM latest WHERE started_at > max(seen_at))""",
        {"facts": listed(facts), "project": project, "each": sessions_for_each},
    )
    return {row[0] for row in rows}


async def was_met_here(db: Database, fact: int) -> bool:
    return bool(await db.one("SELECT 1 FROM fact_evidence WHERE fact_id = ? AND origin = ''", (fact,)))


async def set_rule(db: Database, fact: int, rule: Mapping[str, Any]) -> None:
    """Let a rule fit more calls. What the fact says stays the same."""
    await db.all("UPDATE semantic_facts SET rule = ? WHERE id = ?", (json.dumps(rule, ensure_ascii=False), fact))


async def note_relapse(db: Database, fact: int, scope: Scope, now: float) -> None:
    await db.all(
        """INSERT OR IGNORE INTO relapses SELECT :fact, :project, :session, :agent, :now
           WHERE EXISTS (SELECT 1 FROM fact_evidence WHERE fact_id = :fact AND session_id <> :session)""",
        {**scope._asdict(), "fact": fact, "now": now},
    )


async def waiting_stumbles(db: Database, scope: Scope, now: float) -> list[Row]:
    """The agent's stumbles that wait for a remedy, each with one call fewer left."""
    return await db.all(
        """UPDATE stumbles INDEXED BY stumbles_waiting SET calls_left = calls_left - 1
           WHERE session_id = :session AND agent = :agent AND project = :project AND calls_left > 0
             AND seen_at BETWEEN :since AND :now
           RETURNING id, timeline_id, body""",
        {**scope._asdict(), "since": now - DAY, "now": now},
    )


async def earlier_stumbles(db: Database, scope: Scope) -> list[Row]:
    return await db.all(
        """SELECT session_id, timeline_id, body, seen_at FROM stumbles WHERE project = ? AND session_id <> ?
           ORDER BY seen_at DESC LIMIT 200""",
        (scope.project, scope.session),
    )


async def add_stumble(db: Database, scope: Scope, body: object, calls: int, now: float) -> None:
    await db.all("DELETE FROM stumbles WHERE project = ? AND seen_at < ?", (scope.project, now - _STUMBLES_KEPT))
    await db.all(
        "INSERT INTO stumbles (project, session_id, agent, body, calls_left, seen_at) VALUES (?, ?, ?, ?, ?, ?)",
        (scope.project, scope.session, scope.agent, json.dumps(body, ensure_ascii=False), calls, now),
    )


async def attach_entry(db: Database, scope: Scope, entry: int, now: float) -> None:
    """Let the log of the call that has just gone wrong be the evidence for its stumbles."""
    given = {**scope._asdict(), "entry": entry, "now": now}
    await db.all(
        """UPDATE stumbles INDEXED BY stumbles_age SET timeline_id = :entry
           WHERE project = :project AND seen_at = :now AND session_id = :session AND timeline_id IS NULL""",
        given,
    )


async def time_of_last_call(db: Database, scope: Scope, now: float) -> float:
    sql = "SELECT ifnull(max(seen_at), 0) FROM calls WHERE session_id = ? AND +seen_at < ?"
    return float(await db.value(sql, (scope.session, now)))


async def set_stumble(db: Database, stumble: int, body: object) -> None:
    await db.all("UPDATE stumbles SET body = ? WHERE id = ?", (json.dumps(body, ensure_ascii=False), stumble))


async def drop_stumble(db: Database, stumble: int) -> None:
    await db.all("DELETE FROM stumbles WHERE id = ?", (stumble,))


async def note_run(db: Database, scope: Scope, key: str, passed: bool, now: float) -> bool:
    """Note how a form fared in a session, where a pass stands. Returns whether that is news."""
    changed = await db.all(
        """INSERT INTO recipe_runs VALUES (?, ?, ?, ?, 0, ?) ON CONFLICT (project, form, session_id)
           DO UPDATE SET passed = 1 WHERE excluded.passed > passed RETURNING 1""",
        (scope.project, digest(key), scope.session, passed, now),
    )
    return bool(changed)


async def time_run(db: Database, scope: Scope, key: str, seconds: float) -> None:
    await db.all(
        "UPDATE recipe_runs SET seconds = ? WHERE project = ? AND form = ? AND session_id = ?",
        (seconds, scope.project, digest(key), scope.session),
    )


async def runs(db: Database, project: str, key: str) -> list[Row]:
    """The latest sessions that ran a form, the newest first."""
    return await db.all(
        "SELECT session_id, passed, seconds, seen_at FROM recipe_runs WHERE project = ? AND form = ? "
        "ORDER BY seen_at DESC LIMIT 9",
        (project, digest(key)),
    )


async def drop_runs(db: Database, project: str, key: str) -> None:
    await db.all("DELETE FROM recipe_runs WHERE project = ? AND form = ?", (project, digest(key)))


async def prune(db: Database, now: float) -> None:
    await db.all("DELETE FROM stumbles WHERE seen_at < ?", (now - _STUMBLES_KEPT,))
    await db.all("DELETE FROM recipe_runs WHERE seen_at < ?", (now - _RUNS_KEPT,))
    await db.all("DELETE FROM bases WHERE seen_at < ?", (now - _STUMBLES_KEPT,))


async def note_commit(db: Database, scope: Scope, now: float) -> None:
    await db.all(
        "INSERT INTO bases VALUES (?, ?, '', 1, ?) ON CONFLICT (project, session_id) DO UPDATE SET committed = 1",
        (scope.project, scope.session, now),
    )


async def base(db: Database, scope: Scope, head: str, is_dirty: bool, now: float) -> str:
    """The latest commit that the session is known not to have made, given that HEAD is `head`.

    Edits that a clean tree does not show were stashed, or else committed by some means that Vlk did not see.
    """
    mine = "FROM changes WHERE project = :project AND worktree = :worktree AND session_id = :session"
    given = {**scope._asdict(), "head": head, "dirty": is_dirty, "now": now}
    await db.all(
        f"""INSERT INTO bases SELECT :project, :session, :head, 0, :now
            WHERE NOT EXISTS (SELECT 1 {mine} AND kind = 'edit') OR EXISTS (SELECT 1 {mine} AND text LIKE '%git%stash%')
               OR (:dirty AND NOT EXISTS (SELECT 1 FROM bases WHERE project = :project AND session_id = :session))
            ON CONFLICT (project, session_id) DO UPDATE SET head = :head WHERE NOT committed""",
        given,
    )
    return await db.value("SELECT head FROM bases WHERE project = :project AND session_id = :session", given) or ""


async def seen_by(db: Database, facts: Iterable[int], session: str) -> set[int]:
    rows = await db.all(
        f"SELECT fact_id FROM fact_evidence WHERE fact_id {_IN('facts')} AND witness = :witness",
        {"facts": listed(facts), "witness": digest(session, size=16)},
    )
    return {row[0] for row in rows}


async def note_refused(db: Database, project: str, words: Sequence[str]) -> None:
    await db.all("INSERT OR IGNORE INTO refusals VALUES (?, ?)", (project, digest(*words)))


async def was_refused(db: Database, project: str, words: Sequence[str]) -> bool:
    """Whether these words end in a command that was refused, whatever launches it."""
    endings = (digest(*words[start:]) for start in range(len(words)))
    found = await db.one(
        f"SELECT 1 FROM refusals WHERE project = :project AND command {_IN('endings')}",
        {"project": project, "endings": listed(endings)},
    )
    return bool(found)
