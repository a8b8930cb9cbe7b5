"""Whether what ageing keeps is what is needed later, on databases that hold a replayed project.

    python -m benchmarks.ageing PROJECT.db...

Each is cut back to the moment when two thirds of its logs were there, and left alone for some weeks. A log is *needed*
if a session after the cut met its fingerprint again. Keeping as many of the newest is the rule to beat.
"""

import sqlite3
import tempfile
from collections import Counter
from contextlib import closing
from operator import itemgetter
from pathlib import Path
from statistics import mean, quantiles

import click

from benchmarks.stores import UNLINK, Unshared
from tests.support import Clock, query
from vlk.db.engine import Engine
from vlk.db.plain import run_now
from vlk.model import DAY
from vlk.settings import Location, Settings
from vlk.upkeep.cycle import consolidate, last_cycle

WAITS = (31, 45)  # days
LOGS = """SELECT id, fingerprint, session_id, first_seen FROM agent_timeline JOIN memory_metadata ON timeline_id = id
          WHERE role = 'log' AND temporal_state <> 'PURGED' ORDER BY first_seen, id"""
CUT_BACK = (
    "DELETE FROM agent_timeline WHERE id IN (SELECT timeline_id FROM memory_metadata WHERE first_seen >= ?)",
    "DELETE FROM semantic_facts WHERE created_at >= ?",
    "DELETE FROM fact_evidence WHERE seen_at >= ?",
    "UPDATE memory_metadata SET last_seen = min(last_seen, ?)",
)


def cut_back(path, cut):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA foreign_keys = ON")
        for statement in CUT_BACK:
            connection.execute(statement, (cut,))
        connection.executescript(UNLINK)


def measure(source, path):
    """Returns counts of logs, and for each its connectivity and whether it was needed."""
    with closing(sqlite3.connect(source)) as original, closing(sqlite3.connect(path)) as copy:
        original.backup(copy)
    logs = query(path, LOGS)
    cut = logs[len(logs) * 2 // 3][3]
    earlier = {session for *_, session, seen in logs if seen < cut}
    met_again = {fingerprint for _, fingerprint, session, _ in logs if session not in earlier}
    is_needed = {log: fingerprint in met_again for log, fingerprint, _, seen in logs if seen < cut}
    counts = Counter(logs=len(is_needed), needed=sum(is_needed.values()))
    engine = Engine(Unshared(Location(str(path))), Settings(), Clock(cut))
    run_now(last_cycle(engine))  # opening it brings an older schema up to date
    cut_back(path, cut)
    run_now(consolidate(engine, ages=False))
    connectivity = query(path, "SELECT connectivity, id FROM v_timeline WHERE role = 'log' AND raw_log <> ''")
    for days in WAITS:
        engine.clock.now = cut + days * DAY
        assert not (error := run_now(consolidate(engine)).error), error
        kept = [row[0] for row in query(path, LOGS)]
        newest = list(is_needed)[len(is_needed) - len(kept) :]
        counts["kept", days] = len(kept)
        counts["needed and kept", days] = sum(map(is_needed.get, kept))
        counts["needed and newest", days] = sum(map(is_needed.get, newest))
    run_now(engine.db.close())
    return counts, [(score, is_needed[log]) for score, log in connectivity]


@click.command(help=__doc__)
@click.argument("databases", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(databases):
    counts, connectivity = Counter(), []
    for database in databases:
        with tempfile.TemporaryDirectory() as folder:
            found, scores = measure(database, Path(folder, "copy.db"))
        counts.update(found)
        connectivity += scores
    deciles = quantiles([row[0] for row in connectivity], n=10)
    print(f"{counts['logs']:,} logs, of which {counts['needed']:,} were needed later")
    print(f"connectivity at the 10th, 50th and 90th percentile: {deciles[0]:.2f}, {deciles[4]:.2f}, {deciles[8]:.2f}")
    by_connectivity, third = [needed for *_, needed in sorted(connectivity, key=itemgetter(0))], len(connectivity) // 3
    low, high = mean(by_connectivity[:third]), mean(by_connectivity[-third:])
    print(f"needed later: {low:.0%} of the least connected third, {high:.0%} of the most")
    print("days  logs kept  of the needed  of the needed, by keeping as many of the newest")
    for days in WAITS:
        needed, newest = (
            counts[name, days] / max(1, counts["needed"]) for name in ("needed and kept", "needed and newest")
        )
        print(f"{days:4}{counts['kept', days] / counts['logs']:11.0%}{needed:15.0%}{newest:15.0%}")


if __name__ == "__main__":
    main()
