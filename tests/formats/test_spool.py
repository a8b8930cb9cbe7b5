"""Events that a released version's hook left in the spool are taken in whole. These were written by format 4's."""

import shutil

from tests.formats.make import HERE
from tests.support import query
from vlk.capture import spool
from vlk.capture.faults import recent_faults
from vlk.db.plain import run_now


def test_its_loop_fixes_chat_and_end_all_take_effect(engine, database):
    shutil.copytree(HERE / "4/spool", f"{database}.spool")

    assert run_now(spool.drain(engine)) == 13

    assert (spool.waiting(str(database)), recent_faults(str(database))) == ([], [])
    assert query(database, "SELECT occurrences FROM v_loops") == [(3,)]
    fixes = dict(query(database, "SELECT kind, changes FROM v_facts WHERE type = 'fix'"))
    assert "price_in_cents" in fixes["python:KeyError"]
    assert "pip install babel" in fixes["python:ModuleNotFoundError"]
    assert query(database, "SELECT text FROM v_episodes") == [("Why is café 데이터 slow?",)]
    assert query(database, "SELECT id FROM sessions WHERE ended_at IS NOT NULL") == [("monday",)]
