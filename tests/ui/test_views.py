import os
import re
import time

from tests.agent import pytest_output
from tests.support import query
from tests.ui.browser import Served
from tests.ui.reader import Memory
from vlk.curate.overruling import revoke
from vlk.db.plain import run_now
from vlk.graph.connectivity import update_graph
from vlk.hosts.records import Record
from vlk.lessons.keeping import remember
from vlk.model import Episode, Step
from vlk.refs import Ref
from vlk.report.summary import report
from vlk.ui.views import PAGE

MARKUP = """</title></pre></svg><img src=x onerror="document.title='ran'"><b id="injected">{{ 7 * 7 }}'&amp;</b>"""


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def lane_of(page, entry):
    _, y = middle(page, f"#mark-{entry} .body")
    boxes = {state: page.locator(f".lanes dl > .{state}").bounding_box() for state in ("PRESENT", "PAST", "FUTURE")}
    return next(state for state, box in boxes.items() if box["y"] < y < box["y"] + box["height"])


def test_home_is_the_briefing_with_each_lines_evidence_and_track_record(reader, memory):
    fact = memory.trap()
    memory.lesson("Never edit gen/.")
    page = reader.open()
    assert reader.texts(".says") == ["Never edit gen/.", "yarn test fails; bun test works"]
    assert page.text_content("#verbatim pre") == memory.briefing()
    assert reader.text(f"#f{fact} .record") == "told 1, followed 1, worked 1"
    reader.tab_to("seen in 2 sessions")
    page.keyboard.press("Enter")
    assert page.locator(".evidence .error").all_inner_texts() == ["bash: yarn: command not found"] * 2
    reader.tab_to("tuesday")
    reader.enter()
    assert "bun test" in reader.text(".said") and "another call worked" in reader.text("#troubles")


def test_the_report_plots_before_and_since_and_a_session_reads_as_a_story(reader, memory):
    memory.with_weeks()
    page = reader.open()
    reader.tab_to("Report")
    reader.enter()
    total = run_now(report(memory.engine, memory.project)).total
    assert reader.texts("#relapses .key") == [f"Before Vlk {total.rate_before}", f"With Vlk {total.rate}"]
    assert reader.text("#told strong") == str(total.told) and "no controlled trial" in reader.text("#relapses")
    bars = page.locator("#advice .faint.bar").evaluate_all("bars => bars.map(x => [x.textContent, x.getBBox().height])")
    scales = {round(height / int(label.split()[2]), 1) for label, height in bars}
    assert len(bars) > 2 and len(scales) == 1 and "with Vlk" in reader.texts("#traps .cost")[0]

    reader.follow("Sessions")
    reader.tab_to("Printing labels crashes for gift cards. Find out why, and fix it.")
    reader.enter()
    assert reader.texts("#story header b") == [
        *("Vlk briefed the agent", "Prompt", "Failed", "The agent", "Attempt 2 failed", "Attempt 3 failed"),
        *("Vlk said", "The agent", "The check passed", "The agent", "The session ended"),
    ]
    assert '+grams = int(parcel["weight"])' in page.inner_text("#story")
    assert "has now come 3 times" in reader.text(".said") and "Grep pattern: weight" in reader.texts(".made span")
    assert not re.search(r'\{"|PRESENT|FUTURE|[Aa]nchor|ingerprint|[0-9a-f]{16}', page.inner_text("body"))


def test_a_loop_shows_its_own_fix_and_what_was_tried_though_another_test_failed_beside_it(reader, memory):
    memory.run("pytest", pytest_output("test_price", "test_stock"), 1)
    for tried in ("-one\n+two", "-two\n+three"):
        memory.edit("price.py", tried)
        anchor = memory.run("pytest", pytest_output("test_price", "test_stock"), 1).anchor_id
    memory.edit("stock.py", "-wrong\n+right")
    memory.run("pytest", pytest_output("test_price"), 1)
    reader.open("/loops")
    assert "test_price" in reader.text(f"#e{anchor} .line") and reader.texts(f"#e{anchor} .after") == []
    assert "passed" not in reader.text(f"#e{anchor} .chip")
    memory.edit("price.py", "-three\n+four")
    memory.run("pytest", pytest_output())
    reader.sees("price.py", f"#e{anchor} .after")
    page = reader.open(f"/entry/{anchor}")
    assert {"+two", "+three"} <= set(page.locator("#attempts ins").all_inner_texts())
    assert "stock.py" not in reader.text("#facts")


def test_a_loop_is_said_to_have_passed_only_if_it_did(reader, memory):
    memory.fail("no price", times=3)
    memory.mend()
    memory.fail("no stock", times=3)
    memory.edit("app.py", "-new\n+newer")
    memory.fail("no name", times=3)
    reader.open("/loops")
    assert reader.texts(".rows .chip") == ["still open", "gave way to another failure", "passed"]


def test_a_lesson_whose_time_is_up_is_not_shown_as_live_though_no_cycle_has_run(reader, memory):
    yesterday = memory.engine._replace(clock=lambda: time.time() - 86_400)
    expired = run_now(remember(yesterday, memory.scope, "Hold all deploys.", "person", 60)).lesson
    memory.lesson("Use tabs.")
    for path in ("/", "/lessons"):
        reader.open(path)
        assert reader.texts(".says") == ["Use tabs."]
    reader.open(f"/entry/{expired}")
    assert reader.text(".heading .chip") == "expired"


def test_a_session_is_drawn_as_lanes_with_each_loop_joined_to_its_anchor(reader, memory):
    log = memory.fail("no price")
    anchor = memory.fail("no price", times=3)
    present = memory.state("Half way through the migration.")
    page = reader.open("/sessions")
    reader.follow("today")
    reader.follow("Details")
    assert [lane_of(page, entry) for entry in (present, log, anchor)] == ["PRESENT", "PAST", "FUTURE"]
    ends = page.locator(".join").evaluate_all(
        """paths => paths.map(path => [0, path.getTotalLength()].map(length => {
               const point = path.getPointAtLength(length).matrixTransform(path.getScreenCTM());
               return [point.x, point.y];
           }))"""
    )
    wanted = [[middle(page, f"#mark-{entry} .body") for entry in (start, anchor)] for start in range(log, log + 3)]
    assert len(ends) == 3
    for drawn, marks in zip(ends, wanted, strict=True):
        assert all(
            abs(a - b) < 1 for end, mark in zip(drawn, marks, strict=True) for a, b in zip(end, mark, strict=True)
        )


def test_a_long_session_comes_in_pages_that_miss_nothing(reader, memory):
    texts = [f"Note number {number}" for number in range(PAGE + 3)]
    for text in texts:
        memory.episode(Episode(text, "notes", "1"))
    page = reader.open("/session", name="today", details=1)
    first = reader.texts(".rows .line")
    reader.follow("Older")
    assert first + reader.texts(".rows .line") == texts[::-1]
    assert page.locator("#older").count() == 0


def test_facts_show_their_diffs_evidence_and_contradictions(reader, memory):
    memory.with_sample()
    page = reader.open("/facts", type="fix")
    assert "+ line.price = toCents(input.value);" in reader.texts("ins")
    assert len(reader.texts("#contradictions article")) == 2
    pair = "#contradictions article:first-child .sides"
    (left, top), (right, level) = (middle(page, f"{pair} > :nth-child({side})") for side in (1, 2))
    assert left < right and top == level
    reader.follow("KeyError: 'currency'")
    assert "invoice-totals" in reader.text("#evidence")
    reader.follow("Facts")
    reader.follow("Patterns")
    assert sorted(reader.texts("#beliefs .chip")) == ["resolved"] * 4 + ["unresolved"]


def test_search_leaves_the_chat_out_until_asked_and_then_shows_it_as_text(reader, memory):
    word = "quince" + memory.project[-8:]
    memory.fail(f"no {word}")
    memory.mend()
    Memory(memory.engine, memory.project + "-other").lesson(f"Peel the {word} first.")
    memory.chat(Record("1", "tool", step=Step(f'Grep {{"pattern": "{word}"}}', '{"files": ["a.py"]}', tool="other")))
    page = reader.open()
    page.keyboard.press("/")
    page.keyboard.type(word)
    reader.enter()
    assert reader.texts(".rows .line") == [f"ValueError: no {word}"] * 2  # the failure, and its fix
    reader.follow("All projects")
    assert f"Peel the {word} first." in reader.texts(".rows .line")
    reader.tab_to("Chat")
    reader.enter()
    reader.follow(f"Grep pattern: {word}")
    assert reader.text("#text pre") == f"pattern: {word} files: a.py"


def test_a_corrected_episode_is_marked_and_leads_to_its_correction(reader, memory):
    memory.with_sample()
    page = reader.open("/search", q="requests a minute")
    stale = page.locator(".rows li", has_text="superseded")
    assert stale.locator(".line").all_inner_texts() == ["The payment API allows 100 requests a minute."]
    reader.follow("The payment API allows 100 requests a minute.")
    reader.follow("See the revision")
    assert "25 requests a minute in test mode" in reader.text("#text")


def test_an_entry_shows_its_moves_and_a_neighbourhood_that_the_keyboard_can_walk(reader, memory):
    log = memory.fail("no price")
    anchor = memory.fail("no price", times=2)
    run_now(update_graph(memory.engine))
    page = reader.open(f"/entry/{log}")
    assert [move.split()[0] for move in reader.texts(".moves li")] == ["PRESENT", "PAST"]
    assert "$ python app.py" in reader.text("#text")
    reader.tab_to("Linked entries")
    for key in ("Enter", "Tab"):
        page.keyboard.press(key)
    reader.enter()
    assert reader.text("h1") == f"Loop e{anchor}"


def test_the_project_can_be_switched_and_stays_so(reader, memory):
    memory.lesson("Use tabs in the Makefile.")
    reader.open(project="start")
    assert "Nothing is remembered for start" in reader.text("h1")
    reader.follow("Switch project, now start")
    reader.follow(memory.project.partition("/")[2])
    reader.follow("Lessons", within=".rail")
    assert reader.texts(".says") == ["Use tabs in the Makefile."]


def test_markup_in_stored_text_stays_text_in_every_view(reader, memory):
    memory = Memory(memory.engine, f"{memory.project} {MARKUP}", session=MARKUP)
    reader.project = memory.project
    anchor = memory.fail(MARKUP, times=3)
    memory.mend("<u>app.py", f"-old\n+{MARKUP}")
    opposed = memory.lesson(f"Never write {MARKUP}")
    lesson = memory.lesson(f"Write {MARKUP}")
    state = memory.state(f"\u202e\x1b[31m{MARKUP}", MARKUP, MARKUP)
    episode = memory.episode(Episode(MARKUP, MARKUP, MARKUP, cues=("<u>",), proposition=MARKUP, polarity="refute"))
    memory.chat(Record("1", "user", MARKUP), Record("2", "tool", step=Step(MARKUP, MARKUP)))
    run_now(revoke(memory.engine, None, Ref("entry", memory.lesson(f"Perhaps {MARKUP}"))))
    ((fix,),) = query(memory.path, "SELECT id FROM v_facts WHERE type = 'fix' AND project = ?", memory.project)
    run_now(update_graph(memory.engine))
    views = [(path, {}) for path in ("/", "/projects", "/sessions", "/loops", "/facts", "/lessons")]
    views += [("/session", {"name": MARKUP}), ("/session", {"name": MARKUP, "details": 1}), ("/revoked", {})]
    views += [("/search", {"q": MARKUP, "kind": "chat"}), (f"/fact/{fix}", {}), (f"/entry/{anchor}", {})]
    views += [("/search", {"q": MARKUP}), ("/forget", {"session": MARKUP})]
    views += [(f"/entry/{entry}", {}) for entry in (opposed, lesson, state, episode)]
    page = reader.open(f"/entry/{episode}")
    for path, values in views:
        text, planted = reader.parsed(path, "#injected, u, img[onerror]", **values)
        assert MARKUP in text and not {"\u202e", "\x1b"} & set(text) and not planted, path
    memory.lesson(f"Later {MARKUP}")
    run_now(update_graph(memory.engine))
    reader.sees(f"Later {MARKUP}", "#neighbourhood")
    assert page.locator("#injected, u, img[onerror]").count() == 0


def test_no_view_is_wider_than_a_phone_and_the_colours_follow_the_system(reader, memory):
    memory.with_sample()
    entry = memory.fail("x" * 500, times=3)
    reader.page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", "/report", "/sessions", "/session", "/facts", "/search", "/forget", f"/entry/{entry}"):
        page = reader.open(path, name="today", q="payment", entry=entry)
        page.evaluate("document.querySelectorAll('.fold').forEach(fold => fold.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    shades = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        shades.append(int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].partition(",")[0]))
    assert shades[0] > 200 and shades[1] < 50


def test_without_a_database_it_makes_none_and_fills_in_when_one_appears(reader, engine, database):
    with Served("ui", "--no-browser", "--database", database, "--project", "shop") as reader.served:
        reader.project = "shop"
        reader.open()
        for path in ("/report", "/sessions", "/loops", "/facts", "/lessons", "/search"):
            assert reader.parsed(path, ".empty h3", q="anything")[1][0].startswith("No "), path
        assert "vlk-core install" in reader.text()
        assert os.listdir(database.parent) == []
        Memory(engine, "shop").lesson("Use tabs.")
        reader.sees("Use tabs.", "#lessons")
    reader.sees("Offline", "#pulse")
