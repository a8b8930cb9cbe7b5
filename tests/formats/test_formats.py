"""Whatever a released version stored opens whole."""

import gzip
import json
from pathlib import Path

import pytest

from tests.agent import Agent
from tests.formats.make import HERE, SCOPE, checksum, views
from tests.support import Clock, query, vlk
from vlk.capture.record import record_state
from vlk.db import schema
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.model import Step
from vlk.recall.search import search
from vlk.settings import Location, Settings

FORMATS = sorted(path for path in HERE.iterdir() if path.name.isdecimal())


def test_the_current_format_has_fixtures():
    assert HERE / str(schema.migrations()[-1][0]) in FORMATS, "run python -m tests.formats.make"


@pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
class TestFormat:
    def test_its_migrations_are_unchanged(self, folder):
        now = {Path(path).name: checksum(path) for _, path in schema.migrations()}
        assert json.loads((folder / "expected.json").read_text())["migrations"].items() <= now.items()

    @pytest.mark.parametrize("form", ["database", "export"])
    def test_it_opens_whole_and_its_fixes_and_logs_are_found(self, folder, form, database):
        if form == "database":
            database.write_bytes(gzip.decompress((folder / "vlk.db.gz").read_bytes()))
        else:
            assert vlk("import", folder / "export.jsonl.gz", "--database", database).returncode == 0
        assert vlk("sql", "SELECT 1", "--database", database).returncode == 0
        assert views(database).items() >= json.loads((folder / "expected.json").read_text())["views"].items()

        with plain_engine(Location(str(database)), Settings()) as engine:
            engine, scope = engine._replace(clock=Clock()), SCOPE._replace(session="new")
            relapse = Step("", "ModuleNotFoundError: No module named 'reportlab'")
            assert "after `pip install reportlab`" in run_now(record_state(engine, scope, relapse)).notice
            assert len(run_now(search(engine, scope, "reportlab"))) > 1


def test_a_loop_that_the_first_release_left_open_goes_on_and_lifts_at_the_pass(database):
    database.write_bytes(gzip.decompress((HERE / "4/vlk.db.gz").read_bytes()))
    check = "pytest tests/test_refunds.py"
    failure = "FAILED tests/test_refunds.py::test_partial_refund - AssertionError: assert 1998 == 1999"

    with plain_engine(Location(str(database)), Settings()) as engine:
        [(anchor, attempts)] = query(database, "SELECT id, occurrences FROM v_loops WHERE outcome = 'open'")
        agent = Agent(engine._replace(clock=Clock()), session="partial-refunds")
        for number in range(attempts, 6):
            agent.edit("shop/refunds.py", f"-digits = {number}\n+digits = {number + 1}")
            assert agent.run(check, f"{failure}\n1 failed, 4 passed in 0.03s", 1).anchor_id == anchor
        [notice] = agent.notices
        assert "has now come 6 times" in notice
        agent.edit("shop/refunds.py", "-int(share)\n+round(share)")
        agent.pytest(command=check)

    assert query(database, "SELECT occurrences, outcome FROM v_loops WHERE id = ?", anchor) == [(6, "lifted")]
    [(changes,)] = query(database, "SELECT changes FROM v_facts WHERE type = 'fix' AND subject = 'test_partial_refund'")
    assert "round(share)" in changes
