"""Joining and leaving, and how sharing stands. None of it needs the server."""

import getpass
import os
import socket

from vlk.db import meta
from vlk.db.engine import Engine
from vlk.forget.erasing import Selection
from vlk.model import MACHINE, Scope, VlkError
from vlk.team import sql
from vlk.team.sql import Membership
from vlk.text.quote import inline
from vlk.tuples import NamedTuple

MAX_NAME = 80

_LAST_SYNC, _LAST_ERROR = "last sync", "last sync error"


class SharedProject(NamedTuple):
    """How one joined project stands."""

    project: str
    name: str
    waiting: int
    held_back: int
    read: int  # records of the server's log, this machine's own among them
    refused: int
    can_write: bool


class TeamStatus(NamedTuple):
    projects: list[SharedProject]
    last_sync: float | None
    last_error: tuple[float, str] | None  # since the last sync that worked


async def join(engine: Engine, scope: Scope, name: str = "") -> SharedProject:
    """Share a project from now on, with what it has learned so far."""
    if os.path.isabs(scope.project) or scope.project == MACHINE:
        raise VlkError(
            f"This project is named by a local path ({scope.project}), which no teammate has. "
            "Give the repository an origin, or set VLK_PROJECT to the same name on every machine."
        )
    async with engine.db.write() as db:
        names = {member.project: member.name for member in await sql.memberships(db)}
        name = inline(name, MAX_NAME) or names.get(scope.project) or inline(_own_name(), MAX_NAME)
        await sql.join(db, scope.project, name, scope.worktree)
    return next(standing for standing in (await status(engine)).projects if standing.project == scope.project)


def _own_name() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError, ImportError):  # a container's user may have no name
        user = "someone"
    return f"{user}@{socket.gethostname().partition('.')[0]}"


async def leave(engine: Engine, project: str) -> int:
    """Stop sharing a project. Returns how many of its changes the team has not been sent."""
    async with engine.db.write() as db:
        if not await sql.leave(db, project):
            raise VlkError(f"{project} is not shared. `vlk-core team status` lists the projects that are.")
        return await sql.count(db, project, "waiting")


async def joined(engine: Engine) -> list[Membership]:
    async with engine.db.outside() as db:
        return await sql.memberships(db)


async def shared_among(engine: Engine, selection: Selection) -> list[str]:
    """The joined projects whose teams would forget some of the selection too."""
    async with engine.db.outside() as db:
        return await sql.projects_sharing(db, selection.entries, selection.facts)


async def count_waiting(engine: Engine, project: str) -> int:
    async with engine.db.outside() as db:
        return await sql.count(db, project, "waiting")


async def status(engine: Engine) -> TeamStatus:
    async with engine.db.read() as db:
        projects = []
        for project, name, position, _, refused, can_write, _ in await sql.memberships(db):
            waiting, held = await sql.count(db, project, "waiting"), await sql.count(db, project, "held")
            projects.append(SharedProject(project, name, waiting, held, position, refused, bool(can_write)))
        return TeamStatus(projects, await meta.get(db, _LAST_SYNC), await meta.get(db, _LAST_ERROR))


async def note_success(engine: Engine, can_write: bool) -> None:
    async with engine.db.write() as db:
        await meta.put(db, _LAST_SYNC, engine.clock())
        await meta.put(db, _LAST_ERROR, None)
        await sql.note_access(db, can_write)


async def note_failure(engine: Engine, error: str) -> None:
    async with engine.db.write() as db:
        await meta.put(db, _LAST_ERROR, (engine.clock(), error))
