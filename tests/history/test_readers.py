"""What `learn` and `analyze` read from each host's past sessions."""

import gzip
import hashlib
import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.history.past import MONDAY, Claude, Codex, run, save, stamp
from tests.hosts.hooking import CAPTURES, CRASH
from vlk.history import order
from vlk.history.files import zstd
from vlk.history.transcripts import Finder
from vlk.hosts.codex import scripts
from vlk.hosts.past import PastStep
from vlk.hosts.registry import all_hosts
from vlk.model import Step


def read(path, folders=()):
    finder = Finder(folders)
    (transcript,) = finder.in_file(str(path))
    steps = [past for _, past in finder.steps(transcript)]
    assert not finder.faults
    return transcript.heading, steps


def results(tmp_path, codex):
    _, steps = read(save(tmp_path / "rollout.jsonl", codex.lines))
    return [(past.step.command, past.step.output, past.step.exit_code) for past in steps]


def test_a_subagents_calls_inside_progress_lines_are_its_own(home):
    inner = Claude(home, home, "s").shell("make", CRASH, 2).lines
    parent = Claude(home, home, "s").shell("ls", "Makefile")
    data = {"type": "agent_progress", "agentId": "a1"}
    parent.lines += [{"type": "progress", **parent.about, "data": data | {"message": line}} for line in inner]
    _, steps = read(parent.save())
    assert [(past.agent, past.step.command, past.step.exit_code) for past in steps] == [
        ("", "ls", 0),
        ("a1", "make", 2),
    ]


def test_a_codex_command_that_ends_in_a_later_poll_is_one_step(tmp_path):
    codex = Codex(tmp_path)
    codex.answer(codex.ask("exec_command", cmd="cargo test"), "running with session ID 7", "one\n")
    codex.shell("ls", "src")
    codex.answer(codex.ask("write_stdin", session_id=7, chars=""), "running with session ID 7", "two\n")
    codex.answer(codex.ask("write_stdin", session_id=7, chars=""), "exited with code 101", "three\n")
    assert results(tmp_path, codex) == [("ls", "src", 0), ("cargo test", "one\ntwo\nthree\n", 101)]


def test_codexs_older_forms_of_a_command_are_each_read_once(tmp_path):
    codex = Codex(tmp_path)
    codex.line("response_item", type="local_shell_call", call_id="a", action={"command": ["bash", "-lc", "make"]})
    output = json.dumps({"output": "no rule", "metadata": {"exit_code": 2}})
    codex.line("response_item", type="function_call_output", call_id="a", output=output)
    id = codex.ask("exec_command", cmd="go vet")
    ended = {"command": ["zsh", "-lc", "go vet"], "aggregated_output": "bad", "exit_code": 1}
    codex.line("event_msg", type="exec_command_end", call_id=id, **ended).answer(id, "exited with code 1", "bad")
    assert results(tmp_path, codex) == [("make", "no rule", 2), ("go vet", "bad", 1)]


def test_the_calls_of_one_codex_response_share_a_batch(tmp_path):
    codex = Codex(tmp_path)
    for id in [codex.ask("exec_command", cmd=command) for command in ("one", "two")]:
        codex.answer(id, "exited with code 0", "")
    _, steps = read(save(tmp_path / "rollout.jsonl", codex.shell("three", "").lines))
    first, second, third = (past.step.batch for past in steps)
    assert "" != first == second != third


def test_code_mode_is_read_from_its_scripts_where_it_has_no_events(tmp_path):
    codex = Codex(tmp_path)
    both = """const r = await Promise.all([tools.exec_command({cmd: 'echo "tools.exec_command("'}),
        tools.exec_command({"workdir": "web", cmd: `npm test`})]); r.forEach(text)"""
    codex.script(both, {"output": "hi", "exit_code": 0}, {"output": "1 ", "session_id": 4})
    codex.script("text(await tools.write_stdin({session_id: 4, chars: ''}))", state="running with cell ID 9")
    codex.printed(codex.ask("wait", cell_id="9"), "completed", {"output": "failed", "exit_code": 1})
    codex.script('const r = await tools.exec_command({cmd: "pwd"}); text(r.output)', "/shop")
    codex.script('const p = "*** Begin Patch\\n*** Add File: a.py\\n+x\\n*** End Patch"; await tools.apply_patch(p)')
    assert results(tmp_path, codex) == [
        ('echo "tools.exec_command("', "hi", 0),
        ("npm test", "1 failed", 1),
        ("pwd", "/shop", None),
        (f"apply_patch {tmp_path / 'a.py'}", "", 0),
    ]


@pytest.mark.parametrize(
    "source",
    [
        "for (const cmd of ['a', 'b']) text(await tools.exec_command({cmd}))",
        "text(await tools.exec_command({cmd: `cat ${file}`})); text(await tools.exec_command({cmd: 'b' + c}))",
    ],
)
def test_a_script_that_computes_its_commands_gives_no_step(tmp_path, source):
    assert results(tmp_path, Codex(tmp_path).script(source, *[{"output": "", "exit_code": 1}] * 2)) == []


@given(st.text())
def test_any_command_is_read_back_from_a_script(command):
    source = f"tools.exec_command({{cmd: {json.dumps(command)}}})"
    assert scripts.commands_in(source) == [("exec_command", {"cmd": command})]


def test_a_real_rollout_gives_the_same_commands_without_its_events_and_when_compressed(tmp_path):
    def commands(path):
        return [(past.step.command, past.step.exit_code) for past in read(path)[1] if past.step.tool == "shell"]

    real = max((CAPTURES / "codex").glob("rollout*"), key=lambda path: path.stat().st_size)
    lines = [line for line in real.read_text().splitlines(keepends=True) if "item_completed" not in line]
    (tmp_path / "rollout.jsonl.zst").write_bytes(zstd.compress("".join(lines).encode()))
    assert commands(tmp_path / "rollout.jsonl.zst") == commands(real) != []


def gemini_chat(folder):
    shown = f"Command: make\nDirectory: (root)\nOutput: {CRASH}\nError: (none)\nExit Code: 2\nSignal: (none)"
    call = {"name": "run_shell_command", "args": {"command": "make"}, "status": "success"}
    call["result"] = [{"functionResponse": {"response": {"output": shown}}}]
    messages = [
        {"id": f"m{n}", "type": "gemini", "timestamp": stamp(MONDAY + n), "toolCalls": [call | {"id": f"c{n}"}]}
        for n in range(3)
    ]
    return {"sessionId": "s", "projectHash": hashlib.sha256(str(folder).encode()).hexdigest(), "messages": messages}


def opencode_export(folder):
    state = {"status": "completed", "input": {"command": "make"}, "output": CRASH, "metadata": {"exit": 2}}
    parts = [
        {"type": "tool", "tool": "bash", "callID": "c", "messageID": f"m{n}", "state": state | {"time": {"end": n}}}
        for n in (1000, 2000, 3000)
    ]
    return {"info": {"id": "s", "directory": str(folder)}, "messages": [{"info": {}, "parts": [x]} for x in parts]}


@pytest.mark.parametrize("document", [gemini_chat, opencode_export])
@pytest.mark.parametrize(
    "saved",
    [
        lambda value: json.dumps(value, indent=2).encode(),
        lambda value: json.dumps(value).encode(),
        lambda value: json.dumps(value, indent=2).replace("\n", "\r\n").encode("utf-16"),
        lambda value: gzip.compress(json.dumps(value, indent=2).encode("utf-8-sig")),
    ],
    ids=["indented", "one line", "UTF-16 and CRLF", "gzip and BOM"],
)
def test_a_session_that_is_one_json_document_is_read(tmp_path, document, saved):
    (tmp_path / "session.json").write_bytes(saved(document(tmp_path)))
    heading, steps = read(tmp_path / "session.json", [str(tmp_path)])
    assert (heading.session, heading.folder) == ("s", str(tmp_path))
    assert [(past.step.output, past.step.exit_code) for past in steps] == [(CRASH, 2)] * 3
    assert len({past.step.batch for past in steps}) == 3


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress])
def test_a_file_that_breaks_off_is_named(tmp_path, pack):
    (tmp_path / "cut").write_bytes(pack(json.dumps(gemini_chat(tmp_path), indent=2).encode())[:-20])
    done = run("analyze", tmp_path / "cut")
    assert done.exit_code == 1 and "cut: " in done.stderr and "again" in done.stderr


KEYS = "type payload data message info parts state time id call_id name output input role content timestamp item"
WORDS = "function_call custom_tool_call function_call_output exec wait agent_progress user gemini tool session_meta"
VALUES = st.recursive(
    st.sampled_from([None, 1e99, -1, "", *WORDS.split()]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(st.sampled_from(KEYS.split()), VALUES), max_size=4))
def test_lines_of_any_shape_are_read_without_a_fault(lines):
    for host in (host for host in all_hosts() if host.has_hooks):
        assert isinstance(host.history.heading(CAPTURES / "any.jsonl", lines, ()).session, str)
        assert all(isinstance(past.at, float) for past in host.history.steps(lines))


@given(st.lists(st.lists(st.integers(0, 20), min_size=1).map(sorted), max_size=6))
def test_transcripts_are_merged_in_time_order_however_few_may_be_open(times):
    def steps(index):
        yield from ((place, PastStep(Step("", ""), at)) for place, at in enumerate(times[index]))

    merged = order.in_time_order([each[0] for each in times], steps, most_open=2)
    expected = sorted((at, index, place) for index, each in enumerate(times) for place, at in enumerate(each))
    assert [(past.at, index, place) for index, place, past in merged] == expected


def test_a_long_session_is_never_held_whole(home):
    session = Claude(home, home, "long")
    for _ in range(100):
        session.call("Read", {"file_path": "a.txt"}, "word " * 20_000)
    path = session.save()
    run("analyze", Claude(home, home, "short").stumble().save())  # which loads the modules
    tracemalloc.start()
    try:
        assert run("analyze", path).stdout == "No loops in 1 run.\n"
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 3
    finally:
        tracemalloc.stop()
