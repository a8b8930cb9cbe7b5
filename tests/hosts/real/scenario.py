"""What Vlk must do in a real host, judged from the requests that the model receives.

Each check yields its name and None, or what was wrong.
"""

import json
import re

from tests.hosts.real.desk import BUG, CHECK, FIX, PROGRAM
from tests.hosts.real.hosts import HOME, PROJECT
from tests.hosts.real.model import Script, texts

NOTICE = re.compile(r"\[SYSTEM ANCHOR\] Vlk")
LESSON = "Prices in this shop are whole cents."


def everything(desk):
    desk.install()
    yield from first_session(desk)
    yield from next_session(desk)
    yield from subagent(desk)
    yield from failed_edits(desk)
    yield from doctor(desk)
    yield from deleted_program(desk)
    yield from uninstall(desk)
    if desk.host.name != "hermes":
        yield from project_install(desk)


def seen(requests, pattern):
    """For each request, whether it shows the pattern more often than the one before did."""
    counts = [sum(len(re.findall(pattern, text)) for text in texts(request)) for request in requests]
    return [now > before for before, now in zip([counts[0], *counts], counts, strict=False)]


def only_after(steps, requests, pattern):
    found = [step for step, is_new in enumerate(seen(requests, pattern)) if is_new]
    return None if found == steps else f"expected after steps {steps}, but it came after {found}"


def first_session(desk):
    host, check = desk.host, desk.host.shell(CHECK)
    calls = [
        check,
        host.read("cart.py"),
        host.edit("cart.py", "CURRENCY = 1", "CURRENCY = 2"),
        host.shell(CHECK + " 2>&1 | tail -5"),
        check,  # the third failure
        check,
        host.vlk("vlk_get_history"),
        host.edit("cart.py", BUG, FIX),
        check,
        host.vlk(
            "vlk_time_travel",
            target_timeline_ids=[],
            learning=LESSON,
            raw_log_excerpt="250",
            constraint_type="PROSPECTIVE",
        ),
    ]
    requests = desk.session("Make the check pass.", calls)
    yield "notice right after the third failure, and only then", only_after([5], requests[:7], NOTICE)
    yield "an MCP tool sees the session's entries", only_after([1], requests[6:8], r"raw_log.{1,900}KeyError")


def next_session(desk):
    desk.break_project()
    host = desk.host
    requests = desk.session("The check fails again.", [host.shell("echo hello"), host.shell(CHECK)])
    yield "the fix at a new session's first failure", only_after([2], requests, re.escape(FIX).replace('"', r'\\*"'))
    told = any(LESSON in text for text in texts(requests[0]))
    yield "a lesson in a new session's first request", None if told else "the lesson was not there"


def subagent(desk):
    host, missing = desk.host, desk.host.shell("python3 taxes.py")
    errand = Script("Try the import for me.", [missing] * 3)
    requests = desk.session("Look into the taxes.", [missing, missing, *host.delegate(errand.prompt)], errand)
    fault = only_after([3], errand.requests[:4], NOTICE) or only_after([], requests, NOTICE)
    yield "a subagent counts its own repeats", fault


def failed_edits(desk):
    host = desk.host
    edits = [host.edit("cart.py", f"class {name}(object):", "") for name in ("Basket", "Bag", "Box")]
    requests = desk.session("Tidy the cart.", [host.read("cart.py"), *edits, host.shell("echo hello")])
    # Codex and Gemini CLI take no text after a failed edit, so there it comes with the next call.
    due = [5] if host.name in ("codex", "gemini") else [4]
    yield "notice for three failed edits", only_after(due, requests, NOTICE)


def doctor(desk):
    done = desk.run(PROGRAM, "doctor", check=False)
    yield "doctor finds no fault", done.stdout if done.returncode or "last heard" not in done.stdout else None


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
    missing = desk.host.shell("python3 stock.py")
    requests = desk.session("Count the stock.", [*[missing] * 3, desk.host.vlk("vlk_get_history")])
    desk.run(PROGRAM, "uninstall", "--project")
    fault = only_after([3], requests[:4], NOTICE) or only_after([1], requests[3:], r"raw_log.{1,900}shop_shelves")
    yield "the same with --project", fault or "; ".join(desk.traces(PROJECT)) or None
