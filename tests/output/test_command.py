import json
import subprocess
import sys

import pytest

ERROR = "a.c:3:1: error: ‘größe’ undeclared\n"


def run(data, *flags):
    command = [sys.executable, "-m", "vlk", "fingerprint", *flags]
    done = subprocess.run(command, input=data, capture_output=True, check=False)
    return done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")


def test_a_failure_is_explained_and_nothing_is_stored(home):
    code, out, _ = run(ERROR.encode())
    assert code == 0
    assert out.startswith("Failure v1:") and "c:error" in out and "C compiler error" in out
    assert not list(home.rglob("*.db"))


def test_the_command_helps_to_judge_the_output():
    assert run(ERROR.encode(), "--command", "cat build.log")[1].startswith("No failure: the command only shows text")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_output_is_read_however_it_was_saved(encoding):
    _, out, _ = run(ERROR.replace("\n", "\r\n").encode(encoding), "--json")
    assert json.loads(out)["diagnostics"][0]["subject"] == "'größe' undeclared"


def test_each_line_gets_an_answer_and_a_bad_one_is_reported_by_number():
    lines = [
        json.dumps({"output": ERROR, "exit_code": 1, "tool": "gcc"}),
        "{oops",
        '{"output": 3}',
        '{"output": "done"}',
    ]
    code, out, err = run("\n".join(lines).encode(), "--jsonl")
    answers = [json.loads(line) for line in out.splitlines()]
    assert (answers[0]["failure"], answers[0]["kind"]) == (True, "c:error")
    assert answers[3] == {"failure": False, "fingerprint": None, "kind": None, "diagnostics": []}
    assert code == 1 and "line 2: not JSON" in err and 'line 3: "command" and "output" must be strings' in err


def test_matching_by_kind_gives_two_subjects_one_fingerprint():
    lines = "\n".join(json.dumps({"output": text}) for text in (ERROR, ERROR.replace("größe", "size")))
    _, out, _ = run(lines.encode(), "--jsonl", "--loop-match", "kind")
    one, other = (json.loads(line)["fingerprint"] for line in out.splitlines())
    assert one and one == other
