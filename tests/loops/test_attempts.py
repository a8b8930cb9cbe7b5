"""A loop is three attempts, however many times the failure was shown."""

import pytest

from tests.agent import failing_at, key_error, pytest_output
from vlk.db.plain import run_now
from vlk.loops.rules.streak import ABSENCES, COUNTS, MOVES, RunEvent, Status
from vlk.loops.sql import showings
from vlk.model import Edit


def events(agent):
    async def read():
        async with agent.engine.db.read() as db:
            rows = await db.all("SELECT id FROM agent_timeline WHERE session_id = ?", (agent.scope.session,))
            return await showings.of_entries(db, agent.scope.session, [row[0] for row in rows])

    return [(each.event.value, each.attempt) for each in run_now(read())]


def test_every_event_has_a_reason_and_nothing_leaves_resolved():
    assert sorted([*COUNTS, *ABSENCES]) == sorted(RunEvent)
    assert Status.RESOLVED not in {status for status, _ in MOVES}


def test_calls_of_one_batch_are_one_attempt(agent):
    for batch in "ab":
        for name in "xyz":
            agent.run(f"python app.py {name}", key_error(), 1, batch=batch)
    assert not agent.notices
    assert "has now come 3 times" in agent.run("python app.py x", key_error(), 1, batch="c").notice


def test_an_edit_or_the_identical_command_starts_a_new_attempt_within_a_batch(agent):
    agent.run("python app.py", key_error(), 1, batch="a")
    agent.run("python app.py", key_error(), 1, batch="a")
    agent.edit()
    assert agent.run("python app.py 2", key_error(), 1, batch="a").notice


def test_failed_edits_of_one_batch_are_one_attempt_and_of_three_a_loop(agent):
    for batch in "aaabc":
        assert not agent.notices
        agent.run("edit a.py", "String not found", 1, tool="edit", edits=(Edit("a.py"),), batch=batch)
    assert len(agent.notices) == 1


@pytest.mark.parametrize(
    ("script", "loops"),
    [("open(p, 'w').write(new)", False), ("new = ''\n" * 200 + "open(p, 'w').write(new)", False), ("print(p)", True)],
    ids=["writes", "writes at its far end", "reads"],
)
def test_an_edit_that_misses_after_a_script_has_made_the_last_one_is_no_further_attempt(agent, script, loops):
    def miss():
        return agent.run("edit a.py", "String not found", 1, tool="edit", edits=(Edit("a.py"),)).notice

    assert not miss() and not miss()
    agent.run(f"python3 - <<'EOF'\np = str('a.py')\n{script}\nEOF")
    assert bool(miss()) is loops


@pytest.mark.parametrize(
    "look",
    [
        "pytest | tail -30",
        "pytest 2>&1 | grep -A9 FAILED",
        "pytest -vv",
        "pytest > log; cat log",
        "pytest -k test_total",
    ],
)
def test_a_second_look_is_no_attempt_but_a_blind_retry_is(agent, look):
    for command in ("pytest", look, "pytest --tb=long"):
        agent.pytest("test_total", command=command)
    assert events(agent) == [("first", 1), ("second look", 1)]
    for _ in range(2):
        agent.pytest("test_total", command=look)
    assert len(agent.notices) == 1


def test_a_narrower_run_after_an_edit_is_an_attempt(agent):
    for command in ("pytest", "pytest -k test_total", "pytest -x | tail"):
        agent.pytest("test_total", command=command)
        agent.edit()
    assert events(agent) == [("first", 1), ("changed", 2), ("changed", 3)]


@pytest.mark.parametrize("refusal", ["person", "policy"])
def test_a_refusal_is_no_failure(agent, refusal):
    for _ in range(3):
        done = agent.run("edit a.py", "Error: denied", 1, tool="edit", edits=(Edit("a.py"),), refusal=refusal)
    assert (done.timeline_id, agent.notices) == (None, [])


def test_a_loop_is_caught_after_a_branch_switch(agent):
    agent.pytest("test_total")
    agent.run("git switch other")
    for _ in range(3):
        agent.pytest("test_total")
        agent.edit("util.py")
    assert len(agent.notices) == 1


@pytest.mark.parametrize(("path", "loops"), [("README.md", False), ("app.py", True)])
def test_a_red_test_is_no_loop_of_an_agent_that_only_writes_prose(agent, path, loops):
    for attempt in range(3):
        agent.pytest("test_total")
        agent.edit(path, f"+line {attempt}")
    assert bool(agent.notices) is loops


def test_a_git_command_that_keeps_failing_is_a_loop(agent):
    for _ in range(3):
        agent.run("git pull", "fatal: Need to specify how to reconcile divergent branches.\n", 128)
    assert len(agent.notices) == 1


@pytest.mark.parametrize(("assertions", "loops"), [("abcd", 0), ("aaa", 1), ("abab", 1)])
def test_a_test_that_advances_through_its_assertions_is_progress(agent, assertions, loops):
    for name in assertions:
        agent.run("pytest", failing_at(f"total_{name}() == 2"), 1)
        agent.edit()
    assert len(agent.notices) == loops


def test_tests_of_one_name_in_other_files_are_other_tests(agent):
    for name in "abc":
        agent.run(f"pytest tests/test_{name}.py", failing_at("total()", f"tests/test_{name}.py"), 1)
        agent.edit()
    assert not agent.notices


@pytest.mark.parametrize(
    ("command", "lifts"),
    [
        ("pytest tests/test_shop.py::test_total", True),
        ("pytest tests/test_shop.py", True),
        ("./prepare && pytest", True),
        ("pytest tests/test_other.py::test_total", False),
        ("pytest -k 'not test_total'", False),
        ("pytest tests/test_shop.py -k cart", False),
    ],
)
def test_a_pass_of_the_test_itself_lifts_its_anchor(agent, command, lifts):
    for _ in range(3):
        agent.pytest("test_total")
    agent.run(command, pytest_output())
    assert bool(agent.anchors()) is not lifts


def test_a_failure_that_has_moved_to_another_line_shows_an_unseen_change(agent):
    for line, flag in ((6, ""), (9, "-v"), (12, "| tail")):
        agent.run(f"go test ./... {flag}", f"--- FAIL: TestTotal (0.00s)\n    cart_test.go:{line}: got 2\nFAIL\n", 1)
    assert len(agent.notices) == 1


def test_a_rebase_that_reaches_its_next_conflict_is_progress(agent):
    for _ in range(4):
        agent.run("git add . && git rebase --continue", "CONFLICT (content): Merge conflict in app.py\n", 1)
        agent.edit()
    assert not agent.notices


@pytest.mark.parametrize(("openings", "loops"), [(["linking shop", "packing tax", "signing mail"], 0), ([""] * 3, 1)])
def test_a_closing_line_with_no_cause_counts_only_if_all_the_output_is_the_same(agent, openings, loops):
    for opening in openings:
        agent.run("./build", f"{opening}\nBUILD FAILED\n", 1)
        agent.edit()
    assert len(agent.notices) == loops
