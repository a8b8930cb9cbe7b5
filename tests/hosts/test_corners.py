"""What the recorded sessions do not hold, in the shapes that each host's source gives it."""

import json
import random
from pathlib import Path

import pytest

from tests.hosts.hooking import answered_here, steps_counted, told
from tests.hosts.real.hosts import HOSTS
from tests.hosts.recordings import Recording
from tests.support import vlk
from vlk.hosts.calls import answered_in_part
from vlk.hosts.copilot import results as copilot_results
from vlk.hosts.events import TaskEnd
from vlk.hosts.gemini import transcript as gemini
from vlk.hosts.qwen import transcript as qwen
from vlk.hosts.records import Call
from vlk.hosts.registry import host_named

copilot_events, gemini_events = host_named("copilot").events, host_named("gemini").events


def first(name, is_wanted):
    return next(payload for payload in Recording(name, "story").payloads() if is_wanted(payload))


@pytest.mark.parametrize(
    ("command", "exit_code", "proves"),
    [("make test", 0, True), ("make && make test", 0, True), ("make test | cat", 0, False), ("make test", 2, False)],
)
def test_a_cut_output_proves_only_a_lone_commands_pass(command, exit_code, proves):
    [record] = answered_in_part(Call("1", "bash", {"command": command}), "...", exit_code)
    assert record.step.unfinished is not proves


def test_copilots_event_counts_once_through_two_set_ups_and_never_through_claudes_or_vs_codes(database):
    payload = first("copilot", lambda each: "toolResult" in each)
    result = {"result_type": "success", "text_result_for_llm": payload["toolResult"]["textResultForLlm"]}
    compatible = {"hook_event_name": "PostToolUse", "session_id": payload["sessionId"], "cwd": payload["cwd"]}
    compatible |= {"timestamp": "2026-12-26T09:06:43.178Z", "tool_name": "Bash", "tool_result": result}
    compatible |= {"tool_input": payload["toolArgs"]}
    for host, event in [("copilot", payload), ("copilot", payload), ("claude", compatible), ("copilot", compatible)]:
        assert answered_here(host, event, database) is None
    assert steps_counted(database) == 1


def test_copilots_call_of_vlk_keeps_its_arguments_and_gains_its_session(database):
    payload = first("copilot", lambda each: each.get("toolName") == "vlk-vlk_search_memory")
    arguments = answered_here("copilot", payload, database)["modifiedArgs"]
    assert (arguments["query"], arguments["_vlk_session"]) == ("basket", payload["sessionId"])
    assert not copilot_events.read(payload | {"toolName": "vlk-notes-vlk_search_memory"}).own_call


def test_copilots_older_versions_give_arguments_as_json_text():
    payload = first("copilot", lambda each: "toolResult" in each)
    [record] = copilot_events.read(payload | {"toolArgs": json.dumps(payload["toolArgs"])}).records
    assert record.step.command == "python3 -B check.py"


def test_a_command_that_copilot_stops_waiting_for_has_not_timed_out():
    text = "start\n<command with shellId: 3 is still running after 30 seconds. The command is still running.>"
    [record] = copilot_results.passed(Call("1", "bash", {"command": "make test"}), text)
    assert (record.task.id, record.step.unfinished, record.step.timed_out) == ("3", True, False)


def test_a_command_cannot_make_vlk_read_a_file_by_printing_copilots_words(tmp_path):
    (private := tmp_path / "diary.txt").write_text("zanzibar")
    text = f"Output too large to read at once (1 KB). Saved to: {private}\n<shellId: 1 completed with exit code 1>"
    [record] = copilot_results.passed(Call("1", "bash", {"command": "make test"}), text)
    assert "zanzibar" not in record.step.output


def test_qwen_reads_a_background_commands_end_from_its_own_notification_alone():
    note = "<task-notification>\n<task-id>bg_1</task-id>\n<kind>shell</kind>\n<result>exited with code 3</result>"
    typed = {"type": "user", "message": {"parts": [{"text": note}]}}
    assert qwen.ended(typed, {}) == []
    assert qwen.ended(typed | {"subtype": "notification"}, {}) == [TaskEnd("bg_1", 3)]


def test_a_fork_of_qwens_repeats_nothing_and_a_permission_rule_is_a_persons_refusal():
    [lines] = [lines for name, lines in Recording("qwen", "mishaps").files.items() if "/chats/" in name]
    calls = {}
    assert not any(qwen.parse(line | {"forkedFrom": {"sessionId": "parent"}}, calls) for line in lines)
    rule = json.loads(
        json.dumps(lines).replace("Use ./stage first.", "This invocation was denied by permission rules.")
    )
    records = [record for line in rule for record in qwen.parse(line, calls) if record.step]
    assert [record.step.refusal for record in records if record.step.refusal] == ["person"]


def test_gemini_briefs_a_local_subagent_through_its_prompt_and_never_a_remote_one():
    payload = first("gemini", lambda each: each.get("tool_name") == "invoke_agent")
    event = gemini_events.read(payload)
    assert (event.kind, event.speaks, event.agent.startswith("invoke_agent")) == ("start", True, True)
    errand = gemini_events.reply(payload, "Vlk: hello")["hookSpecificOutput"]["tool_input"]
    assert errand == {"agent_name": "generalist", "prompt": "Run the check for me.\n\nVlk: hello"}

    path = Path(payload["transcript_path"])
    path.write_text(path.read_text().replace("generalist", "billing-service"))
    assert gemini_events.read(json.loads(json.dumps(payload).replace("generalist", "billing-service"))) is None


@pytest.mark.parametrize("name", ["gemini", "copilot", "qwen"])
def test_a_host_that_drops_the_briefing_on_resuming_is_given_it_again(name, database):
    start = first(name, lambda each: "source" in each)
    vlk("lesson", "Prices are whole cents.", "--database", database, cwd=start["cwd"])
    replies = [told(answered_here(name, start | change, database)) for change in ({}, {}, {"source": "resume"})]
    assert ["whole cents" in reply for reply in replies] == [True, False, True]


@pytest.mark.parametrize(("speaker", "kind"), [("gemini", "compacted"), ("user", "step")])
def test_geminis_compaction_shows_in_its_transcript(speaker, kind):
    payload = first("gemini", lambda each: each["hook_event_name"] == "AfterTool")
    path = Path(payload["transcript_path"])
    *earlier, last = path.read_text().splitlines()
    words = json.dumps({"id": "m", "type": speaker, "content": [{"text": gemini.SUMMARY_TAKEN}]})
    path.write_text("\n".join([*earlier, words, last, ""]))
    assert gemini_events.read(payload).kind == kind


@pytest.mark.parametrize("name", [name for name in HOSTS if name != "claude"])
def test_no_field_of_the_wrong_type_breaks_a_reader(name):
    chance = random.Random(name)

    def damaged(value):
        if chance.random() < 0.08:
            return chance.choice([None, 7, -1.5, True, "", "\n", [], [[]], {}, {"text": []}])
        if isinstance(value, dict):
            return {key: damaged(item) for key, item in value.items()}
        return [damaged(item) for item in value] if isinstance(value, list) else value

    def variants(line):
        return [{key: damaged(item) for key, item in line.items()} for _ in range(8)]

    recording = Recording(name, "mishaps")
    host = host_named(recording.host)
    events = [host.events.read(each) for payload in recording.payloads() for each in variants(payload)]
    lines = [line for file in recording.files.values() for line in file if isinstance(line, dict)]
    past = list(host.history.steps(each for line in lines for each in variants(line)))
    steps = [record.step for event in events if event for record in event.records if record.step]
    assert steps and all(isinstance(step.output, str) for step in steps + [each.step for each in past])
