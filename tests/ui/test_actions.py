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


def test_a_lesson_can_be_revoked(reader, memory):
    lesson = memory.lesson("Deploy on Fridays.")
    page = reader.open("/lessons")
    reader.follow("Deploy on Fridays.")
    reader.press("Revoke")
    assert memory.value("temporal_state", lesson) == "PAST"
    assert reader.texts(".moves li")[-1].startswith("PAST revoked")
    assert page.get_by_role("button", name="Revoke").count() == 0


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
    reader.open("/facts")
    reader.press("Restore this revision")
    assert reader.text(".side.live h4").startswith("Revision 1")
    assert "withdrawn" not in reader.texts(".chip")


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


def test_an_update_keeps_the_scroll_and_a_half_typed_search(reader, memory):
    memory.with_sample()
    page = reader.open()
    page.keyboard.press("/")
    page.keyboard.type("half a wod")
    page.keyboard.press("ArrowLeft")
    page.evaluate("scrollTo(0, 120)")
    memory.fail("no price", times=3)
    reader.sees("ValueError: no price", "#recent")
    assert page.evaluate("scrollY") == 120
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
