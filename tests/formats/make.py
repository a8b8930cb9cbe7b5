"""Keep today's format as fixtures: `python -m tests.formats.make`. It never overwrites those of a released one."""

import gzip
import hashlib
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support import Clock, vlk
from vlk.capture.record import record_state
from vlk.cli import sample
from vlk.db import schema
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.forget import erasing as forget
from vlk.model import Episode, Scope, Step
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


def checksum(path):
    return hashlib.sha256(Path(path).read_text(encoding="utf-8").encode()).hexdigest()


def views(database):
    with closing(sqlite3.connect(database)) as connection:
        rows = {view: connection.execute(f"SELECT {columns} FROM {view} ORDER BY id") for view, columns in KEPT.items()}
        return {view: list(map(list, found)) for view, found in rows.items()}


async def fill(engine):
    await sample.fill(engine, SCOPE)
    async with engine.db.write() as db:
        await episodes.add_transcript(db, SCOPE, [Episode("Why is café 데이터 slow?", "chat#1", "1")], engine.clock())
    secret = await record_state(engine, SCOPE, Step("", "a note to forget"))
    await forget.forget(engine, await forget.select_entries(engine, None, [secret.timeline_id]))
    await consolidate(engine)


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
