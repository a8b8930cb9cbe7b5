"""The server as a process: its wire, its database's faults, and its end."""

import json
import os
import select
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support import VLK_CORE, Server, query, until, vlk


def call_line(number, tool, **arguments):
    return {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


def locked(database):
    connection = sqlite3.connect(database, isolation_level=None)
    connection.execute("BEGIN IMMEDIATE")
    return closing(connection)


def test_bad_lines_are_answered_and_the_server_goes_on(database):
    deep = json.loads("[" * 70 + "]" * 70)
    with Server("--database", database, "--log-level", "debug") as server:
        for line, code, number in [
            (b"this is not JSON", -32700, None),
            (b'{"jsonrpc": "2.0", "id": 5, "method": ', -32700, None),
            (b"\xff\xfe\x00", -32700, None),
            (b"[1, 2]", -32600, None),
            (b'{"jsonrpc": "2.0", "id": 6, "method": 7}', -32600, 6),
            (b'{"jsonrpc": "2.0", "id": 7, "params": ' + b"[" * 100_000, -32600, 7),
            (call_line(8, "vlk_record_state", raw_log="x", tool_payload=deep), -32600, 8),
            (call_line("nine", "vlk_record_state", raw_log="x" * 33 * 2**20), -32600, "nine"),
            ({"jsonrpc": "2.0", "id": 10, "method": "no/such\ud800"}, -32601, 10),
        ]:
            server.send(b"")
            server.send(line)
            reply = server.receive()
            assert (reply["error"]["code"], reply["id"]) == (code, number)
        assert "PRESENT state recorded" in server.call("vlk_record_state", raw_log="still here")
        out, err = server.close()
    assert out == b"" and b"Traceback" not in err


def test_requests_from_a_file_are_all_answered_before_the_server_ends(database, tmp_path):
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}}
    lines = [
        {"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello},
        {"jsonrpc": "2.0", "id": 1, "method": "ping"},
    ]
    (tmp_path / "in").write_text("\r\n".join(map(json.dumps, lines)), encoding="utf-8-sig")
    with open(tmp_path / "in") as given, open(tmp_path / "out", "w") as written:
        subprocess.run([VLK_CORE, "--database", database], stdin=given, stdout=written, check=True, timeout=60)
    assert [json.loads(line)["id"] for line in (tmp_path / "out").read_text().splitlines()] == [0, 1]


def test_a_corrupt_file_gets_a_clear_error_and_is_left_as_it_is(database):
    database.write_bytes(b"not a database at all" * 500)
    with Server("--database", database) as server:
        assert "is damaged" in server.refusal("vlk_record_state", raw_log="x")
        assert database.read_bytes() == b"not a database at all" * 500
        database.unlink()
        server.call("vlk_record_state", raw_log="a fresh start")


def test_a_deleted_file_is_made_again(database):
    with Server("--database", database) as server:
        server.call("vlk_record_state", raw_log="first")
        for path in database.parent.glob("vlk.db*"):
            path.unlink()
        server.call("vlk_record_state", raw_log="second")
        assert query(database, "SELECT raw_log FROM v_timeline") == [("second",)]


def test_a_read_only_store_is_read_and_refuses_writes(database):
    with Server("--database", database) as server:
        server.call("vlk_record_state", raw_log="an earlier note")
    with Server("--database", f"sqlite:{database}?mode=ro") as server:
        assert "read-only" in server.refusal("vlk_record_state", raw_log="x")
        assert "an earlier note" in server.call("vlk_fetch_context")
        assert len(server.json("vlk_search_memory", query="earlier")) == 1


def test_with_the_lock_held_the_server_greets_reads_refuses_writes_and_lives(database):
    vlk("consolidate", "--database", database)
    with locked(database) as holder, Server("--database", database) as server:
        assert "empty" in server.call("vlk_fetch_context")
        assert "locked" in server.refusal("vlk_record_state", raw_log="x")
        holder.rollback()
        assert "timeline id 1" in server.call("vlk_record_state", raw_log="x")


@pytest.mark.parametrize("arguments", [{"query": "zebra"}, {"limit": 0}])
def test_a_later_call_gets_the_very_answer_that_the_sdk_gave_the_first(database, arguments):
    call = {"name": "vlk_search_memory", "arguments": arguments, "_meta": {"progressToken": 1}}
    with Server("--database", database) as server:
        first, later = (server.request("tools/call", **call)["result"] for _ in range(2))
        assert first == later
        assert server.request("tools/call", name="vlk_nothing")["error"]["code"] == -32602
        assert server.request("tools/call", name="vlk_search_memory", arguments=[])["error"]["code"] == -32602


def test_a_cancelled_call_leaves_no_open_transaction(database):
    with Server("--database", database) as server:
        server.call("vlk_record_state", raw_log="first")
        with locked(database):
            server.send(call_line(70, "vlk_pin_memory", timeline_id=1))
            server.request("ping")
            server.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 70}})
            server.request("ping")
        server.send(call_line(71, "vlk_record_state", raw_log="second"))
        until(lambda: server.receive()["id"] == 71)
        query(database, "UPDATE memory_metadata SET recurrence = 1")
        assert query(database, "SELECT count(*) FROM agent_timeline") == [(2,)]


def test_eight_servers_create_and_write_one_database(database):
    def work(number):
        with Server("--database", database) as server:
            for note in "abcde":
                server.call("vlk_record_state", raw_log=f"KeyError: '{note}'", session_id=f"own {number}")
                server.call("vlk_record_state", raw_log="KeyError: 'shared'")

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert query(database, "SELECT count(*) FROM v_timeline WHERE session_id LIKE 'own %'") == [(40,)]
    assert query(database, "SELECT occurrences FROM v_loops") == [(40,)]


def test_another_server_takes_over_the_cycle(database):
    def last_cycle():
        return query(database, "SELECT value FROM meta WHERE name = 'last cycle'")

    arguments = ("--database", database, "--consolidation-interval", 0.05)
    with Server(*arguments) as leader:
        leader.call("vlk_record_state", raw_log="a note")
        until(last_cycle)
        with Server(*arguments):
            leader.process.kill()
            leader.process.wait()
            before = last_cycle()
            until(lambda: last_cycle() != before)


@pytest.mark.parametrize("way", ["stdin", "stdout", "SIGTERM", "SIGINT", "SIGHUP"])
def test_the_server_ends_when_its_host_goes_even_while_it_waits_for_the_lock(database, way):
    server = Server("--database", database)
    server.call("vlk_record_state", raw_log="kept")
    with locked(database), server.process as process:
        server.send(call_line(9, "vlk_record_state", raw_log="never acknowledged"))
        server.request("ping")
        if way.startswith("SIG"):
            process.send_signal(getattr(signal, way))
        else:
            getattr(process, way).close()
        assert process.wait(timeout=30) == 0
        assert b"Traceback" not in process.stderr.read()
    assert query(database, "SELECT raw_log FROM v_timeline") == [("kept",)]


def test_the_server_ends_when_its_host_is_killed_and_stdin_stays_open(database):
    host = (sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])", VLK_CORE)
    with Server("--database", database, command=host).process as process:
        process.kill()
        assert select.select([process.stdout], [], [], 30)[0]
        assert os.read(process.stdout.fileno(), 1) == b""  # nobody holds the other end any more
