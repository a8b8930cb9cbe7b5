"""Stores to measure on. Each is built once a day for each schema, and copied for every use.

Episodes are made-up text with a natural spread of word frequencies, and one in twenty makes a claim. Failures go
through the real engine.
"""

import random
import shutil
import time
from collections import deque
from itertools import accumulate
from pathlib import Path

from vlk.capture.record import record_state
from vlk.db import schema
from vlk.db.engine import plain_engine
from vlk.db.plain import PlainDatabase, run_now
from vlk.episodes.rules import episode_id, episode_uid
from vlk.model import DAY, Episode, Scope, Step
from vlk.settings import Location, Settings
from vlk.text.digest import digest
from vlk.text.english import STOP_WORDS
from vlk.timeline.rules.transitions import Reason
from vlk.transfer.merge import merge_slice
from vlk.transfer.rules import parse
from vlk.upkeep.cycle import consolidate

KEPT_IN = Path(__file__).parents[1] / ".bench"
SCOPE = Scope("bench")
# SQL that leaves the whole graph to be built again.
UNLINK = """
    DELETE FROM places WHERE kind <> 'source';
    DELETE FROM hubs;
    UPDATE memory_metadata SET strength = 0, connectivity = 0, memberships = '{}';
    INSERT OR IGNORE INTO backlog SELECT 'place', id FROM agent_timeline WHERE temporal_state <> 'PURGED';
"""

_SESSION = 200  # entries
_SYLLABLES = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]
WORDS = sorted(STOP_WORDS) + ["".join(random.Random(n).choices(_SYLLABLES, k=3)) for n in range(30_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


class Unshared(PlainDatabase):
    """No other writer waits, so there is no need to pause for one."""

    async def pause(self, seconds):
        return


def episode(number):
    chance = random.Random(number)
    text = " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=chance.randint(12, 48)))
    made = Episode(text, f"notes://{number // 25}#{number}", "1")
    if chance.random() < 0.05:
        side = "support" if chance.random() < 0.95 else "refute"
        return made._replace(proposition=f"claim {chance.randrange(number // 60 + 1)}", polarity=side)
    return made


def question(size, chance):
    return " ".join(chance.sample(episode(chance.randrange(size)).text.split(), 9))


def failure(number):
    name = WORDS[200 + number % 29_000] + WORDS[200 + number // 29_000]
    return f"Traceback (most recent call last):\n  File \"app.py\", line {number}, in main\nKeyError: '{name}'\n"


def copy_of(size, folder, failures=True):
    """A consolidated store of one project. A fifth of its entries are `failures`, and the rest episodes."""
    version = digest(time.strftime("%F"), *(Path(path).read_text(encoding="utf-8") for _, path in schema.migrations()))
    name = f"{'mixed' if failures else 'episodes'}-{size}"
    if not (kept := KEPT_IN / f"{name}-{version}.db").exists():
        for outdated in KEPT_IN.glob(f"{name}-*"):
            outdated.unlink()
        _fill(partial := kept.with_suffix(".partial"), size, failures)
        partial.rename(kept)
    return Path(shutil.copy(kept, folder / f"{name}-{time.monotonic_ns()}.db"))


def _fill(path, size, failures):
    then = time.time() - 2 * DAY

    async def add(engine, scope, numbers):
        failing = numbers[::5] if failures else ()
        for number in failing:
            await record_state(engine, scope, Step(f"python job{number}.py", failure(number), 1))
        waiting = deque(_record(scope, episode(number), then) for number in numbers if number not in failing)
        async with engine.db.write() as db:
            while waiting:
                await merge_slice(db, waiting, Reason.IMPORT, then)

    with plain_engine(Location(str(path)), Settings()) as engine:
        engine = engine._replace(db=Unshared(engine.db.location))
        for start in range(0, size, _SESSION):
            scope = SCOPE._replace(session=f"old {start}")
            run_now(add(engine._replace(clock=lambda: then), scope, range(start, min(size, start + _SESSION))))
        assert not (error := run_now(consolidate(engine)).error), error
        run_now(engine.db.close())


def _record(scope, episode, now):
    name, part = episode_id(episode), episode._asdict()
    fields = {
        "record": "entry",
        "role": "episode",
        "uid": episode_uid(scope.project, name),
        "raw_log": part.pop("text"),
    }
    fields |= {"project": scope.project, "session_id": scope.session, "moves": [["PAST", "stored", now]]}
    return parse(fields | {"episode": part | {"episode_id": name}})
