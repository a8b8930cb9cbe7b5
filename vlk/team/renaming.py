"""A project keeps its first name on this machine, but teammates know only today's origin. Joining renames it."""

from vlk.db.engine import Engine
from vlk.episodes.sql import episodes
from vlk.model import VlkError
from vlk.projects import checkouts, sql
from vlk.projects.placing import Placing


async def name_for_team(engine: Engine, project: str, origin: str) -> str:
    """The name under which to join: the one that was joined before, else the origin's."""
    async with engine.db.write() as db:
        if project == origin or await sql.was_joined(db, project):
            return project
        if await sql.is_in_use(db, origin):
            raise VlkError(
                f"Another project on this machine has the name {origin}, by which a team would know this one. "
                f"Join from that one's folder, or share this one as {project} with --project."
            )
        await sql.rename(db, project, origin)
        await episodes.rekey(db, origin)
    placing = Placing(db.location)
    placing.rename(project, origin)
    checkouts.note(db.location, placing.news)
    return origin
