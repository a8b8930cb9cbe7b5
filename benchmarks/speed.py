"""Vlk beside its floors and its peer, in one run. The two sides of every ratio take turns.

    python -m benchmarks.speed [PART...] [--large N] [--logs errors.jsonl] [--cpu]

The floors are an SDK server whose tool does nothing, and `python -c "import json, sqlite3"`. The peer is the
reference memory server, which npm installs. It and the filled stores are kept in .bench/ for the next run. Memory and
CPU time are read from /proc.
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
from contextlib import ExitStack, closing
from pathlib import Path
from statistics import median

import click

from benchmarks import hook, stores, team
from benchmarks.stores import SCOPE, UNLINK, Unshared, episode, failure, question
from tests.support import VLK_CORE, Server, query
from tests.team.cluster import Cluster, binaries
from vlk.db.engine import Engine
from vlk.db.plain import run_now
from vlk.graph.connectivity import update_graph
from vlk.settings import Location, Settings

PARTS = ("hooks", "start", "peer", "calls", "search", "graph", "sync", "idle")
PEER = "@modelcontextprotocol/server-memory"
PEER_VERSION = "2026.8.31"
SMALL, MIDDLE = 1000, 10_000
ROUNDS = 150
INITIALIZED = {"jsonrpc": "2.0", "method": "notifications/initialized"}
FLOOR = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("floor")
@server.tool(structured_output=False)
async def nothing(text: str) -> str:
    return "{}"
server.run()
"""


class Bench:
    """Each part is a method that yields rows of the table."""

    def __init__(self, folder, large, logs, by_cpu):
        self.folder, self.large, self.logs, self.by_cpu = folder, large, logs, by_cpu
        self.env = {"HOME": str(folder), "VLK_PROJECT": SCOPE.project, "PATH": os.environ["PATH"]}

    def store(self, size, failures=True):
        return stores.copy_of(size, self.folder, failures)

    def vlk(self, path):
        return Server("--allow-ingest", "--database", path, env=self.env, cwd=self.folder, command=(VLK_CORE,))

    def floor(self):
        server = Server("-c", FLOOR, command=(sys.executable,), env=self.env, cwd=self.folder)
        server.send(INITIALIZED)
        return server

    def timed(self, server, tool, /, **arguments):
        """A call's milliseconds. It must work, and a search must find something."""
        clock = (lambda: cpu_seconds(server)) if self.by_cpu else time.perf_counter
        began = clock()
        result = server.request("tools/call", name=tool, arguments=arguments)["result"]
        spent = clock() - began
        assert not result.get("isError") and result["content"][0]["text"] != "[]", (tool, arguments)
        return 1000 * spent

    def start(self):
        times, large = defaultdict(list), self.store(self.large)
        for _ in range(7):
            for name, launch in (("vlk", lambda: self.vlk(large)), ("floor", self.floor)):
                began = time.perf_counter()
                with launch() as server:
                    server.request("tools/list")
                    times[name].append(1000 * (cpu_seconds(server) if self.by_cpu else time.perf_counter() - began))
        yield against("Start to the tool list, against its floor", times["vlk"], times["floor"], 1.25, 1.05)

    def calls(self):
        times = defaultdict(list)
        with ExitStack() as stack:
            floor = stack.enter_context(self.floor())
            servers = {size: stack.enter_context(self.vlk(self.store(size))) for size in (SMALL, self.large)}
            for turn in range(ROUNDS):
                session, number = f"new {turn // 15}", self.large + turn // 3  # every failure comes three times
                for size, server in servers.items():
                    calls = {
                        "vlk_record_state": {"raw_log": failure(number), "command": f"run {number}", "exit_code": 1},
                        "memory_store": stored(self.large + turn),
                        "vlk_fetch_context": {},
                    }
                    for tool, arguments in calls.items():
                        times[tool, size].append(self.timed(server, tool, session_id=session, **arguments))
                    times["floor"].append(self.timed(floor, "nothing", text=failure(number)))
            for turn, log in enumerate(self.logs):
                step = {"raw_log": log["output"], "command": log["command"], "exit_code": log["exit_code"]}
                times["log"].append(
                    self.timed(servers[SMALL], "vlk_record_state", session_id=f"log {turn // 5}", **step)
                )
                times["log's floor"].append(self.timed(floor, "nothing", text=log["output"]))
        if self.logs:
            yield against(
                "`vlk_record_state` on real logs, against the floor", times["log"], times["log's floor"], 2.4, 1.3
            )
        for tool in ("vlk_record_state", "memory_store"):
            yield against(f"`{tool}`, against the floor", times[tool, SMALL], times["floor"], 2.5, 1.2)
        for tool in ("vlk_record_state", "vlk_fetch_context"):
            name = f"`{tool}` at {self.large:,} entries, against {SMALL:,}"
            yield against(name, times[tool, self.large], times[tool, SMALL], 1.5, 1.1)

    def search(self):
        times, chance = defaultdict(list), random.Random(0)
        with ExitStack() as stack:
            servers = {size: stack.enter_context(self.vlk(self.store(size))) for size in (MIDDLE, self.large)}
            for _ in range(ROUNDS):
                for size, server in servers.items():
                    error = failure(5 * chance.randrange(size // 5))  # every failure has all its words but two
                    for name, tool, words in (
                        ("Search", "vlk_search_memory", question(size, chance)),
                        ("Search for a traceback", "vlk_search_memory", error),
                        ("Recall", "memory_context", question(size, chance)),
                    ):
                        times[name, size].append(self.timed(server, tool, query=words))
        for name in ("Search", "Search for a traceback", "Recall"):
            label = f"{name} at {self.large:,} entries, against {MIDDLE:,}"
            yield against(label, times[name, self.large], times[name, MIDDLE], 2, 1.2)

    def graph(self):
        self.rebuild(SMALL)  # which loads NumPy
        seconds = [self.rebuild(size) for size in (MIDDLE, MIDDLE, self.large, MIDDLE, MIDDLE)]
        name = f"CPU to rebuild the graph at {self.large:,} entries, against {MIDDLE:,}"
        yield against(name, [seconds.pop(2)], seconds, self.large // MIDDLE, "", "s")

    def rebuild(self, size):
        with closing(sqlite3.connect(path := self.store(size))) as connection:
            connection.executescript(UNLINK)
        engine, began = Engine(Unshared(Location(str(path))), Settings()), time.process_time()
        run_now(update_graph(engine))
        run_now(engine.db.close())
        return time.process_time() - began

    def sync(self):
        if not binaries():
            yield "A first team sync", "not measured: PostgreSQL is missing", "", "", ""
            return
        with closing(Cluster()) as cluster:
            seconds = team.first_sync(self.folder, team.seeded(cluster, self.large), self.large).seconds
        yield f"CPU for a first team sync of {self.large:,} records", f"{seconds:.1f} s", "", "", ""

    def idle(self):
        """A server that has worked, and then waits through two cycles."""
        path, chance = self.store(self.large), random.Random(0)
        with self.floor() as floor, self.vlk(path) as server:
            for turn in range(100):
                floor.call("nothing", text=failure(turn))
                server.call("vlk_record_state", raw_log=failure(self.large + turn), session_id=f"new {turn // 15}")
                server.call("memory_store", **stored(self.large + turn))
                server.call("memory_context", query=question(self.large, chance))
            while query(
                path, "SELECT 1 FROM backlog UNION ALL SELECT 1 FROM memory_metadata WHERE evaluated = 0 LIMIT 1"
            ):
                time.sleep(1)
            before = cpu_seconds(server)
            time.sleep(60)
            name = f"Peak memory at {self.large:,} entries, against its floor"
            yield against(name, [megabytes(server)], [megabytes(floor)], 2, 1.4, "MB")
            yield "Idle server, CPU per minute", f"{cpu_seconds(server) - before:.3f} s", "", "0.3 s", "0.05 s"

    def hooks(self):
        ratios, folder = defaultdict(list), str(self.folder)
        paths = {size: self.store(size) for size in (SMALL, self.large)}
        for turn in range(4):
            for size, path in paths.items():
                # A new name for each turn, so that its sessions and failures are new too.
                link = self.folder / f"hook{size}_{turn}.db"
                link.symlink_to(path)
                for kind, ratio in hook.measure("claude", str(link), folder, 4, self.env).items():
                    ratios[kind, size].append(ratio)
        for kind, must, aim in (("failing", 2.2, 1.8), ("passing", 1.9, 1.5)):
            name = f"Hook CPU on a {kind} command, against its floor"
            yield name, f"{median(ratios[kind, SMALL]):.2f}", "", must, aim
        growth = median(ratios["failing", self.large]) / median(ratios["failing", SMALL])
        yield f"Hook at {self.large:,} entries, against {SMALL:,}", f"{growth:.2f}", "", 1.5, 1.1

    def peer(self):
        if not shutil.which("npm"):
            yield "Against the peer", "not measured: npm is missing", "", "", ""
            return
        prefix = stores.KEPT_IN / f"peer-{PEER_VERSION}"
        if not (program := prefix / "node_modules" / PEER / "dist/index.js").exists():
            subprocess.run(["npm", "install", "--silent", "--prefix", prefix, f"{PEER}@{PEER_VERSION}"], check=True)
        lines = (json.dumps({"type": "entity", **entity(number)}) for number in range(MIDDLE))
        (self.folder / "peer.jsonl").write_text("\n".join(lines), encoding="utf-8")
        path = self.store(MIDDLE, failures=False)
        env = self.env | {"MEMORY_FILE_PATH": str(self.folder / "peer.jsonl")}
        times = defaultdict(list)
        with Server(command=("node", program), env=env, cwd=self.folder) as peer, self.vlk(path) as vlk:
            for turn in range(60):
                # The peer matches substrings, so both get three words in a row from a stored text.
                words = " ".join(episode(turn * 97).text.split()[4:7])
                for name, server, tool, arguments in (
                    ("peer store", peer, "create_entities", {"entities": [entity(MIDDLE + turn)]}),
                    ("store", vlk, "memory_store", stored(MIDDLE + turn)),
                    ("peer search", peer, "search_nodes", {"query": words}),
                    ("search", vlk, "vlk_search_memory", {"query": words}),
                ):
                    times[name].append(self.timed(server, tool, **arguments))
        for job, must in (("store", 15), ("search", 10)):
            name = f"Times faster than the peer to {job}, at {MIDDLE:,}"
            yield against(name, times[f"peer {job}"], times[job], must, 30)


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
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--large", default=100_000, type=click.IntRange(2 * MIDDLE), help="Entries in the large store.")
@click.option("--logs", type=click.File(encoding="utf-8-sig"), help="JSON Lines with command, output and exit_code.")
@click.option("--cpu", is_flag=True, help="Time calls by the server's CPU, which other work on the machine moves less.")
def main(parts, large, logs, cpu):
    print(f"{hardware()}\n\n| Measure | Measured | Medians | Must | Aim |\n|---|---|---|---|---|", flush=True)
    real_logs = [json.loads(line) for line in logs or () if line.strip()]
    for part in parts or PARTS:
        began = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            for row in getattr(Bench(Path(folder), large, real_logs, cpu), part)():
                print(f"| {' | '.join(map(str, row))} |", flush=True)
        print(f"({part} took {time.monotonic() - began:.0f} s)", file=sys.stderr)


if __name__ == "__main__":
    main()
