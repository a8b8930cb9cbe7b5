"""Clearing the tables that `holders` lists."""

from collections.abc import Collection, Iterable

from vlk.db.database import Database, listed
from vlk.forget.holders import HOLDERS, Holder
from vlk.forget.rules import Passages
from vlk.forget.sql.copies import IDS, WITH_NEEDLES, Within, among, has_needle

_UNREAD_CALLS = 50  # a host writes a call into its transcript long before this many more have ended


async def _columns(db: Database, holder: Holder) -> set[str]:
    return {row[0] for row in await db.all("SELECT name FROM pragma_table_info(?)", (holder.table,))}


async def _clear(db: Database, holder: Holder, condition: str, values: dict[str, object]) -> set[str]:
    """Returns the sessions whose rows those were."""
    action = f"UPDATE {holder.table} SET {holder.blank}" if holder.blank else f"DELETE FROM {holder.table}"
    session = "session_id" if "session_id" in await _columns(db, holder) else "''"
    return {row[0] for row in await db.all(f"{action} WHERE {condition} RETURNING {session}", values)}


async def clear_quoting(db: Database, passages: Passages, within: Within, own: bool) -> set[str]:
    """Clear the rows that quote a passage, in the holders whose text is their `own` or not. Returns their sessions."""
    sessions: set[str] = set()
    values: dict[str, object] = {"needles": listed(passages.needles()), **within.values()}
    for holder in (each for each in HOLDERS if passages and each.own == own):
        here = among("project", "projects") if "project" in await _columns(db, holder) else "1"
        for name in (f'"{column}"' for column in holder.texts):
            select = f"{WITH_NEEDLES} SELECT DISTINCT {name} FROM {holder.table} WHERE {here} AND {has_needle(name)}"
            quoting = [row[0] for row in await db.all(select, values) if passages.are_in(row[0], digested=True)]
            if quoting:
                sessions |= await _clear(db, holder, f"{here} AND {name} IN {IDS}", values | {"ids": listed(quoting)})
    return sessions


async def _in_scope(db: Database, session: str | None) -> list[tuple[Holder, str]]:
    """The holders that can tell a session's rows, or with no session a project's, each with the condition for that."""
    found = []
    for holder in HOLDERS:
        columns = await _columns(db, holder)
        conditions = [f"ifnull({name} = :{name}, 1)" for name in ("project", "session_id") if name in columns]
        if session is None and columns & {"project", "session_id"} == {"session_id"}:
            conditions = ["session_id IN (SELECT id FROM sessions WHERE project = :project)"]
        if conditions and (session is None or "session_id" in columns):
            found.append((holder, " AND ".join(conditions)))
    return found


async def has_rows(db: Database, project: str | None, session: str | None) -> bool:
    values = {"project": project, "session_id": session}
    for holder, condition in await _in_scope(db, session):
        if await db.one(f"SELECT 1 FROM {holder.table} WHERE {condition} LIMIT 1", values):
            return True
    return False


async def clear_scope(db: Database, project: str | None, session: str | None) -> None:
    """Clear the rows of a session, in one project or any; or with no session, those of a project."""
    for holder, condition in await _in_scope(db, session):
        whole = holder._replace(blank="") if session is None else holder
        await _clear(db, whole, condition, {"project": project, "session_id": session})
    for holder in HOLDERS:
        if holder.cache:
            await _clear(db, holder, "ifnull(project = :project, 1)", {"project": project})


async def clear_pointing_at(db: Database, ids: Iterable[int]) -> None:
    values: dict[str, object] = {"ids": listed(ids)}
    for holder in HOLDERS:
        if holder.entry:
            await _clear(db, holder, f"{holder.entry} IN {IDS}", values)
    await db.all(
        f"DELETE FROM streaks WHERE EXISTS (SELECT 1 FROM json_each(state, '$.logs') log WHERE log.value IN {IDS})",
        values,
    )


async def clear_telling_of(db: Database, facts: Iterable[int]) -> None:
    for holder in HOLDERS:
        if holder.fact:
            await _clear(db, holder, f"{holder.fact} IN {IDS}", {"ids": listed(facts)})


async def clear_orphans(db: Database) -> None:
    """A sighting names the command of a streak, and has no other use."""
    await db.all(
        """DELETE FROM sightings WHERE NOT EXISTS (
               SELECT 1 FROM streaks s WHERE s.project = sightings.project AND s.diagnostic = sightings.diagnostic)"""
    )


async def latest_calls(db: Database, sessions: Collection[str]) -> list[tuple[str, str]]:
    """The session and id of the calls that hooks have seen, and that a transcript may be yet to show."""
    sql = "SELECT session_id, id FROM calls WHERE session_id = ? ORDER BY seen_at DESC LIMIT ?"
    return [(row[0], row[1]) for session in sessions for row in await db.all(sql, (session, _UNREAD_CALLS))]
