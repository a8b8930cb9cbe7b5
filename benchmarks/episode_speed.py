"""Storing, searching and recalling over stdio, and the graph's cycle, at several sizes.

    python -m benchmarks.episode_speed [SIZE...] [--keep FOLDER]

Calls to all the servers, and to an SDK server whose tool does nothing, take turns, so that a busy machine slows them
alike. Episodes are made-up text with a natural spread of word frequencies; one in twenty makes a claim. Peak memory and
servers' CPU are read from /proc, so they are shown on Linux only.
"""

import random
import shutil
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from statistics import median, quantiles

import click

from tests.support import Server, query
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.episodes.storing import store_episode
from vlk.graph.connectivity import update_graph
from vlk.model import Episode, Scope
from vlk.settings import Location, Settings
from vlk.text.english import STOP_WORDS

FLOOR = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("floor")
@server.tool(structured_output=False)
async def nothing(text: str) -> str:
    return "{}"
server.run()
"""
SCOPE = Scope("bench")
ROUNDS = 200

_SYLLABLES = [first + second for first in "bdfgklmnprtvz" for second in "aiou"]
WORDS = sorted(STOP_WORDS) + ["".join(random.Random(n).choices(_SYLLABLES, k=3)) for n in range(30_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def episode(number: int) -> Episode:
    chance = random.Random(number)
    text = " ".join(chance.choices(WORDS, cum_weights=_ZIPF, k=chance.randint(12, 48)))
    made = Episode(text, f"notes://{number // 25}#{number}", "1")
    if chance.random() < 0.05:
        side = "support" if chance.random() < 0.95 else "refute"
        return made._replace(proposition=f"claim {chance.randrange(number // 60 + 1)}", polarity=side)
    return made


def question(size: int, chance: random.Random) -> str:
    return " ".join(chance.sample(episode(chance.randrange(size)).text.split(), 9))


def fill(path: Path, size: int) -> None:
    async def add(db, numbers):
        async with db.write():
            for number in numbers:
                await episodes.add(db, SCOPE._replace(session=str(number // 200)), episode(number), time.time())

    with plain_engine(Location(str(path)), Settings()) as engine:
        for start in range(0, size, 1000):
            run_now(add(engine.db, range(start, min(size, start + 1000))))


def peak_megabytes(server: Server) -> str:
    status = Path(f"/proc/{server.process.pid}/status")
    return f"{int(status.read_text().split('VmHWM:')[1].split()[0]) / 1024:.0f} MB" if status.exists() else "unknown"


def cpu_seconds(server: Server) -> float:
    """NaN without /proc."""
    stat = Path(f"/proc/{server.process.pid}/stat")
    return sum(map(int, stat.read_text().rpartition(")")[2].split()[11:13])) / 100 if stat.exists() else float("nan")


def serve(path: Path, interval: float) -> Server:
    env = {"VLK_PROJECT": SCOPE.project, "VLK_CONSOLIDATION_INTERVAL": str(interval), "HOME": str(path.parent)}
    return Server("--allow-ingest", "--database", path, env=env, cwd=path.parent)


def timed(server: Server, tool: str, **arguments) -> float:
    start = time.perf_counter()
    server.call(tool, **arguments)
    return 1000 * (time.perf_counter() - start)


def rebuild(path: Path, size: int) -> None:
    """The first cycle builds the whole graph, while a client goes on storing."""
    with serve(path, 3600) as server:
        fields = {"text": "a", "source": "b", "revision": "1"}
        server.call("memory_store", request_id="warm", **fields)
        waits, start, cpu = [0.0], time.perf_counter(), cpu_seconds(server)
        # Up to `size` lies what was there before; the client's later episodes may wait for the next cycle.
        while query(path, "SELECT 1 FROM backlog WHERE job = 'hub' OR id <= ? LIMIT 1", size):
            waits.append(timed(server, "memory_store", request_id=f"b{len(waits)}", **fields))
            time.sleep(0.2)
        print(
            f"{size:9,} built in {time.perf_counter() - start:.1f} s ({cpu_seconds(server) - cpu:.1f} s of CPU), "
            f"{peak_megabytes(server)}; calls meanwhile: median {median(waits):.0f} ms, slowest {max(waits):.0f} ms"
        )


def cycle(path: Path, size: int) -> None:
    with plain_engine(Location(str(path)), Settings()) as engine:
        run_now(update_graph(engine))
        costs, moved = [], []
        for number in range(size, size + 40):
            run_now(store_episode(engine, SCOPE, episode(number)))
            start = time.process_time()
            moved.append(run_now(update_graph(engine)))
            costs.append(1000 * (time.process_time() - start))
    print(f"{size:9,} graph step after one episode: {median(costs):.2f} ms of CPU, {median(moved):.0f} rows")


def calls(paths: dict[int, Path], folder: Path) -> None:
    times, chance = defaultdict(list), random.Random(0)
    with ExitStack() as stack:
        floor = stack.enter_context(Server("-c", FLOOR, command=(sys.executable,), cwd=folder))
        floor.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        servers = {size: stack.enter_context(serve(path, 3600)) for size, path in paths.items()}
        for turn in range(ROUNDS):
            for size, server in servers.items():
                text, source, revision = episode(size + 100 + turn)[:3]
                times["nothing", 0].append(timed(floor, "nothing", text=text))
                stored = {"request_id": f"r{turn}", "text": text, "source": source, "revision": revision}
                times["memory_store", size].append(timed(server, "memory_store", **stored))
                for tool in ("vlk_search_memory", "memory_context"):
                    times[tool, size].append(timed(server, tool, query=question(size, chance)))
        least = median(times["nothing", 0])
        print("\ntool                    size  median ms  x floor  p95 ms  x floor")
        for (tool, size), each in sorted(times.items()):
            middle, high = median(each), quantiles(each, n=20)[-1]
            print(f"{tool:19}{size:9,}{middle:11.2f}{middle / least:9.1f}{high:8.2f}{high / least:9.1f}")
        peaks = ", ".join(f"{size:,}: {peak_megabytes(server)}" for size, server in servers.items())
        print(f"\npeak memory: floor {peak_megabytes(floor)}, {peaks}")


@click.command(help=__doc__)
@click.argument("sizes", nargs=-1, type=click.IntRange(100))
@click.option("--keep", type=click.Path(file_okay=False, path_type=Path), help="Keep the filled stores here, to reuse.")
def main(sizes: tuple[int, ...], keep: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = {size: folder / f"{size}.db" for size in sizes or (1000, 10_000, 100_000)}
        for size, path in paths.items():
            if not (filled := (keep or folder) / f"filled-{size}.db").exists():
                fill(filled, size)
            shutil.copy(filled, path)
            rebuild(path, size)
            cycle(path, size)
        calls(paths, folder)


if __name__ == "__main__":
    main()
