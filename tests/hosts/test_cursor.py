"""Cursor, on payloads written after its documentation: it cannot be run against a scripted model."""

import json
from itertools import count
from pathlib import Path

import pytest

from tests.hosts.hooking import CRASH, NOTICE, answered_here, steps_counted, texts, told
from tests.support import query, vlk
from vlk.hosts.cursor import events

_ids = count()


def payload(event, **fields):
    (shop := Path.home() / "shop").mkdir(exist_ok=True)
    common = {"conversation_id": "c1", "cursor_version": "3.9.0", "workspace_roots": [str(shop)], "cwd": ""}
    return common | {"hook_event_name": event} | fields


def shell(event, **fields):
    call = {"tool_name": "Shell", "tool_input": {"command": "python check.py"}, "tool_use_id": f"t{next(_ids)}"}
    return payload(event, **call, **fields)


def crash():
    return shell("postToolUseFailure", error_message=CRASH, failure_type="error")


def test_a_loop_is_noticed_and_its_fix_is_the_edit(database):
    replies = [answered_here("cursor", crash(), database) for _ in range(3)]
    assert replies[:2] == [None, None]
    assert list(replies[2]) == ["additional_context"] and NOTICE in told(replies[2])

    edit = {"old_string": 'FIELD = "cost"', "new_string": 'FIELD = "price"'}
    answered_here("cursor", payload("afterFileEdit", file_path="cart.py", edits=[edit]), database)
    answered_here("cursor", shell("postToolUse", tool_output='{"output": "ok", "exitCode": 0}'), database)
    assert 'FIELD = "price"' in told(answered_here("cursor", crash() | {"conversation_id": "c2"}, database))


def test_an_event_that_also_comes_through_claudes_hooks_counts_once(database):
    for event in (crash(), crash()):
        assert [answered_here(host, event, database) for host in ("claude", "cursor", "cursor")] == [None] * 3
    assert steps_counted(database) == 2


def test_a_briefing_due_at_compaction_comes_with_the_next_result(database):
    answered_here("cursor", crash(), database)
    assert answered_here("cursor", payload("preCompact", trigger="auto"), database) is None
    read = payload("postToolUse", tool_name="Read", tool_input={"file_path": "cart.py"}, tool_use_id="r")
    assert "KeyError" in told(answered_here("cursor", read, database))


@pytest.mark.parametrize(
    ("event", "fields", "expected"),
    [
        ("postToolUse", {"tool_output": '{"exitCode": 2, "stdout": "a", "stderr": "b"}'}, {"exit_code": 2}),
        ("postToolUse", {"tool_output": '{"shell_id": 7}', "duration": 1500.5}, {"unfinished": True}),
        ("postToolUseFailure", {"failure_type": "timeout"}, {"timed_out": True, "exit_code": None}),
        ("postToolUseFailure", {"failure_type": "permission_denied"}, {"refusal": "person"}),
    ],
)
def test_how_a_command_ended(event, fields, expected):
    [record] = events.read(shell(event, **fields)).records
    assert {name: getattr(record.step, name) for name in expected} == expected


def test_the_folder_is_the_workspaces_and_a_window_without_one_is_ignored():
    assert events.read(crash() | {"workspace_roots": ["/c:/work/shop"]}).folder == "c:/work/shop"
    assert events.read(crash() | {"workspace_roots": []}) is None


def test_its_transcript_gives_the_chat_and_learn_says_why_it_gives_no_more(database):
    path = Path.home() / ".cursor/projects/shop/agent-transcripts/c1/c1.jsonl"
    path.parent.mkdir(parents=True)
    said = [("user", "<attached>cart.py</attached><user_query>\nMend it.\n</user_query>"), ("assistant", "Done.")]
    lines = [{"role": role, "message": {"content": [{"type": "text", "text": text}]}} for role, text in said]
    path.write_text("".join(json.dumps(line) + "\n" for line in [*lines, {"type": "turn_ended"}]))
    answered_here("cursor", payload("stop", transcript_path=str(path)), database)
    assert texts(database) == ["Mend it.", "Done."]
    assert query(database, "SELECT total(skipped) FROM transcripts") == [(0,)]
    assert json.loads(vlk("learn", "--all", "--json", "--database", database).stdout)["skipped"] == {"no_results": 1}
