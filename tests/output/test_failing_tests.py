"""Which test failed, where it lives, and at which assertion."""

import pytest

from vlk.model import Step
from vlk.output.identity import diagnostic_key, has_advanced, is_same
from vlk.output.reader import read

# Each has a place for the test's home, the call that it checks, and the values that it wanted and got.
REPORTS = {
    "pytest": "____ test_sums ____\n\n    def test_sums():\n>       assert {call}() == {want}\n"
    "E       assert {got} == {want}\n\ntests/test_{home}.py:3: AssertionError\n=== short test summary info ===\n"
    "FAILED tests/test_{home}.py::test_sums - assert {got} == {want}\n",
    "pytest, summary alone": "FAILED tests/test_{home}.py::test_sums - assert {got} == {want}\n",
    "unittest": "FAIL: test_sums_up (tests.test_{home}.T.test_sums_up)\n-----\nTraceback (most recent call last):\n"
    '  File "tests/test_{home}.py", line 3, in test_sums_up\n    self.assertEqual({call}(), {want})\n'
    "AssertionError: {got} != {want}\n",
    "go": "--- FAIL: TestSums (0.00s)\n    a_test.go:9: {call}() = {got}, want {want}\nFAIL\nFAIL\tshop/{home}\t0.1s\n",
    "go -v": "=== RUN   TestSums\n    a_test.go:9: got {got}, want {want}\n--- FAIL: TestSums (0.00s)\n"
    "FAIL\tshop/{home}\t0.1s\n",
    "cargo": "test {home}::tests::sums_up ... FAILED\n\n---- {home}::tests::sums_up stdout ----\n\n"
    "thread '{home}::tests::sums_up' panicked at src/{home}.rs:9:5:\nassertion `left == right` failed\n"
    "  left: {got}\n right: {want}\n",
    "jest": "FAIL src/{home}.test.js\n  ● sums\n\n    expect(received).toBe(expected)\n\n    Expected: {want}\n"
    "    Received: {got}\n\n    > 3 |   expect({call}()).toBe({want});\n        |   ^\n",
    "vitest": " FAIL  src/{home}.test.ts > sums\nAssertionError: expected {got} to be {want}\n"
    " ❯ src/{home}.test.ts:3:9\n      3|   expect({call}()).toBe({want});\n       |         ^\n",
    "bun": "src/{home}.test.ts:\n3 |   expect({call}()).toBe({want});\n          ^\n"
    "error: expect(received).toBe(expected)\n\nExpected: {want}\nReceived: {got}\n\n(fail) sums [0.4ms]\n",
    "surefire": "[ERROR] shop.{home}Test.sumsUp -- Time elapsed: 0.1 s <<< FAILURE!\n"
    "org.opentest4j.AssertionFailedError: expected: <{want}> but was: <{got}>\n",
    "dotnet": "  Failed Shop.{home}Tests.Sums [12 ms]\n  Error Message:\n   Assert.Equal() Failure: Values differ\n"
    "Expected: {want}\nActual:   {got}\n",
    "dotnet, terminal logger": "    /src/{home}Tests.cs(9): error TESTERROR: \n"
    "      Shop.{home}Tests.Sums (4ms): Error Message: Expected {want} but got {got}\n",
    "XCTest on Linux": "Test Case '{home}Tests.testSums' started at 2031-04-05 06:07:08.101\n/src/{home}Tests.swift:9: "
    'error: {home}Tests.testSums : XCTAssertEqual failed: ("{got}") is not equal to ("{want}") -\n'
    "Test Case '{home}Tests.testSums' failed (0.002 seconds)\n",
    "XCTest on macOS": "Test Case '-[Shop.{home}Tests testSums]' started.\n/src/{home}Tests.swift:9: error: "
    '-[Shop.{home}Tests testSums] : XCTAssertEqual failed: ("{got}") is not equal to ("{want}")\n'
    "Test Case '-[Shop.{home}Tests testSums]' failed (0.002 seconds).\n",
    "Swift Testing": "✘ Test sums() recorded an issue at {home}Tests.swift:9:5: "
    "Expectation failed: ({call}() → {got}) == {want}\n✘ Test sums() failed after 0.001 seconds with 1 issue.\n",
    "testthat": "Failure ('test-{home}.R:3'): it sums\n{call}() not equal to {want}.\n[1] {got} - {want} == -1\n",
    "RSpec": "  1) Till sums\n     Failure/Error: expect({call}).to eq {want}\n\n"
    "rspec ./spec/{home}_spec.rb:3 # Till sums\n",
}


def report(runner, home="cart", call="total", want=90, got=100):
    return REPORTS[runner].format(home=home, call=call, want=want, got=got)


def found(output):
    return read(Step("./check", output, 1)).failure.diagnostics


@pytest.mark.parametrize("runner", REPORTS)
def test_tests_of_one_name_in_two_files_are_two(runner):
    (cart,), (stock,) = found(report(runner)), found(report(runner, home="stock"))
    assert cart.test == stock.test and not is_same(cart, stock)
    together = found(report(runner) + report(runner, home="stock"))
    assert list(map(diagnostic_key, together)) == [diagnostic_key(cart), diagnostic_key(stock)]
    assert [each.detail for each in together] == [cart.detail, stock.detail]


@pytest.mark.parametrize("runner", REPORTS)
def test_another_assertion_is_an_advance_and_another_actual_value_is_not(runner):
    (first,), (again,) = found(report(runner)), found("\n\n" + report(runner, got=95))
    (later,) = found(report(runner, call="tax", want=18))
    assert diagnostic_key(first) == diagnostic_key(again) == diagnostic_key(later)
    assert has_advanced(first.detail, later.detail)
    assert not has_advanced(first.detail, again.detail)


def test_a_filter_that_hides_the_source_or_the_home_changes_nothing():
    (whole,), (summary,) = found(report("pytest")), found(report("pytest, summary alone"))
    assert not has_advanced(whole.detail, summary.detail)
    (whole,), (cut,) = found(report("go")), found("--- FAIL: TestSums (0.00s)\n")
    assert is_same(whole, cut) and not has_advanced(whole.detail, cut.detail)


@pytest.mark.parametrize(
    ("runner", "path"),
    [
        ("go", "a_test.go"),
        ("cargo", "src/cart.rs"),
        ("unittest", "tests/test_cart.py"),
        ("bun", "src/cart.test.ts"),
        ("XCTest on macOS", "/src/cartTests.swift"),
        ("testthat", "test-cart.R"),
    ],
)
def test_the_blamed_file_is_known(runner, path):
    assert found(report(runner))[0].path == path
