import json
import os
import subprocess
import sys
import time

import pytest

from tests import rust_vlk
from tests.rust_vlk import BORROW, CONTENTS, TIMELINE
from tests.support import VLK_CORE, Server, query, stored_bytes, vlk
from vlk.advice import context
from vlk.browse import knowledge
from vlk.capture.record import record_state
from vlk.curate import entries as curate
from vlk.curate import overruling
from vlk.forget import erasing as forget
from vlk.lessons import keeping as lessons
from vlk.model import DAY, Scope, Step, StoreError
from vlk.recall.search import search
from vlk.refs import Ref
from vlk.upkeep.cycle import consolidate

SHOP, BLOG = Scope("shop"), Scope("blog")
KEPT = "SELECT id, session_id, sequence_order, temporal_state, learning_summary, constraint_type, created_at"
LATER_TABLES = """
    CREATE TABLE memory_metadata (timeline_id REFERENCES agent_timeline (id), importance, is_pinned);
    INSERT INTO memory_metadata VALUES (3, 0.2, 0), (9, 0.9, 1), (8, 0.5, 'false'), (20, 0, 1);
    CREATE TABLE semantic_facts (id INTEGER PRIMARY KEY, fact TEXT);
    CREATE INDEX facts_live ON semantic_facts (fact);
    INSERT INTO semantic_facts VALUES (1, 'Often: KeyError: ''invoice_total''');
    CREATE TABLE fact_contradictions (a, b);
    INSERT INTO agent_timeline (id, content_id, session_id, sequence_order, temporal_state)
    VALUES (20, 5, 'x', 1, 'PURGED');
    INSERT INTO memory_contents (id, raw_log) VALUES (5, 'a purged log');
"""


@pytest.fixture
def clock(clock):
    clock.now = time.time()
    return clock


def backups(database):
    return sorted(path.name for path in database.parent.glob("*backup*"))


async def found(engine, scope, words):
    return {entry.id for entry in await search(engine, scope, words)}


async def test_every_row_keeps_its_id_state_and_time(engine, database):
    rust_vlk.make(database, then="UPDATE sqlite_sequence SET seq = 40")
    before = query(database, f"{KEPT} FROM agent_timeline")
    recorded = await record_state(engine, SHOP, Step("", "ValueError: new"))
    assert (
        query(database, f"{KEPT} FROM agent_timeline WHERE reason = 'adoption' AND project = '' ORDER BY id") == before
    )
    assert query(database, "SELECT role FROM agent_timeline WHERE id IN (3, 7, 8, 13)") == [
        *[("log",), ("anchor",), ("lesson",), ("lesson",)]
    ]
    assert query(database, "SELECT raw_log, file_context FROM v_timeline WHERE id = 4") == [CONTENTS[0][1:3]]
    assert query(database, "SELECT failure, occurrences FROM v_loops") == [(BORROW[:80], 4)]
    assert recorded.timeline_id == 41
    assert query(database, "SELECT sequence_order FROM agent_timeline WHERE id = 41") == [(6,)]
    assert query(database, "PRAGMA foreign_key_check") == []


async def test_the_backup_is_the_old_database_and_is_private(engine, database):
    rust_vlk.make(database)
    await context.history(engine, SHOP, 5)
    assert backups(database) == ["vlk.db.vlk2-backup"]
    backup = database.with_name("vlk.db.vlk2-backup")
    assert query(backup, "SELECT * FROM agent_timeline") == TIMELINE
    assert query(backup, "SELECT * FROM memory_contents") == CONTENTS
    assert os.name == "nt" or backup.stat().st_mode & 0o077 == 0


async def test_an_earlier_backup_is_never_replaced(engine, database):
    rust_vlk.make(database)
    database.with_name("vlk.db.vlk2-backup").write_text("earlier")
    await context.history(engine, SHOP, 5)
    assert database.with_name("vlk.db.vlk2-backup").read_text() == "earlier"
    assert query(database.with_name("vlk.db.vlk2-backup-2"), "SELECT * FROM agent_timeline") == TIMELINE


@pytest.mark.parametrize("scope", [SHOP, BLOG])
async def test_every_project_sees_adopted_entries(engine, database, scope):
    rust_vlk.make(database)
    text = await context.fetch_context(engine, scope)
    for part in ("[SYSTEM ANCHOR] (id 7)", "[PROSPECTIVE CONSTRAINT] (id 8) Retry", "invoice_total"):
        assert part in text
    assert [entry.id for entry in await context.history(engine, scope, 50)] == [9, 8, 7, 4, 3]
    assert await found(engine, scope, "E0502") == {3, 4, 7}
    assert await found(engine, scope, "timeouts") == {8}


async def test_a_named_sessions_lesson_stays_its_own(engine, database):
    rust_vlk.make(database)
    task = SHOP._replace(session="task-b")
    assert "protobuf" in await context.fetch_context(engine, task)
    assert "protobuf" not in await context.fetch_context(engine, SHOP)
    assert (await found(engine, task, "protobuf"), await found(engine, SHOP, "protobuf")) == ({12}, set())


async def test_adopted_entries_can_be_pinned_revoked_and_opposed(engine, database):
    rust_vlk.make(database)
    assert (await curate.pin(engine, "shop", 9, True)).pinned
    await overruling.revoke(engine, "blog", Ref("entry", 7))
    assert "(id 7)" not in await context.fetch_context(engine, SHOP)
    learned = await lessons.time_travel(engine, SHOP, "Never retry the ledger service on a timeout", prospective=True)
    ((number, other),) = learned.opposed
    await curate.resolve(engine, "shop", number, "second")
    assert (other.id, query(database, "SELECT reason FROM agent_timeline WHERE id = 8")) == (8, [("superseded",)])


async def test_forgetting_an_adopted_log_takes_its_copies_and_nothing_else(engine, database):
    rust_vlk.make(database, then="UPDATE agent_timeline SET content_id = 2 WHERE id = 8")
    assert await forget.forget(engine, await forget.select_entries(engine, "shop", [3]))
    assert query(database, "SELECT id FROM v_timeline WHERE temporal_state = 'PURGED'") == [(3,), (4,), (7,)]
    await forget.forget(engine, await forget.select_entries(engine, "shop", [8]))
    assert query(database, "SELECT raw_log FROM v_timeline WHERE id = 9") == [(CONTENTS[1][1],)]
    database.with_name("vlk.db.vlk2-backup").unlink()
    assert b"cannot borrow" not in stored_bytes(database)


async def test_forgetting_reaches_the_legacy_tables(engine, database):
    rust_vlk.make(database, check="", then=LATER_TABLES)
    await forget.forget(engine, await forget.select_entries(engine, None, [9]))
    assert query(database, "SELECT fact FROM legacy_semantic_facts") == [("Often: …",)]


def test_forgetting_a_text_reaches_the_backup(database):
    rust_vlk.make(database, check="", then=LATER_TABLES)
    done = vlk("forget", "--matching", "--yes", "--database", database, stdin="invoice_total")
    assert (done.returncode, "vlk2-backup" in done.stdout) == (0, True)
    assert b"invoice_total" not in stored_bytes(database)
    assert query(database.with_name("vlk.db.vlk2-backup"), "SELECT raw_log FROM memory_contents WHERE id < 3") == [
        *[(BORROW,), ("KeyError: '…'",)]
    ]


def test_all_adopted_entries_are_forgotten_by_name_and_not_by_a_blank(database):
    rust_vlk.make(database)
    assert vlk("forget", "--project", "", "--yes", "--database", database).returncode == 1
    text = vlk("forget", "--project", "(adopted)", "--yes", "--database", database).stdout
    assert ("Erased 7 entries" in text, "is still in" in text) == (True, True)


def test_the_server_adopts_the_file_that_the_rust_vlk_was_given(database):
    rust_vlk.make(database)
    with Server(env={"DATABASE_URL": f"sqlite:{database}?mode=rwc"}) as server:
        assert "Retry the ledger service" in server.call("vlk_fetch_context")
        assert [row["id"] for row in server.json("vlk_search_memory", query="invoice_total")] == [9]


async def test_age_counts_from_the_adoption(engine, database, clock):
    rust_vlk.make(database, check="", then=LATER_TABLES)
    states = "SELECT id, temporal_state FROM agent_timeline WHERE id < 20"
    before = query(database, states)
    clock.now += 0.9 * DAY
    assert not (await consolidate(engine)).error
    assert sorted(query(database, states)) == sorted(before)
    assert query(database, "PRAGMA auto_vacuum") == [(2,)]
    for _ in range(2):
        clock.now += 40 * DAY
        assert not (await consolidate(engine)).error
    after = dict(query(database, states))
    assert (after[8], after[9], after.get(3, "PURGED"), after[7] != "FUTURE") == ("FUTURE", "PRESENT", "PURGED", True)


async def test_a_loop_among_adopted_logs_is_found(engine, database):
    rust_vlk.make(database, timeline=[(n, 2, "default", n, "PRESENT", None, None, None) for n in (1, 2, 3)])
    assert (await consolidate(engine)).did["loops found"] == 1
    assert "has now come 3 times" in await context.fetch_context(engine, SHOP)
    assert [belief["type"] for belief in await knowledge.known(engine, SHOP, "", 10)] == ["pattern"]


async def test_odd_values_are_made_sense_of(engine, database):
    contents = [(1, None, None, None), (2, b"caf\xe9 \x00 blob", 7, 1.5), (3, "orphan", None, None)]
    timeline = [
        (1, 1, None, None, None, None, None, None),
        (2, 2, 42, "x", "present", None, "odd", "2025-03-01T09:00:00+02:00"),
        (3, 99, "", 1, "PRESENT", "a note", None, 1740819600),
        (4, 2, "default", 1, "FUTURE", None, "prospective", 1740819600123),
        (5, None, "default", 1, "FUTURE", None, None, "soon"),
    ]
    invalid = "UPDATE memory_contents SET file_context = CAST(x'ff41' AS TEXT) WHERE id = 1"
    rust_vlk.make(database, contents, timeline, check="", then=invalid)
    assert not (await consolidate(engine)).error
    assert "a note" in await context.fetch_context(engine, SHOP)
    rows = query(database, "SELECT session_id, temporal_state, raw_log, created_at FROM v_timeline ORDER BY id")
    assert rows[0][:3] == ("default", "PAST", "")
    assert rows[1:4] == [
        ("42", "PRESENT", "caf\ufffd \ufffd blob", "2025-03-01 07:00:00"),
        ("default", "PRESENT", "a note", "2025-03-01 09:00:00"),
        ("default", "FUTURE", "caf\ufffd \ufffd blob", "2025-03-01 09:00:00"),
    ]
    assert json.loads(vlk("status", "--json", "--database", database).stdout)["adoption"]["not_carried"] == [
        "Entries without a known state, now in PAST: 1",
        "Entries without a readable time, now dated at the adoption: 2",
        "Logs that no entry pointed to, which only the backup has: 1",
    ]


async def test_a_file_from_before_constraint_types_is_adopted(engine, database):
    rust_vlk.make(database, then="ALTER TABLE agent_timeline DROP COLUMN constraint_type")
    assert "[PREVENTIVE FUTURE CONSTRAINT] (id 8)" in await context.fetch_context(engine, SHOP)


async def test_a_file_without_rows_is_adopted(engine, database):
    rust_vlk.make(database, [], [])
    assert (await record_state(engine, SHOP, Step("", "ValueError: new"))).timeline_id == 1


def test_later_tables_are_kept_and_status_says_what_was_not_carried(database):
    rust_vlk.make(database, check="", then=LATER_TABLES + "ALTER TABLE agent_timeline ADD COLUMN mood")
    text = vlk("status", "--database", database).stdout
    for part in ("8 entries and 1 pin from the Rust Vlk", "vlk2-backup", "legacy_semantic_facts: 1", "mood"):
        assert part in text
    assert query(database, "SELECT id FROM v_timeline WHERE pinned") == [(9,)]
    assert query(database, "SELECT count(*) FROM legacy_memory_metadata") == [(4,)]
    assert query(database, "SELECT temporal_state, raw_log FROM v_timeline WHERE id = 20") == [("PURGED", "")]


@pytest.mark.parametrize(
    ("script", "pins"),
    [
        ("ALTER TABLE agent_timeline ADD pinned; UPDATE agent_timeline SET pinned = id = 8", [8]),
        ("CREATE TABLE memory_metadata AS SELECT 1 AS content_id, 'true' AS Pinned", [3, 4]),
        ("CREATE TABLE memory_metadata AS SELECT 3 AS thing, 1 AS sticky", []),
    ],
)
def test_pins_are_carried_where_they_can_be_recognised(database, script, pins):
    rust_vlk.make(database, then=script)
    assert ("did not recognise" in vlk("status", "--database", database).stdout) == (not pins)
    assert [row[0] for row in query(database, "SELECT id FROM v_timeline WHERE pinned")] == pins


async def test_another_programs_tables_and_views_are_left_alone(engine, database):
    script = "CREATE TABLE orders AS SELECT 1 AS id; CREATE VIEW mine AS SELECT count(*) FROM agent_timeline"
    rust_vlk.make(database, then=script)
    await context.history(engine, SHOP, 5)
    assert query(database, "SELECT * FROM orders, mine") == [(1, 7)]


async def test_a_file_whose_other_tables_are_in_the_way_is_not_touched(engine, database):
    rust_vlk.make(database, then="CREATE TABLE Sessions (cookie)")
    before = stored_bytes(database)
    with pytest.raises(StoreError, match="also has `sessions`"):
        await context.history(engine, SHOP, 5)
    assert stored_bytes(database) == before


async def test_nothing_changes_if_the_backup_cannot_be_made(engine, database):
    rust_vlk.make(database)
    before = database.read_bytes()
    database.with_name("vlk.db.vlk2-backup.part").mkdir()
    with pytest.raises(StoreError):
        await context.history(engine, SHOP, 5)
    assert database.read_bytes() == before


def test_a_read_only_file_is_not_adopted(database):
    rust_vlk.make(database)
    before = stored_bytes(database)
    done = vlk("timeline", "--database", f"sqlite:{database}?mode=ro")
    assert (done.returncode, "read-only" in done.stderr, stored_bytes(database)) == (1, True, before)


def test_processes_that_open_it_together_adopt_it_once(database):
    rust_vlk.make(database)
    script = """if True:
        import sys
        from vlk.settings import Location
        from vlk.db import adoption, connect
        print(flush=True), sys.stdin.read()
        print(connect.connect(Location(sys.argv[1]), 60).execute("SELECT count(*) FROM v_transitions").fetchone()[0])"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", script, database], **pipes) for _ in range(6)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.close()
    for process in processes:
        with process:
            assert process.stdout.read() == "7\n"
    assert backups(database) == ["vlk.db.vlk2-backup"]


@pytest.mark.parametrize("step", ["os.replace", "adoption._set_aside", "adoption._carry_pins"])
def test_a_process_that_dies_midway_leaves_the_old_database_whole(database, step):
    rust_vlk.make(database)
    script = f"""if True:
        import os, sys
        from vlk.settings import Location
        from vlk.db import adoption, connect
        {step} = lambda *_: os._exit(9)
        connect.connect(Location(sys.argv[1]), 5)"""
    assert subprocess.run([sys.executable, "-c", script, database]).returncode == 9
    assert query(database, "SELECT * FROM agent_timeline") == TIMELINE
    assert len(json.loads(vlk("timeline", "--json", "--database", database).stdout)) == len(TIMELINE)
    assert backups(database) == ["vlk.db.vlk2-backup"]


def test_adoption_is_not_imported_for_a_new_database(database):
    command = [sys.executable, "-X", "importtime", VLK_CORE, "lesson", "Be brief", "--database", database]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("vlk.db.connect" in imports, "vlk.db.adoption" in imports) == (True, False)
