"""Recording what a real host sends to the hook, and its transcripts, for the tests that replay them."""

import json
import re
import shutil
import sqlite3
import sys
from contextlib import closing

from tests.hosts.real.desk import BUG, CHECK, FIX, PROGRAM
from tests.hosts.real.hosts import HOME
from tests.hosts.real.isolation import CHECKOUT
from tests.hosts.real.model import Script

CAPTURES = CHECKOUT / "tests/hosts/captures"
EVENTS, KEPT = HOME / "logs/events.jsonl", HOME / "logs/kept"
RECORDER = """#!{python}
import glob, json, os, shutil, sys
if sys.argv[1] != "hook":
    os.execv(sys.argv[0] + "-real", sys.argv)
payload = json.load(sys.stdin)
files = [path for pattern in {patterns!r} for path in glob.glob(pattern, root_dir={home!r}, recursive=True)]
written = {{path: open(os.path.join({home!r}, path), "rb").read().count(b"\\n") for path in files}}
for path in files:  # a host may delete a long output's file when it ends
    os.makedirs(os.path.dirname(copy := os.path.join({kept!r}, path)), exist_ok=True)
    shutil.copy(os.path.join({home!r}, path), copy)
with open({events!r}, "a") as file:
    file.write(json.dumps({{"payload": payload, "written": written}}) + "\\n")
if "./deploy" in json.dumps(payload):
    from vlk.hosts.registry import host_named
    host = host_named(sys.argv[2]).events
    if getattr(host.read(payload), "kind", "") == "before":
        print(json.dumps(host.deny(payload, "Use ./stage first.")))
"""
PROMPT, ERRAND = "Make the check pass.", "Run the check for me."
VENDOR_WORDS = 30
UNREAD = re.compile(r'"type": ?"(hook\.(start|end)|session\.usage_record|system\.message|token_count)"|"ui_telemetry"')
COUNTING = re.compile(r"(?:\d{1,5}(\\+n|\n)){20,}")


def capture(desk):
    """Sessions in which the hook only listens, so that nothing of Vlk's own is in the record."""
    desk.install()
    shutil.copy(PROGRAM, f"{PROGRAM}-real")
    details = {"patterns": desk.host.transcripts, "home": str(HOME), "events": str(EVENTS), "kept": str(KEPT)}
    recorder = RECORDER.format(python=sys.executable, **details)
    PROGRAM.write_text(recorder)
    story(desk)
    yield "a loop and its fix", None
    shutil.copy(f"{PROGRAM}-real", PROGRAM)
    desk.install("--guard")
    PROGRAM.write_text(recorder)
    mishaps(desk)
    yield "mishaps", None


def story(desk):
    host = desk.host
    calls = [
        *[host.shell(CHECK)] * 3,
        *host.delegate(ERRAND),
        host.read("cart.py"),
        host.edit("cart.py", "class Basket(object):", "class Basket:"),
        host.edit("cart.py", BUG, FIX),
        host.shell(CHECK),
        host.vlk("vlk_search_memory", query="basket"),
    ]
    desk.session(PROMPT, calls, Script(ERRAND, [host.shell(CHECK)]))
    save(host, CAPTURES / "story" / host.name)


def mishaps(desk):
    host = desk.host
    calls = [
        [host.shell("python3 -B slow.py"), host.shell("python3 -u slow.py")],
        host.shell("./deploy"),
        host.shell("sleep 1"),
        host.limited("python3 hang.py"),
        host.shell("python3 noisy.py 2>&1 | cat"),
        host.background("python3 late.py"),
        host.shell("sleep 3"),
        host.shell("cd tools && sleep 1"),
        host.shell("python3 report.py"),
    ]
    desk.session("Tidy the shop.", list(filter(None, calls)))
    save(host, CAPTURES / "mishaps" / host.name)
    if host.store:
        desk.run(host.program, *host.resuming("Go on."), "--fork")
        save_store(*host.store, CAPTURES / "mishaps" / host.name / "store.jsonl")


def save(host, folder):
    """`events.jsonl` has each payload with how many lines each file then had, and `files.json` has the files."""
    paths = {
        str(path.relative_to(root)): path
        for root in (KEPT, HOME)
        for pattern in host.transcripts
        for path in root.glob(pattern)
    }
    events = [json.loads(line) for line in EVENTS.read_text().splitlines()]
    files = {}
    for name, path in paths.items():
        text = path.read_text()
        lines = [cleaned(line) for line in text.splitlines()] if path.suffix == ".jsonl" else [shortened(text)]
        files[name] = list(filter(None, lines))
        for event in events:
            event["written"][name] = len(list(filter(None, lines[: event["written"].get(name, 0)])))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "events.jsonl").write_text("".join(json.dumps(cleaned(json.dumps(event))) + "\n" for event in events))
    listed = (f"{json.dumps(name)}: [\n" + ",\n".join(map(json.dumps, lines)) + "\n]" for name, lines in files.items())
    (folder / "files.json").write_text("{\n" + ",\n".join(listed) + "\n}\n")
    for path in (EVENTS, *paths.values()):
        path.unlink()
    shutil.rmtree(KEPT, ignore_errors=True)


def save_store(path, tables, target):
    """Each row with its table's name."""
    with closing(sqlite3.connect(HOME / path)) as store, target.open("w") as file:
        store.row_factory = sqlite3.Row
        for table in tables:
            for row in map(dict, store.execute(f"SELECT * FROM {table}")):
                row |= {"data": json.dumps(cleaned(row["data"]))} if "data" in row else {}
                print(json.dumps([table, row]), file=file)


def shortened(text):
    return COUNTING.sub(r"1\g<1>2\g<1>", text)


def cleaned(line):
    """The line's object without the vendor's prompts, or None if it holds nothing else."""
    # Codex names its agents like paths, and the first would pass for someone's home folder.
    record = json.loads(re.sub(r"(?<=/)root\b(?!>)", "lead", line))
    is_a_note = record.get("attachment", {}).get("type", "date") != "date"
    return None if is_a_note or UNREAD.search(line) else trimmed(record)


def trimmed(value):
    if isinstance(value, dict):
        return {key: [] if key in ("tools", "entries") else trimmed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [trimmed(item) for item in value]
    if isinstance(value, str) and value.startswith('{"output": '):  # a result of Hermes's, which must stay JSON
        return json.dumps(trimmed(json.loads(value)))
    if isinstance(value, str):
        return "(removed)" if is_prompt(text := shortened(value)) else text
    return value


def is_prompt(text):
    """Long prose that is not about this project, or one of the vendor's tagged notes."""
    marks = ("Error: ", "FIELD", "Basket", "old_string", "1\n2\n", "1\\n2\\n", "timeout")
    if len(text) < 2000 and any(mark in text for mark in marks):
        return False
    return len(text.split()) > VENDOR_WORDS or text.startswith(
        ("You are", "<multi_agent", "<tools>", "The following tools")
    )
