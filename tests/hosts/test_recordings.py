"""What the real hosts sent and wrote, read live by the hook and afterwards by `learn`."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.hosts.hooking import NOTICE, answered_here, texts, told
from tests.hosts.real.hosts import HOSTS
from tests.hosts.recordings import Recording
from tests.support import query
from vlk.history.transcripts import Finder
from vlk.hosts.records import steps_in
from vlk.hosts.registry import host_named

NAMES = [name for name in HOSTS if name != "claude"]  # which has tests of its own


def live_steps(name):
    """The steps that the hook finds in the session of mishaps, by their command."""
    recording = Recording(name, "mishaps")
    events = filter(None, map(host_named(recording.host).events.read, recording.payloads()))
    return {step.command: step for event in events if event.kind != "before" for step in steps_in(event.records)}


def past_steps():
    finder = Finder()
    steps = [past.step for transcript in finder.everywhere() for _, past in finder.steps(transcript)]
    assert not finder.faults
    return steps


def logs_in(database):
    return [log for (log,) in query(database, "SELECT raw_log FROM v_timeline WHERE role = 'log'")]


@pytest.mark.parametrize("name", NAMES)
def test_a_loop_gets_one_notice_and_leaves_its_fix(name, database):
    recording = Recording(name, "story")
    exchanges = [(payload, told(answered_here(recording.host, payload, database))) for payload in recording.payloads()]

    failures = [text for payload, text in exchanges if "KeyError" in json.dumps(payload)]
    assert [NOTICE in text for text in failures[:4]] == [False, False, True, False]
    assert sum(NOTICE in text for _, text in exchanges) == 1
    assert len(query(database, "SELECT agent FROM agents")) == 2, "the subagent counts for itself"
    logs = logs_in(database)
    assert (sum("KeyError" in log for log in logs), len(logs)) == (4, 5), "four crashes and a failed edit, once each"
    assert [text.strip('"') for text in texts(database)].count("Make the check pass.") == 1
    assert not any("vlk_search_memory" in text.partition(" ")[0] for text in texts(database))
    assert query(database, "SELECT total(skipped) FROM transcripts") == [(0,)]
    [(changes,)] = query(database, "SELECT changes FROM semantic_facts WHERE type = 'fix'")
    assert "price_in_cents" in changes


@pytest.mark.parametrize("name", NAMES)
def test_calls_of_one_response_share_a_batch_and_no_other_does(name):
    steps = live_steps(name)
    first, second, other = (steps[command] for command in ("python3 -B slow.py", "python3 -u slow.py", "sleep 1"))
    assert first.batch == second.batch != other.batch
    assert first.batch and first.call_id != second.call_id
    assert (first.exit_code, other.exit_code) == (1, 0)
    assert first.output.strip().endswith("No module named 'shop_couriers'")


@pytest.mark.parametrize("name", ["codex", "hermes", "gemini", "copilot", "qwen"])
def test_a_policys_denial_is_a_refusal_with_its_reason(name):
    step = live_steps(name)["./deploy"]
    assert (step.refusal, step.output.rstrip("."), step.exit_code) == ("policy", "Use ./stage first", None)


@pytest.mark.parametrize("name", NAMES)
def test_the_guards_own_denial_is_no_step(name, monkeypatch):
    as_recorded = Recording.text
    monkeypatch.setattr(Recording, "text", lambda *given: as_recorded(*given).replace("Use ./stage", "Vlk: use it"))
    assert "./deploy" not in live_steps(name)


@pytest.mark.parametrize("name", [name for name in NAMES if HOSTS[name].limited("")])
def test_only_a_command_stopped_at_the_limit_has_timed_out(name):
    assert [command for command, step in live_steps(name).items() if step.timed_out] == ["python3 hang.py"]


@pytest.mark.parametrize("name", NAMES)
def test_a_failure_in_the_middle_of_a_long_output_is_seen_or_else_the_run_proves_nothing(name):
    step = live_steps(name)["python3 noisy.py 2>&1 | cat"]
    is_lost = name in ("codex", "hermes")
    assert ("shop_labels" in step.output, step.unfinished) == (not is_lost, is_lost)


@pytest.mark.parametrize("name", ["opencode", "opencode2", "copilot", "qwen"])
def test_a_long_output_whose_file_is_gone_proves_nothing(name, monkeypatch):
    monkeypatch.setattr("os.path.isfile", lambda path: path.endswith(".jsonl") and Path(path).exists())
    assert live_steps(name)["python3 noisy.py 2>&1 | cat"].unfinished


@pytest.mark.parametrize("name", [name for name in NAMES if HOSTS[name].background("")])
def test_a_failure_in_the_background_is_logged_once(name, database):
    recording = Recording(name, "mishaps")
    for payload in recording.payloads():
        answered_here(recording.host, payload, database)
    assert sum("shop_invoices" in log for log in logs_in(database)) == 1


def test_hermes_follows_its_shell_into_a_subfolder():
    steps = live_steps("hermes")
    assert [Path(steps[each].folder).name for each in ("cd tools && sleep 1", "python3 report.py")] == ["shop", "tools"]


@pytest.mark.parametrize("name", NAMES)
def test_the_guard_is_shown_a_call_before_it_runs(name):
    recording = Recording(name, "mishaps")
    events = filter(None, map(host_named(recording.host).events.read, recording.payloads()))
    asked = [record.step.command for event in events if event.kind == "before" for record in event.records]
    assert asked.count("./deploy") == 1


@pytest.mark.parametrize("name", ["copilot", "qwen"])
def test_learn_reads_the_steps_that_the_hook_did(name):
    live = live_steps(name)
    past = {step.command: step for step in past_steps()}
    assert past.keys() == live.keys()
    for command in past.keys() - {"python3 late.py", "python3 hang.py"}:
        assert past[command][:4] == live[command][:4]
        assert past[command].refusal == live[command].refusal
    assert past["python3 -B slow.py"].batch == past["python3 -u slow.py"].batch


@pytest.mark.parametrize("name", ["copilot", "qwen"])
def test_learn_knows_a_subagents_calls_and_any_transcripts_host(name):
    recording = Recording(name, "story")
    recording.finish()
    finder = Finder()
    found = [each for file in recording.files for each in finder.in_file(str(Path.home() / file))]
    assert {(each.host, each.heading.folder) for each in found} == {(name, str(Path.home() / "shop"))}
    crashes = [past for each in found for _, past in finder.steps(each) if "KeyError" in past.step.output]
    assert sorted(bool(past.agent) for past in crashes) == [False, False, False, True]


def test_learn_reads_opencode_2s_store_and_none_of_a_forks_copies():
    recording = Recording("opencode2", "mishaps")
    recording.finish()
    with closing(sqlite3.connect(Path.home() / HOSTS["opencode2"].store[0])) as store, store:
        for table, row in map(json.loads, recording.text("store.jsonl").splitlines()):
            store.execute(f"CREATE TABLE IF NOT EXISTS {table} ({', '.join(row)})")
            store.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", list(row.values()))
        assert store.execute("SELECT count(fork_session_id) FROM session_v2").fetchone() == (1,)
    steps = past_steps()
    assert [step.command for step in steps if step.timed_out] == ["python3 hang.py"]
    assert [step.exit_code for step in steps if "shop_invoices" in step.output] == [1]
    assert sum("shop_couriers" in step.output for step in steps) == 2
