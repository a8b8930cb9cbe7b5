"""Vlk beside its floors and its peer, in one run. The two sides of every ratio take turns.

    python -m benchmarks.speed [--large N] [--idle SECONDS]

The floors are an SDK server whose tool does nothing, and `python -c "import json, sqlite3"`. The peer is the
reference memory server, which npm installs into a temporary folder. Memory and idle time are read from /proc.
"""

import json
import os
import platform
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import click

from benchmarks import episode_speed, hook
from benchmarks.episode_speed import FLOOR, SCOPE, episode, timed
from tests.support import VLK_CORE, Server
from vlk.capture.record import record_state
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.model import DAY, Step
from vlk.settings import Location, Settings
from vlk.upkeep.cycle import consolidate

PEER = "@modelcontextprotocol/server-memory"
PEER_VERSION = "2026.8.31"
SMALL, MIDDLE = 1000, 10_000
ROUNDS = 300
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}


def failure(number):
    name = episode_speed.WORDS[200 + number % 29_000] + episode_speed.WORDS[200 + number // 29_000]
    return f"Traceback (most recent call last):\n  File \"app.py\", line {number}, in main\nKeyError: '{name}'\n"


def fill(path, size):
    """One project's history: a fifth failures, the rest episodes, all consolidated."""
    then = time.time() - 2 * DAY

    async def add(engine, scope, numbers):
        for number in numbers[::5]:
            await record_state(engine, scope, Step(f"python job{number}.py", failure(number), 1))
        async with engine.db.write() as db:
            for number in numbers[: len(numbers) * 4 // 5]:
                await episodes.add(db, scope, episode(number), then)

    with plain_engine(Location(str(path)), Settings()) as engine:
        for start in range(0, size, 200):
            scope = SCOPE._replace(session=f"old {start}")
            run_now(add(engine._replace(clock=lambda: then), scope, range(start, start + 200)))
        run_now(consolidate(engine))


class Bench:
    def __init__(self, folder, large):
        self.folder, self.large = folder, large
        self.env = {"HOME": str(folder), "VLK_PROJECT": SCOPE.project, "PATH": os.environ["PATH"]}
        self.stores = {size: folder / f"mixed{size}.db" for size in (SMALL, large)}
        for size, path in self.stores.items():
            fill(path, size)

    def vlk(self, path):
        return Server("--allow-ingest", "--database", path, env=self.env, cwd=self.folder, command=(VLK_CORE,))

    def floor(self):
        server = Server("-c", FLOOR, command=(sys.executable,), env=self.env, cwd=self.folder)
        server.send(INITIALIZED)
        return server

    def start(self):
        times = defaultdict(list)
        for _ in range(11):
            for name, launch in (("vlk", lambda: self.vlk(self.stores[self.large])), ("floor", self.floor)):
                began = time.perf_counter()
                with launch() as server:
                    server.request("tools/list")
                    times[name].append(1000 * (time.perf_counter() - began))
        yield against("Start to the tool list, against its floor", times["vlk"], times["floor"], 1.25, 1.05)

    def calls(self, idle_seconds):
        times, chance = defaultdict(list), random.Random(0)
        with ExitStack() as stack:
            floor = stack.enter_context(self.floor())
            servers = {size: stack.enter_context(self.vlk(path)) for size, path in self.stores.items()}
            for turn in range(ROUNDS):
                session, number = f"new {turn // 15}", self.large + turn // 3  # every failure comes three times
                for size, server in servers.items():
                    calls = {
                        "vlk_record_state": {"raw_log": failure(number), "command": f"run {number}", "exit_code": 1},
                        "memory_store": stored(self.large + turn),
                        "vlk_fetch_context": {},
                    }
                    for tool, arguments in calls.items():
                        times["floor"].append(timed(floor, "nothing", text=failure(number)))
                        times[tool, size].append(timed(server, tool, session_id=session, **arguments))
            for tool in ("vlk_record_state", "memory_store"):
                yield against(f"`{tool}`, against the floor", times[tool, SMALL], times["floor"], 2.5, 1.2)
            for tool in ("vlk_record_state", "vlk_fetch_context"):
                name = f"`{tool}` at {self.large:,} entries, against {SMALL:,}"
                yield against(name, times[tool, self.large], times[tool, SMALL], 1.5, 1.1)
            if sys.platform != "linux":
                return
            large = servers[self.large]
            for _ in range(100):
                large.call("memory_context", query=episode_speed.question(self.large, chance))
            time.sleep(35)  # a cycle takes in what the calls wrote
            before = cpu_seconds(large)
            time.sleep(idle_seconds)
            idle = (cpu_seconds(large) - before) * 60 / idle_seconds
            name = f"Peak memory at {self.large:,} entries, against its floor"
            yield against(name, [megabytes(large)], [megabytes(floor)], 2, 1.4, "MB")
            yield "Idle server, CPU per minute", f"{idle:.3f} s", "", "0.3 s", "0.05 s"

    def hooks(self):
        ratios, folder = defaultdict(list), str(self.folder)
        for turn in range(4):
            for size, path in self.stores.items():
                # A new name for each turn, so that its sessions and failures are new too.
                link = self.folder / f"hook{size}_{turn}.db"
                link.symlink_to(path)
                for kind, ratio in hook.measure("claude", str(link), folder, 4, self.env).items():
                    ratios[kind, size].append(ratio)
        for kind, must, aim in (("failing", 2.2, 1.8), ("passing", 1.9, 1.5)):
            yield (
                f"Hook CPU on a {kind} command, against its floor",
                f"{median(ratios[kind, SMALL]):.2f}",
                "",
                must,
                aim,
            )
        growth = median(ratios["failing", self.large]) / median(ratios["failing", SMALL])
        yield f"Hook at {self.large:,} entries, against {SMALL:,}", f"{growth:.2f}", "", 1.5, 1.1

    def peer(self):
        if not shutil.which("npm"):
            yield "Against the peer", "not measured: npm is missing", "", "", ""
            return
        subprocess.run(["npm", "install", "--silent", "--prefix", self.folder, f"{PEER}@{PEER_VERSION}"], check=True)
        lines = (json.dumps({"type": "entity", **entity(number)}) for number in range(MIDDLE))
        (self.folder / "peer.jsonl").write_text("\n".join(lines), encoding="utf-8")
        episode_speed.fill(path := self.folder / "episodes.db", MIDDLE)
        with plain_engine(Location(str(path)), Settings()) as engine:
            run_now(consolidate(engine))
        command = ("node", self.folder / "node_modules" / PEER / "dist/index.js")
        env = self.env | {"MEMORY_FILE_PATH": str(self.folder / "peer.jsonl")}
        times = defaultdict(list)
        with Server(command=command, env=env, cwd=self.folder) as peer, self.vlk(path) as vlk:
            for turn in range(60):
                # The peer matches substrings, so both get three words in a row from a stored text.
                words = " ".join(episode(turn * 97).text.split()[4:7])
                for name, server, tool, arguments in (
                    ("peer store", peer, "create_entities", {"entities": [entity(MIDDLE + turn)]}),
                    ("store", vlk, "memory_store", stored(MIDDLE + turn)),
                    ("peer search", peer, "search_nodes", {"query": words}),
                    ("search", vlk, "vlk_search_memory", {"query": words}),
                ):
                    began = time.perf_counter()
                    result = server.request("tools/call", name=tool, arguments=arguments)["result"]
                    times[name].append(1000 * (time.perf_counter() - began))
                    assert not result.get("isError") and result["content"][0]["text"] != "[]", (name, words)
        for job in ("store", "search"):
            name = f"Times faster than the peer to {job}, at {MIDDLE:,}"
            yield against(name, times[f"peer {job}"], times[job], 10, 30)


def stored(number):
    text, source, revision = episode(number)[:3]
    return {"request_id": f"r{number}", "text": text, "source": source, "revision": revision}


def entity(number):
    return {"name": f"note {number}", "entityType": "note", "observations": [episode(number).text]}


def against(name, ours, theirs, must, aim, unit="ms"):
    top, bottom = median(ours), median(theirs)
    return name, f"{top / bottom:.2f}", f"{top:,.2f} / {bottom:,.2f} {unit}", must, aim


def megabytes(server):
    return int(Path(f"/proc/{server.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def cpu_seconds(server):
    threads = Path(f"/proc/{server.process.pid}/task").glob("*/schedstat")
    return sum(int(path.read_text().split()[0]) for path in threads) / 1e9


def hardware():
    info = Path("/proc/cpuinfo")
    names = [line for line in (info.read_text() if info.exists() else "").splitlines() if line.startswith("model name")]
    processor = names[0].partition(": ")[2] if names else platform.machine()
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    return f"{os.cpu_count()} cores of {processor}, {platform.system()}, {versions}"


@click.command(help=__doc__)
@click.option("--large", default=100_000, type=click.IntRange(2 * SMALL), help="Entries in the large store.")
@click.option("--idle", default=60, type=click.IntRange(1), help="Seconds to watch the idle server.")
def main(large, idle):
    print(f"{hardware()}\n\n| Measure | Measured | Medians | Must | Aim |\n|---|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), large)
        for part in (bench.hooks(), bench.start(), bench.peer(), bench.calls(idle)):
            for row in part:
                print(f"| {' | '.join(map(str, row))} |", flush=True)


if __name__ == "__main__":
    main()
