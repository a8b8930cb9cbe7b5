"""How long each view of the web page takes on a large store, against the same view on the sample alone.

    python -m benchmarks.page [ENTRIES] [--keep FOLDER]

The large store is the sample plus made-up sessions of 200 entries in the same project: half are transcript records,
and the rest logs, anchors and episodes, with their verdicts, fixes and tellings. One session has a tenth of them all.
Requests to the two servers take turns.
"""

import random
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from urllib.parse import urlsplit

import click

from benchmarks.stores import episode
from tests.support import VLK_CORE
from vlk.cli import sample, sample_weeks
from vlk.db.database import Database
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.facts.sql import facts, tellings
from vlk.loops.rules.streak import RunEvent
from vlk.loops.sql import showings
from vlk.loops.sql.showings import Judged
from vlk.model import Change, Diagnostic, Fact, Role, Scope, State
from vlk.settings import Location, Settings
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries, sessions

PROJECT = "bench"
ROUNDS = 5
VIEWS = (
    "/?",
    "/report?",
    "/projects?",
    "/sessions?",
    "/session?name=partial-refunds",
    "/session?name=invoice-totals&details=1",
    "/session?name=long",
    "/loops?",
    "/facts?",
    "/facts?type=fix",
    "/revoked?",
    "/lessons?",
    "/lessons?pins=1",
    "/search?q=KeyError+currency",
    "/search?q=payment+limit&chat=1",
    "/entry/3?",
    "/forget?entry=3",
    "/version?",
)


async def add_twenty(db: Database, first: int, now: float) -> None:
    scope = Scope(PROJECT, f"{first // 200:08x}" if first % 2000 >= 200 else "long", host="claude")
    await sessions.touch(db, scope, now, calls=20)
    key = f"key_{random.Random(first).randrange(2000)}"
    seen = Diagnostic("python:KeyError", key, f"KeyError: '{key}'", "")
    log = "Traceback (most recent call last):\n" + '  File "app.py", line 9, in main\n    run(job)\n' * 20 + seen.line
    draft = entries.Draft(Role.LOG, State.PRESENT, Reason.RECORDED, log, fingerprint=key, tokens=300)
    logs = [await entries.add(db, scope, draft, now) for _ in range(6)]
    notice = entries.Draft(Role.ANCHOR, State.FUTURE, Reason.LOOP, seen.line, learning_summary=seen.line)
    anchor = await entries.add(db, scope, notice, now)
    await entries.add_evidence(db, anchor, logs[3:])
    await entries.move(db, logs, State.PAST, Reason.RESOLVED, now)
    await entries.move(db, [anchor], State.PAST, Reason.LIFTED, now)
    change = Change("app.py", f"- old\n+ new_{first}")
    fix = Fact(0, PROJECT, "fix", key, *seen[:3], "It went away.", (change,), True, "live", 1, None, 0, "", now)
    await facts.witness(db, number := await facts.add(db, fix), logs[-1], scope.session, now)
    await tellings.add(db, scope, {number: 20}, "hint", now)
    briefed = await db.all("SELECT id FROM semantic_facts WHERE type = 'correction' AND id < 500")
    await tellings.add(db, scope, {row[0]: 20 for row in briefed}, "briefing", now)
    verdict = Judged(now, "", key, seen.line, "python app.py", 0, anchor, 2, RunEvent.CHANGED, (change,))
    await showings.add(db, scope, [verdict._replace(timeline_id=log, call_id=str(log)) for log in logs])
    for number in range(first, first + 13):
        await episodes.add(db, scope, episode(number), now, role=Role.TRANSCRIPT if number % 20 < 10 else Role.EPISODE)


def fill(path: Path, size: int) -> None:
    async def add(db: Database, start: int) -> None:
        async with db.write():
            for first in range(start, min(start + 1000, max(size, 20)), 20):
                await add_twenty(db, first, time.time() - 3600 - size + first)

    with plain_engine(Location(str(path)), Settings()) as engine:
        for story in (sample_weeks, sample):
            run_now(story.fill(engine, Scope(PROJECT, worktree=sample.WORKTREE)))
        for start in range(0, max(size, 20), 1000):
            run_now(add(engine.db, start))
    subprocess.run([VLK_CORE, "consolidate", "--database", path], check=True, stdout=subprocess.DEVNULL)


@contextmanager
def served(path: Path) -> Iterator[str]:
    command = [VLK_CORE, "ui", "--no-browser", "--project", PROJECT, "--database", path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()


def milliseconds(address: str, view: str) -> float:
    parts, started = urlsplit(address), time.perf_counter()
    connection = HTTPConnection(parts.netloc)
    connection.request("GET", f"{view}&{parts.query}")
    with connection.getresponse() as reply:
        assert reply.read() and reply.status == 200, view
    connection.close()
    return 1000 * (time.perf_counter() - started)


@click.command(help=__doc__)
@click.argument("size", default=100_000)
@click.option(
    "--keep",
    type=click.Path(path_type=Path, resolve_path=True),
    help="Keep the stores in this folder, and use them again.",
)
def main(size: int, keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        paths = {count: (keep or Path(scratch)) / f"page-{count}.db" for count in (0, size)}
        for count, path in paths.items():
            if not path.exists():
                fill(path, count)
        with served(paths[0]) as small, served(paths[size]) as large:
            print(f"{'median ms':34} {'sample':>8} {size:>8,} {'ratio':>6}")
            for view in VIEWS:
                rounds = [(milliseconds(small, view), milliseconds(large, view)) for _ in range(ROUNDS)]
                few, many = map(median, zip(*rounds, strict=True))
                print(f"{view.rstrip('?'):34} {few:8.1f} {many:8.1f} {many / few:6.1f}")


if __name__ == "__main__":
    main()
