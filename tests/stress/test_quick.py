"""Small versions of the cases of `scripts/stress`, with no bound on time or memory."""

import asyncio
import sys

import pytest

from tests.agent import Agent
from tests.hosts.hooking import Session
from tests.support import query
from vlk.capture import observe
from vlk.db.plain import run_now
from vlk.db.threaded import ThreadedDatabase
from vlk.hook.main import Hook
from vlk.model import DAY, HOUR
from vlk.recall.search import search
from vlk.server.background import Background
from vlk.settings import Settings
from vlk.timeline.rules.clock import ClockWatch
from vlk.upkeep import cycle as consolidate

# Left to the script: what waits for seconds, needs a large store, or is about time and memory alone.
QUICK = {
    "year.a_year_of_heavy_use": 0,
    **{f"kills.{name}": 0 for name in ("among_servers_and_hooks", "during_forgetting")},
    **{f"disk.{name}": 0 for name in ("full", "forgetting_on_a_nearly_full_disk", "deleted")},
    **{
        f"disk.{name}": 0.05
        for name in ("read_only", "damaged_pages", "deleted_under_an_idle_process", "junk_in_the_spool")
    },
    "locks.a_reader_that_stays_after_forgetting": 0,
    "clock.jumps_under_a_running_server": 0,
    "clock.work_under_a_wrong_clock": 0,
    **{f"fuzzing.{name}": 0.02 for name in ("output_and_commands", "hook_events", "transcripts", "urls_and_config")},
    **{f"fuzzing.{name}": 0.02 for name in ("imports", "queries", "the_wire_and_every_tool")},
    "limits.of_the_server": 0.002,
    "redaction.made_up_secrets": 0,
}


@pytest.mark.skipif(sys.platform == "win32", reason="the cases need Unix's signals and limits")
@pytest.mark.parametrize("case", QUICK)
def test_nothing_is_lost(case):
    from tests.stress.runner import run

    tried, losses, _ = run(case, seed=1, scale=QUICK[case], timed=False, seconds=600)
    assert not losses, "\n".join(losses)
    if tried.startswith("NOT TRIED"):
        pytest.skip(tried)


def test_a_clock_that_has_leapt_is_believed_once_it_has_held_for_an_hour():
    watch, year = ClockWatch(0, 0), 365 * DAY
    looks = [(0, 30), (year, 60), (0, 90), (year, 120), (year, 119 + HOUR), (year, 120 + HOUR), (year, 150 + HOUR)]
    believed = [watch.believes(offset + uptime, uptime) for offset, uptime in looks]
    assert believed == [True, False, True, False, False, True, True]


async def test_an_unforeseen_fault_is_reported_and_does_not_end_the_periodic_work(engine, monkeypatch):
    cycles = asyncio.Queue()

    async def broken(*_, **__):
        cycles.put_nowait(None)
        raise KeyError("the user's text")

    Agent(engine).record("a note")
    monkeypatch.setattr(consolidate, "consolidate", broken)
    settings = Settings(consolidation_interval=0.01)
    background = Background(engine._replace(db=ThreadedDatabase(engine.db.location), settings=settings))
    running = asyncio.create_task(background.run())
    for _ in range(3):
        await asyncio.wait_for(cycles.get(), 60)
    running.cancel()
    await asyncio.wait([running])
    assert "KeyError" in background.last_error and "user's text" not in background.last_error


def test_a_hook_that_is_stopped_amid_a_huge_output_has_its_ends_to_spool(database, monkeypatch):
    def stopped_on_the_whole(step, *rest, real=observe.observe):
        if len(step.output) > 100_000:
            raise TimeoutError
        return real(step, *rest)

    payload = Session("claude", database).shell_payload("building\n" * 50_000 + "KeyError: 'cost'")
    monkeypatch.setattr("vlk.hook.main.read_payload", lambda _: payload)
    monkeypatch.setattr(observe, "observe", stopped_on_the_whole)
    hook = Hook(["claude", "--database", str(database)])
    with pytest.raises(TimeoutError):
        hook.run()
    assert hook.unwritten.observations[0].reading.failure.kind == "python:KeyError"


def test_an_old_session_goes_with_its_cursor_unless_it_holds_something(engine, clock, database):
    for name in ("empty", "forgotten"):
        Session("claude", database, name).send("UserPromptSubmit")
    Session("claude", database, "forgotten").shell()
    query(database, "UPDATE agent_timeline SET temporal_state = 'PURGED', reason = 'forgotten'")
    clock.now = query(database, "SELECT max(last_seen) FROM sessions")[0][0] + 31 * DAY
    Agent(engine).consolidate()
    assert (
        query(database, "SELECT id FROM sessions UNION ALL SELECT session_id FROM transcripts") == [("forgotten",)] * 2
    )


def test_a_search_takes_no_memory_for_the_gaps_between_ids(engine):
    agent = Agent(engine)
    first = agent.crash().timeline_id
    agent.sql("UPDATE sqlite_sequence SET seq = ? WHERE name = 'agent_timeline'", 2**40)
    second = agent.crash("stock").timeline_id
    assert [entry.id for entry in run_now(search(engine, agent.scope, "KeyError price"))] == [first, second]


def test_dead_facts_stay_until_the_file_is_over_its_cap(engine, clock):
    agent = Agent(engine)
    agent.crash(times=3)
    agent.succeed()
    clock.now += 91 * DAY
    agent.crash("stock", times=3)
    agent.consolidate()
    assert len(agent.sql("SELECT 1 FROM v_facts")) == 4
    Agent(engine._replace(settings=Settings(max_db_mb=0.01))).consolidate()
    assert agent.sql("SELECT status, subject LIKE '%stock%' FROM v_facts") == [("live", 1)]
