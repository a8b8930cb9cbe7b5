"""Each agent's steps take effect in the order that they happened, and a gap or a late event proves nothing."""

import json
import os
import random
import signal
import subprocess
import time
from itertools import count

import pytest

from tests.capture.story import Worker, fixes, loops
from tests.hosts.hooking import CRASH, Session, answered_here, exchange, hook, steps_counted, told
from tests.stress.trial import holding
from tests.support import VLK_CORE, query, until
from vlk.capture import spool
from vlk.capture.delivery import delivery_of
from vlk.capture.receive import receive
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.hosts.claude.events import read
from vlk.model import Scope, StoreError
from vlk.settings import Location, Settings

PLOTS = ("fefefep", "fefepef", "fepfefefep", "ffpefep", "fefefefep", "fep")


class Hooks:
    """Hooks that a test begins and ends in any order, as a busy machine would."""

    def __init__(self, engine):
        self.engine, self.database = engine, engine.db.location.path
        self.times = count(time.time() - 600, 0.01)
        os.makedirs(f"{self.database}.spool")

    def begin(self, payload, holds=True):
        event, at = read(payload), next(self.times)
        scope = Scope("shop", event.session, event.folder, "claude", event.agent)
        place = spool.Place(self.database, scope, at)
        if holds:
            place.hold()
        return place, delivery_of(event, scope, Settings(), at)

    def end(self, begun, deadline=spool.FOREVER):
        place, delivery = begun
        try:
            text = run_now(receive(self.engine, delivery, True, deadline, place))
        except StoreError:
            return place.fill(delivery)
        place.give_up()
        return text

    def kill(self, begun):
        os.close(begun[0]._descriptor)

    def send(self, payloads):
        return [self.end(self.begin(payload)) for payload in payloads]

    def outcome(self):
        run_now(spool.drain(self.engine))
        assert os.listdir(f"{self.database}.spool") == []
        return loops(self.database), fixes(self.database)


@pytest.fixture
def hooks_on(tmp_path):
    engines = []

    def make(name):
        engines.append(opened := plain_engine(Location(str(tmp_path / f"{name}.db")), Settings(), timeout=0))
        return Hooks(opened.__enter__())

    yield make
    for opened in engines:
        opened.__exit__(None, None, None)


def twenty_agents(root, pick):
    """Their events, each agent's in order, shuffled among the others'."""
    scripts = [Worker(root, f"key_{chr(97 + number)}").does(pick.choice(PLOTS)) for number in range(20)]
    turns = [script for script in scripts for _ in script]
    pick.shuffle(turns)
    return [script.pop(0) for script in turns]


@pytest.mark.parametrize("seed", range(3))
def test_whatever_the_delays_the_result_is_that_of_a_calm_run(seed, hooks_on, tmp_path):
    pick, calm, busy, stalled = random.Random(seed), hooks_on("calm"), hooks_on("busy"), []
    calm.send(events := twenty_agents(tmp_path, pick))
    for payload in events:
        begun, fate = busy.begin(payload), pick.choice(("prompt", "stalled", "locked out", "out of time"))
        if fate == "stalled":
            stalled.append(begun)
        elif fate == "locked out":
            begun[0].fill(begun[1])
        else:
            busy.end(begun, 0 if fate == "out of time" else spool.FOREVER)
        if stalled and pick.random() < 0.2:
            busy.end(stalled.pop(pick.randrange(len(stalled))))
    for begun in reversed(stalled):
        busy.end(begun)

    assert busy.outcome() == calm.outcome() and all(calm.outcome())
    assert steps_counted(busy.database) == len(events)


@pytest.mark.parametrize("seed", range(3))
def test_hooks_that_are_killed_make_up_no_loop_and_no_fix(seed, hooks_on, tmp_path):
    pick, calm, busy = random.Random(seed), hooks_on("calm"), hooks_on("busy")
    calm.send(events := twenty_agents(tmp_path, pick))
    for payload in events:
        (busy.kill if pick.random() < 0.15 else busy.end)(busy.begin(payload))

    (found_loops, found_fixes), (true_loops, _) = busy.outcome(), calm.outcome()
    assert {loop[0] for loop in found_loops} <= {loop[0] for loop in true_loops}
    assert set(found_fixes) <= set(query(calm.database, "SELECT subject, changes FROM v_facts"))


@pytest.mark.parametrize(("before", "lost", "after"), [("fefe", "p", "ef"), ("fef", "e", "p"), ("fe", "f", "ep")])
def test_a_gap_yields_no_loop_and_no_fix(before, lost, after, hooks_on, tmp_path):
    hooks, worker = hooks_on("busy"), Worker(tmp_path, "cost")
    hooks.send(worker.does(before))
    hooks.kill(hooks.begin(*worker.does(lost)))
    hooks.send(worker.does(after))
    assert hooks.outcome() == ([], [])


@pytest.mark.parametrize(
    ("before", "late", "overtaking", "after"), [("fefe", "p", "e", "f"), ("fe", "f", "e", "p"), ("fefe", "f", "e", "")]
)
def test_a_late_step_yields_no_loop_and_no_fix(before, late, overtaking, after, hooks_on, tmp_path):
    hooks, worker = hooks_on("busy"), Worker(tmp_path, "cost")
    hooks.send(worker.does(before))
    begun = hooks.begin(*worker.does(late), holds=False)
    hooks.send(worker.does(overtaking))
    hooks.end(begun)
    hooks.send(worker.does(after))
    assert hooks.outcome() == ([], [])


def test_a_clock_that_was_put_back_makes_no_step_late(hooks_on, tmp_path):
    hooks, worker = hooks_on("busy"), Worker(tmp_path, "cost")
    hooks.times = count(time.time() + 3600)
    hooks.send(worker.does("ep"))
    hooks.times = count(time.time() - 60)
    assert "3 times" in hooks.send(worker.does("fefef"))[-1]


@pytest.mark.parametrize(
    ("calm", "locked", "last", "looped", "fix"),
    [("fefe", "fe", "p", 1, "RATE = 3"), ("fefe", "pe", "f", 0, "RATE = 2")],
)
def test_a_hook_with_no_time_left_takes_in_the_spool_first(calm, locked, last, looped, fix, database, monkeypatch):
    worker = Worker(database.parent, "cost")
    for payload in worker.does(calm):
        answered_here("claude", payload, database)
    with holding(database):
        for payload in worker.does(locked):
            hook("claude", payload, database)
    monkeypatch.setattr("vlk.hook.main._READING_TIME", -1)
    assert "3 times" not in told(answered_here("claude", *worker.does(last), database)), (
        "no news of a loop that is over"
    )
    [(changes,)] = query(database, "SELECT changes FROM v_facts WHERE type = 'fix' AND revision = 1")
    assert len(loops(database)) == looped and fix in changes.partition("+")[2]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signal")
def test_a_hook_that_its_host_tells_to_end_keeps_its_step(database):
    worker = Worker(database.parent, "cost")
    answered_here("claude", worker.edits(), database)
    with holding(database):
        process = subprocess.Popen([VLK_CORE, "hook", "claude", "--database", database], stdin=subprocess.PIPE)
        process.stdin.write(json.dumps(worker.fails()).encode())
        process.stdin.close()
        until(lambda: os.listdir(f"{database}.spool"))
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
    assert len(spool.waiting(str(database))) == 1


def test_a_write_of_megabytes_is_seen_with_a_clipped_diff(database):
    worker = Worker(database.parent, "cost")
    old, new = ("".join(f"{name}_{number} = {number}\n" for number in range(100_000)) for name in ("OLD", "NEW"))
    lines = [sign + line for sign, text in (("-", old), ("+", new)) for line in text.splitlines()]
    write = worker.batch("Write", {"file_path": str(worker.folder / "rates.py"), "content": new}, "")
    response = {"type": "update", "content": new, "originalFile": old, "structuredPatch": [{"lines": lines}]}
    write |= write.pop("tool_calls")[0] | {"hook_event_name": "PostToolUse", "tool_response": response}

    answered_here("claude", worker.fails(), database)
    hook("claude", write, database)
    answered_here("claude", worker.passes(), database)

    [(_, changes)] = fixes(database)
    assert "rates.py" in changes and "OLD_0 = 0" in changes and len(changes) < 10_000


@pytest.mark.parametrize("read_in_time", [True, False])
def test_a_step_whose_hook_never_ran_comes_from_the_transcript_and_is_late_if_overtaken(read_in_time, database):
    session = Session("claude", database)

    def send(event, **fields):
        answered_here("claude", session.payload(event, **fields), database)

    def run(id, output, hooked=True):
        session.append(*exchange("Bash", {"command": "python check.py"}, output, output.startswith("Exit"), id))
        call = {"tool_name": "Bash", "tool_input": {"command": "python check.py"}, "tool_use_id": id}
        if hooked:
            send("PostToolBatch", tool_calls=[call | {"tool_response": output}])

    send("SessionStart")
    run("first", f"Exit code 1\n{CRASH}")
    run("lost", "1 check passed", hooked=False)
    if read_in_time:
        send("Stop")
    run("last", f"Exit code 1\n{CRASH}")
    send("Stop")
    assert steps_counted(database) == 3
    assert query(database, "SELECT status FROM streaks") == [("open",)], "the pass did not end the failure after it"
