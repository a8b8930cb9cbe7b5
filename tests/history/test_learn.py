import json
import sqlite3
from contextlib import closing

import pytest

from tests.history.past import MONDAY, NO_YARN, PASSED, Claude, Codex, repository, run, save, stamp
from tests.hosts.hooking import CRASH, hook
from tests.support import query, stored_bytes, vlk
from tests.ui.reader import Memory
from vlk.db.engine import plain_engine
from vlk.history import learn as learning
from vlk.settings import Location, Settings

SHOP = "example.test/acme/shop"


@pytest.fixture
def shop(tmp_path, database, monkeypatch):
    monkeypatch.setenv("VLK_DATABASE_URL", f"sqlite:{database}?mode=rwc")
    monkeypatch.chdir(repository(tmp_path / "shop", f"https://{SHOP}.git"))
    return tmp_path / "shop"


def learn(*arguments):
    return json.loads(run("learn", "--json", *arguments).stdout)


def dump(database):
    with closing(sqlite3.connect(database)) as connection:
        return list(connection.iterdump())


def test_the_first_briefing_holds_what_past_sessions_taught_and_no_chat_is_kept(home, shop, database):
    for day in (0, 1):
        Claude(home, shop, f"day-{day}", day).line("user", "Mind the marzipan.").stumble().save()
    done = vlk("learn", cwd=shop)
    assert f"Read 4 calls in 2 sessions of {SHOP}.\nLearned 1 correction" in done.stdout
    assert "`bun test`" in run("brief").stdout
    assert b"marzipan" not in stored_bytes(database)
    assert (
        query(database, "SELECT count(*) FROM v_tellings") == query(database, "SELECT count(*) FROM notices") == [(0,)]
    )
    assert query(database, "SELECT max(ended_at) FROM sessions")[0][0] < MONDAY + 2 * 86_400


def test_a_second_run_changes_nothing_and_a_grown_transcript_adds_only_its_new_calls(home, shop, database):
    session = Claude(home, shop, "s").stumble()
    session.save()
    learn()
    before = dump(database)
    assert learn()["skipped"] == {"already_learned": 1} and dump(database) == before
    session.shell("ls", "src").save()
    assert learn()["calls"] == 1


def test_what_hooks_saw_is_left_alone_and_so_is_a_forks_copy_of_it(home, shop, database):
    seen = Claude(home, shop, "seen").stumble()
    seen.save()
    hook("claude", {"hook_event_name": "SessionStart", "session_id": "seen", "cwd": str(shop)}, database)
    before = dump(database)
    assert learn()["skipped"] == {"seen_by_hooks": 1} and dump(database) == before
    fork = Claude(home, shop, "a0000000-0000-0000-0000-000000000000", 1)
    fork.lines += seen.lines
    fork.shell("ls", "src").save()
    assert learn()["calls"] == 1


def test_a_fork_counts_once_in_learn_and_in_analyze(home, shop):
    parent = Codex(shop, "parent")
    for _ in range(3):
        parent.shell("python check.py", CRASH, 1)
    fork = Codex(shop, "fork", forked_from_id="parent")
    fork.lines += parent.lines
    fork.lines = [line | {"timestamp": stamp(MONDAY + 60)} for line in fork.shell("ls", "src").lines]
    for name, each in (("parent", parent), ("fork", fork)):
        save(home / f".codex/sessions/{name}.jsonl", each.lines)
    assert learn()["calls"] == 4
    assert run("analyze").stdout.splitlines()[-1].startswith("1 loop in 1 of 2 runs.")


def test_a_transcript_goes_to_the_origin_that_it_records(home, shop, tmp_path, database):
    sessions = {
        "removed": (tmp_path / "gone", f"git@{SHOP.replace('/', ':', 1)}"),
        "other": (shop, "https://x.test/a/b"),
    }
    for name, (folder, origin) in sessions.items():
        codex = Codex(folder, name, git={"repository_url": origin}).shell("yarn test", NO_YARN, 127)
        save(home / f".codex/sessions/{name}.jsonl", codex.shell("bun test", PASSED).lines)
    assert "removed.jsonl" in (found := run("analyze", "--json").stdout) and "other.jsonl" not in found
    assert learn()["skipped"] == {"other_project": 1}
    learn("--all")
    assert query(database, "SELECT id, project FROM sessions ORDER BY 1") == [
        ("other", "x.test/a/b"),
        ("removed", SHOP),
    ]


def test_it_says_what_it_skipped_and_why(home, shop, tmp_path, monkeypatch):
    client = repository(tmp_path / "client")
    Claude(home, client, "private").stumble().save()
    Claude(home, shop, "chat").line("user", "Hello.").save()
    Claude(home, "", "lost").stumble().save()
    (save(home / ".codex/sessions/a.jsonl.zst", []).write_bytes(b"\x28\xb5\x2f\xfd and no more"))
    with monkeypatch.context() as there:
        there.chdir(client)
        run("ignore")
        assert "ignores this project" in run("learn").stderr
    done = run("learn", "--all")
    for reason in ("1 transcript of ignored projects", "without tool calls", "folder is unknown", "a.jsonl.zst: its"):
        assert reason in done.stdout
    assert done.exit_code == 0 and done.stdout.startswith("Nothing new to learn.")


def test_an_interrupted_run_keeps_its_work_and_the_next_ends_where_one_run_would(home, shop, database, monkeypatch):
    for day in range(3):
        Claude(home, shop, f"day-{day}", day).stumble().save()
    whole = database.with_name("whole.db")
    learn("--database", whole)
    left, apply = iter(range(4)), learning.apply

    def until_ctrl_c(*arguments, **options):
        if next(left, None) is None:
            raise KeyboardInterrupt
        return apply(*arguments, **options)

    with monkeypatch.context() as patched:
        patched.setattr(learning, "_STEPS_AT_ONCE", 3)
        patched.setattr(learning, "apply", until_ctrl_c)
        done = run("learn")
    assert done.exit_code == 130 and "Read 3 calls" in done.stdout and "Interrupted" in done.stdout
    assert learn()["calls"] == 3
    facts = "SELECT type, statement, evidence_count FROM v_facts"
    assert query(database, facts) == query(whole, facts) != []


def test_with_no_history_it_says_so_and_makes_no_database(shop, database):
    assert run("learn").stdout.startswith("No host has kept a session") and not database.exists()
    done = run("learn", save(shop / "notes.jsonl", [{"note": 1}]))
    assert done.exit_code == 1 and "no host's transcript" in done.stdout


def test_old_sessions_end_nothing_that_hooks_have_seen_since(home, shop, database):
    with plain_engine(Location(str(database)), Settings()) as engine:
        today = Memory(engine, SHOP)
        today.scope = today.scope._replace(worktree=str(shop))
        today.trap()
        today.fail("no price", times=3)
    state = "SELECT statement FROM v_facts WHERE status = 'live' AND holds UNION ALL SELECT outcome FROM v_loops"
    before = query(database, state)
    Claude(home, shop, "old").shell("yarn test", PASSED).shell("python app.py", "done").save()
    assert learn()["calls"] == 2 and query(database, state) == before


def test_what_was_forgotten_is_not_learned_again(home, shop, database):
    Claude(home, shop, "s").shell("make", f"{CRASH} marzipan", 2).save()
    learn()
    assert b"marzipan" in stored_bytes(database)
    assert run("forget", "--session", "s", "--yes").exit_code == 0
    assert learn()["calls"] == 0 and b"marzipan" not in stored_bytes(database)


def test_it_is_refused_where_vlk_is_turned_off(home, shop, database, monkeypatch):
    Claude(home, shop, "s").stumble().save()
    monkeypatch.setenv("VLK_OFF", "1")
    assert "turned off" in run("learn", "--all").stderr and not database.exists()


@pytest.mark.parametrize("today", ["src/billing/table.py", "src/rates/table.py"])
def test_paths_are_judged_by_what_the_sessions_saw_whatever_is_on_disk_today(home, shop, database, today):
    (shop / today).parent.mkdir(parents=True)
    (shop / today).touch()
    session = Claude(home, shop, "s")
    session.shell("cat src/billing/table.py", "cat: src/billing/table.py: No such file or directory", 1)
    session.shell("cat src/rates/table.py", "RATES = {}").save()
    learn()
    (statement,) = query(database, "SELECT statement FROM v_facts WHERE type = 'correction'")[0]
    assert statement.startswith("`src/billing/` does not exist") and "src/rates/" in statement
