import json
from datetime import UTC, datetime

import pytest

import vlk
from tests.hosts.hooking import CRASH, hook, message
from tests.support import Server, query, stored_bytes
from vlk import settings
from vlk.projects.scope import Off, ignored_path, past_scope

CLIENT = "git@example.test:client/portal.git"


def events(disk, folder, env=None):
    """The replies to a session that starts, fails and stops."""
    transcript = disk.root / "session.jsonl"
    transcript.write_text(json.dumps(message("The codeword is axolotl")) + "\n")
    common = {"session_id": "s", "cwd": str(disk.root / folder), "transcript_path": str(transcript)}
    failure = {"tool_name": "Bash", "tool_input": {"command": "make axolotl"}, "error": f"Exit code 1\n{CRASH}"}
    kinds = (("SessionStart", {}), ("PostToolUseFailure", failure), ("Stop", {}))
    return [hook("claude", {**common, "hook_event_name": name, **more}, disk.database, env=env) for name, more in kinds]


def test_an_ignored_project_stores_nothing_hears_nothing_and_can_be_forgotten(disk):
    disk.repository("portal", CLIENT)
    disk.teach("portal", "Never deploy on quokka days")
    assert "vlk-core forget --project example.test/client/portal" in disk.run("portal", "ignore")
    assert events(disk, "portal") == [None] * 3
    with Server(cwd=disk.root / "portal") as server:
        assert "ignores this project" in server.refusal("vlk_record_state", raw_log="axolotl")
        assert "quokka" not in server.refusal("vlk_fetch_context")
    assert "ignores this project" in disk.run("portal", "lesson", "axolotl", status=1)
    assert "Ignored" in disk.run("portal", "status")
    assert b"axolotl" not in stored_bytes(disk.database)
    assert not (disk.root / "data/vlk.db.errors").exists()
    disk.run("portal", "ignore", "--forget")
    assert b"quokka" not in stored_bytes(disk.database)


def test_ignoring_follows_the_project_and_covers_what_lies_below_it(disk):
    disk.repository("portal")
    disk.repository("clients/acme/site", CLIENT)
    disk.repository("clients-of-mine")
    disk.run(".", "ignore", "portal")
    disk.run(".", "ignore", "clients")
    disk.move("portal", "renamed")
    disk.git("renamed", "worktree", "add", "../branch")
    for folder, home in (("renamed", ""), ("branch", ""), ("clients/acme/site", ""), ("clients-of-mine", "renamed")):
        with pytest.raises(Off):
            disk.project(folder, home)
    assert past_scope(settings.load(), str(disk.root / "clients/gone"), CLIENT) is None
    assert disk.project("clients-of-mine")
    assert "lies in an ignored folder" in disk.run("clients/acme/site", "ignore", "--undo", status=1)
    assert "again" in disk.run("branch", "ignore", "--undo")
    assert disk.project("renamed") == str(disk.root / "portal")
    assert disk.run(".", "ignore", "--list").split() == [str(disk.root / "clients")]


def test_a_session_that_was_being_followed_is_no_longer_read(disk):
    disk.repository("portal", CLIENT)
    transcript = disk.root / "session.jsonl"
    transcript.touch()
    start = {"session_id": "s", "cwd": str(disk.root / "portal"), "transcript_path": str(transcript)}
    hook("claude", {**start, "hook_event_name": "SessionStart"}, disk.database)
    disk.run("portal", "ignore")
    events(disk, "portal")
    query(disk.database, "UPDATE sessions SET last_seen = last_seen - 86400")
    disk.run(".", "consolidate")
    assert b"axolotl" not in stored_bytes(disk.database)


def test_what_was_said_while_ignored_is_not_stored_when_that_is_undone(disk):
    disk.repository("portal", CLIENT)
    transcript = disk.root / "session.jsonl"
    for command, word in (("ignore", "axolotl"), ("ignore --undo", "quokka")):
        disk.run("portal", *command.split())
        with transcript.open("a") as file:
            print(json.dumps(message(word, timestamp=datetime.now(UTC).isoformat())), file=file)
    stop = {"session_id": "s", "cwd": str(disk.root / "portal"), "transcript_path": str(transcript)}
    hook("claude", {**stop, "hook_event_name": "Stop"}, disk.database)
    assert query(disk.database, "SELECT text FROM v_episodes") == [("quokka",)]


def test_a_list_that_cannot_be_read_keeps_vlk_out_of_everything(disk):
    disk.run(disk.folder("portal"), "ignore")
    with open(ignored_path(), "a") as file:
        file.write("oops")
    assert "Cannot read the list" in disk.run("other", "lesson", "Indent with tabs", status=1)


async def test_vlk_off_keeps_one_run_out(disk, monkeypatch):
    assert events(disk, disk.folder("shop"), env={"VLK_OFF": "1"}) == [None] * 3
    monkeypatch.setenv("VLK_OFF", "1")
    assert "turned off by VLK_OFF" in disk.run("shop", "lesson", "Indent with tabs", status=1)
    async with vlk.open_memory() as memory:
        await memory.record(CRASH)
    assert not disk.database.parent.exists()
