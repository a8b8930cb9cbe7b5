import random
import threading
from contextlib import closing, suppress

import pytest

from tests.support import stored_bytes, until
from tests.team.cluster import ask
from tests.team.stores import RECIPE, Member, settle
from vlk.curate import overruling
from vlk.db.plain import run_now
from vlk.model import DAY, HOUR, VlkError
from vlk.team import outbox
from vlk.upkeep.cycle import consolidate


def test_the_same_fix_from_two_machines_is_one_fact_with_both_as_evidence(ann, bob):
    ann.fix("cost", "price")
    bob.fix("cost", "price")
    settle(ann, bob)
    assert ann.rows("SELECT evidence_count FROM semantic_facts") == [(2,)]
    assert sorted(bob.rows("SELECT origin FROM fact_evidence")) == [("",), ("ann",)]
    assert ann.knowledge() == bob.knowledge()


def test_what_was_received_is_not_sent_back_and_an_idle_sync_brings_nothing(ann, bob, url):
    ann.fix("cost", "price")
    ann.lesson("Use tabs")
    ann.remember("The port is 80")
    assert ann.sync().sent == 3
    first, second = bob.sync(), bob.sync()
    assert (first.received, first.sent) == ({"fact": 1, "entry": 2}, 0)
    assert (second.received, second.sent) == ({}, 0)
    assert ask(url, "SELECT count(DISTINCT uid) FROM vlk.records") == [(3,)]
    assert set(bob.rows("SELECT origin, reason FROM agent_timeline")) == {("ann", "sync")}


def test_two_corrections_at_once_are_a_contradiction_and_its_resolution_reaches_everyone(ann, bob, member):
    original = ann.remember("The port is 80")
    settle(ann, bob)
    ann.remember("The port is 8080", revision="2", supersedes=original)
    bob.remember("The port is 443", revision="2", supersedes=original)
    settle(ann, bob)
    assert ann.open_contradictions() == bob.open_contradictions() == [(1, "two corrections of one episode")]

    bob.resolve(1, "first", "as agreed at lunch")
    settle(bob, ann, late := member("late"))
    for store in (ann, bob, late):
        assert store.rows("SELECT text FROM v_episodes WHERE superseded_by IS NULL") == [("The port is 443",)]
        assert not store.open_contradictions()
    assert ann.rows("SELECT keep, resolution FROM fact_contradictions") == [("second", "by request")]


def test_two_revisions_of_a_fact_at_once_are_a_contradiction(ann, bob):
    ann.fail("cost")
    ann.edit("cost", "price")
    ann.fail("cost", showing="price")
    settle(ann, bob)
    ann.fail("cost")
    bob.disprove("cost", "price")
    settle(ann, bob)
    for store in (ann, bob):
        assert [reason for _, reason in store.open_contradictions()] == ["two corrections of one fact"]
    assert ann.knowledge() == bob.knowledge()


def test_a_revision_can_be_overruled_from_another_machine(ann, bob):
    ann.fix("cost", "price")
    ann.disprove("cost", "price")
    settle(ann, bob)
    assert bob.rows("SELECT holds FROM semantic_facts WHERE status = 'live'") == [(0,)]
    bob.resolve(1, "first")
    settle(bob, ann)
    assert ann.rows("SELECT holds FROM semantic_facts WHERE status = 'live'") == [(1,)]


def test_opposed_lessons_meet_and_keeping_both_settles_it_everywhere(ann, bob):
    ann.lesson("Retry on 503")
    bob.lesson("Never retry on 503")
    settle(ann, bob)
    assert ann.open_contradictions() == bob.open_contradictions() == [(1, "opposed lessons")]
    ann.resolve(1, "both")
    settle(ann, bob)
    assert not bob.open_contradictions()
    assert bob.rows("SELECT temporal_state FROM agent_timeline") == [("FUTURE",)] * 2


def test_one_lesson_given_on_two_machines_becomes_one_that_lasts_as_long_as_either(ann, bob, member):
    ann.lesson("Use zebra stripes", expires_in=HOUR)
    bob.pin(bob.lesson("Use zebra stripes"))
    settle(ann, bob, late := member("late"))
    in_force = "SELECT uid, expires_at FROM agent_timeline WHERE temporal_state = 'FUTURE'"
    ((uid, _),) = ann.rows(in_force)
    assert ann.rows(in_force) == bob.rows(in_force) == late.rows(in_force) == [(uid, None)]
    assert bob.rows("SELECT temporal_state FROM v_timeline WHERE pinned") == [("FUTURE",)]


def opposed_lessons(ann, bob):
    ann.lesson("Retry on 503")
    bob.lesson("Never retry on 503")
    return "SELECT learning_summary FROM v_timeline WHERE temporal_state = 'FUTURE'"


def opposed_claims(ann, bob):
    for store, polarity in ((ann, "support"), (bob, "refute")):
        store.remember(f"I {polarity} it", source=polarity, proposition="the cache is safe", polarity=polarity)
    return "SELECT text FROM v_episodes WHERE superseded_by IS NULL"


def rival_facts(ann, bob):
    recipe = ann.know(RECIPE)
    settle(ann, bob)
    ann.overrule(overruling.correct, recipe, "Tests need a database")
    bob.overrule(overruling.correct, recipe, "Tests need no database")
    return "SELECT statement FROM v_facts WHERE status = 'live'"


@pytest.mark.parametrize("disagree", [opposed_lessons, opposed_claims, rival_facts])
def test_opposite_resolutions_between_syncs_leave_it_open_for_one_that_holds(ann, bob, member, disagree):
    standing = disagree(ann, bob)
    settle(ann, bob)
    both = sorted(ann.rows(standing))
    for store in (ann, bob):
        store.resolve(store.open_contradictions()[0][0], "first")  # each has its own side first
    assert sorted(ann.rows(standing) + bob.rows(standing)) == both
    settle(*(stores := [ann, bob, member("late")]))
    for store in stores:
        assert (sorted(store.rows(standing)), len(store.open_contradictions())) == (both, 1)

    bob.clock.now -= HOUR
    bob.resolve(bob.open_contradictions()[0][0], "first")
    (kept,) = bob.rows(standing)
    settle(*stores, latest := member("latest"))
    for store in (*stores, latest):
        assert (store.rows(standing), store.open_contradictions()) == ([kept], [])


def test_anyone_can_revoke_a_lesson_for_everyone(ann, bob, member):
    ann.pin(ann.lesson("Use tabs"))
    settle(ann, bob)
    bob.revoke(bob.lesson_id("Use tabs"))
    settle(bob, ann, late := member("late"))
    for store in (ann, late):
        assert store.rows("SELECT temporal_state, pinned FROM v_timeline") == [("PAST", 0)]


def test_forgetting_reaches_every_machine_and_empties_the_shared_tables(ann, bob, member, cluster, url):
    offline = member("offline")
    ann.fix("cost", "zanzibar")
    ann.lesson("The code word is zanzibar")
    ann.remember("zanzibar opens the door")
    settle(ann, bob, offline)
    assert "zanzibar" in bob.loop("cost").notice
    ann.forget("zanzibar")
    settle(ann, bob)
    assert "zanzibar" not in cluster.dump(url)
    assert b"zanzibar" not in stored_bytes(bob.path)

    offline.disprove("cost", "zanzibar")  # a revision, which repeats the text under another uid
    settle(offline, ann, bob, late := member("late"))
    assert "zanzibar" not in cluster.dump(url)
    assert not offline.rows("SELECT 1 FROM v_facts WHERE changes LIKE '%zanzibar%'")
    with pytest.raises(VlkError, match="was forgotten"):
        late.remember("zanzibar opens the door")


def test_what_is_forgotten_after_leaving_is_not_taken_from_teammates(ann, bob):
    ann.lesson("Ann's advice")
    bob.lesson("Bob's advice")
    settle(ann, bob)
    bob.leave()
    bob.forget("advice")
    ann.lesson("Later")
    assert not ann.sync().received and not bob.sync().received
    bob.join("bob")
    settle(bob, ann)
    assert sorted(row[1] for row in ann.knowledge()["lessons"]) == ["Ann's advice", "Later"]
    assert [row[1] for row in bob.knowledge()["lessons"]] == ["Later"]


def test_ageing_stays_on_its_machine_and_a_renewal_does_not(ann, bob, clock):
    ann.fix("cost", "price")
    ann.lesson("Wait for the freeze", expires_in=HOUR)
    settle(ann, bob)
    ann.lesson("Wait for the freeze", expires_in=DAY)
    settle(ann, bob)
    assert bob.rows("SELECT expires_at FROM agent_timeline")[0][0] > clock.now + 2 * HOUR
    before = bob.knowledge()
    for _ in range(3):
        clock.now += 50 * DAY
        run_now(consolidate(ann.engine))
    assert ann.rows("SELECT status FROM semantic_facts") == [("retired",)]
    assert ann.sync().sent == 0
    bob.sync()
    assert bob.knowledge() == before

    bob.fix("cost", "price")
    settle(bob, ann)
    assert ann.rows("SELECT status FROM semantic_facts") == [("live",)]


def test_a_cursor_never_skips_a_record_that_commits_late(ann, bob, member, url, clock):
    import psycopg

    reader = member("reader")
    reader.sync()
    ann.lesson("Begun first, committed last")
    bob.lesson("Begun second")
    (batch,) = outbox.batches(ann.engine.db, ann.membership())

    def sync_bob():
        with closing(Member(bob.path, clock, team_url=url)) as again:
            again.sync()

    second = threading.Thread(target=sync_bob)
    with psycopg.connect(url) as slow:
        slow.execute("SELECT vlk.send(%s, %s, %s, %s)", (ann.scope.project, *([field] for field in batch.parcels[0])))
        second.start()
        waits = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
        until(lambda: not second.is_alive() or ask(url, f"SELECT EXISTS ({waits})")[0][0])
        reader.sync()
    second.join()
    reader.sync()
    assert len(reader.knowledge()["lessons"]) == 2


def act(rng, store):
    """Do one thing that a user or an agent might."""
    key, word = rng.choice(("cost", "size", "name")), rng.choice(("amber", "birch", "cedar", "dune", "elm"))

    def any_of(sql):
        return rng.choice(store.rows(sql) or [None])

    match rng.randrange(14):
        case 0 | 1:
            store.fix(key, word)
        case 2:
            store.disprove(key, word)
            store.new_session()
        case 3:
            store.loop(key)
            store.new_session()
        case 4 | 5:
            store.lesson(f"{rng.choice(('Always', 'Never'))} use {word}")
        case 6:
            claim = {"proposition": key, "polarity": rng.choice(("support", "refute"))}
            store.remember(f"{key} is {word}", source=rng.choice("ab"), **claim)
        case 7 if old := any_of("SELECT episode_id, source, revision FROM v_episodes WHERE superseded_by IS NULL"):
            store.remember(f"It is {word} now", old[1], old[2] + "+", supersedes=old[0])
        case 8 if lesson := any_of("SELECT id FROM v_timeline WHERE role = 'lesson' AND temporal_state = 'FUTURE'"):
            store.revoke(*lesson)
        case 9 | 10 if found := any_of("SELECT id FROM fact_contradictions WHERE keep IS NULL OR first_fact"):
            store.resolve(*found, rng.choice(("first", "second", "both")))
        case 11 if rng.random() < 0.4:
            store.forget(word)
        case 12:
            store.know(RECIPE._replace(command=f"just test-{word}"))
        case 13 if fact := any_of("SELECT id FROM v_facts"):
            deed, *text = rng.choice([(overruling.revoke,), (overruling.restore,), (overruling.correct, f"Use {word}")])
            store.overrule(deed, *fact, *text)


@pytest.mark.parametrize("seed", range(4))
def test_three_stores_with_random_writes_syncs_and_outages_end_up_the_same(member, flaky, seed):
    rng = random.Random(seed)
    stores = [member(name, flaky.url) for name in ("ann", "bob", "cy")]
    failures = 0
    for _ in range(150):
        store = rng.choice(stores)
        if rng.random() < 0.75:
            with suppress(VlkError):  # such as storing again what was forgotten
                act(rng, store)
            continue
        flaky.cut_after = rng.choice((None, None, rng.randrange(14)))
        try:
            store.sync()
        except VlkError:
            failures += 1
    flaky.cut_after = None
    stores.append(member("late"))
    settle(*stores)

    known = stores[0].knowledge()
    assert failures and known["facts"] and known["lessons"] and known["episodes"]
    for store in stores[1:]:
        assert store.knowledge() == known
        assert not store.status().projects[0].refused
