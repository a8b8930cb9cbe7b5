"""A wall clock that jumps, either way, and comes back."""

import os
import sys
import time

from tests.agent import Agent
from tests.stress.trial import count, last_cycle
from tests.support import Server, query, until
from vlk.db.plain import run_now
from vlk.lessons import keeping as lessons
from vlk.model import DAY, HOUR

YEAR = 365 * DAY
# The real server, whose wall clock is off by the time of a file's last change.
_SERVER = """import os, sys, time
true, dial = time.time, sys.argv.pop(1)
time.time = lambda: true() + os.stat(dial).st_mtime - 2e9
from vlk.__main__ import main
main()"""


def jumps_under_a_running_server(trial):
    def states():
        return query(trial.database, "SELECT temporal_state FROM agent_timeline UNION ALL SELECT status FROM v_facts")

    def set_clock(offset):
        os.utime(dial, (2e9 + offset,) * 2)

    def await_cycles():
        for _ in range(3):
            last = last_cycle(trial.database)
            until(lambda last=last: last_cycle(trial.database) != last)

    with trial.engine() as engine:
        engine.clock.now = time.time() - 60
        agent = Agent(engine)
        agent.crash(times=3)
        agent.edit()
        agent.succeed()
        agent.crash("stock", times=3)
        Agent(engine, session="other").record("a note")
        run_now(lessons.time_travel(engine, agent.scope, "The freeze lasts a week", (), "", True, 7 * DAY))
    dial, before, jumps = trial.folder / "dial", states(), (YEAR, -YEAR, 40 * DAY, -50 * YEAR, 10 * YEAR)
    dial.touch()
    set_clock(0)
    command = (sys.executable, "-P", "-c", _SERVER, dial)
    options = ("--database", trial.database, "--project", agent.scope.project, "--consolidation-interval", 0.05)
    with Server(*options, command=command) as server:
        await_cycles()
        for offset in jumps:
            for each in (offset, 0):
                set_clock(each)
                await_cycles()
            trial.expect("freeze" in server.call("vlk_fetch_context"), "a lesson is no longer shown")
            trial.expect(states() == before, f"a jump of {offset // DAY} days left {states()}")
    return f"{len(jumps)} jumps of 40 days to 50 years, each for three cycles: nothing may age"


def work_under_a_wrong_clock(trial):
    for offset in (YEAR, -YEAR):
        with trial.engine(database := trial.folder / f"{offset}.db") as engine:
            agent = Agent(engine)
            engine.clock.now += offset
            agent.crash(times=3)
            agent.edit()
            agent.record("a note")
            engine.clock.now -= offset
            later = Agent(engine, session="later")
            trial.expect(later.crash("stock", times=3).notice, f"after {offset // DAY} days no loop is noticed")
            for wait in (HOUR, 2 * DAY, 20 * DAY):
                engine.clock.now += wait
                later.consolidate()
        for rows in ("v_timeline WHERE temporal_state IN ('PRESENT', 'FUTURE')", "sessions WHERE ended_at IS NULL"):
            trial.expect(not count(database, rows), f"three weeks after {offset // DAY} days, there is still {rows}")
        trial.expect(not count(database, "changes"), "edits from the future keep later ones from being dropped")
    return "a session a year ahead and one a year behind: loops are still noticed, and nothing stays live for ever"


CASES = [jumps_under_a_running_server, work_under_a_wrong_clock]
