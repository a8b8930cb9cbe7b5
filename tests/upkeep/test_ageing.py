import os
import random
import sqlite3

import pytest

from tests.agent import Agent, key_error
from tests.support import stored_bytes
from vlk.curate import entries as curate
from vlk.curate import overruling
from vlk.db.plain import run_now
from vlk.episodes.storing import store_episode
from vlk.forget import erasing as forget
from vlk.lessons import keeping as lessons
from vlk.model import DAY, Edit, Episode, State, VlkError
from vlk.recall.search import search
from vlk.refs import Ref
from vlk.text.tokens import estimate
from vlk.timeline.rules import importance
from vlk.timeline.rules.transitions import IllegalMove, Reason
from vlk.timeline.sql import entries


def with_settings(agent, **settings):
    agent.engine = agent.engine._replace(settings=agent.engine.settings._replace(**settings))


def prose(seed, words):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("bcdfglmnprst", k=6)) + "\n" * (i % 12 == 0) for i in range(words))


def add_lesson(agent, text, **more):
    return run_now(
        lessons.time_travel(agent.engine, agent.scope, text, prospective="targets" not in more, **more)
    ).lesson


def erase(agent, entry):
    selection = run_now(forget.select_entries(agent.engine, agent.scope.project, [entry]))
    assert run_now(forget.forget(agent.engine, selection))


def test_importance_follows_the_formula_and_halves_each_unused_week():
    anchor = importance.Standing(1, "anchor", "FUTURE", 0, False, False, uses=3, connectivity=0.5, last_used=0)
    assert importance.importance(anchor) == pytest.approx(0.6 + 0.2 + 0.1)
    assert importance.current(anchor, 14 * DAY) == pytest.approx(0.225)
    assert importance.importance(anchor._replace(role="lesson")) == 1


def test_an_entry_goes_stale_after_a_day_is_purged_after_thirty_and_its_tombstone_goes_later(agent, clock):
    entry = agent.crash().timeline_id
    states = []
    for days in (0.9, 0.2, 28, 2):
        clock.now += days * DAY
        agent.consolidate()
        states.append(agent.state(entry))
    assert states == ["PRESENT", "PAST", "PAST", "PURGED"]
    assert agent.sql("SELECT reason FROM v_transitions") == [("recorded",), ("stale",), ("aged",)]
    clock.now += 31 * DAY
    agent.consolidate()
    assert agent.sql("SELECT (SELECT count(*) FROM transitions) + (SELECT count(*) FROM memory_contents)") == [(0,)]


def test_what_was_recalled_or_met_by_other_sessions_outlasts_what_was_not(engine, clock):
    plain, recalled, shared, again = (Agent(engine, session=name) for name in "abcd")
    logs = [agent.record(text).timeline_id for agent, text in ((plain, "gnu"), (recalled, "okapi"), (shared, "zebra"))]
    again.record("zebra")
    run_now(search(engine, plain.scope, "okapi"))
    kept = []
    for days in (2, 30, 15, 15):
        clock.now += days * DAY
        plain.consolidate()
        kept.append([bool(plain.sql("SELECT 1 FROM v_timeline WHERE id = ? AND raw_log <> ''", log)) for log in logs])
    assert kept == [[True, True, True], [False, True, True], [False, True, True], [False, False, False]]


def test_the_sweep_reads_a_protected_entry_only_now_and_then(agent, clock):
    agent.crash()
    agent.edit()
    agent.succeed()
    clock.now += 40 * DAY
    agent.consolidate()
    assert agent.sql("SELECT due_at > ? FROM ageing", clock.now + 7 * DAY) == [(1,)]


def test_a_facts_evidence_holds_other_logs_of_its_failure_but_not_its_neighbours(agent, tomorrow, clock):
    beside = agent.record("an unrelated note").timeline_id
    agent.crash()
    agent.edit()
    agent.succeed()
    again = tomorrow.crash().timeline_id
    clock.now += 80 * DAY
    agent.consolidate()
    assert (agent.state(beside), agent.state(again)) == ("PURGED", "PAST")


def test_a_retired_fact_goes_after_half_a_year_unused(agent, clock):
    agent.crash()
    agent.edit()
    agent.succeed()
    held = []
    for days in (91, 88, 2):
        clock.now += days * DAY
        agent.consolidate()
        held.append(agent.sql("SELECT status FROM v_facts"))
    assert held == [[("retired",)], [("retired",)], []]


def test_what_is_protected_or_linked_to_it_outlasts_the_rest(engine, clock):
    pinned, fixed, noted, plain = (Agent(engine, session=name) for name in ("pinned", "fixed", "noted", "plain"))
    pin = pinned.record("a pinned note").timeline_id
    neighbour = pinned.record("the note beside the pin").timeline_id
    run_now(curate.pin(engine, None, pin, True))
    evidence = fixed.crash().timeline_id
    fixed.succeed()
    lesson = add_lesson(noted, "keep me")
    run_now(store_episode(engine, noted.scope, Episode("the sky is blue", "notes", "1")))
    loner = plain.record("nobody needs this").timeline_id
    for _ in range(2):
        clock.now += 40 * DAY
        plain.consolidate()
    states = [plain.state(entry) for entry in (pin, neighbour, evidence, lesson, lesson + 1)]
    assert states == ["PRESENT", "PAST", "PAST", "FUTURE", "PAST"]
    assert plain.sql("SELECT id FROM agent_timeline WHERE id = ? AND temporal_state <> 'PURGED'", loner) == []


def test_an_idle_cycle_writes_no_entry(agent, clock):
    agent.crash(times=3)
    agent.record("a note")
    agent.consolidate()
    clock.now += 600
    for table in ("agent_timeline", "memory_metadata", "memory_contents"):
        agent.sql(f"CREATE TRIGGER no_{table} BEFORE UPDATE ON {table} BEGIN SELECT raise(ABORT, 'written'); END")
    assert agent.consolidate() == {}


def test_the_budget_archives_the_least_important_but_no_pin_or_project_lesson(agent):
    with_settings(agent, token_budget=500)
    lesson = add_lesson(agent, prose(0, 100))
    logs = [agent.record(prose(seed, 50)).timeline_id for seed in range(1, 9)]
    run_now(curate.pin(agent.engine, None, logs[0], True))
    agent.consolidate()
    assert [agent.state(entry) for entry in (lesson, logs[0], logs[1])] == ["FUTURE", "PRESENT", "PAST"]
    assert agent.sql("SELECT sum(tokens) FROM v_timeline WHERE temporal_state IN ('PRESENT', 'FUTURE')")[0][0] <= 500


def test_1000_loops_and_pins_and_lessons_beyond_the_budget_still_fit_it(agent):
    for number in range(1000):
        for _ in range(3):
            agent.record(key_error(f"key_{number:x}_name") + (prose(number, 12_000) if number % 100 == 0 else ""))
    for number in range(20):
        run_now(curate.pin(agent.engine, None, add_lesson(agent, prose(number, 2000)), True))
    assert len(agent.anchors()) == 1000
    assert 4000 < estimate(agent.context()) <= 8000 and "left out" in agent.context()
    assert 0 < estimate(agent.opening()) <= 800


@pytest.mark.parametrize(
    ("text", "at_least"), [("데이터베이스 연결 실패" * 9, 99), ("数据库连接失败" * 9, 63), ("a3f9c2e1b7" * 9, 60)]
)
def test_the_estimate_does_not_undercount_dense_text(text, at_least):
    assert estimate(text) >= at_least


def test_over_the_size_cap_the_oldest_go_first_and_the_file_shrinks(agent, clock, database):
    with_settings(agent, max_db_mb=2)
    logs = [agent.record(prose(seed, 4000)).timeline_id for seed in range(120)]
    clock.now += 2 * DAY
    agent.consolidate()
    run_now(agent.engine.db.close())
    kept = [row[0] for row in agent.sql("SELECT id FROM agent_timeline WHERE temporal_state = 'PAST' ORDER BY id")]
    assert 5 < len(kept) < 100 and kept == logs[-len(kept) :]
    assert os.path.getsize(database) <= 2 * 1024 * 1024


def test_a_revoked_anchor_needs_a_whole_new_loop_to_come_back(agent):
    run_now(overruling.revoke(agent.engine, None, Ref("entry", agent.crash(times=3).anchor_id)))
    agent.consolidate()
    agent.crash(times=2)
    assert not agent.anchors()
    assert agent.crash().notice


def test_a_lesson_can_expire_but_a_pinned_one_does_not(agent, clock):
    brief, pinned = add_lesson(agent, "brief", expires_in=60), add_lesson(agent, "pinned one", expires_in=60)
    run_now(curate.pin(agent.engine, None, pinned, True))
    clock.now += 61
    assert "brief" not in agent.context() and "pinned one" in agent.context()
    assert agent.state(brief) == "PAST"


@pytest.mark.parametrize("target", ["occurrence", "anchor"])
def test_forgetting_leaves_the_text_in_no_byte(agent, tomorrow, database, target):
    for seed in range(200):
        agent.record(prose(seed, 40))
    first = agent.crash("quetzalcoatl").timeline_id
    anchor = agent.crash("quetzalcoatl", times=2).anchor_id
    lesson = add_lesson(agent, "mind the keys", targets=[first], excerpt="KeyError: 'quetzalcoatl'")
    agent.edit(diff="+prices['quetzalcoatl'] = 1")
    agent.succeed()
    tomorrow.crash("quetzalcoatl")
    agent.consolidate()
    assert b"quetzalcoatl" in stored_bytes(database)
    erase(agent, first if target == "occurrence" else anchor)
    assert b"uetzalcoatl" not in stored_bytes(database)
    assert (agent.state(first), agent.state(anchor), agent.state(lesson)) == ("PURGED", "PURGED", "FUTURE")
    assert agent.sql("SELECT count(*) FROM v_timeline WHERE temporal_state = 'PURGED'") == [(5,)]


def test_a_reader_delays_the_erasure_until_the_next_cycle(agent, database):
    entry = agent.record("the quetzalcoatl note").timeline_id
    reader = sqlite3.connect(database, isolation_level=None)
    reader.execute("BEGIN")
    reader.execute("SELECT * FROM memory_contents").fetchall()
    assert not run_now(forget.forget(agent.engine, run_now(forget.select_entries(agent.engine, None, [entry]))))
    reader.close()
    agent.consolidate()
    assert b"quetzalcoatl" not in stored_bytes(database)


def test_purged_is_final_and_moves_outside_the_table_are_refused(agent):
    erase(agent, agent.crash().timeline_id)
    with pytest.raises(VlkError, match="PURGED"):
        run_now(curate.pin(agent.engine, None, 1, True))
    with pytest.raises(sqlite3.IntegrityError, match="final"):
        agent.sql("UPDATE agent_timeline SET temporal_state = 'PAST'")
    with pytest.raises(IllegalMove):
        run_now(entries.move(agent.engine.db, [1], State.PRESENT, Reason.RECORDED, 0))


def test_secrets_in_commands_output_and_edits_reach_no_byte_and_no_reply(agent, tomorrow, database):
    token, plain = "ghp_" + "a1B2c3D4e5" * 4, "opensesame"
    command = f"curl -H 'Authorization: Bearer {token}' http://api.test && python app.py"
    for _ in range(3):
        agent.run(command, f"using \x1b[1m{token[:9]}\x1b[0m{token[9:]}\n" + key_error(token), 1)
        agent.edit("app.py", f'+TOKEN = "{token}"')
        agent.edit(".env", f"+WORD={plain}")
        agent.run(f"echo WORD={plain} >> .env")
        agent.run("cat .env; python app.py", f"WORD={plain}\n" + key_error(), 1)
        agent.run("edit .env", f"not found: WORD={plain}", 1, tool="edit", edits=(Edit(".env", f"-WORD={plain}"),))
        agent.record(f"WORD={plain}", file_context=".env")
        agent.record(f"failed with {token}", file_context=token, tool_payload=token)
    agent.run(command, "12\n")
    add_lesson(agent, f"never print {token}")
    tomorrow.run(command, key_error(token), 1)
    agent.consolidate()
    said = "\n".join([*agent.notices, *tomorrow.notices, agent.context(), str(agent.beliefs())])
    for secret in (token[4:24], token[-20:], plain):
        assert secret.encode().lower() not in stored_bytes(database).lower() and secret not in said
