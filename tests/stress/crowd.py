"""Many hooks at once, and hooks that are kept from the CPU."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from tests.capture.story import Worker, fixes, loops
from tests.hosts.hooking import answered_here, steps_counted
from tests.stress.trial import NotTried
from tests.support import VLK_CORE, vlk
from vlk.hosts.claude.setup import TIMEOUT_SECONDS


def stopped_part_of_the_way(trial):
    if os.name == "nt":
        raise NotTried("Windows cannot stop a process")
    answered_here("claude", Worker(trial.folder, "first").edits(), trial.database)
    started = time.monotonic()
    _start(trial.database, Worker(trial.folder, "second").fails()).wait()
    lifetime, hooks = time.monotonic() - started, []
    for _ in range(trial.sized(20, least=2)):
        hooks.append(process := _start(trial.database, Worker(trial.folder, trial.word()).fails()))
        time.sleep(trial.random.uniform(0, lifetime))
        process.send_signal(signal.SIGSTOP)
    time.sleep(2)
    for process in hooks:
        process.send_signal(signal.SIGCONT)
    trial.expect(not any(process.wait() for process in hooks), "a hook did not exit 0")
    _expect_steps(trial, 2 + len(hooks))
    return f"{len(hooks)} hooks, each stopped for 2 s or more at a random moment"


def twenty_subagents_on_a_busy_core(trial):
    if not hasattr(os, "sched_setaffinity"):
        raise NotTried("this system cannot keep processes to one core")
    scripts = [Worker(trial.folder, trial.word()).does("fefefep") for _ in range(trial.sized(20, least=2))]
    calm = trial.database.with_name("calm.db")
    for payload in (payload for script in scripts for payload in script):
        answered_here("claude", payload, calm)

    def work(script):
        hooks = []
        for payload in script:
            hooks.append(process := _start(trial.database, payload))
            try:
                process.wait(TIMEOUT_SECONDS)
            except subprocess.TimeoutExpired:
                process.terminate()
        return [process.wait() for process in hooks]

    vlk("status", "--database", trial.database)
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    spinners = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(trial.sized(8))]
    try:
        with ThreadPoolExecutor(len(scripts)) as pool:
            statuses = [status for found in pool.map(work, scripts) for status in found]
    finally:
        for spinner in spinners:
            spinner.kill()
    _expect_steps(trial, len(statuses))
    trial.expect(loops(trial.database) == loops(calm), "the loops are not those of a calm run")
    trial.expect(fixes(trial.database) == fixes(calm), "the fixes are not those of a calm run")
    return f"{len(scripts)} subagents' {len(statuses)} hooks on one core, beside {len(spinners)} busy processes"


def _start(database, payload):
    command = [VLK_CORE, "hook", "claude", "--database", database]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    with process.stdin:
        process.stdin.write(json.dumps(payload).encode())
    return process


def _expect_steps(trial, sent):
    vlk("consolidate", "--database", trial.database)
    trial.expect((counted := steps_counted(trial.database)) == sent, f"{counted:.0f} of {sent} steps were counted")


CASES = (stopped_part_of_the_way, twenty_subagents_on_a_busy_core)
