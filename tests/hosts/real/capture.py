"""Recording what a real host sends to the hook, and its transcripts, for the tests that replay them."""

import json
import re
import shutil
import sys

from tests.hosts.real.desk import BUG, CHECK, FIX, PROGRAM
from tests.hosts.real.hosts import HOME
from tests.hosts.real.isolation import CHECKOUT
from tests.hosts.real.model import Script

PAYLOADS = HOME / "logs/payloads.jsonl"
RECORDER = f"""#!{sys.executable}
import json, os, sys
if sys.argv[1] != "hook":
    os.execv(sys.argv[0] + "-real", sys.argv)
payload = json.dumps(json.load(sys.stdin))
with open({str(PAYLOADS)!r}, "a") as file:
    file.write(payload + "\\n")
"""
PROMPT, ERRAND = "Make the check pass.", "Run the check for me."
VENDOR_WORDS = 30


def capture(desk):
    """One session in which the hook only listens, so that nothing of Vlk's own is in the record."""
    host = desk.host
    desk.install()
    shutil.copy(PROGRAM, f"{PROGRAM}-real")
    PROGRAM.write_text(RECORDER)
    calls = [
        *[host.shell(CHECK)] * 3,
        *host.delegate(ERRAND),
        host.read("cart.py"),
        host.edit("cart.py", "class Basket(object):", "class Basket:"),
        host.edit("cart.py", BUG, FIX),
        host.shell(CHECK),
        host.vlk("vlk_summarize_session"),
    ]
    desk.session(PROMPT, calls, Script(ERRAND, [host.shell(CHECK)]))
    folder = CHECKOUT / "tests/hosts/captures" / host.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    for path in [PAYLOADS, *(HOME.glob(host.transcripts) if host.transcripts else ())]:
        (folder / path.name).write_text(without_prompts(path.read_text()))
    yield "captured", None


def without_prompts(text):
    # Codex names its agents like paths, and the first would pass for someone's home folder.
    records = map(json.loads, re.sub(r"(?<=/)root\b(?!>)", "lead", text).splitlines())
    kept = (record for record in records if record.get("attachment", {}).get("type", "date") == "date")
    return "".join(json.dumps(trimmed(record)) + "\n" for record in kept)


def trimmed(value):
    if isinstance(value, dict):
        return {key: [] if key in ("tools", "entries") else trimmed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [trimmed(item) for item in value]
    if isinstance(value, str) and is_prompt(value):
        return "(removed)"
    return value


def is_prompt(text):
    """Long prose that is not about this project, or one of the vendor's tagged notes."""
    if len(text) < 1500 and any(mark in text for mark in ("KeyError", "FIELD", "Basket", "old_string")):
        return False
    return len(text.split()) > VENDOR_WORDS or text.startswith(
        ("You are", "<multi_agent", "<tools>", "The following tools")
    )
