"""The hook's CPU time as a multiple of `python -c "import json, sqlite3"`, on an empty store and on a full one.

Run as `python -m benchmarks.hook`. The runs are interleaved, so that a busy machine slows both sides alike.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from vlk.capture.faults import recent_faults
from vlk.capture.record import record_step
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.model import Episode, Step
from vlk.projects.scope import scope_of
from vlk.settings import Location, Settings

BASELINE = [sys.executable, "-c", "import json, sqlite3"]
TARGETS = {"failing": 2.2, "passing": 1.9}
COMMAND = "python -m pytest tests/test_cart.py"
PASSED = "tests/test_cart.py ....\n\n============ 4 passed in 0.12s ============\n"
FAILED = """tests/test_cart.py ...F

================= FAILURES =================
________________ test_total ________________

    def test_total():
>       assert total(cart) == 3
E       KeyError: '{key}'

tests/test_cart.py:9: KeyError
========== short test summary info ==========
FAILED tests/test_cart.py::test_total - KeyError: '{key}'
========= 1 failed, 3 passed in 0.12s =========
"""


def payload(host, session, call, output, exit_code, folder):
    common = {"session_id": session, "cwd": folder, "transcript_path": f"{folder}/{host}-{session}.jsonl"}
    common |= {"tool_name": "Bash", "tool_input": {"command": COMMAND}, "tool_use_id": call}
    if host == "claude":
        call = {name: common.pop(name) for name in ("tool_name", "tool_input", "tool_use_id")}
        shown = f"Exit code {exit_code}\n{output}" if exit_code else output
        return common | {"hook_event_name": "PostToolBatch", "tool_calls": [call | {"tool_response": shown}]}
    if host == "codex":
        item = {"type": "CommandExecution", "id": call, "command": ["bash", "-lc", COMMAND], "cwd": folder}
        item |= {"aggregated_output": output, "exit_code": exit_code}
        with open(common["transcript_path"], "a", encoding="utf-8") as file:
            print(json.dumps({"type": "event_msg", "payload": {"type": "item_completed", "item": item}}), file=file)
        return common | {"hook_event_name": "PostToolUse", "tool_response": output}
    if host == "gemini":
        content = f"Output: {output}" + f"\nExit Code: {exit_code}" * bool(exit_code) + "\nProcess Group PGID: 7"
        response = {"llmContent": content, "returnDisplay": output}
        return common | {"hook_event_name": "AfterTool", "tool_name": "run_shell_command", "tool_response": response}
    if host == "opencode":
        about = {"tool": "bash", "sessionID": session, "callID": call, "args": {"command": COMMAND}}
        result = {"output": output, "metadata": {"exit": exit_code}}
        return {"event": "after", "cwd": folder, "input": about, "output": result}
    result = json.dumps({"output": output, "exit_code": exit_code})
    about = {"tool_name": "terminal", "args": {"command": COMMAND}, "tool_call_id": call, "result": result}
    return {"event": "after", "session_id": session, "cwd": folder, **about}


def cpu(command, stdin, env):
    """The process's CPU seconds (elapsed seconds on Windows), and what it printed."""
    started = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env) as process:
        process.stdin.write(stdin.encode())
        process.stdin.close()
        printed = process.stdout.read().decode()
        if os.name == "nt":
            return time.perf_counter() - started, printed
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, printed


async def fill(engine, folder, entries):
    """A tenth failures and the rest transcript records, all in the project that is measured."""
    for session in range(entries // 100):
        scope = scope_of(engine.settings, folder, f"old-{session}", "claude")
        for number in range(10):
            output = f"Traceback (most recent call last):\n  File \"a.py\", line 1\nKeyError: 'k{session}_{number}'"
            await record_step(engine, scope, Step(f"python job_{session}_{number}.py", output, 1, folder=folder))
        records = [Episode(f"Line {line} of talk {session}", f"claude:{session}#{line}", "1") for line in range(90)]
        async with engine.db.write() as db:
            await episodes.add_transcript(db, scope, records, engine.clock())


def measure(host, database, folder, rounds, env):
    """Median ratios over sessions that fail three times, get the notice, and then pass three times."""
    hook = [str(Path(sys.executable).with_name("vlk-core")), "hook", host, "--database", database]
    ratios = {name: [] for name in TARGETS}
    for number in range(rounds + 1):
        for call, exit_code in enumerate((1, 1, 1, 0, 0, 0)):
            name = f"{host}_{Path(database).stem}_{number}"
            output = FAILED.replace("test_total", f"test_{name}").format(key=name) if exit_code else PASSED
            event = json.dumps(payload(host, name, f"call-{call}", output, exit_code, folder))
            (spent, printed), (baseline, _) = cpu(hook, event, env), cpu(BASELINE, "", env)
            if ("has now come 3 times" in printed) != (call == 2):
                faults = [fault.message for fault in recent_faults(database)]
                raise SystemExit(f"{host} answered step {call + 1} with {printed!r}. Its errors: {faults}")
            if number:  # the first round compiles the bytecode
                ratios["failing" if exit_code else "passing"].append(spent / baseline)
    return {name: statistics.median(values) for name, values in ratios.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("hosts", nargs="*", default=["claude", "codex", "gemini", "opencode", "hermes"])
    parser.add_argument("--rounds", type=int, default=10)
    parser.add_argument("--entries", type=int, default=100_000)
    options = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "VLK_", "CLAUDE_"))}
        env["XDG_CONFIG_HOME"] = folder
        print(f"{'entries':>8}  {'host':<9} failing  passing   (targets: {TARGETS['failing']}, {TARGETS['passing']})")
        for entries in sorted({0, options.entries}):
            database = f"{folder}/store{entries}.db"
            with plain_engine(Location(database), Settings()) as engine:
                run_now(fill(engine, folder, entries))
            for host in options.hosts:
                ratios = measure(host, database, folder, options.rounds, env)
                missed |= any(ratios[name] > target for name, target in TARGETS.items())
                print(f"{entries:>8,}  {host:<9} {ratios['failing']:>7.2f}  {ratios['passing']:>7.2f}", flush=True)
    raise SystemExit(missed)


if __name__ == "__main__":
    main()
