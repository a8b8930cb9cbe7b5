"""What Vlk's hooks cost over a real run of Claude Code, as a multiple of `python -c "import json, sqlite3"`."""

import json
import shlex
import sys

from tests.hosts.real.desk import BUG, CHECK, FIX
from tests.hosts.real.hosts import HOME

CALLS, TARGET = 30, 2.0
LOG = HOME / "logs/cost.jsonl"
# It runs the hook's line as the host would, and then the floor, so that a busy machine slows both alike.
METER = f"""import json, os, subprocess, sys
def cpu(command, stdin):
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        process.stdin.write(stdin)
        process.stdin.close()
        return sum(os.wait4(process.pid, 0)[2][:2])
payload = sys.stdin.buffer.read()
spent, floor = cpu(["/bin/sh", "-c", sys.argv[1]], payload), cpu([sys.executable, "-c", "import json, sqlite3"], b"")
with open({str(LOG)!r}, "a") as file:
    print(json.dumps([json.loads(payload)["hook_event_name"], spent, floor]), file=file)
"""


def passing_calls(desk):
    """Commands, edits and reads that pass, one to a response."""
    desk.install()
    desk.session("Warm up.", [desk.host.shell("echo hello")])
    host, settings = desk.host, HOME / ".claude/settings.json"
    (meter := HOME / "meter.py").write_text(METER)
    metered = json.loads(settings.read_text())
    for [group] in metered["hooks"].values():
        group["hooks"][0]["command"] = shlex.join([sys.executable, str(meter), group["hooks"][0]["command"]])
    calls = [host.read("cart.py"), host.edit("cart.py", BUG, FIX), host.shell(CHECK)]
    for number in range(1, CALLS // 3):
        edit = host.edit("cart.py", f"CURRENCY = {number}", f"CURRENCY = {number + 1}")
        calls += [host.shell("git status --short"), edit, host.shell(CHECK)]
    settings.write_text(json.dumps(metered))
    desk.session("Keep the check passing.", calls)

    rows = [json.loads(line) for line in LOG.read_text().splitlines()]
    floor = sum(floor for _, _, floor in rows) / len(rows)
    of_calls = [spent for event, spent, _ in rows if "Tool" in event]
    ratio, in_all = sum(of_calls) / CALLS / floor, sum(spent for _, spent, _ in rows) / CALLS / floor
    name = f"{len(of_calls)} hooks for {CALLS} passing calls, {ratio:.2f} floors each, {in_all:.2f} with the session's"
    yield name, None if ratio <= TARGET else f"the target is {TARGET}"
