"""Any order of steps, corrections, cycles and clock moves keeps the state machine's promises."""

from contextlib import suppress

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.agent import Agent
from tests.support import Clock
from vlk.curate import entries as curate
from vlk.curate import overruling
from vlk.db.engine import Engine
from vlk.db.plain import PlainDatabase, run_now
from vlk.episodes.storing import store_episode
from vlk.forget import erasing as forget
from vlk.lessons import keeping as lessons
from vlk.model import DAY, MINUTE, Episode, VlkError
from vlk.refs import Ref
from vlk.settings import MEMORY, Location, Settings
from vlk.text.tokens import estimate
from vlk.timeline.rules.transitions import MOVES

BUDGET = 300
sessions = st.sampled_from(["monday", "tuesday"])
entry_ids = st.integers(1, 14)

PROTECTED = """
    SELECT t.id FROM agent_timeline t JOIN memory_metadata m ON m.timeline_id = t.id
    WHERE t.temporal_state <> 'PURGED' AND (
        m.pinned OR t.role = 'episode' OR (t.role = 'lesson' AND t.temporal_state = 'FUTURE') OR t.id IN (
            SELECT timeline_id FROM fact_evidence JOIN semantic_facts f ON f.id = fact_id
            WHERE f.status = 'live' AND f.last_used >= ?))"""


class Memory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.engine = Engine(PlainDatabase(Location(MEMORY)), Settings(token_budget=BUDGET), Clock())
        self.purged = set()

    def teardown(self):
        run_now(self.engine.db.close())

    def sql(self, statement, *parameters):
        async def read():
            async with self.engine.db.outside() as db:
                return [tuple(row) for row in await db.all(statement, parameters)]

        return run_now(read())

    @rule(session=sessions, key=st.sampled_from("ab"), times=st.integers(1, 4))
    def crash(self, session, key, times):
        Agent(self.engine, session=session).crash(key, times)

    @rule(session=sessions, failing=st.sets(st.sampled_from(["test_a", "test_b", "test_c"])), times=st.integers(1, 3))
    def run_tests(self, session, failing, times):
        for _ in range(times):
            Agent(self.engine, session=session).pytest(*sorted(failing))

    @rule(session=sessions, passes=st.booleans())
    def edit(self, session, passes):
        agent = Agent(self.engine, session=session)
        agent.edit()
        if passes:
            agent.succeed()

    @rule(text=st.sampled_from(["retry", "never retry"]), ids=st.lists(entry_ids, max_size=2))
    def learn(self, text, ids):
        with suppress(VlkError):
            run_now(lessons.time_travel(self.engine, Agent(self.engine).scope, text, ids, "seen", not ids))

    @rule(text=st.sampled_from(["sky", "sea"]))
    def store(self, text):
        with suppress(VlkError):
            run_now(store_episode(self.engine, Agent(self.engine).scope, Episode(text, "notes", "1")))

    @rule(entry=entry_ids, action=st.sampled_from(["pin", "unpin", "revoke", "forget"]))
    def correct(self, entry, action):
        if not self.sql("SELECT 1 FROM agent_timeline WHERE id = ? AND temporal_state <> 'PURGED'", entry):
            return
        if action == "forget":
            run_now(forget.forget(self.engine, run_now(forget.select_entries(self.engine, None, [entry]))))
        with suppress(VlkError):
            if action == "revoke":
                run_now(overruling.revoke(self.engine, None, Ref("entry", entry)))
            elif action != "forget":
                run_now(curate.pin(self.engine, None, entry, action == "pin"))

    @rule(seconds=st.sampled_from([-DAY, 31 * MINUTE, 2 * DAY, 45 * DAY]))
    def move_the_clock(self, seconds):
        self.engine.clock.now += seconds

    @rule(squeezed=st.booleans())
    def consolidating_purges_nothing_protected(self, squeezed):
        protected = self.sql(PROTECTED, self.engine.clock.now - 90 * DAY)
        cap = self.engine.settings._replace(max_db_mb=0.01 if squeezed else 500)
        Agent(self.engine._replace(settings=cap)).consolidate()
        assert set(protected) <= set(self.sql("SELECT id FROM agent_timeline WHERE temporal_state <> 'PURGED'"))

    @rule(session=sessions)
    def context_fits_the_budget(self, session):
        assert estimate(Agent(self.engine, session=session).context()) <= BUDGET

    @invariant()
    def every_move_is_legal_and_logged(self):
        states = {}
        for entry, old, new, reason in self.sql("SELECT timeline_id, from_state, to_state, reason FROM transitions"):
            assert reason in MOVES[old, new] and states.get(entry) == old
            states[entry] = new
        assert states == dict(self.sql("SELECT id, temporal_state FROM agent_timeline"))

    @invariant()
    def a_loop_has_one_anchor(self):
        assert not self.sql(
            """SELECT 1 FROM v_timeline WHERE role = 'anchor' AND temporal_state = 'FUTURE' AND NOT pinned
               GROUP BY session_id, raw_log HAVING count(*) > 1"""
        )

    @invariant()
    def purged_is_final_and_empty(self):
        rows = self.sql("SELECT id, temporal_state, raw_log, learning_summary FROM v_timeline")
        self.purged |= {row[0] for row in rows if row[1] == "PURGED"}
        assert all(row[1:] == ("PURGED", "", None) for row in rows if row[0] in self.purged)


TestMemory = Memory.TestCase
TestMemory.settings = settings(max_examples=100, stateful_step_count=30)
