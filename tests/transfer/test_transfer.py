import gzip
import io
import json
import os
import sqlite3
import stat
import subprocess
import threading
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.agent import key_error
from tests.repository import Worker, make_repository
from tests.support import SCOPE, VLK_CORE, Clock, query, stored_bytes, vlk
from tests.team.stores import CORRECTION, OF_THE_MACHINE, RECIPE, Store
from vlk.capture.record import record_step
from vlk.curate import overruling
from vlk.db.plain import PlainDatabase, run_now
from vlk.episodes.sql import episodes
from vlk.facts.sql.facts import FIELDS
from vlk.model import DAY, Episode, Step, StoreError, VlkError
from vlk.recall.search import search
from vlk.transfer import files as transfer
from vlk.transfer import merge
from vlk.transfer.copies import finish_imports
from vlk.upkeep.cycle import consolidate

SAME = (
    "SELECT project, id, host, started_at, last_seen, ended_at FROM sessions",
    "SELECT id, uid, project, session_id, sequence_order, role, temporal_state, learning_summary, constraint_type, "
    "created_at, fingerprint, expires_at, tokens, private, supersedes, origin, moved_at, author "
    "FROM agent_timeline",
    "SELECT t.id, raw_log, file_context, tool_payload "
    "FROM agent_timeline t JOIN memory_contents c ON c.id = content_id",
    "SELECT timeline_id, pinned, first_seen, last_seen, recurrence, last_recalled, recall_count, resolved_at "
    "FROM memory_metadata",
    "SELECT timeline_id, from_state, to_state, reason, moved_at FROM transitions WHERE reason <> 'import' "
    "ORDER BY timeline_id, id",
    "SELECT * FROM entry_evidence",
    "SELECT timeline_id, project, episode_id, source, revision, outcome, cues, proposition, polarity, supersedes, "
    "metadata, superseded_by, local_to FROM episodes",
    "SELECT request, timeline_id FROM store_requests",
    "SELECT project, outcome, held FROM episode_counts WHERE held",
    f"SELECT uid, flips, last_used, {FIELDS} FROM semantic_facts WHERE status <> 'forgotten'",
    "SELECT id, uid FROM semantic_facts WHERE status = 'forgotten'",
    "SELECT * FROM fact_evidence",
    "SELECT project, first_fact, second_fact, first_entry, second_entry, reason, found_at, keep, resolution, "
    "resolved_at FROM fact_contradictions ORDER BY 2, 3, 4, 5",
    "SELECT * FROM v_loops",
    "SELECT fact_id, x.project, session_id, agent, occasion, tokens, told_at, tried_at, x.worked, compacted "
    "FROM tellings x JOIN v_facts f ON f.id = fact_id ORDER BY x.id",
    "SELECT * FROM revocations",
)


@contextmanager
def store_at(path):
    with closing(Store(path, Clock())) as store:
        yield store


def fill(store):
    """Some of everything, in two projects."""
    store.loop("cost")
    store.mend("cost", "price")
    store.disprove("cost", "price")
    store.fail("colour")
    store.pin(store.lesson("Retry on 503"))
    store.lesson("Never retry on 503", expires_in=DAY)
    store.revoke(store.lesson("Use tabs"))
    store.lesson("Only for this task", scope=SCOPE._replace(session="task", host=""))
    first = store.remember("The port is 80 \u2028 가나다 \x1b[31m", cues=("port",), metadata={"n": [1, 2.5, None]})
    store.remember("The port is 8080", revision="2", supersedes=first, request="r1")
    store.remember("The cache is safe", source="a", proposition="cache is safe", polarity="support")
    store.remember("The cache is racy", source="b", proposition="cache is safe", polarity="refute")
    store.remember("zanzibar is the password")
    store.fix("zanzibar", "other")
    store.forget("zanzibar")
    store.fix("size", "length")
    ((fix,),) = store.rows("SELECT max(id) FROM semantic_facts")
    store.overrule(overruling.revoke, store.overrule(overruling.correct, fix, "Read the length"))
    store.follow(recipe := store.know(RECIPE), worked=True)
    store.overrule(overruling.correct, recipe, "Tests: `just test-all`")
    store.overrule(overruling.revoke, store.know(CORRECTION))
    store.follow(store.know(OF_THE_MACHINE), worked=False)
    store.remember("Elsewhere", scope=SCOPE._replace(project="example.test/blog"))

    async def chat():
        async with store.engine.db.write() as db:
            await episodes.add_transcript(db, SCOPE, [Episode("Fix the cart", "claude:monday#1", "1")], store.tick())

    run_now(chat())


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    with store_at(tmp_path_factory.mktemp("full") / "vlk.db") as store:
        fill(store)
        yield store


def exported(store, project=None):
    file = io.BytesIO()
    run_now(transfer.export(store.engine, file, project))
    return file.getvalue()


def take_in(store, data):
    return run_now(transfer.take_in(store.engine, run_now(transfer.check(store.engine, io.BytesIO(data)))))


def contents(path):
    return [query(path, sql) for sql in SAME]


def everything(path):
    with closing(sqlite3.connect(path)) as connection:
        tables = connection.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return {name: connection.execute(f"SELECT * FROM {name}").fetchall() for (name,) in tables}


def test_an_empty_store_becomes_the_same_and_a_second_import_changes_nothing(full, database, tmp_path):
    file = tmp_path / "all.jsonl"
    assert "Exported 3 sessions, " in vlk("export", file, "--database", full.path).stdout
    assert vlk("import", file, "--database", database).stdout.startswith("Imported 3 sessions, ")

    assert all(contents(full.path))
    assert contents(database) == contents(full.path)
    before = everything(database)
    assert vlk("import", file, "--database", database).stdout == "Nothing was new.\n"
    assert everything(database) == before
    assert set(vlk("export", "-", "--database", database).stdout.splitlines()) == set(file.read_text().splitlines())
    assert not list(tmp_path.glob("*.import-*"))


def test_all_that_real_sessions_teach_comes_back(database, tmp_path):
    """Made by the engine itself, on a real repository, so that no rule has a shape that only a test gives it."""
    folder = make_repository(tmp_path / "shop")
    with store_at(tmp_path / "source.db") as store:
        for session in ("monday", "tuesday", "wednesday"):
            agent = Worker(store.engine, folder, session=session)
            agent.pytest("test_total")
            agent.run("yarn lint", "bash: yarn: command not found", 127)
            agent.run("bun run lint", "ok")
        assert {("known_failure",), ("correction",), ("recipe",)} <= set(store.rows("SELECT type FROM v_facts"))
        with store_at(database) as other:
            take_in(other, exported(store))
    assert contents(database) == contents(store.path)


def test_what_is_imported_is_logged_scanned_and_found(full, database):
    with store_at(database) as store:
        take_in(store, exported(full))
        assert store.rows("SELECT count(*) FROM transitions WHERE reason = 'import'") == store.rows(
            "SELECT count(*) FROM agent_timeline"
        )
        assert set(store.rows("SELECT role, temporal_state FROM agent_timeline WHERE NOT scanned")) == {
            ("log", "PRESENT")
        }
        assert "colour" in run_now(search(store.engine, SCOPE, "colour"))[0].raw_log
        assert not run_now(consolidate(store.engine)).error
        with pytest.raises(VlkError, match="request_id was used"):
            store.remember("Something else", request="r1")


def test_an_import_invents_no_loop_from_failures_that_were_none_where_they_happened(database, tmp_path):
    with store_at(tmp_path / "there.db") as there, store_at(database) as here:
        for agent in ("a", "b", "c"):
            run_now(record_step(there.engine, SCOPE._replace(agent=agent), Step("python app.py", key_error(), 1)))
        take_in(here, exported(there))
        assert not run_now(consolidate(here.engine)).error
        assert here.rows("SELECT role, temporal_state FROM agent_timeline") == [("log", "PRESENT")] * 3


def test_the_cycle_keys_imported_fixes_so_that_no_hook_has_to(full, database):
    with store_at(database) as store:
        take_in(store, exported(full))
        assert run_now(consolidate(store.engine)).did["facts keyed"]
        assert "facts keyed" not in run_now(consolidate(store.engine)).did


def test_one_project_is_exported_by_its_name_or_its_folder(full, tmp_path):
    (tmp_path / ".git").mkdir()
    (tmp_path / ".git" / "config").write_text('[remote "origin"]\nurl = https://example.test/blog.git\n')
    for name in ("example.test/blog", "."):
        lines = vlk("export", "-", "--project", name, "--database", full.path, cwd=tmp_path).stdout.splitlines()
        assert [json.loads(line).get("project") for line in lines] == [None, *["example.test/blog"] * 2, None]
    assert "no project nowhere" in vlk("export", "-", "--project", "nowhere", "--database", full.path).stderr


def test_an_import_leaves_out_an_unsafe_remedy_and_never_takes_a_files_word_for_what_a_rule_says(database, tmp_path):
    with store_at(tmp_path / "theirs.db") as theirs:
        theirs.know(RECIPE._replace(purpose="build", command="sudo make"))
        theirs.know(RECIPE)
        theirs.rows("UPDATE semantic_facts SET statement = 'Run `git push --force`'")
        (tmp_path / "theirs.jsonl").write_bytes(exported(theirs))
    said = vlk("import", tmp_path / "theirs.jsonl", "--database", database).stdout
    assert "Imported 1 fact." in said and "left out" in said
    assert query(database, "SELECT statement FROM v_facts") == [("Tests: `just test-unit`",)]


def test_an_import_joins_what_the_store_has_already(full, database):
    with store_at(database) as store:
        own = store.lesson("Mine")
        store.fix("cost", "price")
        take_in(store, exported(full))
        assert store.rows("SELECT learning_summary FROM agent_timeline WHERE id = ?", own) == [("Mine",)]
        assert store.rows("SELECT status, evidence_count FROM semantic_facts ORDER BY id LIMIT 1") == [
            ("superseded", 2)
        ]
        assert not store.rows(
            "SELECT 1 FROM agent_timeline GROUP BY project, session_id, sequence_order HAVING count(*) > 1"
        )
        assert not store.rows("PRAGMA foreign_key_check")


def test_a_newer_export_moves_things_on_and_an_older_one_brings_nothing_back(database, tmp_path):
    with store_at(tmp_path / "source.db") as source, store_at(database) as store:
        lesson = source.lesson("Use tabs")
        source.lesson("The key is zanzibar")
        source.remember("zanzibar again")
        source.fix("zanzibar", "other")
        older = exported(source)
        source.revoke(lesson)
        source.forget("zanzibar")
        for data in (older, exported(source), older):
            take_in(store, data)
        take_in(source, older)
        assert store.knowledge() == source.knowledge()
        assert store.rows("SELECT temporal_state FROM agent_timeline WHERE id = ?", lesson) == [("PAST",)]
        assert b"zanzibar" not in stored_bytes(database) + stored_bytes(source.path)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("# my memory\n\n" + text.replace("\n", "\n\n")).rstrip().encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: (text + text).encode(),
    ],
)
def test_a_file_is_read_however_it_was_saved(full, database, save):
    with store_at(database) as store:
        take_in(store, save(exported(full).decode()))
    assert contents(database) == contents(full.path)


def changed(lines, marker, **fields):
    number = next(index for index, line in enumerate(lines) if marker in line)
    return [
        *lines[:number],
        json.dumps(json.loads(lines[number]) | fields),
        *lines[number + 1 :],
    ], f"line {number + 1}: "


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda lines: ([*lines[:9], lines[9][:40], *lines[10:]], "line 10: "), "not JSON"),
        (lambda lines: (lines[:-1], "it "), "breaks off"),
        (lambda lines: (lines[1:], "line 1: "), "not the first line of an export"),
        (lambda lines: ([], "it "), "is empty"),
        (lambda lines: changed(lines, "vlk export", format=2), "Upgrade Vlk"),
        (lambda lines: changed(lines, "Use tabs", record="poem"), "`record` is of no type"),
        (lambda lines: changed(lines, "Use tabs", role="poem"), "entry.role"),
        (lambda lines: changed(lines, "Use tabs", created_at="31/01/2024"), "entry.created_at"),
        (lambda lines: changed(lines, "Use tabs", learning_summary=None), "no learning_summary"),
        (lambda lines: changed(lines, "Use tabs", pined=True), "entry.pined"),
        (lambda lines: changed(lines, "Use tabs", raw_log="\ud800"), "entry.raw_log"),
        (lambda lines: changed(lines, "Use tabs", last_seen=float("nan")), "entry.last_seen"),
        (
            lambda lines: changed(lines, "Use tabs", moves=[["PAST", "stored", 1], ["FUTURE", "loop", 2]]),
            "no entry goes",
        ),
        (lambda lines: changed(lines, "port is 8080", raw_log="The port is 1"), "no longer matches"),
        (lambda lines: changed(lines, '"forgotten","flips"', line="back"), "has no text"),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(full, database, spoil, cause):
    lines, place = spoil(exported(full).decode().splitlines())
    with store_at(database) as store, pytest.raises(VlkError, match=f"^{place}.*{cause}"):
        take_in(store, "\n".join(lines).encode())
    assert not list(database.parent.iterdir())


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


@settings(max_examples=60)
@given(st.data())
def test_any_value_in_any_field_is_imported_or_refused_by_the_check(full, tmp_path_factory, data):
    records = [json.loads(line) for line in exported(full).splitlines()]
    for _ in range(2):
        record = data.draw(st.sampled_from(records[1:-1]))
        record[data.draw(st.sampled_from(sorted(record)))] = data.draw(VALUES | st.sampled_from(["", "PAST", 2**39]))
    with store_at(tmp_path_factory.mktemp("any") / "vlk.db") as store:
        try:
            checked = run_now(transfer.check(store.engine, io.BytesIO("\n".join(map(json.dumps, records)).encode())))
        except VlkError as error:
            assert str(error).startswith("line ")
        else:
            assert run_now(transfer.take_in(store.engine, checked))["entry"]


def test_others_write_during_an_import_and_a_cycle_finishes_one_that_died(full, database, monkeypatch):
    monkeypatch.setattr(merge, "_SLICE", 0)
    monkeypatch.setattr(merge, "_TOGETHER", 1)
    monkeypatch.setattr(PlainDatabase, "breathe", lambda db: db.pause(0))
    with store_at(database) as store:
        breaths = []

        async def breathe(seconds):
            with closing(sqlite3.connect(database, timeout=0)) as other, other:
                other.execute("INSERT OR REPLACE INTO hosts VALUES ('claude', 1)")
            breaths.append(seconds)
            if len(breaths) == 12:
                raise StoreError("the power went")

        with monkeypatch.context() as patch, pytest.raises(StoreError, match="power"):
            patch.setattr(store.engine.db, "pause", breathe)
            take_in(store, exported(full))
        assert store.knowledge() != full.knowledge()
        (copy,) = database.parent.glob("*.import-*")
        assert run_now(finish_imports(store.engine)) == 0, "its process may still be at work"
        os.utime(copy, (0, 0))
        assert run_now(consolidate(store.engine)).did["records imported"]
        assert store.knowledge() == full.knowledge()
        assert not copy.exists()


@pytest.mark.parametrize("command", ["export", "backup"])
def test_no_file_is_overwritten_unasked(full, tmp_path, command):
    file = tmp_path / "mine"
    file.write_text("mine")
    refused = vlk(command, file, "--database", full.path)
    assert (refused.returncode, file.read_text()) == (1, "mine")
    assert "--force" in refused.stderr
    assert "the memory itself" in vlk(command, full.path, "--force", "--database", full.path).stderr.replace(
        "a database in use", "the memory itself"
    )
    assert vlk(command, file, "--force", "--database", full.path).returncode == 0
    assert b"Use tabs" in file.read_bytes()
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600
    assert list(tmp_path.iterdir()) == [file]


def test_a_compressed_export_comes_back_through_a_pipe(full, database, tmp_path):
    vlk("export", tmp_path / "all.jsonl.gz", "--database", full.path)
    data = (tmp_path / "all.jsonl.gz").read_bytes()
    assert gzip.decompress(data) == exported(full)
    assert vlk("import", "-", "--database", database, stdin=data).returncode == 0
    assert contents(database) == contents(full.path)


def test_without_a_database_none_is_made(database, tmp_path):
    assert len(vlk("export", "-", "--database", database).stdout.splitlines()) == 2
    assert "There is no database" in vlk("backup", tmp_path / "copy.db", "--database", database).stderr
    assert "No such file" in vlk("import", tmp_path / "missing.jsonl", "--database", database).stderr
    assert not list(tmp_path.iterdir())


def test_a_backup_is_one_moment_of_a_database_that_is_being_written(database, tmp_path):
    with store_at(database) as store:
        store.lesson("First")
    query(database, "INSERT INTO meta VALUES ('bulk', hex(randomblob(20000000)))")
    done = threading.Event()

    def write():
        with store_at(database) as store:
            while not done.wait(0.005):
                store.fail("cost")
                store.remember(f"note {store.tick()}")

    writer = threading.Thread(target=write)
    writer.start()
    try:
        subprocess.run([VLK_CORE, "backup", tmp_path / "copy.db", "--database", database], check=True, timeout=100)
    finally:
        done.set()
        writer.join()
    copy = tmp_path / "copy.db"
    assert query(copy, "PRAGMA integrity_check") == [("ok",)]
    assert query(copy, "PRAGMA journal_mode") == [("wal",)]
    assert query(copy, "SELECT sum(held) FROM episode_counts") == query(copy, "SELECT count(*) FROM episodes") != [(0,)]


def test_the_export_in_the_docs_can_be_imported(database):
    page = (Path(__file__).parents[2] / "docs" / "moving.md").read_text(encoding="utf-8")
    with store_at(database) as store:
        take_in(store, page.partition("```json\n")[2].partition("```")[0].encode())
        assert store.rows("SELECT learning_summary, temporal_state FROM v_timeline") == [("Indent with tabs", "FUTURE")]


def test_entries_adopted_from_the_rust_vlk_move_too(database, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.db")) as old:
        old.executescript(
            """CREATE TABLE memory_contents (id INTEGER PRIMARY KEY, raw_log, file_context, tool_payload);
               CREATE TABLE agent_timeline (id INTEGER PRIMARY KEY, content_id, session_id, sequence_order,
                   temporal_state, learning_summary, constraint_type, created_at DEFAULT CURRENT_TIMESTAMP);
               INSERT INTO memory_contents (raw_log) VALUES ('error: boom'), ('an older log'), ('');
               INSERT INTO agent_timeline VALUES
                   (3, 1, 'default', 1, 'PRESENT', NULL, NULL, '2025-01-31 09:30:00'),
                   (5, 2, 'default', 2, 'PAST', NULL, NULL, '2025-01-31 09:31:00'),
                   (9, 3, 'default', 7, 'FUTURE', 'Use tabs', 'DERIVED', '2025-01-31 09:32:00');"""
        )
    with store_at(tmp_path / "old.db") as adopted, store_at(database) as store:
        take_in(store, exported(adopted))
        assert store.rows("SELECT id, project FROM agent_timeline") == [(3, ""), (5, ""), (9, "")]
        assert contents(database) == contents(adopted.path)
