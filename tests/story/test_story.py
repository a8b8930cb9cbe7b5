import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.history.past import run
from tests.hosts.hooking import CRASH
from tests.ui.reader import Memory
from vlk.advice.briefing import Audience, at_start
from vlk.browse import views
from vlk.capture.record import record_step
from vlk.curate.overruling import correct
from vlk.db.plain import run_now
from vlk.hosts.records import Record
from vlk.model import Edit, Step
from vlk.refs import Ref
from vlk.story import chat, reading, rules


@pytest.fixture
def memory(engine):
    return Memory(engine, "shop")


def story(memory, after=0):
    return run_now(reading.story(memory.engine, "shop", "today", after))


def test_chat_that_is_read_after_the_turn_falls_into_place_round_its_failures(memory, clock):
    for _ in range(2):
        clock.now += 10
        memory.run("make", CRASH, 1)
    clock.now += 10
    failing = Step("make", CRASH, 1)
    memory.chat(
        Record("a", "user", "Build it."),
        Record("b", "tool", step=failing),
        Record("c", "assistant", "Once more."),
        Record("d", "tool", step=failing),
        Record("e", "tool", step=Step("ls", "src")),
    )
    assert [scene.kind for scene in story(memory).scenes] == ["prompt", "run", "reply", "run", "calls"]


def test_a_pass_ends_this_sessions_story_though_another_had_the_same_failure(memory, clock):
    earlier = Memory(memory.engine, "shop", "yesterday")
    for each in (earlier, memory, earlier):
        each.fail("no price", times=3)
        clock.now += 1
    memory.mend()
    assert [verdict.event for verdict in story(memory).scenes[-1].parts] == ["passed"]
    theirs = run_now(reading.story(memory.engine, "shop", "yesterday"))
    assert "passed" not in {verdict.event for scene in theirs.scenes for verdict in scene.parts}


def test_an_edit_that_goes_through_is_not_called_a_check_that_passed(memory):
    edit = Step("Edit /home/dev/shop/a.py", "String to replace not found in file.", 1, "edit")
    edit = edit._replace(edits=(Edit("/home/dev/shop/a.py", "+one"),))
    for step in (edit, edit._replace(output="", exit_code=0)):
        run_now(record_step(memory.engine, memory.scope, step))
    (synopsis,) = run_now(reading.synopses(memory.engine, run_now(views.sessions(memory.engine, "shop", 1))))
    assert [ending for _, ending in synopsis.troubles] == ["the call worked"]


def test_a_briefing_is_shown_in_the_words_of_its_time(memory, clock):
    fact = memory.trap()

    async def start():
        async with memory.engine.db.write() as db:
            await at_start(db, Audience(memory.scope), clock())

    run_now(start())
    clock.now += 60
    run_now(correct(memory.engine, None, Ref("fact", fact), "Use bun."))
    assert [each.statement for each in story(memory).scenes[0].parts] == ["`yarn test` fails; `bun test` works"]


def test_a_long_story_comes_in_pages_that_miss_nothing(memory):
    texts = [f"Prompt {number}" for number in range(reading.ENTRIES_A_PAGE + 2)]
    memory.chat(*(Record(text, "user", text) for text in texts))
    first = story(memory)
    second = story(memory, first.more_after)
    assert [scene.parts[0].message.text for scene in first.scenes + second.scenes] == texts
    assert second.more_after is None


@pytest.mark.parametrize(
    ("session", "prompt", "edited", "title"),
    [
        ("943b49c0-faa1", "# Mend the cart\nIt crashes.", [], "Mend the cart"),
        ("nightly", "<task-notification>done", ["a.py"], "nightly"),
        ("943b49c0-faa1", "", ["src/a.py", "src/b.py", "src/b.py"], "Work on b.py and a.py"),
        ("ses_d5438b61dffe7ePNj5", "", [], ""),
    ],
)
def test_a_title_is_never_a_hosts_id(session, prompt, edited, title):
    assert rules.title(session, chat.title_of(prompt), edited) == title


def test_json_that_was_clipped_is_still_shown_as_its_fields():
    stored = 'Task {"description": "Find the \\"cart\\"", "depth": 2, "prompt": "Look in\\nsr\n[clipped]\n'
    assert chat.message_of("tool", stored).text.startswith(
        'description: Find the "cart"\ndepth: 2\nprompt: Look in\nsr'
    )


@given(st.text(alphabet='{}[]":,\\$+- \nab1'))
def test_any_record_has_a_readable_form(stored):
    assert chat.message_of("tool", stored).kind in ("command", "edit", "read", "call")


def test_show_says_why_each_showing_counted_or_did_not(memory, database):
    memory.run("make", CRASH, 1)
    memory.run("make 2>&1 | tail -5", CRASH, 1)
    for line in ("one", "two"):
        memory.edit("cart.py", f"+{line}")
        anchor = memory.run("make", CRASH, 1).anchor_id
    shown = run("show", anchor, "--database", database).stdout
    assert "not counted  it was a second look" in shown
    assert "attempt 3    it was still there after a change" in shown and "after cart.py" in shown
    verdicts = json.loads(run("show", anchor, "--json", "--database", database).stdout)["verdicts"]
    assert [each["counted"] for each in verdicts] == [True, False, True, True]
