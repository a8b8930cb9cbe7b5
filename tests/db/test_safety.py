"""An old SQLite, checkpoints, a folder that cannot be written, and a file that is replaced while it is open."""

import asyncio
import os
import shutil
import sqlite3
import subprocess
import threading

import pytest

import vlk
from tests.hosts.hooking import Session
from tests.support import VLK_CORE, Server, query, stored_bytes
from tests.support import vlk as run
from vlk.db.connect import LOG_LIMIT, connect
from vlk.db.plain import run_now
from vlk.db.threaded import ThreadedDatabase
from vlk.install.checkup import examine_sqlite
from vlk.model import StoreError
from vlk.settings import Location


def lessons(database):
    return {text for (text,) in query(database, "SELECT learning_summary FROM agent_timeline WHERE role = 'lesson'")}


def test_an_sqlite_that_is_too_old_is_named_before_a_file_is_made(database, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    with pytest.raises(StoreError, match=r"SQLite 3\.31\.1.*3\.35"):
        connect(Location(str(database)), 1)
    assert not database.exists()
    assert [finding.level for finding in examine_sqlite()] == ["fault"]


@pytest.mark.parametrize(
    ("version", "level"),
    [
        ("3.35.0", "note"),
        ("3.44.5", "note"),
        ("3.44.6", "ok"),
        ("3.45.1", "note"),
        ("3.50.7", "ok"),
        ("3.51.2", "note"),
        ("3.51.3", "ok"),
    ],
)
def test_doctor_says_whether_sqlite_has_the_wal_reset_bug(monkeypatch, version, level):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", tuple(map(int, version.split("."))))
    [finding] = examine_sqlite()
    assert (finding.level, "WAL-reset" in finding.text) == (level, level == "note")


def test_the_log_stays_short_and_is_copied_only_under_the_write_lock(engine, database):
    async def write():
        async with engine.db.write() as db:
            await db.all("INSERT OR REPLACE INTO meta VALUES ('filler', json_quote(hex(randomblob(300000))))")

    for _ in range(30):
        run_now(write())
    assert os.path.getsize(f"{database}-wal") < 1.5 * LOG_LIMIT
    run_now(write())
    writer, before = connect(Location(str(database)), 1), database.stat().st_mtime_ns
    assert writer.execute("PRAGMA wal_autocheckpoint").fetchone()[0] == 0
    writer.execute("BEGIN IMMEDIATE")
    run_now(engine.db.checkpoint())
    assert database.stat().st_mtime_ns == before
    writer.close()


async def test_a_transaction_that_is_cancelled_is_rolled_back_after_its_work(database):
    db, begun, cancelled = ThreadedDatabase(Location(str(database))), threading.Event(), threading.Event()

    async def work(on_thread):
        begun.set()
        cancelled.wait()
        await on_thread.all("INSERT INTO meta VALUES ('late', '1')")

    async def transaction():
        async with db.write():
            await db.together(work)

    task = asyncio.create_task(transaction())
    await asyncio.to_thread(begun.wait)
    for _ in range(3):
        task.cancel()
        await asyncio.sleep(0)
    cancelled.set()
    with pytest.raises(asyncio.CancelledError):
        await task
    await db.close()
    assert query(database, "SELECT * FROM meta WHERE name = 'late'") == []


@pytest.mark.parametrize(
    "trouble", ['mount -o remount,ro "$1"', 'cat /dev/zero >"$1/filler" 2>/dev/null'], ids=["read-only", "full"]
)
async def test_export_and_backup_rescue_a_folder_that_cannot_be_written(tmp_path, database, trouble):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("it needs a mount namespace")
    for name in ("left", "disk", "out"):
        (tmp_path / name).mkdir()
    async with vlk.open_memory(database) as memory:
        await memory.time_travel("Only the log has this")
        subprocess.run(["cp", database, f"{database}-wal", tmp_path / "left"], check=True)  # as a crash leaves them
    script = f"""mount -t tmpfs -o size=4m none "$1" && cp left/* "$1" && {trouble}
                 "$0" export out/all.jsonl --state-dir "$1" && "$0" backup out/all.db --state-dir "$1" """
    subprocess.run(["unshare", "-rm", "sh", "-c", script, VLK_CORE, "disk"], cwd=tmp_path, check=True)
    assert sorted(os.listdir(tmp_path / "out")) == ["all.db", "all.jsonl"]
    assert "Only the log has this" in (tmp_path / "out/all.jsonl").read_text()
    assert lessons(tmp_path / "out/all.db") == {"Only the log has this"}


def test_a_database_that_a_sync_tool_replaces_stays_sound_and_loses_nothing(database, tmp_path):
    def teach(server, text):
        server.call("vlk_remember", text=text)

    theirs = tmp_path / "theirs.db"
    with Server("--database", database) as server:
        teach(server, "Known on both machines")
        run("backup", theirs, "--database", database)
        teach(server, "Learned here meanwhile")
        run("lesson", "Learned over there " + "at length " * 100, "--database", theirs)
        os.replace(theirs, database)
        Session("claude", database).shell()
        teach(server, "Learned afterwards")
    assert run("consolidate", "--database", database).returncode == 0
    assert query(database, "PRAGMA integrity_check") == [("ok",)]
    assert {text[:12] for text in lessons(database)} == {"Known on bot", "Learned here", "Learned over", "Learned afte"}
    assert not list(tmp_path.glob("vlk.db.replaced*"))


@pytest.mark.parametrize("other_store", [True, False])
async def test_what_was_deleted_or_replaced_by_another_store_does_not_come_back(database, tmp_path, other_store):
    async with vlk.open_memory(tmp_path / "other.db") as other:
        await other.time_travel("Of another store")
    async with vlk.open_memory(database) as memory:
        await memory.time_travel("The wombat lesson")
        os.replace(tmp_path / "other.db", database) if other_store else database.unlink()
        connect(Location(str(database)), 1).close()
        await memory.consolidate()
    assert lessons(database) == ({"Of another store"} if other_store else set())
    assert b"wombat" not in stored_bytes(database)
