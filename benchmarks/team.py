"""Sharing and moving at scale, against a throwaway PostgreSQL on loopback. Linux only.

python -m benchmarks.team [--records 100000]
"""

import multiprocessing
import os
import pty
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from statistics import median
from typing import NamedTuple

import click

from tests.support import SCOPE, VLK_CORE, Clock, query
from tests.team.cluster import Cluster, ask
from tests.team.relay import Relay
from tests.team.stores import Member
from vlk.episodes.rules import episode_id, episode_uid
from vlk.model import Episode
from vlk.team.boundary import Parcel, pack
from vlk.team.folders import Folders
from vlk.team.postgres import connected

STORES, ROUNDS, IDLE_SYNCS, TEAM, INTERVAL = 20, 10, 200, 1000, 30


class Cost(NamedTuple):
    seconds: float  # of CPU
    summary: str


def joined(path: Path, url: str) -> Member:
    member = Member(path, Clock(time.time()), team_url=url)
    member.join(path.stem)
    return member


def work_and_sync(path: Path, url: str, barrier) -> None:
    with closing(joined(path, url)) as member:
        barrier.wait(300)
        for turn in range(ROUNDS):
            member.lesson(f"Lesson {turn} of {path.stem}")
            member.remember(f"Note {turn} of {path.stem}")
            member.fix(f"key{turn}", "value")
            member.sync()
        barrier.wait(300)
        member.sync()


def crowd(cluster: Cluster, folder: Path) -> None:
    url, barrier = cluster.new_database(), multiprocessing.Barrier(STORES)
    paths = [folder / f"crowd{number}.db" for number in range(STORES)]
    workers = [multiprocessing.Process(target=work_and_sync, args=(path, url, barrier)) for path in paths]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    held = "SELECT (SELECT count(*) FROM agent_timeline WHERE role <> 'log') + (SELECT count(*) FROM fact_evidence)"
    made = 3 * ROUNDS * STORES
    missing = sum(made - query(path, held)[0][0] for path in paths)
    failed = sum(bool(worker.exitcode) for worker in workers)
    print(f"{STORES} stores syncing at once: {made} records made, {missing} missing from any store, {failed} failed")


def samples(count: int) -> Iterator[Parcel]:
    """Of twenty records, twelve are fixes, seven are episodes and one is a lesson."""
    now, folders = time.time(), Folders({})
    for n in range(count):
        common = {"uid": f"{n:032x}", "project": SCOPE.project}
        entry = {**common, "record": "entry", "session_id": f"session {n // 50}"}
        if n % 20 < 12:
            about = {"diagnostic": f"{n:016x}", "kind": "python:KeyError", "subject": f"field{n}"}
            fields = {
                **common,
                **about,
                "record": "fact",
                "type": "fix",
                "status": "live",
                "created_at": now,
                "line": f"KeyError: 'field{n}'",
                "statement": f"It went away after an edit to src/module{n % 500}.py.",
                "changes": [[f"src/module{n % 500}.py", f"- row['field{n}']\n+ row.get('field{n}', 0)"]],
                "evidence": [{"witness": f"{n:028x}", "session_id": entry["session_id"], "seen_at": now}],
            }
        elif n % 20 < 19:
            episode = Episode(
                f"Service {n % 300} keeps its orders in table t{n}, rebuilt nightly.", f"doc{n // 50}", "1"
            )
            part = {"episode_id": episode_id(episode), "source": episode.source, "revision": "1", "outcome": "pending"}
            fields = {**entry, "role": "episode", "moves": [["PAST", "stored", now]], "raw_log": episode.text}
            fields |= {"episode": part, "uid": episode_uid(SCOPE.project, part["episode_id"])}
        else:
            fields = {**entry, "role": "lesson", "moves": [["FUTURE", "lesson", now]]}
            fields["learning_summary"] = f"Run the migrations before testing module{n}."
        yield from pack([fields], f"dev{n % TEAM}", folders)


def seeded(cluster: Cluster, count: int) -> str:
    url, parcels = cluster.new_database(), samples(count)
    with connected(url) as server:
        server.read({SCOPE.project: 0})
        while batch := list(islice(parcels, 500)):
            server.send(SCOPE.project, batch)
    return url


def command(database: Path, *arguments: object, url: str = "") -> Cost:
    """Run the real command on a terminal, while another writer keeps asking for the lock as hooks do."""
    screen, terminal = pty.openpty()
    os.set_blocking(screen, False)
    started, drawn, waits = time.monotonic(), b"", []
    process = subprocess.Popen(
        [VLK_CORE, *map(str, arguments), "--database", database],
        stdout=subprocess.DEVNULL,
        stderr=terminal,
        env={**os.environ, "VLK_TEAM_URL": url, "TERM": "xterm"},
    )
    peak = 0
    with closing(sqlite3.connect(database, timeout=60, isolation_level=None)) as hook:
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            asked = time.monotonic()
            hook.execute("BEGIN IMMEDIATE")
            waits.append(time.monotonic() - asked)
            hook.execute("ROLLBACK")
            with suppress(BlockingIOError):
                drawn = drawn[-4096:] + os.read(screen, 1 << 16)
            time.sleep(0.05)
            with suppress(IndexError):  # rusage would report this process's size, which the child started with
                peak = int(Path(f"/proc/{process.pid}/status").read_text().split("VmHWM:")[1].split()[0])
    assert ended[1] == 0, drawn
    os.close(screen)
    os.close(terminal)
    seconds = ended[2].ru_utime + ended[2].ru_stime
    return Cost(
        seconds,
        f"{time.monotonic() - started:.1f} s ({seconds:.1f} s of CPU), "
        f"peak {peak / 1024:.0f} MB, {'a' if b'%' in drawn else 'no'} progress bar; "
        f"another writer waited {1000 * median(waits):.0f} ms (median), {1000 * max(waits):.0f} ms at most",
    )


def first_sync(folder: Path, url: str, count: int) -> Cost:
    with closing(joined(folder / f"reader{count}.db", url)) as member:
        cost = command(member.path, "sync", url=url)
        assert member.status().projects[0][4:6] == (count, 0)
    return cost


def server_cpu(cluster: Cluster) -> float:
    """The seconds used by the server's main process and by the connections that have ended."""
    process = Path(cluster.data, "postmaster.pid").read_text().split()[0]
    ticks = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[11:15]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def idle(cluster: Cluster, members: dict[int, Member]) -> None:
    seconds, before = {count: [] for count in members}, server_cpu(cluster)
    for _ in range(IDLE_SYNCS):
        for count, member in members.items():  # in turns, so that both sizes meet the same noise
            started = time.perf_counter()
            member.sync()
            seconds[count].append(time.perf_counter() - started)
    cpu = (server_cpu(cluster) - before) / (IDLE_SYNCS * len(members))
    for count, member in members.items():
        with closing(Relay(member.engine.settings.team_url, cluster.port)) as relay:
            member.point_at(relay.url)
            member.sync()
        print(
            f"idle sync at {count:,} records: {1000 * median(seconds[count]):.1f} ms with connecting, "
            f"{sum(len(data) for _, data in relay.turns):,} bytes, "
            f"{relay.round_trips_after_connecting()} round trip after connecting"
        )
    few, many = members
    print(f"  {many:,} against {few:,}: {median(seconds[many]) / median(seconds[few]):.2f} times the time")
    print(f"  {1000 * cpu:.1f} ms of the server's CPU for each, its password check included")
    print(f"  a team of {TEAM:,}: {TEAM / INTERVAL:.0f} syncs a second, {cpu * TEAM / INTERVAL:.2f} of one core")


@click.command(help=__doc__)
@click.option("--records", default=100_000, type=click.IntRange(101))
def main(records: int) -> None:
    with tempfile.TemporaryDirectory() as name, closing(Cluster(durable=True)) as cluster:
        folder, members = Path(name), {}
        crowd(cluster, folder)
        for count in (100, records):
            url = seeded(cluster, count)
            print(f"first sync of {count:,}: {first_sync(folder, url, count).summary}")
            members[count] = joined(folder / f"reader{count}.db", url)
        size = ask(url, "SELECT pg_total_relation_size('vlk.records')")[0][0]
        print(f"the server holds {size / records:.0f} bytes for each record")
        idle(cluster, members)
        full, copy = members[records].path, folder / "copy.db"
        print(f"export of {records:,}:", command(full, "export", folder / "all.jsonl").summary)
        print(f"backup of {full.stat().st_size / 1e6:.0f} MB:", command(full, "backup", folder / "backup.db").summary)
        subprocess.run([VLK_CORE, "consolidate", "--database", copy], check=True, capture_output=True)
        print(f"import of {records:,}:", command(copy, "import", folder / "all.jsonl").summary)


if __name__ == "__main__":
    main()
