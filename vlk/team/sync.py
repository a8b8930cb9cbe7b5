"""One exchange with the team: read what is new, then send what waits.

A cursor moves in the transaction that stores its records, and a row leaves the outbox only after the server has
committed it. So a failure at any point repeats work, which changes nothing, and loses none.

It blocks, and needs an engine on the plain driver.
"""

from collections import Counter, deque
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.db.plain import run_now
from vlk.forget import erasing
from vlk.model import StoreError, VlkError
from vlk.settings import config_path
from vlk.team import membership, outbox, sql
from vlk.team.boundary import unpack
from vlk.team.sql import Membership
from vlk.timeline.rules.transitions import Reason
from vlk.transfer import merge
from vlk.transfer.reconciling import reconcile
from vlk.transfer.rules import Record
from vlk.tuples import NamedTuple

if TYPE_CHECKING:
    from vlk.team.postgres import LogRow, TeamServer


class Outcome(NamedTuple):
    received: Counter[str]  # the records that brought news, by kind
    sent: int
    held: int
    refused: int
    can_write: bool


def sync(engine: Engine, progress: Callable[[int, int], None] = lambda done, total: None) -> Outcome:
    """Exchange every joined project's records. Raises VlkError, which `team status` then shows."""
    members = run_now(membership.joined(engine))
    if not members:
        return Outcome(Counter(), 0, 0, 0, True)
    try:
        if not engine.settings.team_url:
            raise VlkError(f"No team server is named. Set VLK_TEAM_URL, or team_url in {config_path()}.")
        from vlk.team.postgres import connected

        with connected(engine.settings.team_url) as server:
            outcome = _Exchange(engine, server, progress).run(members)
    except VlkError as error:
        with suppress(StoreError):
            run_now(membership.note_failure(engine, str(error)))
        raise
    run_now(membership.note_success(engine, outcome.can_write))
    return outcome


class _Exchange:
    def __init__(self, engine: Engine, server: "TeamServer", progress: Callable[[int, int], None]) -> None:
        self._engine, self._server, self._progress = engine, server, progress
        self._received: Counter[str] = Counter()
        self._sent = self._held = self._refused = 0
        self._can_write = True

    def run(self, members: list[Membership]) -> Outcome:
        self._read(members)
        for member in members if self._can_write else ():
            self._send(member)
        if self._sent:
            # Past its own records, so that the next sync is idle, and a server that loses them is noticed.
            self._read(run_now(membership.joined(self._engine)))
        if self._received:
            run_now(merge.erase_forgotten(self._engine))
        return Outcome(self._received, self._sent, self._held, self._refused, self._can_write)

    def _read(self, members: list[Membership]) -> None:
        cursors = {member.project: (member.position, member.mark) for member in members}
        rereading, done = {member.project for member in members if member.rereads}, 0
        while cursors:
            pages = self._server.read({project: position for project, (position, _) in cursors.items()})
            total = done + sum(page.head - cursors[project][0] for project, page in pages.items())
            for project, page in pages.items():
                self._can_write, cursor, items = page.can_write, cursors.pop(project), page.items
                has_other_history = cursor[0] and (not items or items.pop(0)[:2] != cursor)
                if has_other_history or project in rereading:
                    run_now(self._write(sql.start_over if has_other_history else sql.rewind, project))
                    rereading.discard(project)
                    cursors[project] = (0, "")
                elif items:
                    is_last = items[-1].position >= page.head
                    run_now(self._take_in(project, items, is_last))
                    self._progress(done := done + len(items), total)
                    if is_last:
                        run_now(self._forget_revisions(project))
                    else:
                        cursors[project] = items[-1][:2]

    async def _write(self, change: Callable[[Database, str], Awaitable[None]], project: str) -> None:
        async with self._engine.db.write() as db:
            await change(db, project)

    async def _take_in(self, project: str, items: "list[LogRow]", is_last: bool) -> None:
        bodies, now = [item.body for item in items if item.body], self._engine.clock()
        waiting = deque[Record](unpack(bodies, project, now))
        refused = len(bodies) - len(waiting)
        self._refused += refused
        while True:
            async with self._engine.db.write() as db:
                async with sql.unqueued(db, project):  # the team needs no echo of its own news
                    self._received += await merge.merge_slice(db, waiting, Reason.SYNC, now)
                if is_last and not waiting:
                    await reconcile(db, project, now)
                if not waiting:
                    return await sql.advance(db, project, items[-1].position, items[-1].mark, refused)
            await db.breathe()

    async def _forget_revisions(self, project: str) -> None:
        """One machine may revise a record while another forgets it."""
        while True:
            async with self._engine.db.read() as db:
                lessons, facts = await sql.revisions_of_forgotten(db, project)
            if not lessons and not facts:
                return
            await erasing.forget(self._engine, erasing.Selection(lessons, facts))

    def _send(self, member: Membership) -> None:
        total = self._sent + run_now(membership.count_waiting(self._engine, member.project))
        for batch in outbox.batches(self._engine.db, member):
            if batch.parcels:
                self._server.send(member.project, batch.parcels)
            run_now(self._settle(member.project, batch))
            self._sent += len(batch.sent)
            self._held += len(batch.held)
            self._progress(self._sent, total)

    async def _settle(self, project: str, batch: outbox.Shipment) -> None:
        async with self._engine.db.write() as db:
            await sql.settle(db, project, batch.rows, batch.held, batch.tombstones)
