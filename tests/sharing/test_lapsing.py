"""What agents are told of a trusted file as it changes."""

import json
import subprocess
import sys

import pytest

from tests.hook.test_hook import HEAVY
from tests.knowhow.shop import Shop
from tests.knowhow.test_corrections import NO_LIB
from vlk.advice.context import fetch_context
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.model import SHARED_FILE, Scope
from vlk.settings import Location, Settings
from vlk.sharing.writing import share
from vlk.trust import trusting

WRONG, RIGHT, TOLD = "cargo test --lib", "cargo test", "drop `--lib`"


@pytest.fixture
def ann(tmp_path, clock):
    (tmp_path / "ann").mkdir()
    with plain_engine(Location(str(tmp_path / "ann.db")), Settings()) as engine:
        yield Shop(engine._replace(clock=clock), tmp_path / "ann" / "shop")


@pytest.fixture
def bob(engine, tmp_path):
    return Shop(engine, tmp_path / "shop")


def here(shop):
    return Scope("shop", worktree=str(shop.root))


def pull(ann, bob):
    run_now(share(ann.engine, here(ann)))
    bob.put(SHARED_FILE, text=(ann.root / SHARED_FILE).read_text())


def trust(shop):
    run_now(trusting.trust(shop.engine, here(shop), run_now(trusting.offer(shop.engine, here(shop)))))


def test_a_changed_lesson_is_told_in_neither_form_until_it_is_trusted_again(bob):
    def told():
        return bob.briefing() + run_now(fetch_context(bob.engine, bob.session().scope))

    first = 'entries = [{lesson = "Be brief"}, {lesson = "Use npm"}]'
    bob.put(SHARED_FILE, text=first)
    trust(bob)
    bob.put(SHARED_FILE, text=first.replace("npm", "bun"))
    assert told().count("Be brief") == 2 and "Use" not in told() and "more" not in told()
    bob.put(SHARED_FILE, text=f"# the earlier branch\n{first}")
    assert told().count("Use npm") == 2
    bob.put(SHARED_FILE, text=first.replace("npm", "bun"))
    trust(bob)
    assert told().count("Use bun") == 2 and "npm" not in told()


def test_a_bad_file_changes_nothing_and_a_missing_one_silences_only_its_own(bob):
    bob.lesson("Ask first")
    bob.put(SHARED_FILE, text='entries = [{lesson = "Be brief"}, {lesson = "Ask first"}]')
    trust(bob)
    bob.put(SHARED_FILE, text="<<<<<<< HEAD")
    assert "Be brief" in bob.briefing()
    (bob.root / SHARED_FILE).unlink()
    assert "Be brief" not in bob.briefing() and "Ask first" in bob.briefing()


def test_a_removed_correction_is_not_briefed_answered_or_guarded(ann, bob):
    ann.teach(WRONG, NO_LIB, RIGHT, sessions=2)
    pull(ann, bob)
    trust(bob)
    assert TOLD in bob.briefing() and bob.session().ask_guard(WRONG) == ""
    bob.teach(WRONG, NO_LIB, RIGHT, sessions=2)
    assert TOLD in bob.session().ask_guard(WRONG) and TOLD in bob.session().fail(WRONG, NO_LIB)
    bob.put(SHARED_FILE, text="entries = []")
    session = bob.session()
    assert TOLD not in session.briefing + session.ask_guard(WRONG) + session.fail(WRONG, NO_LIB)


def test_a_correction_seen_once_answers_its_failure_and_is_briefed_when_it_is_met_again(ann, bob):
    ann.teach(WRONG, NO_LIB, RIGHT)
    pull(ann, bob)
    trust(bob)
    session = bob.session()
    assert TOLD not in session.briefing and TOLD in session.fail(WRONG, NO_LIB)
    ann.teach(WRONG, NO_LIB, RIGHT)
    pull(ann, bob)
    assert TOLD not in bob.briefing()
    trust(bob)
    assert TOLD in bob.briefing() and len(bob.facts()) == 1


def test_a_hook_does_not_parse_a_file_that_is_as_it_was_trusted(bob, database, monkeypatch):
    bob.put(SHARED_FILE, text='entries = [{lesson = "Be brief"}]')
    trust(bob)
    monkeypatch.setenv("VLK_PROJECT", "shop")
    start = {"session_id": "monday", "cwd": str(bob.root), "hook_event_name": "SessionStart"}
    command = [sys.executable, "-X", "importtime", "-m", "vlk", "hook", "claude", "--database", database]
    done = subprocess.run(command, input=json.dumps(start), text=True, capture_output=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.partition("| site\n")[2].splitlines()}
    assert "Be brief" in done.stdout and "sqlite3" in loaded and not loaded & {*HEAVY, "tomllib"}
