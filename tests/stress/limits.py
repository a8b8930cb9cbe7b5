"""Each stated limit, from both sides, with 1 GB of address space."""

import gzip
import json
import os
import resource
import subprocess

from tests.hosts.hooking import CRASH, Session, message, steps_counted, texts
from tests.stress.trial import OWN_FAULT, NotTried, answer
from tests.support import VLK_CORE, Server, query, vlk
from vlk.episodes.rules import MAX_CUES, MAX_METADATA, MAX_QUERY, MAX_TEXT
from vlk.model import MAX_LOG_KEPT, MAX_LOG_READ, MAX_MESSAGE, MAX_NESTING
from vlk.text.lines import MAX_LINE

MB = 1 << 20
EPISODE = {"request_id": "r", "text": "a", "source": "s", "revision": "1"}


def _cap_memory():
    del os.environ["OPENBLAS_NUM_THREADS"]  # Vlk must see to that itself
    try:
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MB, 1024 * MB))
    except ValueError:
        raise NotTried("this system does not cap address space") from None


def of_the_server(trial):
    _cap_memory()
    nested = json.loads("[" * MAX_NESTING + "]" * MAX_NESTING)
    beyond = [
        ("vlk_record_state", {"raw_log": "x" * (MAX_LOG_READ + 1)}, "16 MB"),
        ("vlk_record_state", {"raw_log": "x" * MAX_MESSAGE}, "32 MB"),
        ("vlk_record_state", {"raw_log": "x", "tool_payload": nested}, "64"),
        ("vlk_record_state", {"raw_log": "x", "session_id": "s" * MB}, "512"),
        ("vlk_time_travel", {"learning": "x" * MB, "constraint_type": "PROSPECTIVE"}, "65,536"),
        ("vlk_time_travel", {"learning": "x", "target_timeline_ids": ["x"] * 90_000}, "target_timeline_ids"),
        ("memory_store", EPISODE | {"text": "x" * (MAX_TEXT + 1)}, "65,536"),
        ("memory_store", EPISODE | {"cues": ["c"] * (MAX_CUES + 1)}, "128"),
        ("memory_store", EPISODE | {"cues": [0] * 2 * MB}, "100,000"),
        ("memory_store", EPISODE | {"metadata": {"a": "x" * MAX_METADATA}}, "16,384"),
        ("memory_context", {"query": "x" * (MAX_QUERY + 1)}, "4,096"),
        ("memory_context", {"query": "x", "page_size": 51}, "50"),
    ]
    with Server("--database", trial.database, "--allow-ingest") as server:
        for tool, arguments, limit in beyond:
            with trial.within(3, f"{tool} beyond {limit}"):
                done, said = answer(server, tool, **arguments)
            trial.expect(not done and limit in said, f"{tool} beyond {limit}: {said}")
        for filler in (b"x", b"[],", b"{},"):  # a line without end, and lines that swell when they are parsed
            with trial.within(60 if filler == b"x" else 5, f"a flood of {filler}"):
                server.process.stdin.write(b'{"jsonrpc": "2.0", "id": 0, "method": "ping", "params": {"a": [')
                for _ in range(trial.sized(1200, least=33) if filler == b"x" else trial.sized(10)):
                    server.process.stdin.write(filler * MB)
                server.send(b"0]}}")
                trial.expect(server.receive()["id"] == 0, f"a flood of {filler} was not answered")
        size = trial.sized(MAX_LOG_READ - 200)
        fillers = ("building\n", "\n", "x", "error: no 1\n", "password=a1b2c3d4 ", "한 ")
        for filler in fillers:
            log = filler * (size // len(json.dumps(filler)[1:-1])) + f"\n😀\n{CRASH}"
            with trial.within(15, f"the largest log of {filler!r}"):
                trial.expect(*answer(server, "vlk_record_state", raw_log=log, session_id=trial.word()))
        for tool in ("vlk_search_memory", "vlk_get_facts"):
            with trial.within(3, f"a huge query to {tool}"):
                said = answer(server, tool, query=" ".join(map(hex, range(size // 10))))[1]
            trial.expect(OWN_FAULT not in said, said)
    [(largest,)] = query(trial.database, "SELECT max(length(CAST(raw_log AS BLOB))) FROM memory_contents")
    trial.expect(largest <= MAX_LOG_KEPT, f"{largest} bytes of a log were kept")
    return f"{len(beyond)} limits passed, 3 floods, 2 huge queries, {len(fillers)} logs of {size / MB:.1f} MB"


def of_the_hook(trial):
    _cap_memory()
    session, size = Session("claude", trial.database), trial.sized(50 * MB, least=MB // 4)
    fillers = ("building\n", "\n", "x", "error: no 1\n", "password=a1b2c3d4 ", "\x1b[1m한\r")
    payload, quiet = trial.folder / "payload.json", {"capture_output": True, "check": True}
    for length in (size // 13, size):  # about the most that is read whole, and far more
        for filler in fillers:
            output = filler * (length // len(json.dumps(filler)[1:-1])) + f"\n{CRASH}"
            payload.write_text(json.dumps(session.shell_payload(output)))
            before = _steps(trial)
            with payload.open("rb") as stdin, trial.within(2, f"a hook on {length // MB} MB of {filler!r}"):
                subprocess.run([VLK_CORE, "hook", "claude", "--database", trial.database], stdin=stdin, **quiet)
            # Whether the hook gets there in its time is a matter of speed.
            trial.at_most(before + 1 - _steps(trial), 0, f"steps lost with {length // MB} MB of {filler!r}")
    session.append(message("x" * (MAX_LOG_READ + 1)), message("the line after"))
    session.send("SessionEnd")
    vlk("consolidate", "--database", trial.database)
    trial.expect(texts(trial.database) == ["the line after"], "a huge line held up its transcript")
    return f"{2 * len(fillers)} outputs of up to {size / MB:.1f} MB, each counted; a transcript's line of over 16 MB"


def of_files(trial):
    _cap_memory()
    endless, swelling = trial.folder / "endless.jsonl.gz", trial.folder / "swelling.jsonl"
    piece = gzip.compress(b"x" * MB)
    endless.write_bytes(gzip.compress("😀".encode()) + piece * 8 * (MAX_LINE // MB))
    swelling.write_bytes(b'{"steps": [' + b"{}," * trial.sized(20 * MB) + b"{}]")
    for file in (endless, swelling):
        for command in ("import", "analyze"):
            before = sum(os.times()[2:4])
            done = vlk(command, file, "--database", trial.database)
            trial.at_most(sum(os.times()[2:4]) - before, 5, f"seconds of CPU for {command} of {file.name}")
            trial.expect(done.returncode == 1 and " line " in done.stderr, f"{command} {file.name}: {done.stderr}")
    with open("/dev/zero", "rb") as zeros, trial.within(5, "fingerprint of endless input"):
        done = subprocess.run([VLK_CORE, "fingerprint"], stdin=zeros, capture_output=True, text=True, timeout=60)
    trial.expect("16 MB" in done.stdout + done.stderr, done.stderr)
    return "import and analyze of a line that unzips to gigabytes and of one that swells; endless input to fingerprint"


def _steps(trial):
    vlk("consolidate", "--database", trial.database)  # a step that was spooled is not lost
    return steps_counted(trial.database)


CASES = [of_the_server, of_the_hook, of_files]
