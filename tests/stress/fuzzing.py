"""Seeded damage for every parser. Each must answer or raise VlkError, and take time in proportion to its input."""

import io
import json
import os
import time
import traceback
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.agent import Agent, key_error
from tests.hosts.hooking import CAPTURES, HOSTS, captured
from tests.stress import noise
from tests.stress.trial import OWN_FAULT, answer
from tests.support import SCOPE, Server
from vlk import settings
from vlk.browse import knowledge
from vlk.capture import scan
from vlk.capture.delivery import Delivery, Source
from vlk.capture.observe import observe_state
from vlk.capture.receive import receive
from vlk.db.plain import run_now
from vlk.episodes.storing import store_episode
from vlk.hook.main import Hook
from vlk.lessons import keeping as lessons
from vlk.model import Edit, Episode, Step, StoreError, VlkError
from vlk.projects.scope import find
from vlk.recall.search import search
from vlk.recall.stages import recall
from vlk.settings import MEMORY, Location
from vlk.text.keys import text_keys
from vlk.transfer import files as transfer
from vlk.transfer.copies import discard
from vlk.upkeep import cycle as consolidate

COMMANDS = [
    "cd src && FOO=1 timeout 30 uv run pytest -q -k 'a and b' 2>&1 | tail -n 40",
    "cat > app.py <<'EOF'\nprint(1)\nEOF\npython app.py; echo $?",
    "bash -lc \"sed -i 's/a/b/' x.py && (make -j4 || true) > log\" & sleep 5",
    "for f in $(ls *.c); do cc `echo $f`; done # curl -u app:hunter2 https://example.test/?token=abc",
    "apply_patch <<'P'\n*** Begin Patch\n*** Update File: a.py\n@@\n-a\n+b\n*** End Patch\nP",
]
URLS = ["sqlite:vlk.db?mode=rwc", "sqlite://a%20b.db", "sqlite:~/x/vlk.db", "~dev/vlk.db", "mysql://a:b@db/c", "a.db"]
CONFIG = 'database = "~/vlk.db"\nloop_threshold = 3\nmax_db_mb = 1.5\n# a note\nallow_ingest = true\nproject = "shop"\n'
GIT_CONFIG = '[core]\n\tbare = false\n[remote "origin"]\n\turl = {}\n'
ARGUMENTS = {
    "vlk_record_state": {"raw_log": key_error(), "file_context": "a.py", "tool_payload": {"a": 1}, "command": "make"},
    "vlk_time_travel": {"target_timeline_ids": [1], "learning": "Never retry", "raw_log_excerpt": "x", "expires_in": 9},
    "vlk_resolve_contradiction": {"contradiction_id": 1, "keep": "first", "reason": "it holds"},
    "vlk_forget": {"timeline_id": 2},
    "memory_store": {"request_id": "r", "text": "Sky", "source": "a#1", "revision": "1", "cues": ["c"], "metadata": {}}
    | {"proposition": "the sky is blue", "polarity": "support"},
    "memory_context": {"query": "sky", "request_id": "open"},
    "memory_read": {"episode_id": "memory:" + "0" * 64},
    "memory_read_path": {"request_id": "open", "path": ["memories", "0", "metadata"]},
    "memory_release": {"request_id": "other"},
    "vlk_search_memory": {"query": "KeyError price"},
    "vlk_get_facts": {"query": "fact:1"},
} | {f"vlk_{name}": {"timeline_id": 1} for name in ("pin_memory", "unpin_memory", "revoke_future")}


@contextmanager
def _no_crash(trial):
    """On a sound store a StoreError is a crash too: SQLite was handed something that it refuses."""
    try:
        yield
    except Exception as error:
        place = [frame for frame in traceback.extract_tb(error.__traceback__) if "vlk" in Path(frame.filename).parts]
        where = " < ".join(f"{Path(frame.filename).name}:{frame.lineno}" for frame in place[:-5:-1])
        refusal = isinstance(error, VlkError) and not isinstance(error, StoreError)
        trial.expect(refusal, f"{type(error).__name__} in {where}")


def _settle(trial, engine):
    """What was taken in must not trip a later cycle."""
    error = run_now(consolidate.consolidate(engine)).error
    trial.expect(not error, error)
    trial.expect_sound()


def output_and_commands(trial):
    pick, inputs = trial.random, trial.sized(8000)
    with trial.engine() as engine:
        for number in range(inputs):
            agent, real = Agent(engine, session=f"run {number // 50}"), pick.choice(noise.real_steps())
            command = pick.choice((real["command"], noise.spliced(pick, pick.choice((real["command"], *COMMANDS)))))
            output, code = noise.spliced(pick, real["output"]), pick.choice((None, 0, 1, 137, -9))
            tool = pick.choice(("shell", "shell", "shell", "edit", "read", "other"))
            edits = (Edit(noise.spliced(pick, "src/a.py"), noise.spliced(pick, "-a\n+b")),) * (tool == "edit")
            with _no_crash(trial):
                for _ in range(pick.choice((1, 1, 1, 3))):
                    agent.run(command, output, code, tool=tool, edits=edits, folder=noise.spliced(pick, "/home/dev"))
                if number % 10 == 0:
                    agent.record(output, file_context=command)
                    agent.context().encode()
        _settle(trial, engine)
    return f"{inputs:,} damaged steps of real tools, through the engine"


def slow_patterns(trial):
    def cost(step):
        started = time.process_time()
        with _no_crash(trial):
            text_keys(observe_state(step, SCOPE, settings.Settings(), None, None).log)
        return time.process_time() - started

    pick, inputs, slowest = trial.random, trial.sized(600), 0.0
    for _ in range(inputs):
        real = pick.choice(noise.real_steps())
        step, field = Step(pick.choice((real["command"], *COMMANDS)), real["output"], 1), pick.choice(Step._fields[:2])
        stretch = noise.stutter(pick, getattr(step, field))
        slowest = max(slowest, seconds := cost(step._replace(**{field: stretch(60_000)})))
        if seconds > 0.1:
            growth = cost(step._replace(**{field: stretch(240_000)})) / seconds
            trial.at_most(growth, 8, f"the cost of four times as much {field} like {stretch(60)[:200]!r}")
    return f"{inputs:,} outputs and commands with one piece repeated to 60 KB; the slowest took {slowest:.2f} s"


def hook_events(trial):
    pick, inputs, file = trial.random, trial.sized(4000), trial.folder / "stdin"
    samples = [(host, payload) for host in HOSTS for payload in captured(host)]
    for _ in range(inputs):
        host, payload = pick.choice(samples)
        if payload.get("hook_event_name") == "SessionEnd":
            payload = payload | {"transcript_path": None}  # or it waits for late lines
        file.write_bytes(noise.damaged_line(pick, payload))
        with file.open("rb") as stdin, _no_crash(trial):
            os.dup2(stdin.fileno(), 0)
            (hook := Hook([host, "--database", str(trial.database)])).run()
            json.dumps(hook.reply)
    with trial.engine() as engine:
        engine.clock.now += 3600  # so that the cycle reads each transcript that was named
        _settle(trial, engine)
    return f"{inputs:,} damaged events of {len(HOSTS)} hosts, through the hook's own code"


def transcripts(trial):
    files = [path for path in sorted(CAPTURES.glob("*/*.jsonl")) if path.stem != "payloads"]
    with trial.engine() as engine:
        for number in range(inputs := trial.sized(400)):
            real, path = trial.random.choice(files), trial.folder / f"{number}.jsonl"
            path.write_bytes(noise.damaged_lines(trial.random, map(json.loads, real.read_bytes().splitlines()), 0.5))
            scope = SCOPE._replace(host=real.parent.name, session=f"run {number}")
            with _no_crash(trial):
                event = Delivery("step", scope, engine.clock(), source=Source(str(path), 0, "/home/dev", True))
                run_now(receive(engine, event, True, scan.FOREVER))
                run_now(scan.scan(engine, str(path)))
        _settle(trial, engine)
    return f"{inputs:,} real transcripts with half of their lines damaged"


def urls_and_config(trial):
    pick, config, git = trial.random, Path(settings.config_path()), trial.folder / "shop" / ".git" / "config"
    for file in (config, git):
        file.parent.mkdir(parents=True)
    for _ in range(inputs := trial.sized(5000)):
        config.write_bytes(noise.spliced(pick, CONFIG.encode(pick.choice(("utf-8", "utf-8", "utf-16")))))
        git.write_bytes(noise.spliced(pick, GIT_CONFIG.format(pick.choice(("git@example.test:a/b", "../b"))).encode()))
        with _no_crash(trial):
            os.fsencode(settings.parse_url(noise.spliced(pick, pick.choice(URLS))).path)
        with _no_crash(trial):
            settings.load(environ=os.environ | {f"VLK_{pick.choice(list(settings.PARSERS)).upper()}": "1"})
        with _no_crash(trial):
            find(Location(MEMORY), str(git.parents[1]))
    return f"{inputs:,} each of damaged URLs, config files and git configs"


def imports(trial):
    with trial.engine() as engine:
        _a_bit_of_everything(engine)
        run_now(transfer.export(engine, export := io.BytesIO(), None))
    records, inputs, taken = list(map(json.loads, export.getvalue().splitlines())), trial.sized(1000), 0
    for _ in range(inputs):
        with trial.engine(database := trial.folder / "target.db") as engine, _no_crash(trial):
            checked = run_now(transfer.check(engine, io.BytesIO(noise.damaged_lines(trial.random, records, 0.1))))
            try:
                run_now(transfer.take_in(engine, checked))
            finally:
                discard(checked)
            taken += 1
            trial.expect(not (error := run_now(consolidate.consolidate(engine)).error), error)
            Agent(engine).context()
            Agent(engine).beliefs()
            Agent(engine).crash()
            run_now(transfer.export(engine, io.BytesIO(), None))
            database.unlink()
    return f"{inputs:,} damaged exports: {taken:,} taken in and then used, the others refused"


def queries(trial):
    samples = [
        "KeyError: 'price'",
        'sky AND "blue" NEAR(a b) col:x* ^y',
        "데이터베이스 연결",
        "fact:1",
        "memory:" + "0" * 64,
    ]
    with trial.engine() as engine:
        _a_bit_of_everything(engine)
        for _ in range(inputs := trial.sized(2000)):
            text = noise.spliced(trial.random, trial.random.choice(samples))
            for look in (search, recall, knowledge.known):
                with _no_crash(trial):
                    run_now(look(engine, SCOPE, text, 5))
    return f"{inputs:,} damaged queries, each to search, recall and facts"


def the_wire_and_every_tool(trial):
    pick, inputs = trial.random, trial.sized(6000)
    with Server("--database", trial.database, "--allow-ingest", "--consolidation-interval", 1) as server:
        tools = server.request("tools/list")["result"]["tools"]
        for _ in range(inputs):
            tool = pick.choice(tools)
            name, given = tool["name"], dict(ARGUMENTS.get(tool["name"], {}))
            if pick.random() < 0.5:
                other = pick.choice((*tool["inputSchema"]["properties"], "_vlk_session", "_vlk_folder", "_vlk_agent"))
                given[other] = noise.damaged(pick, given.get(other, "1"))
            elif given and pick.random() < 0.8:
                given = noise.damaged(pick, given)
            said = answer(server, name, **given)[1] if isinstance(given, dict) else ""
            trial.expect(OWN_FAULT not in said and "refused a statement" not in said, f"{name}{given}"[:250] + said)
        for _ in range(inputs // 3):
            call = {"name": "vlk_get_facts", "arguments": {"query": "a"}, "_meta": {"sessionId": "s"}}
            line = {"jsonrpc": "2.0", "id": "damaged", "method": "tools/call", "params": call}
            server.send(noise.damaged_line(pick, line))
            server.send({"jsonrpc": "2.0", "id": "alive", "method": "ping"})
            while (reply := server.receive()).get("id") != "alive":
                trial.expect(reply["jsonrpc"] == "2.0" and OWN_FAULT not in str(reply), reply)
        with suppress(AssertionError):  # the last damaged call may be answered first
            trial.expect("Last error: none" in (said := server.call("vlk_consolidation_status")), said)
        trial.expect(not (complaints := server.close()[1]), complaints[:300])
    trial.expect_sound()
    return f"{inputs:,} calls of {len(tools)} tools with damaged arguments, and {inputs // 3:,} damaged lines"


def _a_bit_of_everything(engine):
    agent = Agent(engine)
    agent.crash(times=3)
    agent.edit()
    agent.succeed()
    agent.crash("stock")
    for lesson in ("Retry on 503", "Never retry on 503"):
        run_now(lessons.time_travel(engine, SCOPE, lesson, prospective=True, expires_in=600))
    run_now(store_episode(engine, SCOPE, Episode("The sky is blue", "notes", "1"), "first"))


CASES = [
    output_and_commands,
    slow_patterns,
    hook_events,
    transcripts,
    urls_and_config,
    imports,
    queries,
    the_wire_and_every_tool,
]
