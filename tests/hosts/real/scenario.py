"""What Vlk must do in a real host, judged from the requests that the model receives.

Each check yields its name and None, or what was wrong.
"""

import json
import re

from tests.hosts.real.desk import BUG, CHECK, FIX, PROGRAM
from tests.hosts.real.hosts import HOME, PROJECT
from tests.hosts.real.isolation import CHECKOUT
from tests.hosts.real.model import Reply, Script, texts

NOTICE = "has now come 3 times"
LESSON = "Prices in this shop are whole cents."
TRAP, WAY_OUT = "python3 tools/report.py --brief", "python3 tools/report.py"
REMEDY = "drop `--brief`"
LEARNED = rf"Seen in earlier sessions[\s\S]*{REMEDY}"


def everything(desk):
    desk.install()
    yield from first_session(desk)
    yield from next_session(desk)
    yield from subagent(desk)
    yield from mishaps(desk)
    yield from long_session(desk)
    yield from doctor(desk)
    yield from learn(desk)
    yield from guard(desk)
    yield from turned_off(desk)
    if not desk.host.is_python:
        yield from foreign_python(desk)
    yield from deleted_program(desk)
    yield from uninstall(desk)
    if desk.host.has_projects:
        yield from project_install(desk)
    if desk.host.name == "claude":
        yield from plugin(desk)


def count(request, pattern):
    return sum(len(re.findall(pattern, text)) for text in texts(request))


def only_after(steps, requests, pattern):
    """Whether just these requests show the pattern more often than the one before did."""
    counts = [count(request, pattern) for request in requests]
    found = [step for step in range(1, len(counts)) if counts[step] > counts[step - 1]]
    return None if found == steps else f"expected after steps {steps}, but it came after {found}"


def holds(request, pattern):
    return None if count(request, pattern) else f"no {pattern!r} in the request"


def first_session(desk):
    host, check = desk.host, desk.host.shell(CHECK)
    calls = [
        check,
        host.read("cart.py"),
        host.edit("cart.py", "CURRENCY = 1", "CURRENCY = 2"),
        host.shell(CHECK + " 2>&1 | tail -5"),
        host.shell(CHECK + " 2>&1 | tail -3"),  # a second look
        host.edit("cart.py", "CURRENCY = 2", "CURRENCY = 3"),
        check,  # the third attempt
        check,
        host.edit("cart.py", BUG, FIX),
        check,
        host.vlk("vlk_search_memory", query="KeyError"),
        host.vlk("vlk_remember", text=LESSON),
        host.shell(TRAP),
        host.shell(WAY_OUT),
    ]
    requests = desk.session("Make the check pass.", calls)
    yield "a notice right after the third attempt, and only then", only_after([7], requests[:9], NOTICE)
    yield "an MCP tool finds the failure", only_after([1], requests[10:12], "KeyError")


def next_session(desk):
    desk.break_project()
    host = desk.host
    calls = [host.shell("echo hello"), host.shell(CHECK), host.shell(TRAP), host.shell(WAY_OUT)]
    requests = desk.session("The check fails again.", calls)
    yield "a lesson in a new session's first request", holds(requests[0], LESSON)
    yield "the fix at its first failure", only_after([2], requests[:3], re.escape(FIX).replace('"', r'\\*"'))
    yield "the way out of a trap at the failure", only_after([1], requests[2:4], REMEDY)


def subagent(desk):
    host, missing = desk.host, desk.host.shell("python3 taxes.py")
    errand = Script("Try the import for me.", [missing] * 3)
    requests = desk.session("Look into the taxes.", [missing, missing, *host.delegate(errand.prompt)], errand)
    yield "the trap in the third session's briefing", holds(requests[0], LEARNED)
    yield "the briefing to a subagent", holds(errand.requests[0 if host.tells_a_subagent_at_once else 1], LEARNED)
    fault = only_after([3], errand.requests[:4], NOTICE) or only_after([], requests, NOTICE)
    yield "a subagent counts its own attempts", fault


def mishaps(desk):
    host, hello = desk.host, desk.host.shell("echo hello")
    together = [host.shell(f"python3 {flag} slow.py") for flag in ("-B", "-u", "-s")]
    edits = [host.edit("cart.py", f"class {name}(object):", "") for name in ("Basket", "Bag", "Box")]
    edit_told = 4 if host.tells_of_a_failed_edit_at_once else 5
    parts = {
        "no notice for three failures of one response": ([together, hello], []),
        "a notice for three failed edits": ([host.read("cart.py"), *edits, hello], [edit_told]),
    }
    if hang := host.limited("python3 hang.py"):
        parts["a notice for three timeouts"] = [hang] * 3, [3]
    calls = [call for part, _ in parts.values() for call in part]
    if late := host.background("python3 late.py"):
        calls += [*[host.shell("python3 late.py")] * 2, late, *[host.shell("python3 pause.py")] * 2]
    requests = desk.session("Tidy the shop.", calls)
    for name, (part, due) in parts.items():
        yield name, only_after(due, requests[: len(part) + 1], NOTICE)
        requests = requests[len(part) :]
    if late:
        yield "a notice for a failure in the background", only_after([1], [requests[2], requests[-1]], NOTICE)


def long_session(desk):
    host, hello = desk.host, desk.host.shell("echo hello")
    desk.session("Count to a thousand.", [host.shell(f"seq {start} 1000") for start in (1, 2, 3, 4)])
    calls = [host.shell("seq 2000"), Reply([host.shell("sleep 1.5")], host.full), host.shell("sleep 1"), hello]
    requests = desk.session("Go on counting.", calls, resumed=True)
    times = count(requests[0], LESSON)
    yield "the briefing once in a resumed session", None if times == 1 else f"it was there {times} times"
    after = requests[2 if host.tells_after_compaction_at_once else 4]
    yield "the briefing after compaction", holds(after, "Mend the shop") or holds(after, LEARNED)


def doctor(desk):
    done = desk.run(PROGRAM, "doctor", check=False)
    is_sure = "last heard" in done.stdout and "Could not tell" not in done.stdout
    yield "doctor finds no fault", None if is_sure and not done.returncode else done.stdout


def learn(desk):
    other = ("--database", HOME / "learned.db")
    desk.run(PROGRAM, "learn", *other)
    briefing = desk.run(PROGRAM, "brief", *other).stdout
    yield "learn finds the trap in the transcripts", holds(briefing, LEARNED)


def guard(desk):
    desk.install("--guard")
    requests = desk.session("Print the report.", [desk.host.shell(TRAP)] * 2)
    fault = only_after([1], requests[:2], REMEDY) or only_after([2], requests, "usage: report")
    yield "the guard denies the trap once", fault


def turned_off(desk):
    host = desk.host
    calls = [*[host.shell("python3 -m shop_hours")] * 3, host.vlk("vlk_search_memory", query="hours")]
    requests = desk.session("Find the opening hours.", calls, variables={"VLK_OFF": "1"})
    fault = "a hook spoke" if count(requests[-1], f"{LESSON}|{NOTICE}") else None
    if host.passes_variables_to_a_server:
        fault = fault or only_after([4], requests, "Vlk is turned off")
    yield "silence with VLK_OFF", fault


def foreign_python(desk):
    (folder := HOME / "lib").mkdir()
    for module in ("queue", "datetime", "json", "sqlite3"):
        (folder / f"{module}.py").write_text("raise SystemExit('a module of the project')")
    variables = {"PYTHONPATH": str(folder), "VIRTUAL_ENV": str(folder)}
    yield "a notice and the tools under a project's PYTHONPATH", notice_and_search(desk, "parcels", variables)


def notice_and_search(desk, module, variables=None):
    """Fail three times for want of a module, and find that failure with a tool."""
    (PROJECT / f"{module}.py").write_text(f"import shop_{module}\n")
    calls = [*[desk.host.shell(f"python3 {module}.py")] * 3, desk.host.vlk("vlk_search_memory", query=module)]
    requests = desk.session(f"Count the {module}.", calls, variables=variables)
    return only_after([3], requests[:4], NOTICE) or only_after([1], requests[3:], f"shop_{module}")


def deleted_program(desk):
    hidden = PROGRAM.rename(HOME / "elsewhere")
    requests = desk.session("Say hello.", [desk.host.shell("echo $((6000 + 543))")])
    hidden.rename(PROGRAM)
    yield "the host works with vlk-core deleted", only_after([1], requests, r"\b6543\b")


def uninstall(desk):
    desk.run(PROGRAM, "uninstall")
    left = desk.traces(HOME)
    requests = desk.session("Run the check.", [desk.host.shell(CHECK)] * 3)
    if re.search(r"(?i)(?<![a-z0-9])vlk(?![a-z0-9])", json.dumps(requests)):
        left.append("the model still hears of Vlk")
    left += [f"{path} differs" for path, text in desk.files.items() if path.read_text() != text]
    yield "nothing left after uninstall", "; ".join(left) or None


def project_install(desk):
    desk.install("--project")
    fault = notice_and_search(desk, "shelves")
    desk.run(PROGRAM, "uninstall", "--project")
    yield "a notice and the tools with --project", fault or "; ".join(desk.traces(PROJECT)) or None


def plugin(desk):
    desk.environment["PATH"] += f":{PROGRAM.parent}"
    desk.run("claude", "plugin", "marketplace", "add", CHECKOUT)
    desk.run("claude", "plugin", "install", "vlk@vlk")
    settings, server = HOME / ".claude/settings.json", "mcp__plugin_vlk_vlk"
    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"permissions": {"allow": [server]}}))
    desk.host.server = server
    yield "a notice and the tools as a plugin", notice_and_search(desk, "crates")
    del desk.host.server
    desk.install()
    yield "the same with both the plugin and `install`", notice_and_search(desk, "pallets")
    [request] = desk.session("Say hello.", [])
    is_doubled = count(request, LESSON) != 1 or count(request, f"{server}__")
    yield "nothing doubled with both", "two briefings, or the plugin's tools" if is_doubled else None
