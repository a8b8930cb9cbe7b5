import json
import random
import subprocess
import sys
from math import tanh

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import SCOPE
from vlk.graph import sql as links
from vlk.graph import steps as graph_steps
from vlk.graph.rules.settling import Links, settle
from vlk.graph.rules.strengths import weigh
from vlk.model import State
from vlk.timeline.rules.regions import HUB_SIZE
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries

VALUES = "SELECT timeline_id, strength, connectivity, memberships FROM memory_metadata"
REACHES = """
    SELECT a.timeline_id, sum(iif(kind = 'file', 0.3, 1) * (
        SELECT 1 - 1.0 / count(DISTINCT session_id) FROM places JOIN agent_timeline ON id = timeline_id
        WHERE region = a.region))
    FROM places a WHERE kind IN ('fingerprint', 'file') GROUP BY 1"""


def session(name):
    return SCOPE._replace(session=name)


def plain_loop(given, edges):
    """VRS2's formula, as it is written. Each edge is (target, origin, signed weight)."""
    scores = dict.fromkeys(given, 0.0)
    for _ in range(120):
        pull, weight = dict.fromkeys(given, 0.0), dict.fromkeys(given, 0.0)
        for target, origin, signed in edges:
            pull[target] += scores[origin] * signed
            weight[target] += abs(signed)
        scores = {n: 0.8 * scores[n] + 0.2 * tanh(given[n] + 0.2 * pull[n] / max(1, weight[n])) for n in given}
    return scores


@given(st.data())
def test_vectorised_settling_agrees_with_a_plain_loop(data):
    inputs = data.draw(st.lists(st.floats(0, 1, width=32), min_size=1, max_size=10))
    node = st.integers(0, len(inputs) - 1)
    edges = data.draw(st.lists(st.tuples(node, node, st.floats(-1, 1, width=32)), max_size=30))
    target, origin, weight = np.array(edges).reshape(-1, 3).T
    still = np.zeros(len(edges), np.float32)
    scores = settle(np.float32(inputs), Links(target.astype(int), origin.astype(int), still, np.float32(weight)))
    assert scores.dtype == np.float32
    assert scores.tolist() == pytest.approx(list(plain_loop(dict(enumerate(inputs)), edges).values()), abs=1e-5)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 6), st.booleans(), st.booleans()), max_size=20))
def test_vectorised_strengths_agree_with_the_rule(claims):
    expected = []
    for proposition, _, _, stands in claims:
        live = [claim for claim in claims if claim[0] == proposition and claim[3]]
        agreeing = 1 if len({claim[2] for claim in live}) > 1 else len({claim[1] for claim in live})
        expected.append(min(1, 0.25 * agreeing) * stands)
    propositions, sources, supports, live = np.array(claims, int).reshape(-1, 4).T
    assert weigh(propositions, sources, supports > 0, live > 0)[0].tolist() == expected


@pytest.mark.parametrize("seed", range(2))
def test_settling_bit_by_bit_ends_where_the_whole_graph_would(memory, monkeypatch, seed):
    monkeypatch.setattr(graph_steps, "BATCH", 16)
    chance, ids = random.Random(seed), []
    for number in range(70):
        scope = session(chance.choice("abc"))
        if chance.random() < 0.4:
            fields = {"fingerprint": chance.choice("fgh"), "file_context": chance.choice(["a.py", "b.py", None])}
            ids.append(memory.log("log", scope, **fields))
        else:
            side = chance.choices(["support", "refute"], [9, 1])[0]
            source = f"talk:{chance.randrange(6)}#{number}"
            ids.append(memory.claim("claim", side, source, chance.choice("pqrs"), scope=scope).timeline_id)
        if chance.random() < 0.15:
            memory.purge(ids.pop(chance.randrange(len(ids))))
        if chance.random() < 0.3:
            memory.settle()
    memory.settle()

    stored = {row[0]: row for row in memory.rows(VALUES) if row[0] in ids}
    sides = dict(memory.rows("SELECT timeline_id, iif(polarity = 'refute', -1, 1) FROM episodes"))
    places = memory.rows("SELECT timeline_id, kind, region, position FROM places")
    reaches = dict(memory.rows(REACHES))
    given, edges = {entry: tanh(max(row[1], 0.1) + reaches.get(entry, 0)) for entry, row in stored.items()}, []
    for entry, kind, region, position in places:
        if position is None:
            given[region] = 0
            weight = max(stored[entry][1], 0.05) * sides[entry] if kind == "proposition" else 1
            edges += [(entry, region, weight), (region, entry, weight)]
        else:
            near = [(other, abs(at - position)) for other, _, where, at in places if where == region]
            edges += [(entry, other, 1 / apart) for other, apart in near if apart in (1, 2)]
    whole = plain_loop(given, edges)
    assert [stored[entry][2] for entry in ids] == pytest.approx([whole[entry] for entry in ids], abs=5e-4)


def test_strength_follows_sources_disputes_and_corrections(memory):
    def strength(stored):
        memory.settle()
        (live,) = [found.strength for found in memory.page(stored.episode_id).memories[:1]]
        assert memory.rows("SELECT strength FROM v_episodes WHERE id = ?", stored.timeline_id) == [(live,)]
        return live

    first = memory.claim("it is safe", source="a#1")
    assert strength(first) == 0.25
    memory.claim("it is safe", source="a#1")
    memory.claim("as I said", source="a#2")
    assert strength(first) == 0.25
    last = [memory.claim("agreed", source=name) for name in "bcd"][-1]
    assert (strength(first), memory.page(first.episode_id).memories[0].verdict) == (1, "retained")
    opponent = memory.claim("no", "refute", "e", outcome="success")
    assert (strength(first), strength(opponent)) == (0.25, 0.25)
    memory.store("I withdraw that", "e", "2", supersedes=opponent.episode_id)
    assert (strength(first), strength(opponent)) == (1, 0)
    memory.purge(last.timeline_id)
    assert strength(first) == 0.75
    assert strength(memory.store("no claim", outcome="success")) == 0


def test_memberships_are_the_shares_of_an_entrys_link_weight(memory):
    memory.log("before")
    entry = memory.log("the one", fingerprint="f", file_context="src/cart.py:12")
    memory.log("after")
    memory.settle()
    ((shares,),) = memory.rows("SELECT memberships FROM memory_metadata WHERE timeline_id = ?", entry)
    assert json.loads(shares) == {"session": 0.5, "fingerprint": 0.25, "file": 0.25}


def test_a_cycle_writes_only_near_what_changed(memory):
    for number in range(60):
        memory.store(f"note {number}", f"talk:1#{number}")
    memory.settle()
    before, changes = memory.rows(VALUES), memory.rows("SELECT total_changes()")
    assert memory.settle() == 0
    assert memory.rows("SELECT total_changes()") == changes

    memory.rows("UPDATE memory_metadata SET evaluated = 1")
    memory.store("unrelated", scope=session("other"))
    assert memory.settle() == 1
    assert memory.rows(VALUES)[:60] == before
    memory.store("one more", "talk:1#60")
    memory.settle()
    assert 1 < memory.rows("SELECT count(*) FROM memory_metadata WHERE NOT evaluated")[0][0] < 12


def test_an_idle_graph_step_does_not_load_numpy():
    script = """
import sys
from vlk.graph.connectivity import update_graph
from vlk.db.engine import plain_engine
from vlk.settings import Location, Settings
from vlk.db.plain import run_now
import vlk.recall.stages, vlk.episodes.storing
with plain_engine(Location(":memory:"), Settings()) as engine:
    print(run_now(update_graph(engine)), "numpy" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["0", "False"]


def test_an_entry_is_connected_by_a_direct_link_to_something_protected(memory):
    far, two_before, one_before = (memory.log("log") for _ in range(3))
    lesson = memory.lesson("a lesson")
    pinned = memory.log("pinned", session("a"), fingerprint="f")
    memory.write(entries.set_pinned, pinned, True)
    same_failure = memory.log("log", session("b"), fingerprint="f")
    other_project = memory.log("log", SCOPE._replace(project="other"), fingerprint="f")
    memory.store("a note on the file", "src/cart.py#L3", scope=session("c"))
    same_file = memory.log("log", session("d"), file_context="./src/cart.py:40:2")
    loner = memory.log("log", session("e"), fingerprint="g", file_context="other.py")
    memory.say("a remark")
    memory.settle()
    everything = [far, two_before, one_before, same_failure, other_project, same_file, loner, loner + 1]
    assert memory.write(links.connected, everything) == {two_before, one_before, same_failure, same_file}

    memory.write(entries.move, [lesson], State.PAST, Reason.REVOKED, 0)
    memory.purge(pinned)
    assert memory.write(links.connected, everything) == {same_file}


def test_a_neighbourhood_lists_neighbours_then_hub_mates_each_once(memory):
    elsewhere = memory.log("log", session("a"), fingerprint="f")
    first, second, entry = (memory.log("log", fingerprint="f") for _ in range(3))
    memory.settle()
    expected = [(second, "session", 1), (first, "session", 0.5), (elsewhere, "fingerprint", 1)]
    assert memory.write(links.neighbourhood, entry, 10) == expected
    assert memory.write(links.neighbourhood, entry, 2) == expected[:2]


def test_purging_leaves_no_link_and_a_tombstone_can_be_dropped(memory):
    memory.say("one", "two")
    claim = memory.claim("three")
    memory.settle()
    memory.purge(1, 2, claim.timeline_id)
    memory.rows("DELETE FROM agent_timeline WHERE role = 'transcript'")
    memory.settle()
    tables = ("places", "hubs", "backlog", "search_index", "v_episodes", "episodes")
    assert [memory.rows(f"SELECT count(*) FROM {table}")[0][0] for table in tables] == [0, 0, 0, 0, 0, 1]


def test_connectivity_grows_with_the_sessions_that_meet_a_failure_and_not_with_its_repeats(memory):
    firsts = [
        min(memory.log("log", session(f"{names}{name}"), fingerprint=names) for name in names)
        for names in ("a", "aaaa", "ab", "abcd")
    ]
    memory.settle()
    scores = dict(memory.rows("SELECT timeline_id, connectivity FROM memory_metadata"))
    once, repeated, two, four = (scores[entry] for entry in firsts)
    assert repeated == pytest.approx(once, abs=0.03)
    assert once + 0.3 < two < four - 0.1


def test_a_hub_keeps_only_its_newest_links_so_one_pin_cannot_hold_a_files_whole_history(memory):
    logs = [memory.log("log", session(str(number)), file_context="cart.py") for number in range(3 * HUB_SIZE)]
    memory.write(entries.set_pinned, logs[-1], True)
    memory.settle()
    assert memory.write(links.connected, logs) == set(logs[-HUB_SIZE:])
    assert memory.rows("SELECT memberships FROM memory_metadata WHERE timeline_id = ?", logs[0]) == [("{}",)]
