import subprocess
import sys
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from vlk.model import Edit, Nature, Stage, Step
from vlk.output.clip import keep
from vlk.output.reader import by_kind, diagnostic_key, fingerprint_anything, read

TRACEBACK = 'Traceback (most recent call last):\n  File "a.py", line 3, in load\n    row["sku"]\nKeyError: \'sku\'\n'
IGNORED = "Remainder of file ignored\n"
RED = "FAILED t.py::test_sum - assert 1 == 2\n"


def first(*step, **more):
    return read(Step(*step, **more)).failure.diagnostics[0]


def fingerprint(output, command="./run"):
    return read(Step(command, output, 1)).failure.fingerprint


@pytest.mark.parametrize(
    "step",
    [
        Step("cat crash.log", TRACEBACK, 0),
        Step("tail -n 4 crash.log", TRACEBACK),
        Step("cat old.log", "cat: a.txt: No such file or directory\nnext\n"),
        Step("docker logs web", "Error: no database\n", 0),
        Step("git log -1", "error: handle a missing cart\n", 0),
        Step("grep -rn Oops src", "", 1),
        Step("./run | grep Oops", "", 1),
        Step("diff a b", "< error: a\n> error: b\n", 1),
        Step("./run; test -f out", "wrote nothing\n", 1),
        Step("view crash.log", TRACEBACK, tool="read"),
        Step("view one.log", "Error: no database\n", tool="read"),
        Step("fetch", f"How to mend it\n{TRACEBACK}", tool="other"),
        Step("edit a.py", "Error: anything at all", 0, "edit"),
        Step("edit errors.py", f"The file errors.py has been edited. A snippet:\n{TRACEBACK}", tool="edit"),
        Step("pytest -s", f"{TRACEBACK}3 passed in 0.1s\n"),
        Step("./ci status", "build  pending\n", 8),
        Step("python a.py", f"Error processing line 1 of a.pth:\n\n{textwrap.indent(TRACEBACK, '  ')}\n{IGNORED}", 0),
        Step("python b.py", f"Exception ignored in: <function Pool.__del__>\n{TRACEBACK}"),
        Step("./sync", "Error: busy, retrying\nsynced 4 rows\n"),
        Step("./sync", "ERROR row 3 has no id\nimport complete\n"),
        Step("./check", "Expected error: no such user\n"),
        Step("./fit", "Mean squared error: 0.31\n"),
        Step("./show", "status: not found in cache\nerror: null\n"),
        Step("./show", "try:\n    load()\nexcept Exception:\n    error: str = 'cannot load'\n"),
        Step("cc a.c", "a.c:1:2: warning: cannot inline 'f'\n"),
        Step("curl -iL localhost/a", "HTTP/1.1 401 Unauthorized\n\nHTTP/1.1 200 OK\n"),
        Step("timeout 5 ./serve", "listening\n", 124),
    ],
    ids=lambda step: step.command,
)
def test_a_harmless_step_is_no_failure(step):
    assert read(step).failure is None


@pytest.mark.parametrize(
    ("step", "complete"),
    [
        (Step("tsc", "", 0), True),
        (Step("tsc", ""), True),
        (Step("tsc", "", 2), False),
        (Step("tsc", "", 0, unfinished=True), False),
        (Step("tsc &", "", 0), False),
        (Step("tsc", "", 137), False),
        (Step("tsc > /dev/null 2>&1", "", 0), True),
        (Step("tsc > /dev/null 2>&1; echo over", "over\n", 0), False),
        (Step("tsc | grep cart", "", 0), False),
        (Step("make | head -2", "one\ntwo\n", 0), False),
        (Step("make | head -3", "one\ntwo\n", 0), True),
        (Step("make", "one\n[... 90 bytes clipped ...]\ntwo\n"), False),
        (Step("pytest | tail -1", "3 passed in 0.1s\n", 0), True),
        (Step("pytest | tail -2", f"{RED}1 failed, 3 passed in 0.1s\n", 0), True),
        (Step("pytest | tail -2", f"{RED}2 failed, 3 passed in 0.1s\n", 0), False),
        (Step("pytest | tail -1", "2 failed, 3 passed in 0.1s\n", 0), False),
        (Step("pytest -x", f"{RED}1 failed in 0.1s\n", 1), False),
        (Step("pytest -x", "3 passed in 0.1s\n", 0), True),
        (Step("pytest -k nothing", "no tests ran in 0.1s\n"), False),
        (Step("./ci status", "build  pending\n", 0), False),
        (Step("python a.py", TRACEBACK, 1), True),
    ],
    ids=lambda value: getattr(value, "command", value),
)
def test_a_run_is_complete_only_if_what_is_absent_is_gone(step, complete):
    assert read(step).complete is complete


@pytest.mark.parametrize(("text", "benign"), [("Build succeeded", True), ("job queued", True), ("cart is odd", False)])
def test_only_plain_success_or_waiting_is_benign(text, benign):
    assert read(Step("", text)).benign is benign


@pytest.mark.parametrize(
    ("output", "exit_code"),
    [
        ("whatever the host says", 1),
        ("<tool_use_error>The old text was not found.</tool_use_error>", None),
        ("ERROR:\nThere are three places with that text", None),
        ('{"success": false, "error": "ambiguous"}', None),
        ("Could not find those lines in the file", None),
    ],
)
def test_a_failed_edit_is_known_by_its_path(output, exit_code):
    found = first("", output, exit_code, "edit", edits=(Edit("src/a.py"),))
    assert (found.kind, found.subject, found.nature) == ("edit:failed", "src/a.py", Nature.EDIT)


def test_a_failed_edit_takes_its_path_from_the_command_or_the_output():
    assert first("edit src/a.py", "no match", 1, "edit").subject == "src/a.py"
    assert first("", "Error: no match in 'src/a.py'.", None, "edit").subject == "src/a.py"


def test_an_edit_that_answers_with_test_results_is_read_as_those():
    assert first("patch a.py", f"Saved. Results:\n{RED}", None, "edit").test == "test_sum"


def test_a_failed_read_is_known_by_its_path():
    found = first("view src/a.py", "File does not exist.", None, "read")
    assert (found.kind, found.subject) == ("file:missing", "src/a.py")


def test_a_client_that_only_looks_can_still_fail():
    assert first("kubectl get pod web", 'Error from server (NotFound): pods "web" not found\n', 1).subject.count("web")


@pytest.mark.parametrize(
    ("status", "nature"),
    [(401, Nature.TRANSIENT), (429, Nature.TRANSIENT), (503, Nature.TRANSIENT), (404, Nature.OTHER)],
)
def test_a_request_is_known_by_its_status_and_service(status, nature):
    shown = first("curl -i localhost:8000/orders/17?t=5", f"HTTP/1.1 {status} No\n", 0)
    raised = first("./run", f"Error: GET http://localhost:9000/orders/4 failed: {status}\n    at f (a.js:1:2)\n", 1)
    assert (shown.kind, shown.subject, shown.nature) == (f"http:{status}", "/orders/#", nature)
    assert diagnostic_key(raised) == diagnostic_key(shown)


def test_a_status_is_the_one_number_that_counts():
    assert fingerprint("error: upload got status 503") != fingerprint("error: upload got status 404")
    assert fingerprint("error: upload took 503 tries") == fingerprint("error: upload took 404 tries")


def test_temporary_paths_times_and_ids_do_not_count():
    line = "Error: job {} could not lock /tmp/{}/cart.db at {} after {}"
    one = line.format("9f1c22ab07", "tmpa8_x1k2q", "2031-01-02T03:04:05Z", "1.5s")
    assert fingerprint(one) == fingerprint(line.format("00be41d9c3", "run-77", "2032-11-12T13:14:15Z", "20ms"))
    assert fingerprint(one) != fingerprint(one.replace("cart", "user"))


def test_the_order_of_diagnostics_does_not_count_even_past_the_cap():
    lines = [f"a.c:1:2: error: unknown name 'v{number}'" for number in range(80)]
    forward, backward = (read(Step("cc", "\n".join(each), 1)).failure for each in (lines, lines[::-1]))
    assert forward.fingerprint == backward.fingerprint
    assert forward.fingerprint.startswith("v1:")
    assert set(forward.diagnostics) == set(backward.diagnostics)
    assert (len(forward.diagnostics), forward.total) == (50, 80)


def test_an_error_in_collecting_tests_comes_before_the_tests():
    assert first("pytest", "ERROR t.py\n1 error in 0.1s\n", 2).stage < Stage.TEST


def test_a_suite_that_jest_cannot_load_is_known_by_the_reason():
    report = "FAIL a.test.js\n  ● Test suite failed to run\n\n    Cannot find module 'zod' from 'a.test.js'\n"
    found = first("jest", report, 1)
    assert (found.subject, found.stage) == ("Cannot find module 'zod'", Stage.START)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("TypeError: add() missing 1 required argument", "TypeError: Cart.add() missing 1 required argument"),
        ("NameError: name 'os' is not defined", "NameError: name 'os' is not defined. Did you forget to import 'os'?"),
        ("UnboundLocalError: local variable 'n' referenced", "UnboundLocalError: cannot access local variable 'n'"),
    ],
)
def test_the_version_of_python_does_not_count(old, new):
    assert fingerprint(old) == fingerprint(new)


def test_grouping_by_kind_ignores_subjects():
    one, other = (read(Step("", text)).failure for text in (TRACEBACK, TRACEBACK.replace("sku", "id") + TRACEBACK))
    assert one.fingerprint != other.fingerprint
    assert by_kind(one).fingerprint == by_kind(other).fingerprint
    assert [each.subject for each in by_kind(other).diagnostics] == [""]


def test_any_text_has_a_fingerprint():
    assert fingerprint_anything("slow at 10:01:02, 40 s")[0] == fingerprint_anything("slow at 11:15:00, 7 s")[0]
    assert fingerprint_anything("word " * 99 + "left")[0] != fingerprint_anything("word " * 99 + "right")[0]
    assert fingerprint_anything("").kind == "general:text"


def test_an_error_in_the_middle_of_a_long_log_is_found_and_kept():
    filler = "compiled errors.c\n" * 20_000
    text = f"start\n{filler}{TRACEBACK}{filler}end\n"
    failure = read(Step("./run", text, 1)).failure
    kept = keep(text, failure, 4096)
    assert failure.fingerprint == fingerprint(TRACEBACK)
    assert kept.startswith("start\n") and kept.endswith("end\n") and "\nKeyError: 'sku'\n" in kept
    assert set(kept.splitlines()) - set(text.splitlines()) == {"[... clipped ...]"}


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text("aé한😀\n", max_size=200), st.integers(0, 600))
def test_what_is_kept_fits_its_limit(noise, limit):
    text = f"{noise}\n{TRACEBACK}{noise}"
    kept = keep(text, read(Step("", text)).failure, limit)
    assert len(kept.encode()) <= limit
    assert (kept == text) == (len(text.encode()) <= limit)


@pytest.mark.parametrize("output", ["t.py ...\n3 passed in 0.1s", "mode: release\nbuilt with 0 errors"])
def test_a_passing_command_loads_no_toolchain_and_no_fallback(output):
    code = (
        "import sys; from vlk.output.reader import read; from vlk.model import Step;"
        "read(Step('make', sys.argv[1], 0)); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", code, output], capture_output=True, text=True, check=True).stdout
    assert "output.reader" in loaded
    assert "output.toolchains." not in loaded and "output.general" not in loaded


def test_the_flags_that_a_usage_lists_are_no_complaints():
    usage = "\n\nFlags:\n      --no-label   Filter on missing label\n  -f, --fail       Exit if a check failed\n"
    complaints = ['invalid argument "all" for "--state" flag', 'invalid argument "x" for "--sort" flag']
    assert [first("./run", each + usage, 1).line for each in complaints] == complaints
