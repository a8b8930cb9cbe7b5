"""A scripted agent for the engine's tests, and output in the shapes of real tools."""

from tests.support import SCOPE, query
from vlk.advice import briefing, context
from vlk.browse import knowledge
from vlk.capture import record
from vlk.db.plain import run_now
from vlk.model import Edit, Step
from vlk.upkeep import cycle as consolidate


def key_error(key="price", line=7, folder="/home/dev/shop"):
    return (
        f'Traceback (most recent call last):\n  File "{folder}/app.py", line {line}, in <module>\n'
        f"    total(order)\nKeyError: '{key}'\n"
    )


def pytest_output(*failing, passed=4):
    lines = [f"FAILED tests/test_shop.py::{name} - assert 1 == 2" for name in failing]
    counts = [f"{len(failing)} failed"] * bool(failing) + [f"{passed} passed"] * bool(passed)
    heading = ["=========================== short test summary info ============================"] * bool(failing)
    return "\n".join(["F" * len(failing) + "." * passed, *heading, *lines, f"{', '.join(counts)} in 0.03s\n"])


def failing_at(assertion, file="tests/test_shop.py"):
    return (
        f"=== FAILURES ===\n____ test_total ____\n\n    def test_total():\n>       assert {assertion}\n"
        f"E       assert 1 == 2\n\n{file}:4: AssertionError\n=== short test summary info ===\n"
        f"FAILED {file}::test_total - assert 1 == 2\n1 failed in 0.03s\n"
    )


class Agent:
    def __init__(self, engine, **scope):
        self.engine = engine
        self.scope = SCOPE._replace(**scope)
        self.notices = []

    def tick(self):
        self.engine.clock.now += 1

    def step(self, step):
        self.tick()
        done = run_now(record.record_step(self.engine, self.scope, step))
        self.notices += [done.notice] * bool(done.notice)
        return done

    def run(self, command, output="", exit_code=0, **more):
        return self.step(Step(command, output, exit_code, **more))

    def crash(self, key="price", times=1):
        return [self.run("python app.py", key_error(key), 1) for _ in range(times)][-1]

    def succeed(self):
        return self.run("python app.py", "12\n")

    def pytest(self, *failing, command="pytest -q"):
        return self.run(command, pytest_output(*failing), int(bool(failing)))

    def edit(self, path="app.py", diff="-old\n+new"):
        return self.run(f"edit {path}", "", tool="edit", edits=(Edit(path, diff),))

    def record(self, log, command="", exit_code=None, **more):
        return run_now(record.record_state(self.engine, self.scope, Step(command, log, exit_code), **more))

    def context(self):
        return run_now(context.fetch_context(self.engine, self.scope))

    def opening(self):
        async def brief():
            async with self.engine.db.write() as db:
                return await briefing.after_compaction(db, briefing.Audience(self.scope), self.engine.clock())

        self.engine.clock.now += 60
        return run_now(brief())

    def beliefs(self, words=""):
        return run_now(knowledge.known(self.engine, self.scope, words, 50))

    def fixes(self):
        return [belief for belief in self.beliefs() if belief["type"] == "fix"]

    def consolidate(self):
        cycle = run_now(consolidate.consolidate(self.engine))
        assert not cycle.error
        return cycle.did

    def sql(self, statement, *parameters):
        return query(self.engine.db.location.path, statement, *parameters)

    def state(self, entry):
        return self.sql("SELECT temporal_state FROM agent_timeline WHERE id = ?", entry)[0][0]

    def anchors(self):
        return [row[0] for row in self.sql("SELECT id FROM v_loops WHERE outcome = 'open'")]
