"""Keep today's format as fixtures: `python -m tests.formats.make`. It never overwrites those of a released one."""

import gzip
import hashlib
import json
import tempfile
from pathlib import Path

from tests.support import Clock, query, vlk
from tests.team.stores import CORRECTION, OF_THE_MACHINE, RECIPE
from vlk.capture.record import record_state
from vlk.cli import sample
from vlk.curate import overruling
from vlk.db import schema
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.facts.sql import facts, tellings
from vlk.forget import erasing as forget
from vlk.knowhow.rules.teaching import fact_of
from vlk.lessons.keeping import remember
from vlk.model import Episode, Scope, Step
from vlk.refs import Ref
from vlk.settings import Location, Settings
from vlk.upkeep.cycle import consolidate

HERE = Path(__file__).parent
SCOPE = Scope("example.test/shop", "chat", "/home/dev/shop", "claude")
KEPT = {
    "v_timeline": "id, project, session_id, temporal_state, role, raw_log, learning_summary, pinned, created_at",
    "v_loops": "id, failure, occurrences, outcome",
    "v_facts": "id, type, kind, subject, statement, changes, status, revision, supersedes, evidence_count, created_at",
    "v_episodes": "id, episode_id, text, source, revision, proposition, polarity, superseded_by, created_at",
}
# Each is a view and its columns, in the fixtures of the formats that have them.
KEPT_LATER = {
    "know-how": ("v_facts", "id, project, rule, author, told, followed, worked"),
    "tellings": ("v_tellings", "id, fact_id, session_id, occasion, tokens, followed, worked"),
}


def checksum(path):
    return hashlib.sha256(Path(path).read_text(encoding="utf-8").encode()).hexdigest()


def views(database):
    kept = {view: (view, columns) for view, columns in KEPT.items()} | KEPT_LATER
    return {
        name: list(map(list, query(database, f"SELECT {columns} FROM {view} ORDER BY id")))
        for name, (view, columns) in kept.items()
    }


async def fill(engine):
    await sample.fill(engine, SCOPE)
    async with engine.db.write() as db:
        await episodes.add_transcript(db, SCOPE, [Episode("Why is café 데이터 slow?", "chat#1", "1")], engine.clock())
    secret = await record_state(engine, SCOPE, Step("", "a note to forget"))
    await forget.forget(engine, await forget.select_entries(engine, None, [secret.timeline_id]))
    await add_knowhow(engine)
    await consolidate(engine)


async def add_knowhow(engine):
    """A fact of each type that has a rule: one with a track record, one reworded and one revoked."""
    known = [fact_of(rule, SCOPE.project, "", engine.clock()) for rule in (RECIPE, CORRECTION, OF_THE_MACHINE)]
    async with engine.db.write() as db:
        recipe, correction, _ = numbers = [await facts.add(db, fact) for fact in known]
        for number in numbers:
            await facts.witness(db, number, None, SCOPE.session, engine.clock())
        await tellings.add(db, SCOPE, dict.fromkeys(numbers, 12), "briefing", engine.clock())
        await tellings.note_followed(db, SCOPE, recipe, True, engine.clock())
    await overruling.correct(engine, None, Ref("fact", recipe), "Tests: `just test-all`")
    await overruling.revoke(engine, None, Ref("fact", correction))
    await remember(engine, SCOPE, "Keep prices in cents", "person")


if __name__ == "__main__":
    (folder := HERE / str(schema.migrations()[-1][0])).mkdir()
    with tempfile.TemporaryDirectory() as scratch:
        database = Path(scratch, "vlk.db")
        with plain_engine(Location(str(database)), Settings()) as engine:
            run_now(fill(engine._replace(clock=Clock())))
        vlk("export", folder / "export.jsonl.gz", "--database", database).check_returncode()
        sums = {Path(path).name: checksum(path) for _, path in schema.migrations()}
        (folder / "expected.json").write_text(json.dumps({"migrations": sums, "views": views(database)}) + "\n")
        (folder / "vlk.db.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))
