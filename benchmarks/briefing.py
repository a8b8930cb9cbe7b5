"""The CPU time of a hook that briefs, as a multiple of one that takes in a passing command, with few facts and many.

Run as `python -m benchmarks.briefing`. The two take turns, so that a busy machine slows both alike.
"""

import argparse
import json
import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.hook import PASSED, cpu, payload
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.facts.sql import facts
from vlk.knowhow.rules.corrections import Correction, Trap
from vlk.knowhow.rules.recipes import PURPOSES, Recipe
from vlk.knowhow.rules.teaching import fact_of
from vlk.lessons.keeping import remember
from vlk.model import Scope
from vlk.settings import Location, Settings

TARGET = 1.3
PROJECT = "shop"


def rule(number):
    if number % 5 == 0:
        return Recipe(PURPOSES[number // 5 % len(PURPOSES)], f"make task-{number}")
    head, flag = (f"tool{number % 500}",), f"--option-{number}"
    return Correction(Trap.FLAG, f"{head[0]} {flag}", "", head, head, (flag,))


async def fill(engine, count):
    """Corrections and recipes that could all be briefed, and three lessons."""
    async with engine.db.write() as db:
        for number in range(count):
            await facts.add(db, fact_of(rule(number), PROJECT, "", engine.clock()))
        await db.all("UPDATE semantic_facts SET evidence_count = 3 + id % 7")
    for text in ("Keep money in cents.", "Never edit files under gen/.", "Ask before adding a dependency."):
        await remember(engine, Scope(PROJECT), text, "person")


def measure(folder, count, rounds):
    database = f"{folder}/facts{count}.db"
    with plain_engine(Location(database), Settings()) as engine:
        run_now(fill(engine, count))
    hook = [str(Path(sys.executable).with_name("vlk-core")), "hook", "claude", "--database", database]
    env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VLK_", "CLAUDE_"))}
    env |= {"XDG_CONFIG_HOME": folder, "VLK_PROJECT": PROJECT}
    ratios = []
    for session in map("session-{}".format, range(rounds + 1)):
        start = {"session_id": session, "cwd": folder, "hook_event_name": "SessionStart", "source": "startup"}
        briefing, printed = cpu(hook, json.dumps(start), env)
        ordinary, _ = cpu(hook, json.dumps(payload("claude", session, "call", PASSED, 0, folder)), env)
        if "drop `--option" not in printed:
            raise SystemExit(f"The hook gave no briefing, but {printed!r}.")
        ratios.append(briefing / ordinary)
    return statistics.median(ratios[1:])  # the first round compiles the bytecode


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=15)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        ratios = {count: measure(folder, count, rounds) for count in (20, 10_000)}
    for count, ratio in ratios.items():
        print(f"{count:>6,} facts: {ratio:.2f} (target: {TARGET})")
    raise SystemExit(max(ratios.values()) > TARGET)


if __name__ == "__main__":
    main()
