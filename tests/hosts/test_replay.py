"""Sessions recorded from the five real hosts, replayed through the real hook."""

import json
from pathlib import Path

import pytest

from tests.hosts.hooking import CAPTURES, HOSTS, NOTICE, Session, answered_here, captured, hook, texts, told
from tests.support import query


def written_by_then(payload, lines):
    """As much of a finished transcript as the host had written when it sent the payload."""
    event, call = payload["hook_event_name"], payload.get("tool_use_id")
    if event in ("Stop", "AfterAgent", "SessionEnd"):
        return lines
    if "timestamp" in payload:
        times = [max(time[:24] for time in line.split('"timestamp": "')[1:] or [""]) for line in lines]
        return lines[: next((at for at, time in enumerate(times) if time > payload["timestamp"]), None)]
    if event == "PreToolUse" and not any(call in line for line in lines):
        return []
    found = next((at for at, line in enumerate(lines) if call and f'"{call}"' in line), -1)
    return lines[: found + (event != "PreToolUse")] if found >= 0 else []


def replay(host, database):
    """Each payload with the hook's reply, while the transcripts grow as they did."""
    for payload in captured(host):
        if original := payload.get("transcript_path"):
            path = copy = database.parent / Path(original).name
            if host == "claude" and "agent_id" in payload:
                copy = path.with_suffix("") / "subagents" / f"agent-{payload['agent_id']}.jsonl"
                copy.parent.mkdir(parents=True, exist_ok=True)
            lines = (CAPTURES / host / copy.name).read_text().splitlines(keepends=True)
            text = "".join(lines if "agent_id" in payload else written_by_then(payload, lines))
            if not copy.exists() or len(text) > len(copy.read_text()):
                copy.write_text(text)
            payload["transcript_path"] = str(path)
        yield payload, answered_here(host, payload, database)


@pytest.mark.parametrize("host", HOSTS)
def test_a_real_session_gets_one_notice_and_leaves_its_fix_for_the_next(host, database):
    exchanges = list(replay(host, database))

    failures = [at for at, (payload, _) in enumerate(exchanges) if "KeyError" in json.dumps(payload)]
    failures = [at for at in failures if exchanges[at][0].get("hook_event_name") != "PostToolBatch"]
    assert [at for at, (_, reply) in enumerate(exchanges) if told(reply)] == [failures[2]]
    payload, reply = exchanges[failures[2]]
    assert NOTICE in told(reply)
    if "hook_event_name" in payload:  # Codex drops a reply that has any other key
        specific = {"hookEventName": payload["hook_event_name"], "additionalContext": told(reply)}
        assert reply == {"hookSpecificOutput": specific}

    assert len(query(database, "SELECT agent FROM agents")) == 2, "the subagent counts for itself"
    logs = query(database, "SELECT raw_log FROM v_timeline WHERE role = 'log'")
    assert (sum("KeyError" in log for (log,) in logs), len(logs)) == (4, 5), "four crashes and a failed edit, once each"
    assert [text.strip('"') for text in texts(database)].count("Make the check pass.") == 1
    assert "Done." in texts(database)
    assert not any("vlk_summarize_session" in text.partition(" ")[0] for text in texts(database))
    assert query(database, "SELECT DISTINCT local_to FROM episodes") == [(None,)], "the session was adopted"
    assert query(database, "SELECT total(skipped) FROM transcripts") == [(0,)]
    assert not Path(f"{database}.errors").exists()

    relapse = {**exchanges[failures[0]][0], "session_id": "next", "session": "next", "transcript_path": None}
    assert '+FIELD = "price_in_cents"' in told(hook(host, relapse, database)).replace("+ ", "+")


@pytest.mark.parametrize(
    ("host", "event", "tool", "key", "others"),
    [
        ("claude", "PreToolUse", "mcp__vlk-core__memory_context", "updatedInput", {}),
        ("codex", "PreToolUse", "mcp__vlk2__memory_context", "updatedInput", {"permissionDecision": "allow"}),
        ("gemini", "BeforeTool", "mcp_vlk_memory_context", "tool_input", {}),
    ],
)
def test_only_calls_of_vlks_own_tools_are_told_their_session(host, event, tool, key, others, database):
    session = Session(host, database)
    reply = session.send(event, tool_name=tool, tool_input={"query": "cents", "_vlk_session": "made up"})
    scope = {"_vlk_session": "monday", "_vlk_folder": str(session.folder), "_vlk_host": host, "_vlk_agent": ""}
    assert reply == {"hookSpecificOutput": {"hookEventName": event, key: {"query": "cents", **scope}, **others}}
    assert session.send(event, tool_name=tool.replace("vlk", "wiki"), tool_input={"query": "cents"}) is None


def test_a_notice_that_geminis_failed_edit_cannot_carry_comes_with_the_next_call_once(database):
    session = Session("gemini", database)
    [failed] = [each for each in captured("gemini") if "error" in each.get("tool_response", {})]
    fields = {name: failed[name] for name in ("tool_name", "tool_input", "tool_response")}
    assert [session.send("AfterTool", **fields) for _ in range(3)] == [None] * 3
    assert "cart.py" in session.shell("hello", 0, "echo hello")
    assert session.shell("hello", 0, "echo hello") == ""


def test_codexs_failed_patches_are_found_in_the_transcript_and_told_before_the_next_one(database):
    session = Session("codex", database)
    lines = [line for path in (CAPTURES / "codex").glob("rollout-*") for line in path.read_text().splitlines()]
    [call] = [json.loads(line)["payload"]["call_id"] for line in lines if "verification failed" in line]
    session.send("SessionStart", source="startup")
    for number in range(3):
        session.append(
            *(f"{line}\n".replace(call, f"again-{number}").encode() for line in lines if f'"{call}"' in line)
        )
    first, second = (told(session.send("PreToolUse", tool_name="apply_patch")) for _ in range(2))
    assert ("has now come" in first, second) == (True, "")


def test_codexs_exit_code_comes_from_the_transcript(database):
    session = Session("codex", database)
    for exit_code in (0, 7):
        item = {"type": "CommandExecution", "id": f"exec-{exit_code}", "command": ["bash", "-lc", "./deploy"]}
        item |= {"aggregated_output": "the moon is wrong", "exit_code": exit_code, "cwd": session.folder.as_uri()}
        session.append({"type": "event_msg", "payload": {"type": "item_completed", "item": item}})
        session.shell("the moon is wrong", command="./deploy", id=item["id"])
    [(payload,)] = query(database, "SELECT tool_payload FROM memory_contents WHERE tool_payload IS NOT NULL")
    assert json.loads(payload) == {"command": "./deploy", "exit_code": 7}


def test_claudes_refused_and_backgrounded_commands_are_no_pass(database):
    session = Session("claude", database)
    call = {"tool_name": "Bash", "tool_input": {"command": "python check.py"}}
    session.shell(), session.shell()
    session.send("PostToolBatch", tool_calls=[{**call, "tool_use_id": "a", "tool_response": "Permission denied"}])
    session.send("PostToolUse", **call, tool_use_id="b", tool_response={"stdout": "", "backgroundTaskId": "task"})
    assert NOTICE in session.shell()


def test_moving_about_outside_a_repository_stays_in_one_project(database):
    session = Session("claude", database)
    for name in ("a", "b", "c"):
        payload = session.shell_payload() | {"cwd": str(session.folder / name)}
        hook("claude", payload, database, env={"CLAUDE_PROJECT_DIR": str(session.folder)})
    assert query(database, "SELECT project FROM sessions") == [(str(session.folder),)]


def test_open_anchors_come_back_after_compaction(database):
    session = Session("claude", database)
    assert session.send("SessionStart", source="startup") is None
    assert [bool(session.shell()) for _ in range(4)] == [False, False, True, False]
    assert "KeyError" in told(session.send("SessionStart", source="compact"))


def test_a_call_that_a_hermes_shell_hook_reports_counts_once_and_leaves_the_notice_to_the_plugin(database):
    session = Session("hermes", database)
    for _ in range(3):
        call = session.shell_payload()
        extra = {name: call[name] for name in ("result", "tool_call_id")}
        event = {name: call[name] for name in ("session_id", "cwd", "tool_name")}
        event |= {"hook_event_name": "post_tool_call", "tool_input": call["args"], "extra": extra}
        assert hook("hermes", event, database) is None
    assert NOTICE in told(hook("hermes", call, database))
