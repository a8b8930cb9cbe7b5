import os

from tests.ui.browser import Served
from tests.ui.reader import Memory
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.graph.connectivity import update_graph
from vlk.model import Episode, Role
from vlk.ui.views import PAGE

MARKUP = """</title></pre></svg><img src=x onerror="document.title='ran'"><b id="injected">{{ 7 * 7 }}'&amp;</b>"""


def middle(page, selector):
    box = page.locator(selector).bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def lane_of(page, entry):
    _, y = middle(page, f"#mark-{entry} .body")
    boxes = {state: page.locator(f".lanes dl > .{state}").bounding_box() for state in ("PRESENT", "PAST", "FUTURE")}
    return next(state for state, box in boxes.items() if box["y"] < y < box["y"] + box["height"])


def test_the_overview_counts_loops_fixes_and_tokens(reader, memory):
    memory.fail("no price", times=3)
    memory.mend()
    anchor = memory.fail("no stock", times=4)
    reader.open()
    assert reader.text("#loops-caught") == "Loops caught2 1 open, 1 lifted by a pass"
    assert reader.text("#fixes-learned strong") == "1"
    assert reader.text("#tokens strong") == f"{memory.value('tokens', anchor)} of 8,000"
    reader.follow("All loops")
    assert reader.texts(".rows .line") == ["ValueError: no stock", "ValueError: no price"]
    assert reader.texts(".rows .chip") == ["open", "lifted"]
    assert reader.texts(".after") == ["It went away after an edit to app.py."]


def test_a_session_is_drawn_as_lanes_with_each_loop_joined_to_its_anchor(reader, memory):
    log = memory.fail("no price")
    anchor = memory.fail("no price", times=3)
    present = memory.state("Half way through the migration.")
    page = reader.open("/sessions")
    reader.follow("today")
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
    page = reader.open("/session", name="today")
    first = reader.texts(".rows .line")
    reader.follow("Older")
    assert first + reader.texts(".rows .line") == texts[::-1]
    assert page.locator("#older").count() == 0


def test_facts_show_their_diffs_and_revisions_and_contradictions_side_by_side(reader, memory):
    memory.with_sample()
    page = reader.open("/facts")
    assert "+ line.price = toCents(input.value);" in reader.texts("ins")
    assert "- line.price = input.value;" in reader.texts("del")
    assert "applied again and did not help" in reader.text("#beliefs .side.live")
    assert len(reader.texts("#contradictions article")) == 2
    for pair in ("#beliefs .sides", "#contradictions article:first-child .sides"):
        (left, top), (right, level) = (middle(page, f"{pair} > :nth-child({side})") for side in (1, 2))
        assert left < right and top == level
    reader.follow("KeyError: 'currency'")
    assert "invoice-totals" in reader.text("#evidence")
    reader.follow("Facts")
    reader.follow("Patterns")
    assert sorted(reader.texts("#beliefs header .chip")) == ["resolved"] * 4 + ["unresolved"]


def test_search_finds_entries_fixes_chat_and_other_projects(reader, memory):
    word = "quince" + memory.project[-8:]
    memory.fail(f"no {word}")
    memory.mend()
    Memory(memory.engine, memory.project + "-other").lesson(f"Peel the {word} first.")

    async def say():
        async with memory.engine.db.write() as db:
            record = Episode(f"Where is the {word}?", "chat", "1")
            await episodes.add(db, memory.scope, record, memory.engine.clock(), role=Role.TRANSCRIPT)

    run_now(say())
    page = reader.open()
    page.keyboard.press("/")
    page.keyboard.type(word)
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert reader.texts(".rows .line") == reader.texts("#fixes .line") == [f"ValueError: no {word}"]
    reader.follow("All projects")
    assert f"Peel the {word} first." in reader.texts(".rows .line")
    reader.follow("Episodes and chat")
    assert reader.texts(".rows .line") == [f"Where is the {word}?"]


def test_a_corrected_episode_is_marked_and_leads_to_its_correction(reader, memory):
    memory.with_sample()
    page = reader.open("/search", q="requests a minute")
    stale = page.locator(".rows li", has_text="superseded")
    assert stale.locator(".line").all_inner_texts() == ["The payment API allows 100 requests a minute."]
    reader.follow("The payment API allows 100 requests a minute.")
    with page.expect_navigation():
        page.click("dt:text('Superseded by') + dd a")
    assert "25 requests a minute in test mode" in reader.text("#text")


def test_an_entry_shows_its_moves_and_a_neighbourhood_that_the_keyboard_can_walk(reader, memory):
    log = memory.fail("no price")
    anchor = memory.fail("no price", times=2)
    run_now(update_graph(memory.engine))
    page = reader.open(f"/entry/{log}")
    assert [move.split()[0] for move in reader.texts(".moves li")] == ["PRESENT", "PAST"]
    assert "$ python app.py" in reader.text("#text")
    assert reader.texts(".hub") == ["rests on it", "near in session"]
    page.get_by_role("link", name="Forget…").focus()
    for _ in range(3):  # past the call and the output, which can scroll
        page.keyboard.press("Tab")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert reader.text("h1") == f"Anchor #{anchor}"


def test_the_project_can_be_switched_and_stays_so(reader, memory):
    memory.lesson("Use tabs in the Makefile.")
    reader.open(project="start")
    assert "Nothing is remembered for start" in reader.text("h1")
    reader.follow("Switch project, now start")
    reader.follow(memory.project.partition("/")[2])
    reader.follow("Lessons", within=".top")
    assert reader.texts(".rows .line") == ["Use tabs in the Makefile."]


def test_markup_in_stored_text_stays_text_in_every_view(reader, memory):
    memory = Memory(memory.engine, f"{memory.project} {MARKUP}", session=MARKUP)
    reader.project = memory.project
    memory.fail(MARKUP, times=3)
    memory.mend("<u>app.py", f"-old\n+{MARKUP}")
    opposed = memory.lesson(f"Never write {MARKUP}")
    lesson = memory.lesson(f"Write {MARKUP}")
    state = memory.state(f"\u202e\x1b[31m{MARKUP}", MARKUP, MARKUP)
    episode = memory.episode(Episode(MARKUP, MARKUP, MARKUP, cues=("<u>",), proposition=MARKUP, polarity="refute"))
    run_now(update_graph(memory.engine))
    views = [(path, {}) for path in ("/", "/projects", "/sessions", "/loops", "/facts", "/lessons")]
    views += [("/session", {"name": MARKUP}), ("/search", {"q": MARKUP}), ("/forget", {"session": MARKUP})]
    views += [(f"/entry/{entry}", {}) for entry in (opposed, lesson, state, episode)]
    for path, values in views:
        page = reader.open(path, **values)
        assert MARKUP in reader.text() and not {"\u202e", "\x1b"} & set(reader.text()), path
        assert page.locator("#injected, u, img[onerror]").count() == 0, path
    memory.lesson(f"Later {MARKUP}")
    run_now(update_graph(memory.engine))
    reader.sees(f"Later {MARKUP}", "#neighbourhood")
    assert page.locator("#injected, u, img[onerror]").count() == 0


def test_no_view_is_wider_than_a_phone_and_the_colours_follow_the_system(reader, memory):
    memory.with_sample()
    entry = memory.fail("x" * 500, times=3)
    reader.page.set_viewport_size({"width": 360, "height": 700})
    for path in ("/", "/sessions", "/session", "/facts", "/search", "/forget", f"/entry/{entry}"):
        page = reader.open(path, name="today", q="payment", entry=entry)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, path
    shades = []
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        shades.append(int(page.evaluate("getComputedStyle(document.body).backgroundColor")[4:].partition(",")[0]))
    assert shades[0] > 200 and shades[1] < 50


def test_without_a_database_it_makes_none_and_fills_in_when_one_appears(reader, engine, database):
    with Served("ui", "--no-browser", "--database", database, "--project", "shop") as reader.served:
        reader.project = "shop"
        for path in ("/sessions", "/loops", "/facts", "/lessons", "/search"):
            reader.open(path, q="anything")
            assert reader.text(".empty h3").startswith("No "), path
        reader.open()
        assert "vlk-core install" in reader.text()
        assert os.listdir(database.parent) == []
        Memory(engine, "shop").fail("no price", times=3)
        reader.sees("1 open", "#loops-caught")
    reader.sees("Offline", "#pulse")
