import gzip
import json

import pytest

from tests.support import vlk

CRASH = {"command": "python app.py", "output": "KeyError: 'price'", "exit_code": 1, "thought": "ignored"}
LOOK = {"command": "app.py", "output": "raise KeyError('price')", "tool": "read"}
STUCK = json.dumps({"id": "stuck", "steps": [LOOK, CRASH, LOOK, CRASH, CRASH, CRASH]})
FINE = json.dumps({"id": "fine", "steps": [CRASH, CRASH]})
TEXT = f"{STUCK}\n{FINE}\n"


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode(),
        gzip.compress(TEXT.encode()),
        TEXT.replace("\n", "\r\n\r\n").encode("utf-8-sig"),
        ("# my runs\n" + TEXT).encode("utf-16"),
    ],
    ids=["plain", "gzip", "BOM, CRLF and blank lines", "UTF-16 and a comment"],
)
def test_each_run_is_replayed_in_a_store_of_its_own(tmp_path, home, saved):
    (tmp_path / "runs").write_bytes(saved)
    stuck, fine = map(json.loads, vlk("analyze", tmp_path / "runs", "--json").stdout.splitlines())
    assert [(loop["steps"], loop["alarm_step"]) for loop in stuck["loops"]] == [([1, 3, 4, 5], 4)]
    assert fine == {"id": "fine", "loops": []}
    assert not list(home.rglob("*.db"))


def test_people_get_the_failure_and_the_tokens_spent_on_repeats():
    shown = vlk("analyze", "-", stdin=TEXT).stdout
    assert "4 times: KeyError: 'price'" in shown and "1 loop in 1 of 2 runs. Repeats took about" in shown


def test_a_bad_line_is_named_by_number_and_the_others_are_still_read():
    wrong = json.dumps({"id": "x", "steps": [CRASH | {"exit_code": "one"}]})
    done = vlk("analyze", "-", "--json", stdin=f"{FINE}\nnot json\n{wrong}\n{STUCK}\n")
    assert done.returncode == 1 and len(done.stdout.splitlines()) == 2
    assert "line 2: not JSON" in done.stderr and 'line 3: step 0: "exit_code"' in done.stderr
