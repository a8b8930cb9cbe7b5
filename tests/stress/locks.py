"""Someone else holds the database: another program, a reader that never ends, or Vlk's own pruning."""

import subprocess
import time

from tests.agent import Agent
from tests.hosts.hooking import Session, steps_counted
from tests.stress.trial import answer, count, holding, last_cycle, size_of
from tests.support import VLK_CORE, Server, query, stored_bytes, until
from vlk.db.plain import run_now
from vlk.forget import erasing as forget
from vlk.model import DAY


def held_for_ten_seconds(trial):
    session, hooks = Session("claude", trial.database), 0
    with Server("--database", trial.database, "--consolidation-interval", 0.5) as server:
        server.call("vlk_record_state", raw_log="before")
        with holding(trial.database):
            until_then = time.monotonic() + 10
            with trial.within(7, "a refusal"):
                trial.expect("locked" in server.refusal("vlk_record_state", raw_log="during"), "no cause is named")
            with trial.within(1, "a fetch"):
                trial.expect("before" in server.call("vlk_fetch_context"), "nothing can be read")
            while time.monotonic() < until_then:
                with trial.within(2, "a hook"):
                    session.shell()
                hooks += 1
        server.call("vlk_record_state", raw_log="after")
        until(lambda: steps_counted(trial.database) == hooks + 2)
    trial.expect_kept(["before", "after"])
    trial.expect(count(trial.database, "v_loops") == (hooks >= 3), "the spooled failures did not make one loop")
    return f"a write refused, a fetch answered, and {hooks} hook events spooled and taken in by the cycle"


def pruning_a_large_store(trial):
    entries, session, texts, slowest = _fill(trial), Session("claude", trial.database), [], 0.0
    with Server("--database", trial.database) as server:
        pruning = subprocess.Popen([VLK_CORE, "consolidate", "--database", trial.database], stdout=subprocess.DEVNULL)
        while pruning.poll() is None:
            started, text = time.monotonic(), trial.word()
            done, said = answer(server, "vlk_record_state", raw_log=text)
            slowest = max(slowest, time.monotonic() - started)
            texts += [text] * trial.expect(done, said)
            session.shell()
        until(lambda: steps_counted(trial.database) == entries + 2 * len(texts) or trial.losses)
    trial.at_most(slowest, 2, "seconds for a write")
    purged = count(trial.database, "agent_timeline WHERE temporal_state = 'PURGED'")
    trial.expect(pruning.returncode == 0 and purged == entries, f"{purged} of {entries} entries were purged")
    trial.expect_kept(texts)
    trial.expect_sound()
    return f"{len(texts)} writes and hooks each while {purged:,} entries were purged; the slowest took {slowest:.2f} s"


def handshake_with_a_large_locked_store(trial):
    def handshake(database):
        started = time.monotonic()
        with Server("--database", database) as server:
            trial.expect(server.request("tools/list")["result"]["tools"], "no tools are listed")
            return time.monotonic() - started

    with trial.engine() as engine:
        Agent(engine).record("a note")
    rows = (
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) SELECT hex(zeroblob(2000)) FROM n"
    )
    query(trial.database, f"INSERT INTO memory_contents (raw_log) {rows}", trial.sized(100_000))
    with holding(trial.database):
        pairs = [(handshake(trial.database), handshake(trial.folder / "new.db")) for _ in range(trial.sized(5))]
    large, empty = map(min, zip(*pairs, strict=True))
    trial.at_most(large / empty, 1.5, "the handshake against an empty store's")
    return f"{size_of(trial.database) >> 20} MB, locked: {large / empty:.2f} times as long as with an empty store"


def a_reader_that_stays_after_forgetting(trial):
    with trial.engine() as engine:
        agent = Agent(engine)
        entry = agent.record("the quetzalcoatl note").timeline_id
        for _ in range(40):
            agent.record(trial.prose(10) + " and so on" * 5000)
        agent.consolidate()
        with holding(trial.database, "BEGIN"):
            run_now(forget.forget(engine, run_now(forget.select_entries(engine, None, [entry]))))
            before = size_of(f"{trial.database}-wal")
            for _ in range(cycles := trial.sized(3)):
                agent.consolidate()
            growth = size_of(f"{trial.database}-wal") - before
            trial.expect(growth < 500_000, f"each cycle adds {growth // cycles:,} bytes to the WAL")
        agent.consolidate()
    trial.expect(last_cycle(trial.database) and b"quetzalcoatl" not in stored_bytes(trial.database), "the text stays")
    return f"{cycles} cycles while a reader kept the WAL from being emptied"


def _fill(trial):
    """Entries that are all due to be purged."""
    with trial.engine() as engine:
        engine.clock.now -= 10 * DAY
        for number in range(entries := trial.sized(10_000, least=200)):
            Agent(engine, session=f"run {number // 10}").record(trial.prose(30))
    query(trial.database, "UPDATE memory_metadata SET last_seen = last_seen - ?", 40 * DAY)
    return entries


CASES = [
    held_for_ten_seconds,
    pruning_a_large_store,
    handshake_with_a_large_locked_store,
    a_reader_that_stays_after_forgetting,
]
