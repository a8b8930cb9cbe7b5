"""A year of heavy use through the real engine, on a moved clock.

Every day has all its sessions, chat, failures, edits and fixes. Reads, which leave only a call's id for two weeks, are
most of the cost, so only the two months that are compared have all of them, and the other days a twentieth.
"""

import json
import resource
import sqlite3
import statistics
import time
from collections import defaultdict
from contextlib import closing, contextmanager

from tests.agent import Agent, key_error
from tests.hosts.hooking import message
from tests.stress.trial import count, size_of
from tests.support import query
from vlk.capture.delivery import Delivery, Source
from vlk.capture.receive import receive
from vlk.curate import entries as curate
from vlk.db.plain import run_now
from vlk.episodes.storing import read_episode, store_episode
from vlk.lessons import keeping as lessons
from vlk.model import DAY, Episode
from vlk.recall.search import search

SESSIONS, STEPS = 10, 200  # a day's, and each one's
CAP_MB = 60  # far below the default, so that it bites
SETTLED_AFTER = 130  # days; the longest that anything unused is kept, and a little more
# What may grow with the pins, lessons and episodes that are kept for ever has a share of them, not of the steps.
LEVEL_TABLES = ("sessions", "turns", "transcripts", "notices", "agents", "streaks", "sightings", "changes", "calls")
LEVEL_TABLES += ("semantic_facts", "fact_evidence", "fact_contradictions", "transitions", "hubs", "backlog")
LEVEL_TABLES += ("ageing", "showings", "positions", "looks", "stumbles", "briefings")


def a_year_of_heavy_use(trial):
    days, kept, usage = trial.sized(365, least=1), [], []
    months = (range(SETTLED_AFTER, SETTLED_AFTER + 30), range(days - 30, days)) if days >= SETTLED_AFTER + 60 else ()
    steps = 0
    with trial.engine(max_db_mb=CAP_MB) as engine:
        for day in range(days):
            dawn, costs = engine.clock.now, defaultdict(list)
            is_whole = not months or any(day in month for month in months)
            for number in range(SESSIONS):
                agent = Agent(engine, project=f"example.test/p{number % 3}", session=f"day {day} run {number}")
                steps += _work(trial, agent, costs, is_whole)
                _time_the_yardstick(costs)
            if day % 3 == 0:
                kept.append(_keep_for_good(trial, agent))
            with _costing(costs["cycle"]):
                agent.consolidate()
            trial.expect((size := size_of(trial.database) / 2**20) <= CAP_MB, f"day {day}: the file has {size:.1f} MB")
            usage.append(
                {name: statistics.median(each) / statistics.median(costs["yardstick"]) for name, each in costs.items()}
                | {"memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, "file": size}
                | {table: count(trial.database, table) for table in LEVEL_TABLES}
            )
            engine.clock.now = dawn + DAY
        for scope, pin, lesson, episode, text in kept:
            held = query(trial.database, "SELECT temporal_state FROM v_timeline WHERE id IN (?, ?)", pin, lesson)
            trial.expect(sorted(held) == [("FUTURE",), ("PRESENT",)], f"a pin and a lesson became {held}")
            trial.expect(run_now(read_episode(engine, scope, episode)).episode.text == text, "an episode is gone")
            trial.expect(run_now(search(engine, scope, text)), "a stored episode cannot be found")
    trial.expect_sound()
    tried = f"{steps:,} steps in {days} days, {3 * len(kept)} things to keep; "
    return (
        tried + f"file at most {max(day['file'] for day in usage):.0f} of {CAP_MB} MB" + _levels(trial, usage, months)
    )


def _levels(trial, usage, months):
    """Compare the last month with the first in which things are dropped as fast as they come."""
    if not months:
        return "; too few days to see what stays level"
    early, late = (
        {name: statistics.median(usage[day][name] for day in month) for name in usage[0]} for month in months
    )
    for table in LEVEL_TABLES:
        trial.expect(late[table] <= 1.5 * early[table] + 100, f"{table} grew from {early[table]} to {late[table]} rows")
    ratios = {name: late[name] / early[name] for name in ("memory", "step", "fetch", "search", "cycle")}
    for name, ratio in ratios.items():
        trial.at_most(ratio, 1.5, f"growth of {name}")
    return "; last month over fifth: " + ", ".join(f"{name} {ratio:.2f}" for name, ratio in ratios.items())


def _time_the_yardstick(costs):
    """A piece of work that never grows. Costs are reckoned in it, since CPU time follows the machine's load."""
    with _costing(costs["yardstick"]), closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("CREATE TABLE notes (text TEXT PRIMARY KEY)")
        for number in range(200):
            connection.execute("INSERT INTO notes VALUES (?)", (json.dumps({"note": number}),))


def _work(trial, agent, costs, is_whole):
    """A session: mostly reads, edits and passes, with failures that are new, and some that come back for ever."""
    chat, pick = trial.folder / f"{agent.scope.session}.jsonl", trial.random
    steps = 0
    _event(agent, "start", chat)
    for _ in range(4):
        with chat.open("a") as file:
            file.writelines(json.dumps(message(trial.prose(60), who)) + "\n" for who in ("user", "assistant") * 2)
        _event(agent, "prompt", chat)
        key = pick.choice(("price", "stock", "vat")) if pick.random() < 0.2 else trial.word()
        failures = pick.choice((1, 1, 2, 3, 5))
        for _ in range(failures):
            agent.run("python app.py", trial.prose(pick.choice((10, 10, 200))) + "\n" + key_error(key), 1)
            agent.edit(f"src/part{pick.randrange(40)}.py", f"-{trial.word()}\n+{trial.prose(8)}")
        fixed = pick.random() < 0.8
        if fixed:
            agent.succeed()
        reads = STEPS // 4 - 2 * failures - fixed if is_whole else 2
        steps += 2 * failures + fixed + reads
        for number in range(reads):
            with _costing(costs["step"]):
                if number % 10:
                    agent.run("read src/app.py", "import json\n", tool="read", call_id=trial.word())
                else:
                    agent.run("git status", "nothing to commit\n", call_id=trial.word())
        with _costing(costs["fetch"]):
            agent.context()
    with _costing(costs["search"]):
        run_now(search(agent.engine, agent.scope, f"KeyError {key}"))
    if pick.random() < 0.5:  # hosts often send no end
        _event(agent, "end")
    return steps


def _event(agent, kind, chat=None):
    source = chat and Source(str(chat), size_of(chat), agent.scope.worktree, True)
    run_now(receive(agent.engine, Delivery(kind, agent.scope, agent.engine.clock(), source=source), True, float("inf")))


def _keep_for_good(trial, agent):
    engine, scope, text = agent.engine, agent.scope, f"{trial.word()} is set by {trial.word()}"
    pin = agent.record(f"mind {trial.word()}").timeline_id
    run_now(curate.pin(engine, None, pin, True))
    lesson = run_now(lessons.time_travel(engine, scope, f"Run {trial.word()} first", prospective=True)).lesson
    return scope, pin, lesson, run_now(store_episode(engine, scope, Episode(text, "notes", "1"))).episode_id, text


@contextmanager
def _costing(seconds):
    started = time.process_time()
    yield
    seconds.append(time.process_time() - started)


CASES = [a_year_of_heavy_use]
