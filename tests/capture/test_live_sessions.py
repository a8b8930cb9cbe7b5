"""Transcripts are captured from one cursor, by hooks and by the tailer, and sessions are adopted when they end."""

import json
import time

import pytest

from tests.hosts.hooking import NOTICE, Session, crash, exchange, message, steps_counted, texts, told
from tests.support import Server, query, stored_bytes, until
from vlk.capture.scan import scan
from vlk.capture.sessions import end_idle_sessions, health
from vlk.db.plain import run_now
from vlk.model import MINUTE
from vlk.projects.scope import scope_of
from vlk.recall.stages import recall
from vlk.server.tailer import Tailer


@pytest.fixture
def session(database, clock):
    started = Session("claude", database)
    started.send("SessionStart", source="startup")
    clock.now = time.time()
    return started


@pytest.fixture
def tick(engine):
    tailer = Tailer(engine)
    return lambda: run_now(tailer.tick())


@pytest.fixture
def recalled(engine, session):
    def ask(words, by="monday", layer="all"):
        scope = scope_of(engine.settings, str(session.folder), by, "claude")
        return sorted(memory.text for memory in run_now(recall(engine, scope, words, 10, layer))[1].memories)

    return ask


def test_rescanning_adds_nothing_and_reasoning_and_vlks_own_calls_are_left_out(session, database, tick):
    thinking = [{"type": "thinking", "thinking": "private musing"}, {"type": "text", "text": "Prices are cents."}]
    session.append(
        message("Why cents?<system-reminder>injected</system-reminder>"),
        message(thinking, "assistant"),
        *exchange("mcp__vlk__vlk_fetch_context", {}, "[SYSTEM ANCHOR] Vlk"),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [NOTICE]}},
    )
    tick()
    session.send("Stop")
    query(database, "UPDATE transcripts SET position = 0")
    session.send("Stop")
    assert texts(database) == ["Why cents?", "Prices are cents."]


def test_a_half_written_line_waits_and_bad_lines_are_skipped_and_counted(session, database, engine, tick):
    line = json.dumps(message("Zweite Zeile: größer"), ensure_ascii=False).encode() + b"\r\n"
    cut = line.index("ö".encode()) + 1
    session.append(b"\xef\xbb\xbf", message("First"), b"{broken\n\n[]\n", {"type": "hologram"}, line[:cut])
    tick()
    assert texts(database) == ["First"]
    session.append(line[cut:])
    tick()
    assert texts(database) == ["First", "Zweite Zeile: größer"]
    assert run_now(health(engine)).skipped_lines == 3


@pytest.mark.parametrize("kept", [slice(0, 3), slice(3, 6), slice(0, 6)])
def test_a_replaced_or_shortened_file_loses_and_doubles_nothing(kept, session, database, tick):
    lines = [message("One"), *crash(), *crash(), message("Two")]
    session.append(*lines)
    tick()
    session.transcript.unlink()
    tick()
    session.append(message("New"), *lines[kept])
    tick()
    assert (len(texts(database)), texts(database)[-1], steps_counted(database)) == (5, "New", 2)


def test_a_call_and_its_result_may_be_read_by_different_processes(session, database, tick):
    call, result = crash()
    session.append(call)
    session.send("Stop")
    session.append(result)
    tick()
    assert texts(database)[0].startswith("$ python check.py\nTraceback")


def test_a_step_seen_by_hook_and_transcript_counts_once_in_either_order(session, database, tick):
    session.shell(id="first")
    session.append(*crash(id="first"), *crash(id="second"))
    tick()
    assert (session.shell(id="second"), steps_counted(database)) == ("", 2)


def test_a_notice_that_the_tailer_raises_is_delivered_at_the_next_chance_once(session, tick):
    session.append(*crash(), *crash(), *crash())
    tick()
    assert session.send("Stop") is None
    assert NOTICE in told(session.send("UserPromptSubmit", prompt="Go on."))
    assert session.send("UserPromptSubmit", prompt="Go on.") is None


def test_a_resumed_transcript_is_stored_but_raises_no_stale_notice(database):
    session = Session("claude", database)
    for stored in (3, 6):
        session.append(*crash(), *crash(), *crash())
        assert session.send("SessionStart", source="resume") is None
        assert (len(texts(database)), steps_counted(database)) == (stored, 0)
    assert session.shell() == ""


def test_a_tools_output_is_kept_to_eight_kilobytes(session, database, tick):
    session.append(*exchange("Bash", {"command": "make"}, "start " + "한글 " * 50_000 + "end"))
    tick()
    [text] = texts(database)
    output = text.removeprefix("$ make\n")
    assert len(output.encode()) <= 8192 and output.startswith("start") and output.endswith("end")


def test_with_capture_off_no_chat_is_stored_even_by_a_server_that_was_not_told(database, tick):
    off = {"VLK_CAPTURE_TRANSCRIPTS": "0"}
    session = Session("claude", database)
    session.send("SessionStart", off)
    session.append(message("a private aside"), *crash())
    tick()
    Session("hermes", database, "tuesday").send("start", off, user_message="a private aside")
    assert (b"private aside" in stored_bytes(database), steps_counted(database)) == (False, 1)


def test_a_session_hit_leaves_main_unopened_and_a_miss_falls_back(session, database, recalled):
    earlier = Session("claude", database, "sunday")
    earlier.append(message("Refunds go through the ledger."), message("Coupons expire at midnight."))
    earlier.send("SessionEnd")
    session.append(message("Refunds are rounded down."))
    session.send("UserPromptSubmit")
    session.append(message("What about refunds?"))
    session.send("PreToolUse", tool_name="mcp__vlk__memory_context")

    assert "Refunds go through the ledger." not in recalled("refunds", layer="session_first")
    assert "Coupons expire at midnight." in recalled("coupons", layer="session_first")
    assert {"Refunds are rounded down.", "Refunds go through the ledger."} <= set(recalled("refunds"))
    assert "What about refunds?" not in recalled("refunds"), "the current turn is left out"
    assert recalled("rounded", by="tuesday") == []


def test_the_end_captures_the_tail_and_a_late_line_and_both_are_recallable_at_once(session, database, tick, recalled):
    session.append(message("Ship on Fridays."))
    session.send("SessionEnd")
    assert recalled("Fridays", by="tuesday") == ["Ship on Fridays."]
    session.append(message("Never on Sundays."), *crash())
    tick()
    assert "Never on Sundays." in recalled("Sundays", by="tuesday", layer="main")
    assert query(database, "SELECT ended_at IS NULL FROM sessions") == [(0,)]


def test_a_quiet_session_is_adopted_after_thirty_minutes_and_a_later_event_reopens_it(session, engine, clock, recalled):
    session.append(message("Ship on Fridays."))
    clock.now += 29 * MINUTE
    assert run_now(end_idle_sessions(engine)) == 0
    clock.now += 2 * MINUTE
    assert [run_now(end_idle_sessions(engine)) for _ in range(2)] == [1, 0]
    assert recalled("Fridays", by="tuesday") == ["Ship on Fridays."]
    session.shell()
    assert query(session.database, "SELECT ended_at FROM sessions") == [(None,)]


def test_what_the_last_hook_had_no_time_for_is_read_later(session, database, engine, clock):
    session.append(*(message(f"Line {number}") for number in range(120)))
    run_now(scan(engine, str(session.transcript), deadline=0))
    query(database, "UPDATE sessions SET ended_at = 1")
    assert 0 < len(texts(database)) < 120
    run_now(end_idle_sessions(engine))
    assert query(database, "SELECT count(*) FROM episodes WHERE local_to IS NULL") == [(120,)]


def test_the_server_tails_while_a_result_is_open_and_a_forgotten_line_stays_forgotten(session, database):
    with Server("--database", database, cwd=session.folder) as server:
        server.json("memory_context", query="anything")
        session.append(message("The vault is behind the painting."))
        until(lambda: texts(database))
        [(entry,)] = query(database, "SELECT id FROM agent_timeline")
        server.call("vlk_forget", timeline_id=entry)
    query(database, "UPDATE transcripts SET position = 0")
    session.send("Stop")
    assert texts(database) == []
