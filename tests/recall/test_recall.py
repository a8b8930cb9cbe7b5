import itertools

import pytest

from tests.episodes.helpers import Memory
from tests.support import SCOPE
from vlk.db.plain import run_now
from vlk.episodes.rules import episode_id
from vlk.episodes.sql import episodes
from vlk.model import Episode, VlkError
from vlk.recall.stages import read_page, recall
from vlk.revisions.revising import supersede

TUESDAY = SCOPE._replace(session="tuesday")
ELSEWHERE = SCOPE._replace(project="example.test/blog")
CONTRADICTIONS = "SELECT first_entry, second_entry, keep FROM fact_contradictions ORDER BY id"


def test_recall_spreads_two_places_along_a_source_and_no_further(memory):
    for number, text in enumerate(["far", "two before", "before", "the zebra", "after", "two after", "beyond"]):
        memory.store(text, f"talk:1#{number}")
        memory.store(f"interleaved {number}")
    found = memory.page("zebra").memories
    assert [one.text for one in found] == ["the zebra", "after", "two after", "before", "two before"]
    assert [one.matched for one in found[:2]] == [["zebra"], ["neighbour"]]


def test_the_best_match_keeps_first_place_however_its_neighbours_match(memory):
    for number, text in enumerate(["red", "green", "blue", "red", "green", "blue"]):
        memory.store(text, f"talk:1#{number}")
    memory.store("green and red")
    assert memory.recall("red green blue")[0] == "green and red"


def test_a_cue_or_label_outranks_a_mention(memory):
    memory.store("about the pool", cues=("Connection Timeouts",))
    memory.store("Timeout: pool")
    for _ in range(80):
        memory.store("a timeout")
    for found in (memory.recall("timeout"), memory.search("timeout")):
        assert sorted(found[:3]) == ["Timeout: pool", "a timeout", "about the pool"]


def test_a_correction_comes_before_what_it_corrects_even_without_the_words(memory):
    old = memory.store("staging uses port 8443", "ops")
    newer = memory.store("moved to 9000", "ops", "2", supersedes=old.episode_id)
    for number in range(3):
        memory.store(f"filler {number}", "ops")
    newest = memory.store("moved again", "ops", "3", supersedes=newer.episode_id)
    first, second = memory.page("staging port").memories[:2]
    assert (first.episode_id, first.matched) == (newest.episode_id, ["correction"])
    assert (second.episode_id, second.superseded_by) == (old.episode_id, newer.episode_id)


def test_an_id_finds_its_episode_first_and_alone(memory):
    ids = [memory.store(f"memory {number}", f"talk:1#{number}").episode_id for number in range(3)]
    assert memory.recall(ids[1].upper()) == ["memory 1"]
    assert memory.recall(f"what about {ids[0]}?")[0] == "memory 0"
    assert memory.search(ids[2]) == ["memory 2"]
    assert memory.recall(ids[1], scope=ELSEWHERE) == []


def test_a_conflict_is_flagged_from_the_very_end_of_a_long_result(memory):
    weak = memory.claim("a zebra")
    opponent = memory.claim("shares nothing", "refute")
    for number in range(150):
        memory.store(f"a striped zebra {number}")
    result, page = run_now(recall(memory.engine, SCOPE, "striped zebra", 1))
    assert (result.size, page.conflicts) == (152, ["the cache is safe"])
    found = run_now(read_page(memory.engine, result, 0, 200)).memories
    assert len({one.episode_id for one in found}) == 152
    assert [(one.episode_id, one.verdict, one.matched) for one in found[-2:]] == [
        (weak.episode_id, "conflict", ["zebra"]),
        (opponent.episode_id, "conflict", ["proposition"]),
    ]


def test_an_open_result_is_frozen_but_shows_what_was_forgotten(memory):
    kept, lost = memory.claim("zebra kept", source="a"), memory.claim("zebra lost", "refute")
    memory.say("zebra said")
    result, before = run_now(recall(memory.engine, SCOPE, "zebra"))
    memory.store("zebra corrected", "a", "2", supersedes=kept.episode_id)
    memory.purge(lost.timeline_id, lost.timeline_id + 1)
    memory.rows("DELETE FROM agent_timeline WHERE role = 'transcript'")
    after = run_now(read_page(memory.engine, result, 0, 5)).memories
    assert [(one.timeline_id, one.verdict) for one in after] == [
        (one.timeline_id, one.verdict) for one in before.memories
    ]
    assert sorted((one.text, one.forgotten, one.superseded_by) for one in after) == [
        ("", True, None),
        ("", True, None),
        ("zebra kept", False, None),
    ]


def test_projects_have_their_own_episodes_and_conflicts(memory):
    memory.claim("zebra here")
    memory.claim("zebra there", "refute", scope=ELSEWHERE)
    assert memory.recall("zebra") == ["zebra here"]
    both = memory.page("zebra", all_projects=True)
    assert ([one.verdict for one in both.memories], both.conflicts) == (["available"] * 2, [])


def test_layers_choose_between_this_session_and_main(memory):
    memory.store("zebra stored okapi")
    memory.say("zebra earlier")
    memory.write(episodes.mark_turn, SCOPE)
    memory.say("zebra asked just now")
    memory.say("zebra in another session", scope=TUESDAY)

    def found(query, layer):
        return sorted(memory.recall(query, layer=layer))

    assert found("zebra", "all") == ["zebra earlier", "zebra stored okapi"]
    assert found("zebra", "main") == found("okapi", "session_first") == ["zebra stored okapi"]
    assert found("zebra", "session") == found("zebra", "session_first") == ["zebra asked just now", "zebra earlier"]
    memory.write(episodes.adopt, SCOPE.project, "tuesday")
    assert found("zebra", "main") == ["zebra in another session", "zebra stored okapi"]
    with pytest.raises(VlkError, match="session_first"):
        found("zebra", "deep")


def test_a_rescan_adds_nothing_and_does_not_bring_back_the_forgotten(memory):
    assert memory.say("zebra one", "zebra two", "zebra one") == 2
    memory.purge(1)
    assert memory.say("zebra one", "zebra two") == 0
    assert memory.recall("zebra") == ["zebra two"]


def test_opposed_sources_have_one_open_contradiction_until_no_opponent_is_left(memory):
    yes = [memory.claim("zebra", source=name).timeline_id for name in "ab"]
    no = [memory.claim("zebra", "refute", name).timeline_id for name in "cd"]
    assert memory.rows(CONTRADICTIONS) == [(yes[1], no[0], None)]
    memory.write(supersede, "episodes", no[0], yes[1], 1.0)
    assert memory.rows(CONTRADICTIONS) == [(yes[1], no[0], "first"), (yes[1], no[1], None)]
    memory.purge(yes[1])
    memory.settle()
    assert memory.rows(CONTRADICTIONS)[1:] == [(yes[0], no[1], None)]
    assert len(memory.page("zebra").contradictions) == 1
    memory.write(supersede, "episodes", yes[0], no[1], 1.0)
    assert memory.page("zebra").conflicts == []
    assert [row[2] for row in memory.rows(CONTRADICTIONS)] == ["first", "second"]


def test_keeping_both_sides_ends_the_conflict_until_a_new_claim_comes(memory):
    memory.claim("zebra")
    memory.claim("zebra", "refute")
    memory.rows("UPDATE fact_contradictions SET keep = 'both', resolved_at = 1")
    memory.settle()
    page = memory.page("zebra")
    assert ([one.verdict for one in page.memories], page.conflicts) == (["available"] * 2, [])
    memory.claim("zebra again", "refute")
    assert memory.page("zebra").conflicts == ["the cache is safe"]


def test_a_source_that_contradicts_itself_is_in_conflict_until_it_corrects_itself(memory):
    memory.claim("zebra", source="a")
    memory.claim("zebra", "refute", "a", revision="2")
    assert (memory.page("zebra").conflicts, memory.rows(CONTRADICTIONS)) == (["the cache is safe"], [])


def test_two_corrections_of_one_episode_converge_in_whatever_order_they_arrive(engine):
    memory, original = Memory(engine), Episode("port 1", "ops", "1")
    corrections = [Episode(f"port {number}", "ops", "2", supersedes=episode_id(original)) for number in (2, 3)]
    winner = min(map(episode_id, corrections))
    for number, order in enumerate(itertools.permutations([original, *corrections])):
        scope = SCOPE._replace(project=str(number))
        for episode in (*order, *order):
            memory.write(episodes.add, scope, episode, 1.0)
        found = memory.page("port", scope).memories
        assert sorted((one.text, one.superseded_by) for one in found) == [
            ("port 1", winner),
            ("port 2", None),
            ("port 3", None),
        ]
        assert memory.rows(
            "SELECT reason FROM fact_contradictions WHERE project = ? AND keep IS NULL", scope.project
        ) == [("two corrections of one episode",)]
