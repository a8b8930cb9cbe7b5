import os
import sqlite3
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import query, vlk
from vlk import settings
from vlk.db.connect import connect
from vlk.db.locate import locate
from vlk.model import VlkError
from vlk.settings import MEMORY, parse_url


@pytest.mark.parametrize(
    ("url", "path", "mode"),
    [
        ("sqlite:vlk.db?mode=rwc", "{cwd}/vlk.db", "rwc"),
        ("sqlite://rel.db", "{cwd}/rel.db", "rwc"),
        ("sqlite:/abs.db?mode=ro", "/abs.db", "ro"),
        ("sqlite:///abs.db?cache=shared&mode=rw", "/abs.db", "rw"),
        ("sqlite:~/x/vlk.db", "{home}/x/vlk.db", "rwc"),
        ("SQLite:/a%20b/c%3F.db", "/a b/c?.db", "rwc"),
        ("sqlite::memory:", MEMORY, "rwc"),
        ("data/100%25.db", "{cwd}/data/100%25.db", "rwc"),
    ],
)
def test_urls_read_as_in_sqlx(url, path, mode, home):
    assert parse_url(url) == (path.format(cwd=os.getcwd(), home=home), mode)


@given(st.text() | st.text("sqlite:/?%=&@~.\x00\ud800mode", max_size=20).map("sqlite:".__add__))
def test_any_text_is_a_location_or_a_clear_error(url):
    try:
        assert parse_url(url).mode in ("ro", "rw", "rwc")
    except VlkError as error:
        assert "Give a path" in str(error) or "Use mode=" in str(error)


def test_the_first_source_that_is_set_wins(home):
    config = home / ".config/vlk/config.toml"
    config.parent.mkdir(parents=True)
    config.write_text('database = "/e.db"')
    flags = {"database": "/a.db", "state_dir": "/b"}
    environ = {"VLK_DATABASE_URL": "/c.db", "DATABASE_URL": "sqlite:/d.db", "HOME": str(home)}
    chosen = []
    for drop in [
        *(lambda k=k: flags.pop(k) for k in flags),
        *(lambda k=k: environ.pop(k) for k in list(environ)[:2]),
        config.unlink,
        dict,
    ]:
        chosen.append(locate(settings.load(flags, environ))[0].path)
        drop()
    assert chosen == ["/a.db", "/b/vlk.db", "/c.db", "/d.db", "/e.db", f"{home}/.local/share/vlk/vlk.db"]


@pytest.mark.parametrize(
    "url",
    [
        "postgres://app:hunter2@db.test/app",
        "sqlite+aiosqlite:///hunter2.db",
        "file:./hunter2.db",
        "host=db.test password=hunter2",
        "app:hunter2@tcp(db.test)/app",
    ],
)
def test_someone_elses_url_is_passed_over_without_its_password_and_is_an_error_in_a_flag(url, home):
    passed_over = vlk("consolidate", env={"DATABASE_URL": url})
    refused = vlk("consolidate", "--database", url)
    assert (passed_over.returncode, refused.returncode) == (0, 1)
    assert "ignoring DATABASE_URL" in passed_over.stderr and "hunter2" not in passed_over.stderr + refused.stderr
    assert [path.name for path in home.rglob("*.db")] == ["vlk.db"]


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_someone_elses_sqlite_file_is_never_written(tmp_path, journal):
    theirs = tmp_path / "app.db"
    query(theirs, f"PRAGMA journal_mode = {journal}")
    query(theirs, "CREATE TABLE users (name)")
    before = theirs.read_bytes()
    assert "not Vlk's" in vlk("consolidate", env={"DATABASE_URL": f"sqlite:{theirs}"}).stderr
    assert vlk("consolidate", "--database", theirs).returncode == 1
    assert theirs.read_bytes() == before and list(tmp_path.iterdir()) == [theirs]


def test_a_database_from_a_newer_vlk_is_refused_untouched(database):
    vlk("consolidate", "--database", database)
    query(database, "PRAGMA user_version = 999")
    before = database.read_bytes()
    assert "newer Vlk" in vlk("consolidate", "--database", database).stderr
    assert database.read_bytes() == before


def test_processes_that_start_together_migrate_once(tmp_path):
    script = """
import sys
from vlk.settings import Location
from vlk.db.connect import connect
for line in sys.stdin:
    connect(Location(line.strip()), 30).close()
    print(flush=True)
"""
    pipe = subprocess.PIPE
    workers = [subprocess.Popen([sys.executable, "-c", script], stdin=pipe, stdout=pipe, bufsize=0) for _ in range(8)]
    for attempt in range(15):
        for worker in workers:
            worker.stdin.write(f"{tmp_path}/{attempt}/vlk.db\n".encode())
        assert [worker.stdout.readline() for worker in workers] == [b"\n"] * 8
    assert [worker.communicate()[0] for worker in workers] == [b""] * 8


def test_the_schema_guards_states_and_references(database):
    connection = connect(parse_url(str(database)), 1)
    insert = """INSERT INTO agent_timeline (content_id, temporal_state, session_id, sequence_order, created_at, project,
                role, uid, reason, moved_at) VALUES (?, ?, 's', 1, '', 'p', 'log', 'u', 'recorded', 0)"""
    connection.execute("INSERT INTO memory_contents (raw_log) VALUES ('x')")
    for values in ((1, "LATER"), (2, "PRESENT")):
        with pytest.raises(sqlite3.IntegrityError):
            connection.execute(insert, values)
    connection.close()


def test_a_bad_setting_names_its_source_and_what_would_do():
    with pytest.raises(VlkError, match=r"loop_threshold is 'many' in VLK_LOOP_THRESHOLD\. Set it to a whole number"):
        settings.load({}, {"VLK_LOOP_THRESHOLD": "many", "HOME": os.environ["HOME"]})
