from tests.support import query
from vlk.advice.context import fetch_context
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.model import Episode, Scope


async def test_a_lesson_reaches_the_projects_sessions_until_it_is_revoked(run, engine):
    agent = Scope("shop", "tuesday", host="claude")
    assert run("lesson", "Use", "pnpm").stdout == "Lesson #1 kept for shop.\n"
    assert "Use pnpm" in await fetch_context(engine, agent)
    assert "pnpm" not in await fetch_context(engine, Scope("blog"))
    assert run("revoke", 1).stdout == "Revoked lesson #1: Use pnpm\n"
    assert "pnpm" not in await fetch_context(engine, agent)
    assert "only a FUTURE constraint" in run("revoke", 1, status=1).stderr


def test_a_lesson_may_expire(run, database):
    run("lesson", "Staging is down", "--expires-in", "2d")
    assert query(database, "SELECT round(expires_at - moved_at) FROM agent_timeline") == [(2 * 86400,)]
    assert "such as 30m" in run("lesson", "Soon", "--expires-in", "2", status=2).stderr


def test_a_blank_lesson_is_refused(run):
    assert "blank" in run("lesson", " ", status=1).stderr


def test_opposed_lessons_are_settled_with_the_command_that_is_offered(run):
    run("lesson", "Retry on a 503")
    offer = run("lesson", "Never retry on a 503").stdout.rpartition("vlk-core ")[2]
    assert "Superseded  Retry on a 503" in run(*offer.split(), "--reason", "it doubles charges").stdout
    assert [each["id"] for each in run.json("timeline", "--state", "future")] == [2]
    assert "kept second: it doubles charges" in run("show", 1).stdout
    assert "already resolved" in run(*offer.split(), status=1).stderr


def test_a_person_can_pin_and_unpin_in_any_project(run, shop, database, monkeypatch):
    monkeypatch.setenv("VLK_PROJECT", "blog")
    ((number, name),) = query(database, "SELECT id, episode_id FROM v_episodes LIMIT 1")
    assert run.json("pin", name) == {"timeline_id": number, "temporal_state": "PAST", "pinned": True}
    assert f"*{number} " in run("timeline", "--pinned", "--all-projects").stdout
    run("unpin", number)
    assert run.json("show", number)["pinned"] is False


def test_a_fact_is_corrected_revoked_listed_and_restored(run, shop):
    first = run.json("facts", "currency", "--type", "fix")[0]
    assert (first["ref"], first["told"] >= first["followed"]) == (f"f{first['id']}", True)
    run("correct", first["ref"], "Default", "to", "EUR")
    assert "worded by a person" in run("facts", "EUR").stdout
    gone = run.json("revoke", first["id"], "--reason", "out of date")
    assert [each["ref"] for each in run.json("restore") if each["reason"] == "out of date"] == [gone["ref"]]
    assert "revoked already" in run("revoke", gone["ref"], status=1).stderr
    assert "Default to EUR" in run("restore", f"fact:{first['id']}").stdout
    assert "Only facts and lessons" in run("correct", run.id_of("KeyError", "log"), "x", status=1).stderr


def test_an_export_says_when_it_has_chat_and_logs_and_can_leave_them_out(run, shop, engine, database, tmp_path):
    async def chat(db):
        async with db.write():
            await episodes.add_transcript(db, Scope("shop"), [Episode("between us", "chat#1", "1")], 1.0)

    run_now(chat(engine.db))
    whole = run("export", "-")
    assert "1 chat record. --no-chat" in whole.stderr and "raw logs. --no-logs" in whole.stderr
    lean = run("export", tmp_path / "lean.jsonl", "--no-chat", "--no-logs")
    assert lean.stderr == ""
    run("import", tmp_path / "lean.jsonl", "--database", tmp_path / "other.db")
    for private in ("between us", '"role":"log"'):
        assert private in whole.stdout and private not in (tmp_path / "lean.jsonl").read_text()
    for sql in ("SELECT count(*) FROM v_facts", "SELECT count(*) FROM v_timeline WHERE role = 'lesson'"):
        assert query(tmp_path / "other.db", sql) == query(database, sql)
