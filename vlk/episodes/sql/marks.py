"""Short hashes of forgotten chat, by which a late transcript or a forked session is kept from bringing it back."""

from collections.abc import Iterable, Sequence

from vlk.db.database import Database, listed
from vlk.model import Episode, Scope
from vlk.text.digest import digest

_BYTES = 5  # enough to tell records apart, and too few to hold one


def of_text(text: str) -> str:
    return digest("text", text, size=_BYTES)


def of_record(record: Episode) -> str:
    return digest("record", host_id(record), record.text, size=_BYTES)


def of_call(session: str, call: str) -> str:
    return digest("call", session, call, size=_BYTES)


def host_id(record: Episode) -> str:
    return record.source.partition("#")[2]


async def add(db: Database, marks: Iterable[str]) -> None:
    await db.all("INSERT OR IGNORE INTO forgotten SELECT value FROM json_each(?)", (listed(marks),))


async def forgotten_among(db: Database, scope: Scope, records: Sequence[Episode]) -> set[str]:
    """The host's ids of those records that must not be stored. Runs inside the caller's write."""
    found: set[str] = set()
    if not records or not await db.value("SELECT 1 FROM forgotten LIMIT 1"):
        return found
    for record in records:
        marks = (of_record(record), of_text(record.text), of_call(scope.session, host_id(record)))
        if await db.value("SELECT 1 FROM forgotten WHERE mark IN (?, ?, ?)", marks):
            await add(db, marks[:1])  # it may have been known only by its call, which a fork does not share
            found.add(host_id(record))
    return found
