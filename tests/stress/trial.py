"""What a case works with, and the checks that many cases share."""

import os
import random
import sqlite3
import time
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support import Clock, query
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.settings import Location, Settings
from vlk.timeline.sql import index as search

OWN_FAULT = "fault of its own"
_LETTERS = (b"ghklmnprstvz" * 22)[:256]


class NotTried(Exception):
    """This system cannot stage the fault."""


class Trial:
    """One run of one case. A case is a function that takes this, notes its losses, and returns what it tried."""

    def __init__(self, folder, seed, scale, timed, private_mounts):
        self.folder, self.database = Path(folder), Path(folder, "store", "vlk.db")
        self.database.parent.mkdir()
        self.random = random.Random(seed)
        self.scale, self.timed, self.private_mounts = scale, timed, private_mounts
        self.losses = []

    def sized(self, full, least=1):
        return max(least, round(full * self.scale))

    def expect(self, condition, loss):
        if not condition:
            self.losses.append(ascii(loss)[1:-1][:400])
        return condition

    def at_most(self, measured, limit, what):
        """A bound on time or memory, which the tests leave out."""
        self.expect(not self.timed or measured <= limit, f"{what}: {measured:.3g}, over {limit:.3g}")

    @contextmanager
    def within(self, seconds, what):
        started = time.monotonic()
        yield
        self.at_most(time.monotonic() - started, seconds, f"seconds for {what}")

    @contextmanager
    def engine(self, database=None, **settings):
        """The real engine in this process, on a clock that starts now and stands still."""
        with plain_engine(Location(str(database or self.database)), Settings(**settings), timeout=60) as engine:
            yield engine._replace(clock=Clock(time.time()))

    def expect_sound(self, database=None):
        async def index_is_sound(db):
            async with db.write():
                return await search.is_sound(db)

        database = database or self.database
        self.expect(query(database, "PRAGMA integrity_check") == [("ok",)], "the file is damaged")
        self.expect(not query(database, "PRAGMA foreign_key_check"), "a row points at nothing")
        with self.engine(database) as engine:
            self.expect(run_now(index_is_sound(engine.db)), "the search index is damaged")

    def expect_kept(self, texts):
        """Each of these acknowledged texts is stored, once."""
        held = dict(query(self.database, "SELECT raw_log, count(*) FROM memory_contents GROUP BY 1"))
        for text in texts:
            self.expect(held.get(text) == 1, f"{text} was acknowledged, and is stored {held.get(text, 0)} times")

    def word(self):
        """Letters that no mask takes for noise, so that no two texts make a loop."""
        return self._letters(10)

    def prose(self, words):
        letters = self._letters(4 * words)
        return " ".join(letters[4 * at : 4 * at + 4] + "\n" * (at % 12 == 11) for at in range(words))

    def _letters(self, count):
        return self.random.randbytes(count).translate(_LETTERS).decode()


def answer(server, tool, /, **arguments):
    """Whether a tool worked, and what it said."""
    reply = server.request("tools/call", name=tool, arguments=arguments)
    if "error" in reply:
        return False, reply["error"]["message"]
    return not reply["result"].get("isError"), reply["result"]["content"][0]["text"]


def last_cycle(database):
    return query(database, "SELECT value FROM meta WHERE name = 'last cycle'")


def count(database, rows):
    return query(database, f"SELECT count(*) FROM {rows}")[0][0]


def size_of(*paths):
    return sum(os.path.getsize(path) for path in paths if os.path.exists(path))


@contextmanager
def holding(database, begin="BEGIN IMMEDIATE"):
    """Another program's open transaction."""
    with closing(sqlite3.connect(database, isolation_level=None, timeout=60)) as connection:
        connection.execute(begin)
        connection.execute("SELECT count(*) FROM meta").fetchall()
        yield
