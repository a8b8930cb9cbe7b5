"""The facts about diagnostics. One that came from an older version or from a teammate is first given today's key."""

from collections.abc import Mapping

from vlk.db.database import Database
from vlk.facts.sql import keys
from vlk.model import Diagnostic, Fact
from vlk.output.identity import diagnostic_key, name_key

# A hook's share of that work. Until a fact's turn comes, it is found by the key that it has.
_MAX_FACTS = 100
_MAX_CHARACTERS = 200_000


async def facts_about(db: Database, project: str, diagnostics: Mapping[str, Diagnostic]) -> dict[str, list[Fact]]:
    """The live facts about each of the diagnostics, the best first, under the same names."""
    if not diagnostics:
        return {}
    await rekey(db, project)
    wanted = {name: (diagnostic_key(each), name_key(each)) for name, each in diagnostics.items()}
    found = await keys.about(db, project, {key for pair in wanted.values() for key in pair})
    return {
        name: [fact for fact, current in found if fact.diagnostic == key or current in (key, homeless)]
        for name, (key, homeless) in wanted.items()
    }


async def rekey(db: Database, project: str) -> int:
    """Key some of the facts that wait for it, and return how many."""
    room, done = _MAX_CHARACTERS, 0
    for fact in await keys.unkeyed(db, project, _MAX_FACTS):
        from vlk.output.rekeying import current_key

        command, log = await keys.last_log(db, fact.id)
        await keys.set_current_key(db, fact, current_key(fact, command, log))
        room, done = room - len(log), done + 1
        if room < 0:
            break
    return done
