"""Output of real tools, run on small broken programs. The groups in these files are model-labelled."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.fingerprints import OWN_CORPORA, fingerprint, load, output_alone, score
from vlk.model import Nature, Stage, Step
from vlk.output.reader import read

FAMILIES = load(Path(__file__).with_name("families.jsonl"))
TOOLCHAINS, FAULTS = map(load, OWN_CORPORA)
FAILURES = [step for group, step in FAMILIES + TOOLCHAINS + FAULTS if group and step.output and fingerprint(step)]

EXPECTED = {
    "pytest/mixed": {"test:KeyError": "TestA > test_key", "test:failed": "test_word[a b]"},
    "pytest/syntax": {"python:SyntaxError": "def test_a("},
    "pytest/import": {"python:ModuleNotFoundError": "No module named 'ledgerlib'"},
    "unittest/error": {"test:ValueError": "T > test_parse"},
    "python/group": {"python:KeyError": "'a'", "python:ValueError": "bad unit"},
    "python/cause": {"python:KeyError": "'rate'"},
    "mypy/argument": {
        "mypy:error": "Argument # to 'charge' has incompatible type 'str'; expected 'dict[str, list[int]]'"
    },
    "ruff/name": {"lint:F821": "Undefined name 'total'"},
    "rustc/two": {
        "rust:E0308": "mismatched types: expected 'u8', found '&str'",
        "rust:E0599": "no method named 'nope' found for struct 'Vec<{integer}>' in the current scope",
    },
    "rustc/borrow": {"rust:E0382": "use of moved value: 'v'"},
    "rustc/test": {"test:failed": "totals"},
    "go/test": {"test:failed": "TestSum/empty"},
    "go/nil": {"go:panic": "runtime error: invalid memory address or nil pointer dereference in weigh"},
    "gcc/name": {"c:error": "'total' undeclared"},
    "gcc/link": {"link:undefined": "weigh"},
    "gcc/signal": {"signal:SIGSEGV": ""},
    "java/symbol": {"java:error": "cannot find symbol: variable total"},
    "java/cause": {"java:IllegalStateException": "till is closed"},
    "node/cause": {"node:RangeError": "till is closed"},
    "node/module": {"node:Error": "Cannot find package 'ledgerlib'"},
    "node/test": {"test:failed": "sums"},
    "npm/script": {"npm:error": "Missing script: 'deploy'"},
    "make/rule": {"make:error": "No rule to make target 'prices.csv'"},
    "sqlite/table": {"sql:error": "no such table: refunds"},
    "shell/command": {"shell:not-found": "frobnicate"},
    "shell/file": {"file:missing": "docs/a.md"},
}

# Groups that the reader gets wrong. A rule that mends one should take it off the list.
KNOWN_MISSES = {
    "perl/die-port": "behind `| tail`, a `die` with no troubled word reads like a `warn`",
    "perl/die-user": "the same",
    "shellcheck/unset-total_due": "behind `| tail`, nothing shows that the warning failed the run",
    "git/ref-release": "behind `| tail`, the message has no troubled word",
    "gpg/key-discount": "only the command names the key",
    "gpg/key-region": "the same",
    "bats/fail-sums": "two runners have a test of one name",
    "bats/fail-rounds": "the same",
    "prove/fail-sums": "the same",
    "prove/fail-rounds": "the same",
    "black/parse-pay": "only the quoted source differs",
    "black/parse-owe": "the same",
    "stylelint/prop-widht": "each format puts the rule's name in another way",
    "tsc/argc-charge": "the plain format does not name the function that was called",
    "tsc/argc-refund": "the same",
    "unittest/tail-rows": "a one-word name needs its class, which `| tail` cut off",
}


@pytest.mark.parametrize(("group", "step"), FAMILIES, ids=[group for group, _ in FAMILIES])
def test_every_format_of_a_failure_gives_its_kinds_and_subjects(group, step):
    assert {each.kind: each.subject for each in read(step).failure.diagnostics} == EXPECTED[group]


@pytest.mark.parametrize(
    ("group", "nature", "stage"),
    [
        ("pytest/mixed", Nature.TEST, Stage.TEST),
        ("pytest/syntax", Nature.BUILD, Stage.PARSE),
        ("pytest/import", Nature.SETUP, Stage.START),
        ("shell/command", Nature.SETUP, Stage.START),
        ("rustc/two", Nature.BUILD, Stage.BUILD),
        ("go/nil", Nature.CRASH, Stage.RUN),
    ],
)
def test_a_diagnostic_says_what_sort_of_trouble_it_is(group, nature, stage):
    found = [each for name, step in FAMILIES if name == group for each in read(step).failure.diagnostics]
    assert {(each.nature, each.stage) for each in found} == {(nature, stage)}


def test_a_test_run_is_counted_and_its_tests_are_named():
    for reading in (read(step) for group, step in FAMILIES if group == "pytest/mixed"):
        assert (reading.failure.total, reading.passing, reading.complete) == (2, True, True)
        assert {(each.test, each.path) for each in reading.failure.diagnostics} == {
            ("test_key", "test_a.py"),
            ("test_word", "test_a.py"),
        }


@pytest.mark.parametrize("method", [fingerprint, output_alone])
def test_tools_without_a_family_are_grouped_well_and_raise_no_false_alarm(method):
    _, _, f1, false_failures = score(TOOLCHAINS, method)
    assert f1 >= 0.95
    assert false_failures == 0


@pytest.mark.parametrize("method", [fingerprint, output_alone])
def test_harmless_output_that_speaks_of_errors_is_no_failure(method):
    assert [step for group, step in FAULTS if not group and method(step._replace(exit_code=None))] == []


def misses(cases):
    judged = {(group, fingerprint(step)) for group, step in cases if group}
    return {a for a, x in judged for b, y in judged if not x or (y and (a == b) != (x == y)) or (a == b and not y)}


def test_the_known_misses_are_all_the_misses():
    assert misses(TOOLCHAINS) | misses(FAULTS) == set(KNOWN_MISSES)


def each_line(change):
    return lambda text: "".join(f"{change(line)}\n" for line in text.split("\n")[:-1])


NOISES = {
    "colour": each_line(lambda line: "\x1b[1;31m" + line.replace(":", "\x1b[0m:") + "\x1b[K"),
    "progress": each_line(lambda line: f"[=>   ] 12%\r[===> ] 80%\r{line}"),
    "container": each_line(lambda line: f"web-1  | {line}"),
    "timestamps": each_line(lambda line: f"2031-04-05T06:07:08.1234567Z {line}"),
    "windows": lambda text: text.replace("/home/dev/ledger/", "C:\\Users\\dev\\ledger\\"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "clipped": lambda text: f"fetched 3 files\n[... 9120 bytes clipped ...]\n{text}",
}


@pytest.mark.parametrize("noise", NOISES)
def test_noise_changes_no_fingerprint(noise):
    changed = [s for s in FAILURES if fingerprint(s._replace(output=NOISES[noise](s.output))) != fingerprint(s)]
    assert changed == []


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(FAILURES), st.sets(st.sampled_from(["colour", "container", "timestamps", "windows", "crlf"])))
def test_noises_together_change_no_fingerprint(step, chosen):
    output = step.output
    for name, noise in NOISES.items():
        output = noise(output) if name in chosen else output
    assert fingerprint(step._replace(output=output)) == fingerprint(step)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(st.sampled_from(FAILURES), st.integers(0, 900), st.integers(0, 400), st.text(max_size=4))),
    st.sampled_from([None, 0, 1, 124]),
    st.sampled_from(["shell", "edit", "read", "other"]),
)
def test_any_scraps_of_output_can_be_read(scraps, exit_code, tool):
    output = "".join(step.output[start : start + length] + glue for step, start, length, glue in scraps)
    failure = read(Step("run", output, exit_code, tool)).failure
    if failure:
        assert failure.total >= len(failure.diagnostics) > 0
        assert all(len(each.subject) <= 200 and len(each.line) <= 200 for each in failure.diagnostics)
