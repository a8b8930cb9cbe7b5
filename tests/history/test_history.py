"""`analyze` on the hosts' own transcripts and stores."""

import json
import sqlite3
from contextlib import closing

import pytest

from tests.hosts.hooking import CAPTURES, CRASH, crash
from tests.support import stored_bytes, vlk

PLACES = {
    "claude": ".claude/projects/shop",
    "codex": ".codex/sessions/2026/12/25",
    "gemini": ".gemini/tmp/shop/chats",
}


def main_transcript(host):
    paths = [path for path in (CAPTURES / host).iterdir() if path.stem != "payloads"]
    return max(paths, key=lambda path: path.stat().st_size)


def alarms(*arguments, **options):
    done = vlk("analyze", "--json", *arguments, **options)
    assert done.returncode == 0, done.stderr
    runs = map(json.loads, done.stdout.splitlines())
    return {run["id"]: [loop["alarm_step"] for loop in run["loops"]] for run in runs}


def store(path, script, inserts):
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript("PRAGMA journal_mode = WAL;" + script)
        for table, row in inserts:
            connection.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)
    return path


def opencode_store(home, folders):
    state = {"status": "completed", "input": {"command": "python check.py"}, "output": CRASH, "metadata": {"exit": 1}}
    part = json.dumps({"type": "tool", "tool": "bash", "callID": "call", "state": state})
    rows = [("session", (name, str(folder), 1)) for name, folder in folders.items()]
    rows += [("part", (f"{name}{at}", name, at, part)) for name in folders for at in range(3)]
    script = (
        "CREATE TABLE session (id, directory, time_created); CREATE TABLE part (id, session_id, time_created, data)"
    )
    return store(home / ".local/share/opencode/opencode.db", script, rows)


def hermes_store(home, folder, calls):
    rows = [("sessions", ("ours", str(folder), None, 1))]
    for id, at in calls:
        call = {"id": id, "function": {"name": "terminal", "arguments": '{"command": "python check.py"}'}}
        result = json.dumps({"output": CRASH, "exit_code": 1}) + "\n\n[A warning of the host's]"
        rows.append(("messages", (None, "ours", "assistant", "", json.dumps([call]), None, at)))
        rows.append(("messages", (None, "ours", "tool", result, None, id, at)))
    script = """CREATE TABLE sessions (id, cwd, parent_session_id, started_at);
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id, timestamp)"""
    return store(home / ".hermes/state.db", script, rows)


@pytest.mark.parametrize("host", PLACES)
def test_a_hosts_transcript_is_known_by_its_content(host):
    assert alarms("-", stdin=main_transcript(host).read_bytes()) == {"-": [2]}


def test_with_no_file_this_projects_sessions_are_found_in_every_host_and_left_untouched(home, tmp_path):
    shop, other = tmp_path / "shop", tmp_path / "other"
    for folder in (shop / ".git", shop / "src", other):
        folder.mkdir(parents=True)
    for host, place in PLACES.items():
        for folder in (shop, other):
            target = home / place.replace("shop", folder.name) / f"{folder.name}.jsonl"
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_text(main_transcript(host).read_text().replace("/home/dev/shop", folder.as_posix()))
            if host == "gemini":
                (target.parent.parent / ".project_root").write_text(str(folder))
    stores = [
        opencode_store(home, {"ours": shop / "src", "theirs": other}),
        hermes_store(home, shop, [("a", 1.0), ("b", 2.0), ("c", 3.0)]),
    ]
    before = list(map(stored_bytes, stores))
    ours = [*(str(home / place / "shop.jsonl") for place in PLACES.values()), "opencode:ours", "hermes:ours"]
    assert alarms(cwd=shop / "src") == {name: [2] for name in ours}
    assert list(map(stored_bytes, stores)) == before
    assert list(alarms(stores[0])) == ["opencode:ours", "opencode:theirs"]


def test_rows_that_hermes_wrote_again_in_compacting_count_once(home):
    assert alarms(hermes_store(home, home, [("a", 1.0), ("b", 2.0), ("a", 9.0), ("b", 9.0)])) == {"hermes:ours": []}


def test_failures_that_are_hours_apart_are_no_loop_and_a_torn_line_is_no_error():
    lines = [line for hour in (10, 12, 14) for line in crash(timestamp=f"2026-12-25T{hour}:00:00Z")]
    done = vlk("analyze", "-", stdin="".join(json.dumps(line) + "\n" for line in lines) + '{"type": "us')
    assert (done.returncode, done.stdout) == (0, "No loops in 1 run.\n")
    assert "skipped 1 unreadable line" in done.stderr


def test_a_project_without_sessions_and_an_unknown_database_are_explained(home):
    assert "No host has kept a session" in vlk("analyze").stderr
    done = vlk("analyze", store(home / "app/app.db", "CREATE TABLE orders (id)", []))
    assert done.returncode == 1 and "not OpenCode's or Hermes's" in done.stderr
