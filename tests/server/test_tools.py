"""The vlk tools, through the real process."""

import json

import pytest
from mcp import Client, StdioServerParameters

from tests.support import VLK_CORE, Server, query, stored_bytes, until
from vlk.text.tokens import estimate

E0277 = "error[E0277]: cannot add `str` to `str`"


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shared")
    with Server("--state-dir", folder, "--allow-ingest", env={"HOME": str(folder)}, cwd=folder) as server:
        yield server


@pytest.fixture
def call(shared, request):
    """Calls to one long-lived server, in a session of this test's own."""
    return lambda tool, **arguments: shared.call(tool, session_id=request.node.name, **arguments)


def test_vlk2s_own_check(database):
    with Server(env={"DATABASE_URL": f"sqlite:{database}?mode=rwc"}) as server:
        assert server.greeting["result"]["protocolVersion"] == "2024-11-05"
        for number in range(3):
            reply = server.call("vlk_record_state", raw_log=E0277, file_context=f"src/file{number}.rs")
            assert "PRESENT state recorded" in reply and ("SYSTEM ANCHOR" in reply) is (number == 2)
        context = server.call("vlk_fetch_context")
        assert "E0277" in context and "[SYSTEM ANCHOR]" in context and "ACTIVE PRESENT" not in context
        assert server.close() == (b"", b"")
    assert query(database, "SELECT temporal_state FROM v_timeline") == [("PAST",)] * 3 + [("FUTURE",)]
    assert database.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(("mode", "protocol"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_the_sdks_client_breaks_a_loop(database, home, mode, protocol):
    server = StdioServerParameters(command=VLK_CORE, args=["--database", str(database)], cwd=home)
    async with Client(server, mode=mode) as client:
        assert client.protocol_version == protocol
        assert len((await client.list_tools()).tools) == 20
        for _ in range(3):
            await client.call_tool("vlk_record_state", {"raw_log": E0277})
        result = await client.call_tool("vlk_fetch_context")
    assert "[SYSTEM ANCHOR]" in result.content[0].text and result.structured_content is None


def test_the_tool_list_is_small_and_annotated(shared):
    listing = shared.request("tools/list")
    tools = listing["result"]["tools"]
    assert len(tools) == 21 and len(json.dumps(listing)) < 12_000
    for tool in tools:
        assert tool["description"] and tool["annotations"] and "session_id" in tool["inputSchema"]["properties"]


def test_only_tools_that_withdraw_replace_or_erase_are_marked_destructive(shared):
    tools = shared.request("tools/list")["result"]["tools"]
    marked = {tool["name"].removeprefix("vlk_") for tool in tools if tool["annotations"].get("destructiveHint")}
    assert marked == {"correct", "time_travel", "revoke_future", "unpin_memory", "resolve_contradiction", "forget"}


def test_an_unknown_tool_is_a_protocol_error(shared):
    error = shared.request("tools/call", name="vlk_nothing", arguments={})["error"]
    assert error["code"] == -32602 and "no tool vlk_nothing" in error["message"]


def test_the_core_tools_are_cheap_and_enough_to_keep_find_read_and_correct(database):
    with Server("serve", "--tools", "core", "--database", database) as server:
        tools = server.request("tools/list")["result"]["tools"]
        assert {"vlk_search_memory", "vlk_remember", "vlk_correct"} < {tool["name"] for tool in tools}
        assert estimate(json.dumps(tools, separators=(",", ":"))) < 700
        text = "Run the xylophone tests alone." + " They share a port." * 200
        assert server.call("vlk_remember", text=text, session_id="mine") == "Lesson kept as e1."
        (row,) = server.json("vlk_search_memory", query="xylophone")
        assert server.json("memory_read", episode_id=row["id"])["content"] == text
        server.call("vlk_correct", ref=row["id"], reason="the port is free", text="Run them in any order")
        assert "(id 2, by an agent) Run them in any order" in server.call("vlk_fetch_context")
        server.call("vlk_correct", ref="e1", reason="not true")
        assert "any order" not in server.call("vlk_fetch_context")
        server.call("vlk_correct", ref="e1", reason="true after all", restore=True)
        assert "any order" in server.call("vlk_fetch_context")


def test_context_is_the_same_size_after_3_repeats_and_after_300(call):
    contexts = []
    for repeats in (3, 297):
        for _ in range(repeats):
            call("vlk_record_state", raw_log=E0277)
        contexts.append(call("vlk_fetch_context"))
    assert contexts[1] == contexts[0].replace("3 times", "300 times")


def test_a_fetch_fits_the_budget_with_1000_large_entries(database):
    with Server("--database", database, "--consolidation-interval", 9999) as server:
        for number in range(1000):
            name = "".join(chr(97 + int(digit)) for digit in str(number))
            server.call("vlk_record_state", raw_log=f"KeyError: '{name}'\n" + "데이터 0x9f3a some words\n" * 200)
        context = server.call("vlk_fetch_context")
    assert 4000 < estimate(context) <= 8000 and "left out" in context


def test_time_travel_replaces_a_dead_end_with_a_lesson(call):
    call("vlk_record_state", raw_log="KeyError: 'price'", file_context="app.py", tool_payload={"tool": "bash"})
    (row,) = json.loads(call("vlk_get_history"))
    assert (row["temporal_state"], row["file_context"]) == ("PRESENT", "app.py")
    assert f"[ACTIVE PRESENT STATE] (id {row['id']}) app.py\n  > KeyError: 'price'" in call("vlk_fetch_context")
    for _ in range(2):  # the second time the target is in PAST already
        call("vlk_time_travel", target_timeline_ids=[str(row["id"])], learning="Use get().", raw_log_excerpt="KeyError")
    call("vlk_time_travel", learning="The API allows 5 calls a second.", constraint_type="PROSPECTIVE")
    context = call("vlk_fetch_context")
    assert context.count("[PREVENTIVE FUTURE CONSTRAINT]") == 1 and "[PROSPECTIVE CONSTRAINT]" in context
    assert "KeyError" not in context
    assert "PAST: 1 entries" in call("vlk_summarize_session") and "FUTURE: 2 entries" in call("vlk_summarize_session")
    newest, *_ = json.loads(call("vlk_get_history", limit=1))
    assert len(json.loads(call("vlk_get_history", before_id=newest["id"]))) == 2
    call("vlk_revoke_future", timeline_id=newest["id"])
    assert "PROSPECTIVE" not in call("vlk_fetch_context")


def test_a_client_without_hooks_reports_a_pass(call):
    for _ in range(3):
        call("vlk_record_state", raw_log="error[E0425]: cannot find value `tax`", command="cargo build", exit_code=101)
    assert call("vlk_record_state", raw_log="Finished", command="cargo build", exit_code=0).endswith("resolved: 1.")
    assert "ANCHOR" not in call("vlk_fetch_context")
    assert {fact["type"] for fact in json.loads(call("vlk_get_facts", query="E0425"))} == {"fix", "pattern"}


def test_opposed_lessons_are_resolved_through_the_tools(call):
    for text in ("retry on 503", "never retry on 503"):
        call("vlk_time_travel", learning=text, constraint_type="PROSPECTIVE")
    (found,) = json.loads(call("vlk_get_facts", query="503"))[0]["contradictions"]
    call("vlk_resolve_contradiction", contradiction_id=found["contradiction_id"], keep="second")
    assert call("vlk_fetch_context").count("retry on 503") == 1


def test_search_pin_and_forget(database):
    with Server("--database", database) as server:
        server.call("vlk_record_state", raw_log="the xylophone broke \x00 \ud83d")
        assert [row["id"] for row in server.json("vlk_search_memory", query='xylophones" OR (')] == [1]
        server.call("vlk_pin_memory", timeline_id="1")
        assert "(id 1, pinned)" in server.call("vlk_fetch_context")
        server.call("vlk_unpin_memory", timeline_id=1)
        assert "pinned" not in server.call("vlk_fetch_context")
        server.call("vlk_forget", timeline_id=1)
        assert server.json("vlk_search_memory", query="xylophone") == []
        assert b"ylophon" not in stored_bytes(database)


def test_forgetting_names_the_other_entries_that_have_the_same_error_line(database):
    with Server("--database", database) as server:
        for log in ("first run\nValueError: bad xylophone", "second run\nValueError: bad xylophone", "KeyError: 'a'"):
            server.call("vlk_record_state", raw_log=log)
        assert server.call("vlk_forget", timeline_id=1).endswith("forget them too: 2.")
        assert "too" not in server.call("vlk_forget", timeline_id=2)
        assert b"ylophon" not in stored_bytes(database)


def test_hooks_name_the_session_and_folder_and_the_caller_may_name_another(shared, tmp_path):
    hook = {"_vlk_session": "from-hook", "_vlk_folder": str(tmp_path), "_vlk_host": "claude"}
    shared.call("vlk_record_state", raw_log="one", **hook)
    shared.call("vlk_record_state", raw_log="two", session_id="mine", **hook)
    (row,) = shared.json("vlk_get_history", **hook)
    assert (row["raw_log"], row["session_id"], row["project"]) == ("one", "from-hook", str(tmp_path))
    assert "no timeline entry" in shared.refusal("vlk_pin_memory", timeline_id=row["id"])


def test_the_cycle_archives_and_forgets_with_no_tool_call(database):
    with Server("--database", database, "--consolidation-interval", 0.05) as server:
        server.call("vlk_record_state", raw_log="an old note")
        query(database, "UPDATE memory_metadata SET last_seen = last_seen - 40 * 86400")
        until(lambda: query(database, "SELECT temporal_state FROM agent_timeline") == [("PURGED",)])
        assert query(database, "SELECT reason FROM v_transitions") == [("recorded",), ("stale",), ("aged",)]
        status = until(lambda: "UTC" in (text := server.call("vlk_consolidation_status")) and text)
    assert "Last error: none" in status and "Token budget: [" in status


@pytest.mark.parametrize(
    ("tool", "arguments", "says"),
    [
        ("vlk_record_state", {"raw_log": " \n"}, "raw_log is blank"),
        ("vlk_record_state", {"raw_log": 7}, "raw_log: Input should be a valid string"),
        ("vlk_record_state", {"log": "x"}, "log: unknown argument"),
        ("vlk_record_state", {"raw_log": "x" * (16 * 2**20 + 1)}, "limit of 16 MB"),
        ("vlk_pin_memory", {"timeline_id": 999_999}, "no timeline entry 999999"),
        ("vlk_unpin_memory", {"timeline_id": True}, "should be a number"),
        ("vlk_revoke_future", {"timeline_id": 10**30}, "timeline_id"),
        ("vlk_time_travel", {"learning": "x", "target_timeline_ids": []}, "PROSPECTIVE"),
        ("vlk_time_travel", {"learning": "x", "target_timeline_ids": [999_999], "raw_log_excerpt": "y"}, "999999"),
        ("vlk_resolve_contradiction", {"contradiction_id": 999, "keep": "first"}, "no contradiction 999"),
        ("vlk_forget", {}, "either timeline_id or episode_id"),
        ("vlk_forget", {"episode_id": "memory:0"}, "no episode"),
        ("vlk_get_history", {"limit": 0}, "limit"),
        ("vlk_remember", {"text": " "}, "blank"),
        ("vlk_correct", {"ref": "the fix", "reason": "wrong"}, "no reference"),
        ("vlk_correct", {"ref": "f999999", "reason": "wrong"}, "no fact f999999"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_bad_input_gets_a_clear_error_and_changes_nothing(shared, tool, arguments, says):
    assert says in shared.refusal(tool, session_id="bad input", **arguments)
    assert shared.json("vlk_get_history", session_id="bad input") == []
