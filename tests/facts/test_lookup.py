"""Fixes that release 4 stored are found under today's keys, and only for their own cause."""

import sqlite3
from contextlib import closing

import pytest

from tests.agent import Agent
from tests.output.test_causes import CASES
from tests.output.test_failing_tests import report
from vlk.db.plain import run_now
from vlk.facts.sql import facts
from vlk.text.digest import digest

RUNS = {case["name"]: case for case in CASES}
RUNS["pytest"] = {"command": "pytest", "a": [{"output": report("pytest")}], "b": {"output": report("pytest", "stock")}}
# The kind, subject and line that release 4 read in each `a`.
RELEASED = {
    "npm/install": ("general:verdict", "npm error code # npm install --no-audit --offline", "npm error code 1"),
    "pip/build": ("general:error", "metadata-generation-failed", "error: metadata-generation-failed"),
    "javac/ja_JP": (
        "general:error",
        "エラー: シンボルを見つけられません",
        "Till.java:3: エラー: シンボルを見つけられません",
    ),
    "git/zh_CN": (
        "general:error",
        "错误：路径规格 'stable' 未匹配任何 git 已知文件",
        "错误：路径规格 'stable' 未匹配任何 git 已知文件",
    ),
    "pytest": ("test:failed", "test_sums", "FAILED tests/test_cart.py::test_sums - assert 100 == 90"),
}


def store_as_released(engine, name, with_log):
    case, (kind, subject, line) = RUNS[name], RELEASED[name]
    agent = Agent(engine, session="monday")
    agent.run(case["command"], case["a"][0]["output"], 1)
    agent.run("./tools/prepare")
    agent.run(case["command"], "1 passed in 0.1s")
    with closing(sqlite3.connect(engine.db.location.path)) as db, db:
        released = (digest("v1", kind, subject), kind, subject, line)
        update = "UPDATE semantic_facts SET diagnostic = ?, kind = ?, subject = ?, line = ?, current_key = NULL"
        assert db.execute(update, released).rowcount == 1
        if not with_log:
            db.execute("UPDATE fact_evidence SET timeline_id = NULL")
    return agent


def is_told(engine, name, run, session):
    return "./tools/prepare" in Agent(engine, session=session).run(RUNS[name]["command"], run["output"], 1).notice


@pytest.mark.parametrize("name", RELEASED)
def test_a_fix_is_found_through_the_log_that_it_was_learned_from(engine, name):
    store_as_released(engine, name, with_log=True)
    assert not is_told(engine, name, RUNS[name]["b"], "tuesday")
    assert is_told(engine, name, RUNS[name]["a"][0], "wednesday")


@pytest.mark.parametrize("name", RELEASED)
def test_a_teammate_s_fix_is_found_if_its_line_names_the_cause(engine, name):
    store_as_released(engine, name, with_log=False)
    assert not is_told(engine, name, RUNS[name]["b"], "tuesday")
    assert is_told(engine, name, RUNS[name]["a"][0], "wednesday") == (name in ("git/zh_CN", "pytest"))


def test_the_same_fix_learned_again_is_the_same_fact_and_keeps_its_key(engine):
    store_as_released(engine, "pip/build", with_log=True)
    agent, case = Agent(engine, session="tuesday"), RUNS["pip/build"]
    agent.run(case["command"], case["a"][1]["output"], 1)
    agent.run("./tools/prepare")
    agent.run(case["command"], "Successfully built till")
    old_key = digest("v1", *RELEASED["pip/build"][:2])
    assert agent.sql("SELECT diagnostic, evidence_count FROM semantic_facts") == [(old_key, 2)]


def test_keying_and_learning_a_fix_cost_no_more_among_many_facts(engine, agent):
    def instructions(key):
        """Of SQLite, in hundreds, to key one fact, and to learn a fix."""
        counted = []
        run_now(engine.db.all("UPDATE semantic_facts SET current_key = NULL WHERE subject = 'price'"))
        engine.db._connection.set_progress_handler(lambda: counted.append(None), 100)
        mend(key)
        return len(counted)

    def mend(key):
        agent.crash(key)
        agent.edit(diff=f"-old\n+{key}")
        agent.succeed()

    async def fill():
        async with engine.db.write() as db:
            fix = (await facts.last_used(db, None, 1))[0]
            for number in range(2000):
                await facts.add(db, fix._replace(diagnostic=str(number), subject=str(number)))

    mend("price")
    run_now(engine.db.all("UPDATE semantic_facts SET diagnostic = 'an older key'"))
    among_few = instructions("stock")
    run_now(fill())
    assert instructions("vat") < 1.5 * among_few
