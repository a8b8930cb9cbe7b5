"""`kill -9` at random moments: among servers and hooks on one file, and amid each long job."""

import json
import os
import random
import subprocess
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tests import rust_vlk
from tests.agent import Agent, key_error
from tests.hosts.hooking import Session
from tests.stress.trial import OWN_FAULT, answer, count, last_cycle
from tests.support import SCOPE, VLK_CORE, Server, query, stored_bytes, until, vlk
from vlk.curate import entries as curate
from vlk.db.plain import run_now
from vlk.model import DAY

SERVERS, HOOKS = 8, 2
SECRET = "quetzalcoatl"


class Crowd:
    """Clients that write, loop and forget, and start again whenever their process is killed."""

    def __init__(self, trial):
        self.trial, self.over = trial, threading.Event()
        self.running = {}  # each client's process
        self.notes, self.calls, self.forgotten = [], [], []  # what was acknowledged
        self.sent, self.counted = Counter(), Counter()  # for each loop

    def serve(self, name):
        pick = random.Random(name)
        while not self.over.is_set():
            options = ("--database", self.trial.database, "--consolidation-interval", 0.3, "--allow-ingest")
            with Server(*options) as server:
                self.running[name] = server.process
                try:
                    while not self.over.wait(pick.random() / 10):
                        self._call(server, pick, f"loop {pick.randrange(3)}")
                except (AssertionError, OSError, ValueError):
                    self.trial.expect(server.process.wait(30) == -9, "a server died by itself")
                    with suppress(OSError):
                        server.process.stdin.close()
                    server.process.stdout.close()

    def _call(self, server, pick, loop):
        text, chance = f"note {self.trial.word()}", pick.random()
        if chance < 0.3:
            self.sent.update([loop])
            done, said = answer(server, "vlk_record_state", raw_log=key_error(), session_id=loop)
            self.counted.update([loop] * done)
        elif chance < 0.6:
            done, said = answer(server, "memory_store", request_id=text, text=text, source="notes", revision="1")
            self.notes += [text] * done
        else:
            done, said = answer(server, "vlk_record_state", raw_log=text)
            if done and chance > 0.99:
                done, said = answer(server, "vlk_forget", timeline_id=said.split("id ")[1].partition(")")[0])
                self.forgotten += [text] * done
            else:
                self.notes += [text] * done
        self.trial.expect(done or "is locked" in said, said)

    def hook(self, name):
        session = Session("claude", self.trial.database, name)
        while not self.over.wait(0.2):
            call = self.trial.word()
            process = self.running[name] = _start("hook", "claude", "--database", self.trial.database)
            process.communicate(json.dumps(session.shell_payload(id=call)).encode())
            self.calls += [call] * (process.returncode == 0)

    def kill_one(self):
        def victim():
            process = self.running[self.trial.random.choice(sorted(self.running))]
            time.sleep(self.trial.random.random() / 20)
            process.kill()
            return process.wait() == -9

        until(victim)


def among_servers_and_hooks(trial):
    crowd, rounds, servers = Crowd(trial), trial.sized(200, least=2), min(SERVERS, trial.sized(10 * SERVERS, least=2))
    with ThreadPoolExecutor(SERVERS + HOOKS) as pool:
        clients = [pool.submit(crowd.serve, f"server {number}") for number in range(servers)]
        clients += [pool.submit(crowd.hook, f"hook {number}") for number in range(HOOKS)]
        try:
            until(lambda: len(crowd.running) == len(clients) and crowd.notes, 120)
            for _ in range(rounds):
                until(lambda: sum(each.poll() is None for each in list(crowd.running.values())) >= servers - 1, 120)
                crowd.kill_one()
            for _ in range(2):  # by now every server that led has very likely been killed
                before = last_cycle(trial.database)
                until(lambda before=before: last_cycle(trial.database) != before, 120)
        finally:
            crowd.over.set()
        for client in clients:
            client.result()
    _run(trial, "consolidate", "--database", trial.database)
    trial.expect_sound()
    trial.expect_kept(crowd.notes)
    for call in set(crowd.calls) - {row[0] for row in query(trial.database, "SELECT id FROM calls")}:
        trial.expect(False, f"the hook for {call} ended well, and its step is not counted")
    loops = query(trial.database, "SELECT session_id, count(*), sum(occurrences) FROM v_loops GROUP BY 1")
    for loop, anchors, occurrences in loops:
        trial.expect(anchors == 1, f"{loop} has {anchors} anchors")
        trial.expect(loop not in crowd.sent or crowd.counted[loop] <= occurrences <= crowd.sent[loop], f"{loop} is off")
    trial.expect(
        {loop for loop, times in crowd.counted.items() if times >= 3} <= {row[0] for row in loops}, "no anchor"
    )
    held = stored_bytes(trial.database)
    trial.expect(not any(text[5:].encode() in held for text in crowd.forgotten), "a forgotten text is on the disk")
    written = len(crowd.notes) + crowd.counted.total()
    return (
        f"{rounds} kills among {servers} servers and {HOOKS} hooks; acknowledged: {written:,} writes, "
        f"{len(crowd.calls):,} hook events, {len(crowd.forgotten)} forgettings"
    )


def during_the_first_migration(trial):
    def check():
        with trial.engine() as engine:
            trial.expect(Agent(engine).crash().timeline_id == 1, "the new store takes no write")

    return _amid(trial, ["consolidate"], check)


def during_adoption(trial):
    numbers = range(1, trial.sized(3000, least=50))
    contents = [(number, f"{trial.prose(30)} {number}", None, None) for number in numbers]
    now = time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime())
    rust_vlk.make(trial.database, contents, [(n, n, "default", n, "PAST", None, None, now) for n in numbers])

    def check():
        _run(trial, "status", "--database", trial.database)
        trial.expect_kept(row[1] for row in contents)
        trial.expect(count(trial.database, "v_timeline") == len(contents), "adoption changed the number of entries")

    return _amid(trial, ["status"], check)


def during_consolidation(trial):
    with trial.engine() as engine:
        engine.clock.now -= 40 * DAY
        _fill(trial, Agent(engine, session="old"))
        pinned = Agent(engine, session="pinned")
        run_now(curate.pin(engine, None, pinned.record("an old pin").timeline_id, True))
        engine.clock.now += 40 * DAY
        recent = _fill(trial, Agent(engine))

    def check():
        _run(trial, "consolidate", "--database", trial.database)
        trial.expect_kept([*recent, "an old pin"])
        left = count(trial.database, "v_timeline WHERE session_id = 'old' AND temporal_state <> 'PURGED'")
        trial.expect(not left, f"{left} old entries were passed over")

    return _amid(trial, ["consolidate"], check)


def during_import(trial):
    source, export = trial.folder / "source.db", trial.folder / "export.jsonl"
    with trial.engine(source) as engine:
        texts = _fill(trial, Agent(engine))
    _run(trial, "export", export, "--database", source)
    with trial.engine() as engine:
        Agent(engine, session="own").record("a note of its own")

    def check():
        for copy in trial.database.parent.glob("*.import-*"):
            os.utime(copy, (time.time() - 3600,) * 2)  # a cycle leaves a fresh one to its importer
        _run(trial, "consolidate", "--database", trial.database)
        imported = count(trial.database, "v_timeline") > 1
        trial.expect_kept([*texts * imported, "a note of its own"])  # all of it, or none
        trial.expect(not list(trial.database.parent.glob("*.import-*")), "the import's copy was left behind")

    return _amid(trial, ["import", export], check)


def during_forgetting(trial):
    with trial.engine() as engine:
        others, doomed = _fill(trial, Agent(engine)), _fill(trial, Agent(engine, session="leak"), SECRET)
        Agent(engine).consolidate()
    command = ["forget", "--session", "leak", "--project", SCOPE.project, "--yes"]

    def check():
        if count(trial.database, "v_timeline WHERE temporal_state = 'PURGED'") == len(doomed):
            _run(trial, "consolidate", "--database", trial.database)  # only the bytes were left to erase
        else:
            _run(trial, *command, "--database", trial.database)
        trial.expect(SECRET.encode() not in stored_bytes(trial.database), "the forgotten text is on the disk")
        trial.expect_kept(others)

    return _amid(trial, command, check)


def _fill(trial, agent, mark="note"):
    texts = [f"{mark} {trial.word()} {trial.prose(20)}" for _ in range(trial.sized(700, least=30))]
    for text in texts:
        agent.record(text)
    return texts


def _amid(trial, command, check):
    """Kill a command again and again while it has the store open, each time from the same file."""
    folder, rounds = trial.database.parent, trial.sized(15)
    original = trial.database.read_bytes() if trial.database.exists() else None

    def started():
        for path in folder.iterdir():
            path.unlink()
        if original:
            trial.database.write_bytes(original)
        before, process = os.listdir(folder), _start(*command, "--database", trial.database)
        while os.listdir(folder) == before and process.poll() is None:
            time.sleep(0.001)
        return process, time.monotonic()

    process, opened = started()
    assert process.wait() == 0, f"{command[0]} fails even when it is left alone"
    span, kills = time.monotonic() - opened, 0
    while kills < rounds:
        process, _ = started()
        time.sleep(trial.random.random() * span)
        process.kill()
        if process.wait() != -9:
            span *= 0.7
            continue
        kills += 1
        check()
        trial.expect_sound()
    return f"{kills} kills of `vlk-core {command[0]}`"


def _start(*arguments):
    quiet = subprocess.DEVNULL
    return subprocess.Popen([VLK_CORE, *map(str, arguments)], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet)


def _run(trial, *arguments):
    done = vlk(*arguments)
    trial.expect(done.returncode == 0 and OWN_FAULT not in done.stderr, f"{arguments[0]}: {done.stderr}")


CASES = [
    among_servers_and_hooks,
    during_the_first_migration,
    during_adoption,
    during_consolidation,
    during_import,
    during_forgetting,
]
