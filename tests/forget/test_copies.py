"""A word is planted by each road and forgotten in each way. It must then be in no byte, and stay away."""

import random
import string

import pytest

from tests.forget.claude import Claude, traceback
from tests.support import query, stored_bytes
from vlk.capture import spool
from vlk.capture.delivery import Delivery
from vlk.capture.faults import log_fault
from vlk.curate import overruling
from vlk.db.plain import run_now
from vlk.episodes.storing import store_episode
from vlk.forget import erasing
from vlk.lessons.keeping import remember, time_travel
from vlk.model import Episode, Scope, VlkError
from vlk.refs import Ref
from vlk.upkeep.cycle import consolidate

WORD = "plumbagozither"
BYSTANDERS = ("Keep the changelog short", "The invoices are due on Friday", "ValueError: no such colour")


class Shop:
    def __init__(self, engine, tmp_path):
        self.engine, self.folder, self.database = engine, tmp_path / "work" / "shop", engine.db.location.path
        self.folder.mkdir(parents=True)
        self.sessions = {}
        other = self.session("bystander")
        self.lesson(BYSTANDERS[0])
        other.say(BYSTANDERS[1])
        other.run("python paint.py", traceback(BYSTANDERS[2]), failed=True)
        other.stop()

    def session(self, name="monday", **options):
        if name not in self.sessions:
            self.sessions[name] = Claude(self.engine, self.folder, name, **options)
        return self.sessions[name]

    def lesson(self, text):
        return Ref("entry", run_now(remember(self.engine, Scope("shop"), text, "person")).lesson)

    def entry(self, role, word=WORD):
        ((number,),) = query(
            self.database,
            """SELECT min(t.id) FROM agent_timeline t JOIN memory_contents c ON c.id = content_id
               WHERE role = ? AND instr(printf('%s %s', raw_log, tool_payload), ?)""",
            role,
            word,
        )
        return Ref("entry", number)

    def fact(self, type="fix"):
        ((number,),) = query(self.database, "SELECT min(id) FROM v_facts WHERE type = ?", type)
        return Ref("fact", number)

    def settle(self):
        for session in list(self.sessions.values()):
            session.stop()
        assert not run_now(consolidate(self.engine)).error

    def forget(self, what):
        if isinstance(what, Ref):
            selection = erasing.select(self.engine, None, [what])
        elif what in self.sessions:
            selection = erasing.select_scope(self.engine, "shop", what)
        else:
            selection = erasing.select_matching(self.engine, what)
        assert run_now(erasing.forget(self.engine, run_now(selection)))

    def holds(self, word=WORD):
        return word[:-2].lower().encode() in stored_bytes(self.database).lower()  # the index keeps stems

    def rows_with(self, word):
        tables = query(self.database, "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'search*'")
        rows = [(table, row) for (table,) in tables for row in query(self.database, f"SELECT * FROM {table}")]
        return str([each for each in rows if word in str(each)])

    def check_gone(self, word=WORD):
        self.settle()
        self.sessions["monday"].fork("late fork")
        assert not self.holds(word), self.rows_with(word)
        held = str(
            query(
                self.database, "SELECT raw_log, learning_summary FROM v_timeline UNION SELECT text, '' FROM v_episodes"
            )
        )
        assert [text for text in BYSTANDERS if text not in held] == []


@pytest.fixture
def shop(engine, tmp_path):
    return Shop(engine, tmp_path)


# Each road plants the word in the session `monday`, and returns the record that a person would name.


def in_a_fixs_diff(shop, word):
    shop.session().mend(f"label = '{word}'")
    shop.session("tuesday").loop()
    return shop.fact


def in_a_fixs_command(shop, word):
    agent = shop.session()
    agent.fail("ModuleNotFoundError: No module named 'money'")
    agent.run(f"pip install {word}")
    agent.run("python app.py")
    shop.session("tuesday").loop("ModuleNotFoundError: No module named 'money'")
    return shop.fact


def in_the_name_of_a_fixs_file(shop, word):
    shop.session().mend("key = 1", name=f"{word}.py")
    shop.session("tuesday").loop()
    return shop.fact


def in_an_edit_that_mends_two_failures(shop, word):
    agent = shop.session()
    failed = "".join(f"FAILED test_app.py::test_{name} - assert 1 == 2\n" for name in ("tax", "total"))
    agent.run("pytest", failed + "2 failed in 0.1s", failed=True)
    agent.edit(f"rate = {word}")
    agent.run("pytest", "2 passed in 0.1s")
    return shop.fact


def in_a_correction(shop, word):
    shop.session().run(f"yarn {word}", "bash: yarn: command not found", failed=True)
    shop.session().run(f"bun run {word}", "3 pass\n0 fail")
    return lambda: shop.fact("correction")


def teach_a_variable(shop, word, name):
    """The second session's arguments differ, so it leaves a fix of its own."""
    for session, arguments in (("monday", "--all"), ("tuesday", "--new")):
        agent = shop.session(session)
        agent.fail("KeyError: 'MODE'", f"python app.py {arguments}")
        agent.run(f"MODE={word} python app.py {arguments}")
    return shop.fact(name)


def in_an_error(shop, word):
    agent = shop.session()
    agent.loop(f"KeyError: '{word}'")
    run_now(time_travel(shop.engine, agent.scope, "Mind the keys", [shop.entry("log", word).id], f"KeyError: '{word}'"))
    agent.edit("key = 1")
    agent.run("python app.py")
    return lambda: shop.entry("log", word)


def in_a_failing_command(shop, word):
    shop.session().fail(command=f"python app.py {word}")
    return lambda: shop.entry("log", word)


def in_a_failure_named_by_its_chat(shop, word):
    shop.session().loop(f"KeyError: '{word}'")
    return lambda: shop.entry("transcript", word)


def in_an_edit_named_by_its_chat(shop, word):
    shop.session().mend(f"label = '{word}'")
    return lambda: shop.entry("transcript", word)


def in_a_message_that_is_forked(shop, word):
    agent = shop.session()
    agent.say(f"The code is {word}")
    agent.stop()
    agent.fork("early fork")
    return lambda: shop.entry("transcript", word)


def in_a_lesson(shop, word):
    agent, text = shop.session(), f'Don\'t say "{word}"'
    agent.say(f"Remember this: {text}")
    ref = Ref("entry", run_now(remember(shop.engine, agent.scope, text, "agent")).lesson)
    agent.run(f"cd . && vlk-core lesson {text!r}", "Lesson #9 kept")
    run_now(overruling.revoke(shop.engine, None, ref, reason=text))
    run_now(overruling.restore(shop.engine, None, ref, reason=text))
    return lambda: ref


def in_an_episode(shop, word):
    stored = run_now(store_episode(shop.engine, shop.session().scope, Episode(f"The code is {word}", "notes", "1")))
    return lambda: Ref("entry", stored.timeline_id)


def in_a_persons_correction(shop, word):
    shop.session().mend("key = 1")
    run_now(overruling.correct(shop.engine, None, shop.fact(), f"Ask {word} first", reason=word))
    shop.session("tuesday").loop()
    return shop.fact


ROADS = [member for name, member in list(globals().items()) if name.startswith("in_")]


@pytest.mark.parametrize("way", ["by reference", "by session", "by text"])
@pytest.mark.parametrize("road", ROADS)
def test_a_word_is_gone_whatever_road_it_came_by(shop, road, way):
    word = "".join(random.Random(road.__name__ + way).choices(string.ascii_lowercase, k=12))
    record = road(shop, word)
    shop.settle()
    assert shop.holds(word)
    shop.forget({"by reference": record(), "by session": "monday", "by text": word}[way])
    shop.check_gone(word)


@pytest.mark.parametrize("lags", [False, True])
@pytest.mark.parametrize("way", ["by reference", "by session", "by text"])
@pytest.mark.parametrize("road", [in_a_failing_command, in_a_fixs_diff])
def test_a_transcript_that_is_unread_or_unwritten_brings_nothing_back(shop, road, way, lags):
    shop.session(lags=lags)
    record = road(shop, WORD)
    shop.forget({"by reference": record(), "by session": "monday", "by text": WORD}[way])
    shop.check_gone()


@pytest.mark.parametrize("lead", ["", "x" * 120 + " "])
@pytest.mark.parametrize("place", ["diff", "error"])
def test_a_long_text_takes_its_clipped_copies_along(shop, place, lead):
    sentence = f"the {WORD} <is_here> and `so` it goes " + " ".join(f"on{number} and" for number in range(60))
    if place == "diff":
        shop.session().mend(f"# {lead}{sentence}")
        shop.session("tuesday").loop()
    else:
        shop.session().loop(f"ValueError: {lead}{sentence}")
        shop.session().mend("key = 1", error=f"ValueError: {lead}{sentence}")
    shop.forget(sentence)
    shop.check_gone()


def test_a_recipe_goes_with_the_commands_that_taught_it(shop):
    for name in ("monday", "tuesday", "wednesday"):
        shop.session(name).run(f"DB={WORD} pytest -q", "3 passed in 0.1s")
    shop.forget(shop.fact("recipe"))
    shop.check_gone()


@pytest.mark.parametrize("type", ["correction", "fix"])
def test_a_correction_and_the_fixes_with_its_remedy_go_together(shop, type):
    shop.forget(teach_a_variable(shop, WORD, type))
    shop.check_gone()


@pytest.mark.parametrize("word", [WORD, "свинчатка"])
def test_a_text_goes_in_capitals_too(shop, word):
    for spelling in (word.upper(), word.title()):
        shop.session().say(f"Ask {spelling} about it")
    shop.settle()
    shop.forget(word)
    shop.check_gone(word)
    assert not shop.holds(word.upper())


def test_forgetting_an_everyday_recipe_leaves_the_projects_history(shop):
    for name in ("monday", "tuesday", "wednesday"):
        for run in range(8):
            shop.session(name).run("pytest -q", f"{run + 1} passed in 0.1s")
    selection = run_now(erasing.select(shop.engine, None, [shop.fact("recipe")]))
    assert (len(selection.facts), selection.entries, selection.passages) == (1, set(), set())


def test_forgetting_a_fix_leaves_the_recipe_that_its_command_starts_with(shop):
    for name in ("monday", "tuesday", "wednesday"):
        shop.session(name).run(f"DB=memory pytest tests/test_{name}.py", "3 passed in 0.1s")
    shop.session().fail()
    shop.session().run(f"DB=memory pytest tests/test_{WORD}.py --snapshot-update", "3 passed in 0.1s")
    shop.session().run("python app.py")
    shop.forget(shop.fact("fix"))
    assert shop.fact("recipe").id


def test_an_agent_that_was_told_a_lesson_and_a_recipe_goes_on_when_they_are_forgotten(shop):
    for name in ("monday", "tuesday", "wednesday"):
        shop.session(name).run(f"DB={WORD} pytest -q", "3 passed in 0.1s")
    told, running = [shop.lesson(f"Ask {WORD} first"), shop.fact("recipe")], shop.session("thursday")
    for ref in told:
        shop.forget(ref)
    assert WORD not in running.send("UserPromptSubmit", prompt="go on")
    shop.check_gone()


def test_a_text_that_merely_starts_the_same_stays(shop):
    start = "The hook for builds is at https://chat.example.test/services/"
    kept = shop.lesson(start + "public")
    shop.lesson(start + WORD)
    shop.forget(start + WORD)
    assert query(shop.database, "SELECT temporal_state FROM v_timeline WHERE id = ?", kept.id) == [("FUTURE",)]
    assert not shop.holds()


def test_forgetting_a_fix_leaves_its_failure_and_another_sessions_loop(shop):
    in_a_fixs_diff(shop, WORD)
    shop.forget(shop.fact())
    ((notice,),) = query(shop.database, "SELECT notice FROM v_loops WHERE outcome = 'open'")
    assert "has now come 3 times" in notice and "KeyError: 'price'" in notice
    assert query(
        shop.database, "SELECT count(*) FROM v_timeline WHERE role = 'log' AND session_id = 'monday' AND raw_log <> ''"
    ) == [(1,)]


def test_a_session_that_only_edited_a_file_can_be_forgotten(shop):
    shop.engine = shop.engine._replace(settings=shop.engine.settings._replace(capture_transcripts=False))
    shop.session().edit("key = 1", name=f"{WORD}.py")
    assert not run_now(erasing.select_scope(shop.engine, "shop", "monday")).is_empty
    shop.forget("monday")
    assert not shop.holds()


def test_the_call_that_forgets_is_not_kept(shop):
    shop.session().say(f"The code is {WORD}")
    shop.forget(WORD)
    shop.session().run(f"echo {WORD} | uvx vlk-core forget --matching --yes", "Erased 1 entry.")
    shop.session().run("vlk-core forget 3", f"3 PAST {WORD}\nError: nobody to ask", failed=True)
    shop.check_gone()


def test_a_spooled_event_and_a_hooks_error_go_too(shop):
    ref, scope = shop.lesson(f"Ask {WORD} first"), shop.session().scope
    selection = run_now(erasing.select(shop.engine, None, [ref]))
    spool.put(shop.database, Delivery("pause", scope, 1.0, episodes=(Episode(f"Ask {WORD} first", "chat#1", "1"),)))
    log_fault(shop.database, "claude", f"Cannot read: Ask {WORD} first")
    run_now(erasing.forget(shop.engine, selection))
    shop.check_gone()


def test_a_facts_number_never_reaches_a_lesson(shop):
    shop.session().mend(f"label = '{WORD}'")
    shop.forget(Ref("", shop.fact().id))
    shop.check_gone()

    shop.session().mend("key = 2")
    query(
        shop.database, "UPDATE semantic_facts SET id = 1 WHERE id = (SELECT max(id) FROM v_facts)"
    )  # as earlier versions numbered them
    with pytest.raises(VlkError, match="f1 for the fact, or e1 for the entry"):
        shop.forget(Ref("", 1))
