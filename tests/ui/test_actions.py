import pytest

from tests.support import query, stored_bytes


def test_an_entry_can_be_pinned_and_unpinned(reader, memory):
    entry = memory.fail("no price")
    reader.open(f"/entry/{entry}")
    reader.press("Pin")
    assert memory.value("pinned", entry) == 1 and reader.text("#done").startswith("Pinned")
    reader.open("/lessons", pins=1)
    reader.follow("ValueError: no price")
    reader.press("Unpin")
    assert memory.value("pinned", entry) == 0


def test_a_line_is_reworded_in_place_by_keyboard_and_no_update_takes_the_typing_away(reader, memory):
    fact = memory.trap()
    page = reader.open()
    reader.tab_to("Edit")
    page.keyboard.press("Enter")
    page.keyboard.type(" maybe")
    page.keyboard.press("Escape")
    page.keyboard.press("Enter")
    memory.lesson("This arrives meanwhile.")
    reader.sees("Paused", "#pulse")
    page.keyboard.type(", in <web> too")
    reader.enter()
    assert "> `yarn test` fails; `bun test` works, in <web> too" in memory.briefing()
    assert "worded by a person" in reader.text("li:target")
    reader.open(f"/fact/{fact}")
    reader.follow("See the latest")
    assert "corrected by a person" in reader.text("#revisions")


def test_a_lesson_is_added_and_revoked_and_that_is_undone_by_keyboard(reader, memory):
    memory.fail("no price")
    page = reader.open()
    reader.tab_to("A new lesson")
    page.keyboard.type("Deploy on Fridays.")
    reader.enter()
    reader.tab_to("Revoke")
    reader.enter()
    assert "Fridays" not in memory.briefing() and reader.texts("#lessons .says") == []
    reader.tab_to("Undo")
    reader.enter()
    assert "Fridays" in memory.briefing() and reader.texts("#lessons .says") == ["Deploy on Fridays."]


def test_a_double_click_revokes_one_line_and_the_list_of_revoked_things_restores_it(reader, memory):
    memory.trap()
    memory.trap("pnpm lint", "npm run lint")
    page = reader.open()
    first, second = reader.texts("#learned .says")
    button = page.get_by_role("button", name="Revoke").first
    address = button.evaluate("button => button.form.action")
    page.set_viewport_size({"width": 1280, "height": 400})
    page.evaluate("scrollTo(0, 90)")
    with page.expect_navigation():
        button.dblclick(delay=40)
    assert page.evaluate("scrollY") == 90
    assert page.request.post(address).ok  # as a browser without scripts sends it again
    assert reader.text("#done").startswith("Revoked") and reader.texts("#learned .says") == [second]
    reader.follow("Revoked")
    assert reader.texts(".rows .line") == [first]
    reader.tab_to("Restore")
    reader.enter()
    assert reader.text(".empty h3") == "Nothing is revoked" and memory.briefing().count(" fails") == 2


@pytest.mark.parametrize(
    ("button", "states"),
    [("Keep the first", ["FUTURE", "PAST"]), ("Keep the second", ["PAST", "FUTURE"]), ("Keep both", ["FUTURE"] * 2)],
)
def test_a_contradiction_can_be_resolved(reader, memory, button, states):
    lessons = [memory.lesson("Retry on 503."), memory.lesson("Never retry on 503.")]
    reader.open("/facts")
    reader.press(button)
    assert [memory.value("temporal_state", lesson) for lesson in lessons] == states
    assert reader.texts("#contradictions") == []


def test_a_fix_that_vlk_withdrew_can_be_restored(reader, memory):
    memory.with_sample()
    reader.open("/facts", type="fix")
    assert "withdrawn" in reader.texts(".chip")
    reader.press("Restore")
    assert "withdrawn" not in reader.texts(".chip")


def test_a_fact_can_be_forgotten(reader, memory):
    reader.open(f"/fact/{memory.trap()}")
    reader.follow("Forget…")
    reader.press("Forget for good")
    assert "bun test" not in memory.briefing()


def test_forgetting_shows_what_will_go_and_asks_first(reader, memory):
    secret = "marzipan" + memory.project[-8:]
    kept = memory.lesson("Keep this one.")
    anchor = memory.fail(secret, times=3)
    memory.mend()
    reader.open(f"/entry/{anchor}")
    reader.follow("Forget…")
    assert reader.text("h1") == "Forget 4 entries and 3 facts?"
    assert reader.texts("#entries .line") == [f"ValueError: {secret}"] * 4
    reader.follow("Cancel")
    assert secret in reader.text("#text")
    reader.follow("Forget…")
    reader.press("Forget for good")
    assert reader.text("#done") == "Forgotten. The text is gone from the database."
    assert secret.encode() not in stored_bytes(memory.path)
    assert memory.value("temporal_state", kept) == "FUTURE"
    reader.open(f"/entry/{anchor}")
    assert "purged (forgotten)" in reader.text("#text")


def test_forgetting_asks_again_if_more_would_go_than_was_shown(reader, memory):
    def states():
        return query(memory.path, "SELECT temporal_state FROM v_timeline WHERE project = ?", memory.project)

    memory.lesson("One.")
    reader.open("/session", name="today")
    reader.follow("Forget this session…")
    memory.lesson("Two.")
    reader.press("Forget for good")
    assert reader.text("h1") == "Forget 2 entries?" and states() == [("FUTURE",)] * 2
    reader.press("Forget for good")
    assert states() == [("PURGED",)] * 2


def test_an_update_keeps_the_scroll_an_open_fold_and_a_half_typed_search(reader, memory):
    memory.with_sample()
    page = reader.open()
    page.click("#verbatim summary")
    page.keyboard.press("/")
    page.keyboard.type("half a wod")
    page.keyboard.press("ArrowLeft")
    page.evaluate("scrollTo(0, 120)")
    memory.lesson("Use tabs.")
    reader.sees("Use tabs.", "#lessons")
    assert page.evaluate("scrollY") == 120 and page.is_visible("#verbatim pre")
    page.keyboard.type("r")
    assert page.input_value("#query") == "half a word"


def test_an_update_keeps_the_focus_on_a_row_that_moves(reader, memory):
    memory.fail("no price")
    memory.scope = memory.scope._replace(session="tonight")
    memory.fail("no stock")
    page = reader.open("/sessions")
    page.get_by_role("link", name="today").focus()
    memory.scope = memory.scope._replace(session="today")
    memory.fail("no price", times=2)
    reader.sees("1 loop")
    assert reader.texts(".rows .line") == ["today", "tonight"]
    assert page.evaluate("document.activeElement.textContent") == "today"


def test_an_action_in_another_tab_shows_up(reader, memory, served):
    lesson = memory.lesson("Deploy on Fridays.")
    page = reader.open("/lessons")
    assert page.request.post(served.url(f"/entry/{lesson}/pin")).ok
    reader.sees("pinned", ".rows")
