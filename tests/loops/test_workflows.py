"""Healthy ways of working raise no notice and teach no false fix, and hide no real loop."""

import pytest

from tests.agent import key_error


def statements(agent):
    return [fix["statement"] for fix in agent.fixes() if fix["holds"]]


def crash_in(agent, name):
    agent.run("python app.py", key_error().replace("app.py", name), 1)


def test_mending_one_file_after_another_is_no_loop(agent):
    for name in ("cart.py", "tax.py", "api/orders.py", "mail.py"):
        crash_in(agent, name)
        agent.edit(name)
    assert not agent.notices


@pytest.mark.parametrize(
    "rounds",
    [
        [("a.py", "app.py"), ("b.py", "app.py"), ("c.py", "app.py")],
        [("a.py", "a.py"), ("b.py", "b.py"), ("a.py", "a.py"), ("b.py", "b.py")],
        [("try1.py", "try2.py"), ("try2.py", "try3.py"), ("try3.py", "try4.py")],
    ],
    ids=["edits elsewhere", "back to a mended file", "a new script each time"],
)
def test_a_failure_that_merely_changes_files_is_still_a_loop(agent, rounds):
    for blamed, edited in rounds:
        crash_in(agent, blamed)
        agent.edit(edited)
    assert len(agent.notices) == 1


@pytest.mark.parametrize(
    "command", ["git checkout -q HEAD~3", "git checkout v1.2", "git switch origin/main", "git bisect bad"]
)
def test_trying_other_revisions_is_no_loop_and_no_fix(agent, command):
    for _ in range(4):
        agent.pytest("test_total")
        agent.run(command)
    agent.pytest()
    assert (agent.notices, agent.fixes()) == ([], [])


def test_proving_a_fix_by_stashing_it_teaches_no_second_one(agent):
    agent.run("git stash")
    agent.pytest("test_total")
    agent.run("git stash pop")
    agent.pytest()
    assert not agent.fixes()


def test_branches_stashes_scratch_files_and_undone_edits_are_no_part_of_a_fix(agent):
    agent.crash()
    agent.run("git checkout -b mend-price")
    agent.edit("probe.py")
    agent.edit("tax.py", "+print(rate)")
    agent.edit("app.py")
    agent.edit("tax.py", "-print(rate)")
    for command in ("rm -f probe.py", "git stash", "git stash pop"):
        agent.run(command)
    agent.succeed()
    assert statements(agent) == ["It went away after an edit to app.py."]


@pytest.mark.parametrize(
    "command", ["git checkout app.py", "git -C . stash", "git stash -u", "git pull", "git reset --hard"]
)
def test_a_stash_or_a_checkout_is_no_fix(agent, command):
    agent.edit()
    agent.crash()
    agent.run(command)
    assert (agent.succeed().resolved, agent.fixes()) == (1, [])


@pytest.mark.parametrize("command", ["git checkout app.py", "git restore .", "git reset --hard"])
def test_throwing_an_attempt_away_does_not_make_its_test_background(agent, command):
    agent.pytest("test_total")
    agent.run(command)
    for _ in range(3):
        agent.pytest("test_total")
        agent.edit()
    assert len(agent.notices) == 1


def test_clearing_up_after_a_wide_change_is_no_loop_for_an_older_failure(agent):
    broken = [f"test_{name}" for name in ("cart", "tax", "mail", "stock")]
    agent.pytest("test_total")
    for left in range(4, 0, -1):
        agent.edit()
        agent.pytest("test_total", *broken[:left])
    assert not agent.notices


@pytest.mark.parametrize(
    ("own", "usual", "lifts"),
    [
        ("pytest -k total -x", "pytest", True),
        ("pytest -m slow", "pytest", False),
        ("cargo test -- --ignored", "cargo test", False),
        ("go test -run Total", "go test", True),
        ("go test ./...", "go test", False),
    ],
)
def test_a_suite_speaks_only_for_runs_that_pick_some_of_its_tests(agent, own, usual, lifts):
    for _ in range(3):
        agent.pytest("test_total", command=own)
    agent.edit()
    agent.pytest(command=usual)
    assert (bool(agent.anchors()), bool(agent.fixes())) == (not lifts, lifts)


@pytest.mark.parametrize("installs", [False, True])
def test_a_new_test_that_does_not_build_yet_teaches_no_fix_unless_it_took_a_command(agent, installs):
    agent.edit("cart_test.go", "+func TestAdd(t *testing.T) {\n+\tAdd(1, 2)")
    agent.run("go vet ./...", "# shop\n./cart_test.go:4:2: undefined: Add\n", 1)
    agent.edit("cart.go", "+func Add(a, b int) {}")
    if installs:
        agent.run("go mod tidy")
    agent.run("go vet ./...")
    assert len(agent.fixes()) == installs


def test_a_new_test_that_imports_what_is_yet_to_be_written_teaches_no_fix(agent):
    agent.edit("test_add.py", "+from calc import add\n+def test_add():")
    output = (
        "____ ERROR collecting test_add.py ____\nE   ImportError: cannot import name 'add' from 'calc' (calc.py)\n"
        "!!!! Interrupted: 1 error during collection !!!!\n1 error in 0.24s\n"
    )
    assert agent.run("pytest -q", output, 2).timeline_id
    agent.edit("calc.py", "+def add(a, b):")
    assert (agent.pytest().resolved, agent.fixes()) == (1, [])


def test_an_edit_that_only_coincided_with_a_flaky_pass_is_withdrawn(agent, tomorrow):
    agent.pytest("test_total")
    agent.edit("mail.py")
    for failing in ([], ["test_total"], []):
        agent.pytest(*failing)
    assert statements(agent) == ["It passed with no change seen."]
    assert not tomorrow.pytest("test_total").notice


def test_a_fix_that_was_discarded_before_the_run_is_not_blamed(agent, tomorrow):
    agent.crash()
    agent.edit()
    agent.succeed()
    tomorrow.crash()
    tomorrow.edit()
    tomorrow.run("git restore app.py")
    tomorrow.crash()
    assert statements(agent) == ["It went away after an edit to app.py."]


def test_a_linter_that_mends_the_code_itself_is_the_fix(agent):
    agent.run("ruff check .", "app.py:1:8: F401 [*] `os` imported but unused\nFound 1 error.\n", 1)
    agent.run("ruff check --fix .", "Found 1 error (1 fixed, 0 remaining).\n")
    agent.run("ruff check .", "All checks passed!\n")
    assert statements(agent) == ["It went away after `ruff check --fix .`."]
