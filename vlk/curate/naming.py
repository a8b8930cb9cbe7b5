"""What a reference names. `project` is an agent's own, or None for a person, who may reach any."""

from vlk.db.database import Database
from vlk.db.engine import Engine
from vlk.facts.sql import facts
from vlk.model import EVERY_PROJECT, MACHINE, Entry, Fact, VlkError
from vlk.refs import Ref, entry_ref, fact_ref
from vlk.timeline.sql import entries


async def named(db: Database, project: str | None, ref: Ref) -> Fact | Entry:
    """The fact or the entry, which may be a tombstone. Raises VlkError unless there is exactly one."""
    return the_one(await candidates(db, project, ref), project, ref)


async def candidates(db: Database, project: str | None, ref: Ref) -> list[Fact | Entry]:
    """Facts and entries were once numbered apart, so an old bare number may name one of each."""
    found: list[Fact | Entry] = []
    if ref.kind != "fact":
        found += (await entries.get(db, [ref.id])).values()
    if ref.kind != "entry":
        found += (await facts.get(db, [ref.id])).values()
    return [each for each in found if project is None or each.project in (project, EVERY_PROJECT, MACHINE)]


async def is_only_a_facts(engine: Engine, ref: Ref) -> bool:
    async with engine.db.read() as db:
        return [type(each) for each in await candidates(db, None, ref)] == [Fact]


def the_one(found: list[Fact | Entry], project: str | None, ref: Ref) -> Fact | Entry:
    if len(found) > 1:
        raise VlkError(
            f"{ref} names both a fact and a timeline entry, so nothing was changed. "
            f"Give the ref {fact_ref(ref.id)} for the fact, or {entry_ref(ref.id)} for the entry."
        )
    if found:
        return found[0]
    missing = f"fact {ref}" if ref.kind == "fact" else f"timeline entry {ref.id}"
    if project is None:
        raise VlkError(f"There is no {missing}. `vlk-core facts` and `vlk-core timeline` show references.")
    raise VlkError(f"There is no {missing} in this project. vlk_search_memory and vlk_get_facts show references.")


def ref_of(record: Fact | Entry) -> Ref:
    return Ref("fact" if isinstance(record, Fact) else "entry", record.id)
