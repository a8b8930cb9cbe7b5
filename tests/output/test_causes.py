"""An error is its cause, and not its boilerplate.

`causes.jsonl` is the output of real tools. In each case `a` is one cause twice, `b` is another cause from the same
command, and `passing` is a pass.
"""

import json
from pathlib import Path

import pytest

from vlk.model import Step
from vlk.output.identity import diagnostic_key, is_boilerplate
from vlk.output.reader import fingerprint_anything, read

CASES = [json.loads(line) for line in Path(__file__).with_name("causes.jsonl").read_text("utf-8").splitlines()]
each_case = pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])


def reading(case, run):
    return read(Step(case["command"], run["output"], run["exit_code"]))


def piped(case, run):
    return read(Step(f"{case['command']} 2>&1 | tail -30", "\n".join(run["output"].splitlines()[-30:]), 0))


def found(output, command="./run"):
    return read(Step(command, output, 1)).failure.diagnostics


def keys(diagnostics):
    return {diagnostic_key(each) for each in diagnostics if not is_boilerplate(each)}


@each_case
def test_one_cause_has_one_key_and_shares_it_with_no_other(case):
    first, again, other = (keys(reading(case, run).failure.diagnostics) for run in (*case["a"], case["b"]))
    assert first == again
    assert first and other and first.isdisjoint(other)


@each_case
def test_the_headline_names_the_cause_even_behind_a_pipe(case):
    plain, hidden = reading(case, case["a"][0]).failure, piped(case, case["a"][0]).failure
    assert case["cause"] in plain.diagnostics[0].line
    assert hidden.fingerprint == plain.fingerprint


@pytest.mark.parametrize("case", [case for case in CASES if case["passing"]], ids=lambda case: case["name"])
def test_a_pass_is_recognised(case):
    passed = reading(case, case["passing"])
    assert passed.complete and passed.failure is None
    assert piped(case, case["passing"]).failure is None


@pytest.mark.parametrize(
    "closing",
    [
        "BUILD FAILED",
        "exit status 1",
        " ELIFECYCLE  Command failed with exit code 1.",
        "Error: Process completed with exit code 2.",
        "[lint] ERROR task failed",
        "husky - pre-commit script failed (code 1)",
        "error: failed to run custom build command for `till v0.1.0`",
        "Error: Deployment of shop failed. See above for details.",
        "Something went wrong, giving up.",
        "Die Installation wurde abgebrochen.",
        "构建失败，请查看日志",
        "ビルドに失敗しました。",
        "建置失敗，耗時 4 秒",
        "Completed with 1 error and 0 warnings",
        "[ERROR] Found 2 errors",
        "Error: till exit status: 0x00000001",
    ],
)
def test_a_closing_line_is_a_failure_but_never_a_cause(closing):
    assert all(map(is_boilerplate, found(closing)))
    assert all(map(is_boilerplate, fingerprint_anything(closing).diagnostics))
    assert read(Step("./run | tail", closing, 0)).failure
    assert [each.line for each in found(f"the till has two owners\n{closing}")] == ["the till has two owners"]


@pytest.mark.parametrize(
    "line",
    [
        "Build failed: no space left on device",
        "error: password authentication failed",
        "encoder exited with code 1: unknown codec name",
        "error: Script not found 'lint'",
        "AssertionError: expected exit code 0",
    ],
)
def test_a_line_that_gives_a_reason_is_no_boilerplate(line):
    assert not any(map(is_boilerplate, found(line)))


@pytest.mark.parametrize(
    "template",
    [
        "error: {}\nerror: the till went home early",
        "Error: could not open the shop\nError: {}",
        "{}\nerror: shop 'north' stays shut",
        "error: could not open the shop 'north'\n  {}",
        "error: the shop stays shut\nReason: {}",
        "Error: \n   0: cannot open the shop\n   1: {}",
        "a.src:1:1: error: {}\nerror: shop 'north' stays shut",
        "error:\n    while opening 'shop'\n\n    error: {}",
        "till: error: reading 'shop.conf':\n {}",
        "[error] Naming: shop.src:3:1\n[error] 3 | open(it)\n[error]   | ^^^^\n[error]   | {}",
        "error E2019: {}\nerror E1120: 1 loose ends",
    ],
)
def test_a_heading_or_closing_line_in_unknown_words_matches_nothing_by_itself(template):
    one, other = (found(template.format(cause)) for cause in ("key 'north' is missing", "the safe does not exist"))
    assert keys(one).isdisjoint(keys(other))
    assert "key 'north'" in one[0].line


@pytest.mark.parametrize(
    "template",
    [
        "till: {}: haipo kabisa\ntill: inaondoka kwa makosa ya awali",
        "Safu '{}' haipo kabisa\nKazi imesitishwa.",
        "! Undefined control sequence.\nl.4 \\{}",
        "WARNING - no page links to {}\nStopped on 1 warnings in strict mode",
    ],
)
def test_last_words_that_name_nothing_take_the_name_from_nearby(template):
    one, other = (found(template.format(name)) for name in ("prices.csv", "taxes.csv"))
    assert keys(one).isdisjoint(keys(other))
    assert "prices" in one[0].line


def test_one_message_about_several_things_is_several_diagnostics():
    assert len(found("error: no price for 'tea'\nerror: no price for 'jam'")) == 2


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("error: no answer from the till (in {})", "412 ms", "2.08 sec"),
        ("error: no answer from the till after {}", "1 attempt", "3 attempts"),
        ("error: pod web-{} was evicted", "7d9f8b6c5d-x2k4p", "5c6b7d8f9b-qwrtz"),
        ("error: cannot write /tmp/till-build-{}", "k2v_9qmd", "u7hh0zra"),
        ("error: the till refused, ticket_id={}", "op-x7fkq", "op-4ttzm"),
    ],
)
def test_noise_does_not_split_a_cause(template, one, other):
    assert keys(found(template.format(one))) == keys(found(template.format(other)))


def test_a_cause_at_the_end_of_a_long_message_counts():
    opening = "error: " + "while opening the till: " * 12
    assert keys(found(f"{opening}no key")) != keys(found(f"{opening}no coins"))


@pytest.mark.parametrize(
    ("output", "path"),
    [
        ("error: unknown field\n  --> conf/till.toml:3:1", "conf/till.toml"),
        ('Error: Unsupported argument\n\n  on main.tf line 3, in resource "a" "b":', "main.tf"),
        ("src/till.js\n  3:1  error  'a' is not defined  no-undef", "src/till.js"),
        ("Error: template: chart/till.yaml:9:20: bad value", "chart/till.yaml"),
        ("till.c:2:1: Fehler: »weigh« nicht deklariert", "till.c"),
        (
            'Traceback (most recent call last):\n  File "till.py", line 1, in <module>\n    load()\n'
            '  File "/usr/lib/python3.11/json/decoder.py", line 9, in load\n    raise error\nValueError: no value',
            "till.py",
        ),
    ],
)
def test_the_blamed_file_is_known(output, path):
    assert found(output)[0].path == path


@pytest.mark.parametrize(
    "output",
    [
        "-- Looking for strlcpy - Failed\n-- Generating done\n-- Files have been written to: build",
        "Waiting for the lock...\nchanged 2 rows",
        "$ lint --error-on-warnings\nChecked 9 files.",
        "[ FAIL 0 | WARN 0 | SKIP 0 | PASS 1 ]",
        "部署完成，失败 0 项",
        "Completed with 0 errors and 2 warnings",
        "Klart\nfel: 0",
        "Bestanden: 4\nFout: geen",
        "job: succeeded=1, failed=9\n" + "PASS a.test.js\n" * 6 + "Tests: 6 passed, 6 total",
    ],
)
def test_a_pass_may_speak_of_failure(output):
    for command in ("./run", "./run | tail -30"):
        passed = read(Step(command, output, 0))
        assert passed.complete and passed.failure is None


def test_a_command_that_the_host_stopped_at_its_limit_is_known_by_its_check():
    (late,) = read(Step("cargo test | tail", "Finished in 2s\n", unfinished=True, timed_out=True)).failure.diagnostics
    assert (late.kind, late.subject) == ("shell:timeout", "cargo test")
    assert read(Step("sleep 900", "", unfinished=True, timed_out=True)).failure is None


@pytest.mark.parametrize(
    ("template", "one", "other"),
    [
        ("package shop\n\timports shop/tax from {}: import cycle not allowed", "till.go", "cart.go"),
        (
            "a.tsx:{0}:2 lint/a/useDeps ━━━━\n  ! This hook needs less: {0}\n  × Some warnings were emitted",
            "7",
            "9",
        ),
        ("The paths are ignored:\nbuild\nhint: Use -f to add them.\nInstalled {} hooks", "the", "all"),
    ],
)
def test_what_is_only_around_the_cause_does_not_count(template, one, other):
    assert keys(found(template.format(one))) == keys(found(template.format(other))) != set()


def test_a_file_that_is_too_large_to_read_is_one_failure_in_any_words():
    def refused(path, words):
        return keys(read(Step(f"Read {path}", words, 1, "read")).failure.diagnostics)

    by_size, by_tokens = "The file (3MB) is too large", "File content (9000 tokens) exceeds maximum allowed tokens"
    assert refused("a.log", by_size) == refused("a.log", by_tokens) != refused("b.log", by_size)
