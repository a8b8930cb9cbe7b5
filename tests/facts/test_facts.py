import pytest

from tests.agent import Agent, key_error, pytest_output
from vlk.curate import entries as curate
from vlk.curate import overruling
from vlk.db.plain import run_now
from vlk.lessons import keeping as lessons
from vlk.model import DAY, VlkError
from vlk.refs import Ref

DIFF = "-    return prices[item]\n+    return prices.get(item, 0)"


def learn(agent, key="price"):
    agent.crash(key)
    agent.edit("app.py", DIFF)
    agent.succeed()


def lesson(agent, text, **more):
    return run_now(lessons.time_travel(agent.engine, agent.scope, text, prospective="targets" not in more, **more))


def test_a_fix_is_told_once_at_the_first_relapse_in_another_session(agent, tomorrow):
    learn(agent)
    assert not agent.crash().notice
    assert tomorrow.crash().notice.splitlines()[1:5] == [
        "  > KeyError: 'price'",
        "On 30 Nov it went away after an edit to app.py:",
        "  > - return prices[item]",
        "  > + return prices.get(item, 0)",
    ]
    assert not tomorrow.crash().notice
    assert "prices.get" in tomorrow.crash().notice


def test_a_session_gets_a_hint_for_each_failure_and_another_project_none(agent, tomorrow):
    for key in "abcde":
        learn(agent, key)
    assert [bool(tomorrow.record(key_error(key)).notice) for key in "abcde"] == [True] * 5
    assert not Agent(agent.engine, project="elsewhere", session="x").crash("a").notice


def test_a_mended_set_up_failure_leaves_no_constraint_and_the_install_is_its_fix(agent, tomorrow):
    for _ in range(3):
        agent.run("jq . a.json", "bash: line 1: jq: command not found\n", 127)
    agent.run("sudo apt-get install -y jq", "Setting up jq\n")
    agent.run("jq . a.json", "{}\n")
    assert "ANCHOR" not in agent.context() + agent.opening() + tomorrow.context()
    assert [fix["statement"] for fix in agent.fixes()] == ["It went away after `sudo apt-get install -y jq`."]


@pytest.mark.parametrize(
    "attempt",
    [
        {"command": "pytest -q", "output": "..", "exit_code": None, "unfinished": True},
        {"command": "pytest -q | head -1", "output": "...F.\n", "exit_code": 0},
        {"command": "pytest -q", "output": "bash: pytest: command not found\n", "exit_code": 127},
        {"command": "pytest -q other/", "output": pytest_output(), "exit_code": 0},
        {"command": "pytest -q", "output": pytest_output(), "exit_code": 0, "folder": "/home/dev/shop/sub"},
    ],
    ids=["interrupted", "clipped", "earlier stage", "another check", "another folder"],
)
def test_a_run_that_proves_nothing_lifts_nothing(agent, attempt):
    for _ in range(3):
        agent.pytest("test_total")
    agent.edit()
    agent.run(**attempt)
    assert (len(agent.anchors()), agent.fixes()) == (1, [])


@pytest.mark.parametrize("command", ["timeout 60 python -m pytest -v tests/test_shop.py 2>&1 | tail -30", "pytest"])
def test_the_same_check_in_other_wrapping_or_the_whole_suite_resolves(agent, command):
    for _ in range(3):
        agent.pytest("test_total", command="pytest -q tests/test_shop.py")
    agent.pytest(command=command)
    assert not agent.anchors()
    assert [fix["statement"] for fix in agent.fixes()] == ["It passed with no change seen."]


def test_edits_and_passes_count_within_one_worktree(agent, tomorrow):
    agent.crash(times=3)
    elsewhere = Agent(agent.engine, session="other", worktree="/home/dev/shop-2")
    elsewhere.edit("unrelated.py")
    elsewhere.succeed()
    assert agent.anchors()
    tomorrow.edit()
    tomorrow.succeed()
    assert (agent.anchors(), [fix["changes"][0]["path"] for fix in agent.fixes()]) == ([], ["app.py"])


def test_a_debugging_print_and_a_habitual_prefix_are_no_part_of_a_fix(agent):
    agent.run("export MODE=dev && python app.py", key_error(), 1)
    for diff in ("+print(order)", DIFF, "-print(order)"):
        agent.edit("app.py", diff)
    agent.run("export MODE=dev && python app.py", "12\n")
    assert agent.fixes()[0]["changes"] == [
        {"path": "app.py", "diff": "- return prices[item]\n+ return prices.get(item, 0)"}
    ]


def test_the_same_fix_twice_is_one_fact_with_both_as_evidence(agent, tomorrow):
    learn(agent)
    learn(tomorrow)
    (fix,) = agent.fixes()
    assert (fix["evidence_count"], {each["session_id"] for each in fix["evidence"]}) == (2, {"monday", "tuesday"})


def test_a_fix_that_was_applied_again_and_did_not_help_is_rewritten(agent, tomorrow):
    learn(agent)
    (old,) = agent.fixes()
    tomorrow.crash()
    tomorrow.edit("app.py", DIFF)
    tomorrow.crash()
    (new,) = agent.fixes()
    assert (new["revision"], new["supersedes"], new["holds"]) == (2, old["id"], False)
    assert "did not help" in new["revised"]["because"]
    assert agent.beliefs(f"fact:{old['id']}")[0]["status"] == "superseded"
    assert "went away" not in tomorrow.crash().notice
    assert not Agent(agent.engine, session="wednesday").crash().notice

    run_now(curate.resolve(agent.engine, None, new["revised"]["contradiction_id"], "first", "a typo that time"))
    assert [fix["id"] for fix in agent.fixes()] == [old["id"]]


def test_a_loop_distils_a_pattern_that_is_revised_when_it_is_resolved(agent):
    agent.crash(times=3)
    assert [(b["type"], b["kind"], b["holds"]) for b in agent.beliefs()] == [("pattern", "python:KeyError", True)]
    agent.succeed()
    assert [(b["revision"], b["holds"]) for b in agent.beliefs("looped")] == [(2, False)]


def test_a_lesson_whose_failure_was_resolved_is_qualified_at_the_next_read(agent):
    old = lesson(agent, "Use prices.get.", targets=[agent.crash().timeline_id], excerpt="KeyError").lesson
    agent.succeed()
    assert "Use prices.get. (Its failure was resolved on 30 Nov;" in agent.context()
    assert agent.context().count("resolved on") == 1
    assert agent.sql("SELECT first_entry, reason FROM fact_contradictions") == [(old, "its failure was resolved")]
    run_now(overruling.revoke(agent.engine, None, Ref("entry", old)))
    assert "prices.get" not in agent.context()


def test_facts_unused_for_90_days_retire(agent, clock):
    learn(agent)
    clock.now += 89 * DAY
    agent.consolidate()
    assert agent.fixes()
    clock.now += 2 * DAY
    agent.consolidate()
    assert not agent.fixes()


@pytest.mark.parametrize(
    ("first", "second", "opposed"),
    [
        ("retry on 503", "never retry on 503", True),
        ("Always run the migrations first.", "Don’t run migration first", True),
        ("Avoid mocking the clock", "mock the clock", True),
        ("retry on 503", "never retry on 404", False),
        ("never retry on 503", "do not retry on 503", False),
        ("build with --cache", "build with --no-cache", False),
    ],
)
def test_lessons_oppose_when_they_differ_only_by_a_negation(agent, first, second, opposed):
    lesson(agent, first)
    assert bool(lesson(agent, second).opposed) is opposed


@pytest.mark.parametrize(("keep", "left"), [("first", [1]), ("second", [3]), ("both", [1, 3])])
def test_opposed_lessons_are_shown_together_until_someone_resolves_them(agent, keep, left):
    for text in ("retry on 503", "write small commits", "never retry on 503"):
        lesson(agent, text)
    blocks = agent.context().split("\n\n")[1:]
    assert ["open contradiction 1" in block for block in blocks] == [True, True, False]
    run_now(curate.resolve(agent.engine, agent.scope.project, 1, keep))
    assert "contradiction" not in agent.context()
    assert [entry for entry in (1, 3) if agent.state(entry) == "FUTURE"] == left
    with pytest.raises(VlkError, match="already resolved"):
        run_now(curate.resolve(agent.engine, agent.scope.project, 1, keep))


def test_lessons_belong_to_the_project_unless_the_caller_named_a_session_that_is_no_hosts(agent, tomorrow):
    task = Agent(agent.engine, session="task-7", host="")
    lesson(agent, "for everyone")
    lesson(task, "for this task")
    assert "for everyone" in tomorrow.opening() and "for this task" not in tomorrow.context()
    assert "for everyone" in task.context() and "for this task" in task.context()
