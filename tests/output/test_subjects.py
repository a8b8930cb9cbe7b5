"""What tells two failures apart, what does not, and what a run proves."""

import pytest

from vlk.model import Nature, Step
from vlk.output.reader import fingerprint_anything, read

RED = "FAILED t.py::test_sum - assert 1 == 2\n"


def traceback(error):
    return f'Traceback (most recent call last):\n  File "a.py", line 3, in load\n    run()\n{error}\n'


def failure(output, command="./run"):
    return read(Step(command, output, 1)).failure


def subjects(output, command="./run"):
    return [each.subject for each in failure(output, command).diagnostics]


@pytest.mark.parametrize(
    "template",
    [
        traceback("KeyError: 'key_{}'"),
        traceback("KeyError: 'key_{:x}_name'"),
        traceback("KeyError: 'shard-{}'"),
        traceback("ModuleNotFoundError: No module named 'mod_{}'"),
        "error[E0425]: cannot find value `item_{}` in this scope\n --> src/a.rs:1:1",
        "error: migration {:04}_users is not applied",
        "FAILED t.py::test_round[a-long-name-of-case-{}] - assert 1 == 2",
    ],
)
def test_the_digits_of_a_name_are_part_of_the_subject(template):
    assert len({failure(template.format(number)).fingerprint for number in range(1000)}) == 1000


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("KeyError: '{}'", "template_name", "template_path"),
        ("KeyError: '{}'", "tmp_results", "tmp_folders"),
        ("error: no route for /{}/17", "orders", "users"),
        ("{} failed: expected 3 got 4", "test_login", "test_logout"),
        ("FAILED t.py::{}::test_init", "TestQueue", "TestStack"),
        ("FAIL: test_init (t.{}.test_init)", "QueueTest", "StackTest"),
        ("TypeError: {}.__init__() takes 1 positional argument but 2 were given", "Cart", "User"),
        ("a.ts(1,1): error TS2554: Expected 2 arguments, but got {}.", "1", "3"),
    ],
)
def test_another_name_is_another_failure(template, one, other):
    assert subjects(template.format(one)) != subjects(template.format(other))


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("error: cannot lock order_{}", "48213377", "90012"),
        ("error: upload was refused (request {})", "8f3a", "abcf"),
        ("error: upload was refused, request_id={}", "req_12", "req_977"),
        ("error: cannot lock {}", "tmpuvse7409", "tmp.HKQ2ecdcL7"),
        ("error: no module '/{}/db.ts'.", "home/dev", "srv/ci"),
        ("error: cannot resolve 'zod' from '{}'", "cart.js", "till.js"),
        ("FAILED t.py::test_show[<Cart at {}>]", "0x7f99248", "0x7fd59b5"),
        ("FAIL: test_init ({})", "old.QueueTest", "new.QueueTest.test_init"),
        ("test {}::tests::rounds_half_up ... FAILED", "money", "prices"),
        ("FieldError: Cannot resolve keyword 'nme' into field. Choices are: {}", "id", "id, name"),
    ],
)
def test_an_id_or_a_place_is_no_part_of_the_subject(template, one, other):
    assert subjects(template.format(one)) == subjects(template.format(other))


@pytest.mark.parametrize(
    ("text", "nature"),
    [
        ("requests.exceptions.HTTPError: 429 Client Error: Slow for url: http://api.test/v1", Nature.TRANSIENT),
        ("requests.exceptions.HTTPError: 503 Server Error: Busy for url: http://api.test/v1", Nature.TRANSIENT),
        ("httpx.HTTPStatusError: Server error '502 Oops' for url 'http://api.test/v1'", Nature.TRANSIENT),
        ("HTTP 503 Service Unavailable", Nature.TRANSIENT),
        ("Error 429: rate limit exceeded", Nature.TRANSIENT),
        ("Request failed with status code 502", Nature.TRANSIENT),
        ("connection timed out at 12:00:01 (request 8f3a...)", Nature.TRANSIENT),
        ("GET /orders returned 404", Nature.OTHER),
        ("TypeError: Cannot read properties of undefined (reading 'x')", Nature.CRASH),
        ("panic: runtime error: index out of range [3] with length 1", Nature.CRASH),
        ("AssertionError: expected status 200, got status 500", Nature.CRASH),
        ("test foo ... FAILED", Nature.TEST),
    ],
)
def test_a_bare_line_is_read_without_its_command_or_exit_code(text, nature):
    assert [each.nature for each in read(Step("", text)).failure.diagnostics] == [nature]


@pytest.mark.parametrize("text", ["HTTP 200 OK", "Processed 503 rows", "added a rate limit", "set timeout to 30s"])
def test_a_bare_line_about_requests_may_be_harmless(text):
    assert read(Step("", text)).failure is None


def test_text_that_no_rule_reads_can_still_be_a_passing_fault():
    assert fingerprint_anything("the proxy timed out\nso I stopped").diagnostics[0].nature is Nature.TRANSIENT


def test_a_verdict_alone_is_known_by_its_command_and_quotes_the_count():
    output = "2 failed, 3 passed in 0.1s\nERROR conda.cli.main_run:execute(1): `conda run pytest` failed.\n"
    assert failure(output, "pytest a.py").diagnostics[0].line == "2 failed, 3 passed in 0.1s"
    assert failure(output, "pytest a.py").fingerprint == failure(output, "pytest -q a.py | tail -2").fingerprint
    assert failure(output, "pytest a.py").fingerprint != failure(output, "pytest b.py").fingerprint


def test_a_traceback_that_was_logged_and_survived_is_not_the_failure():
    survived = "WARNING cache is cold\n" + traceback("KeyError: 'warm'")
    assert subjects(survived + traceback("ValueError: no till")) == ["no till"]
    assert read(Step("./run", f"{survived}import finished\n")).failure is None
    assert subjects(survived) == ["'warm'"]


def test_a_compiler_error_counts_before_pytest_starts_but_not_inside_its_report():
    error, start = "a.py:1: error: Bad type  [misc]\n", "=== test session starts ===\n"
    assert subjects(f"{error}{start}=== 1 passed in 0.1s ===\n") == ["Bad type"]
    assert read(Step("pytest -s", f"{start}{error}=== 1 passed in 0.1s ===\n")).failure is None


@pytest.mark.parametrize(
    "step",
    [
        Step("python check.py", "Checking the total...\nFAIL\n", 0),
        Step("./validate", "Schema errors were met.\n  a.json: 'name' is a property that we need\n"),
        Step("pytest", f"{RED}6 failed in 0.1s\n", 1),
        Step("pytest", "".join(f"FAILED t.py::test_{n}\n" for n in range(60)) + "60 failed in 0.1s\n", 1),
        Step("go test", "--- FAIL: TestFill (0.00s)\npanic: assignment to entry in nil map\n", 1),
        Step("./run", "the till is not open\n", 1),
    ],
    ids=["own verdict", "unknown tool", "most are out of view", "past the cap", "the runner died", "a guess"],
)
def test_a_run_that_may_hide_a_failure_proves_no_fix(step):
    assert not read(step).complete


@pytest.mark.parametrize(
    "output",
    [
        "FAILED t.py::test_sum - KeyE...\n",
        "E   KeyError: 'a'\n\nt.py:3: KeyError\nFAILED t.py::test_sum\n",
        "t.py:2: ValueError\n\nt.py:3: KeyError\nFAILED t.py::test_sum - K...\n",
    ],
)
def test_the_exception_of_a_test_is_found_when_its_summary_is_cut_short(output):
    assert failure(output).fingerprint == failure("FAILED t.py::test_sum - KeyError: 'a'\n").fingerprint


def test_errors_printed_one_to_a_line_go_to_the_tests_in_order():
    output = (
        "=== FAILURES ===\nt.py:3: KeyError: 'a'\nt.py:6: assert 1 == 2\nFAILED t.py::test_a\nFAILED t.py::test_b\n"
    )
    assert [each.kind for each in failure(output).diagnostics] == ["test:KeyError", "test:failed"]


def test_a_logged_error_counts_when_an_assertion_only_notices_it():
    logged = "ERROR in app: Exception on /\n" + traceback("KeyError: 'sku'")
    assert "'sku'" in subjects(logged + traceback("AssertionError"))


def test_an_error_body_is_a_failure_from_a_server_but_not_from_a_file():
    body = '{"status": 404, "error": "Not Found"}\n'
    assert read(Step("curl -s http://localhost/a.json", body, 0)).failure.diagnostics[0].kind == "http:404"
    assert read(Step("python show.py reply.json", body, 0)).failure is None


def test_a_bare_status_is_a_failure_only_when_curl_was_asked_for_it():
    asked = "curl -s -o /dev/null -w '%{http_code}' http://localhost/stock"
    assert subjects("503", asked) == subjects("HTTP/1.1 503 Busy", "curl -i http://localhost/stock") == ["/stock"]
    assert read(Step(asked, "200", 0)).failure is None
    assert read(Step("./count", "503", 0)).failure is None


def test_a_program_that_says_why_it_aborts_is_known_by_its_words():
    assert "double free" in read(Step("./app", "free(): double free detected\n", 134)).failure.diagnostics[0].subject
    assert read(Step("./app", "step 3\n", 134)).failure.diagnostics[0].kind == "signal:SIGABRT"


@pytest.mark.parametrize(
    "line",
    ["[main 8c7624a] error: no file", "HEAD is now at 8c7624a error: no file", "mkdir: created directory 'errors'"],
)
def test_a_commit_subject_or_a_name_that_a_tool_repeats_is_no_failure(line):
    assert read(Step("./release", f"{line}\n")).failure is None
