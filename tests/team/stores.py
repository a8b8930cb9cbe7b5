"""One machine's memory, driven through the use cases that hooks, tools and commands call."""

import itertools

from tests.support import SCOPE, query
from vlk.capture import record
from vlk.curate import entries as curate
from vlk.curate import overruling
from vlk.db.engine import Engine
from vlk.db.plain import PlainDatabase, run_now
from vlk.episodes import storing as episodes
from vlk.facts.sql import facts, tellings
from vlk.forget import erasing as forget
from vlk.knowhow.rules.corrections import Correction
from vlk.knowhow.rules.recipes import Recipe
from vlk.knowhow.rules.teaching import fact_of
from vlk.lessons import keeping as lessons
from vlk.model import Edit, Episode, Step
from vlk.refs import Ref
from vlk.settings import Location, Settings
from vlk.team import membership
from vlk.team.sync import sync

KNOWLEDGE = {
    "facts": """SELECT uid, statement, changes, holds, revision, replace(status, 'retired', 'live'), rule, author,
                       (SELECT group_concat(witness) FROM fact_evidence WHERE fact_id = id)
                FROM semantic_facts WHERE status <> 'forgotten'""",
    "lessons": """SELECT uid, learning_summary, temporal_state, author FROM agent_timeline
                  WHERE role = 'lesson' AND NOT private AND temporal_state <> 'PURGED'""",
    "episodes": "SELECT episode_id, text, superseded_by FROM v_episodes WHERE role = 'episode'",
    "tombstones": """SELECT uid FROM semantic_facts WHERE status = 'forgotten' UNION SELECT uid FROM agent_timeline
                     WHERE reason = 'forgotten' AND role IN ('lesson', 'episode') AND NOT private""",
}

RECIPE = Recipe("test", "just test-unit")
CORRECTION = Correction("program", "yarn test", "bun test", head=("yarn", "test"), aim=("bun", "test"))
OF_THE_MACHINE = Correction("program", "fd", "fdfind", head=("fd",), aim=("fdfind",), note="missing")

_sessions = itertools.count()


def crash(key):
    return f"Traceback (most recent call last):\n  File \"cart.py\", line 6, in total\nKeyError: '{key}'"


class Store:
    def __init__(self, path, clock, scope=SCOPE, **settings):
        self.path, self.clock, self.scope = path, clock, scope
        self.engine = Engine(PlainDatabase(Location(str(path))), Settings(**settings), clock)

    def close(self):
        run_now(self.engine.db.close())

    def rows(self, sql, *parameters):
        return query(self.path, sql, *parameters)

    def knowledge(self):
        """What a team's machines should agree on."""
        return {name: sorted(self.rows(sql)) for name, sql in KNOWLEDGE.items()}

    def tick(self):
        self.clock.now += 1.000001
        return self.clock.now

    def new_session(self):
        self.scope = self.scope._replace(session=f"session-{next(_sessions)}")

    def step(self, step):
        self.tick()
        return run_now(record.record_step(self.engine, self.scope, step))

    def fail(self, key, showing=None):
        return self.step(Step(f"python check_{key}.py", crash(showing or key), 1))

    def loop(self, key):
        return [self.fail(key) for _ in range(3)][-1]

    def edit(self, key, new, path="cart.py"):
        self.step(Step("", "", 0, "edit", edits=(Edit(path, f"-item['{key}']\n+item['{new}']"),)))

    def mend(self, key, new, path="cart.py"):
        self.edit(key, new, path)
        self.step(Step(f"python check_{key}.py", "ok", 0))

    def fix(self, key, new, path="cart.py"):
        self.fail(key)
        self.mend(key, new, path)

    def disprove(self, key, new):
        """Apply a known fix again, to no effect."""
        self.fail(key)
        self.edit(key, new)
        self.fail(key)

    def lesson(self, text, scope=None, **options):
        self.tick()
        return run_now(lessons.time_travel(self.engine, scope or self.scope, text, prospective=True, **options)).lesson

    def remember(self, text, source="notes", revision="1", scope=None, request=None, **fields):
        self.tick()
        episode = Episode(text, source, revision, **fields)
        return run_now(episodes.store_episode(self.engine, scope or self.scope, episode, request)).episode_id

    def believe(self, fact):
        """Hold a fact as if it had just been learned."""

        async def add(db):
            async with db.write():
                number = await facts.add(db, fact._replace(created_at=self.tick()))
                await facts.witness(db, number, None, self.scope.session, self.clock.now)
                return number

        return run_now(add(self.engine.db))

    def know(self, rule):
        return self.believe(fact_of(rule, self.scope.project, "", 0))

    def follow(self, fact, worked):
        """Be briefed on a fact, and do as it says."""

        async def note(db):
            async with db.write():
                await tellings.add(db, self.scope, {fact: 12}, "briefing", self.tick())
                await tellings.note_followed(db, self.scope, fact, worked, self.tick())

        run_now(note(self.engine.db))

    def overrule(self, deed, fact, *arguments):
        self.tick()
        return run_now(deed(self.engine, None, Ref("fact", fact), *arguments)).id

    def pin(self, entry):
        run_now(curate.pin(self.engine, None, entry, True))

    def revoke(self, entry):
        self.tick()
        run_now(overruling.revoke(self.engine, None, Ref("entry", entry)))

    def resolve(self, contradiction, keep, reason=""):
        self.tick()
        run_now(curate.resolve(self.engine, None, contradiction, keep, reason))

    def forget(self, text):
        self.tick()
        run_now(forget.forget(self.engine, run_now(forget.select_matching(self.engine, text))))


class Member(Store):
    """A machine in a team."""

    def join(self, name):
        self.new_session()
        return run_now(membership.join(self.engine, self.scope, name))

    def leave(self):
        return run_now(membership.leave(self.engine, self.scope.project))

    def sync(self, **options):
        self.tick()
        return sync(self.engine, **options)

    def point_at(self, url):
        self.engine = self.engine._replace(settings=self.engine.settings._replace(team_url=url))

    def membership(self):
        return run_now(membership.joined(self.engine))[0]

    def status(self):
        return run_now(membership.status(self.engine))

    def lesson_id(self, text):
        return self.rows("SELECT id FROM agent_timeline WHERE learning_summary = ?", text)[0][0]

    def open_contradictions(self):
        return self.rows("SELECT id, reason FROM fact_contradictions WHERE resolved_at IS NULL")


def settle(*members):
    """Sync everyone until no one has anything to send."""
    for _ in range(5):
        if not sum(member.sync().sent for member in members):
            return
    raise AssertionError("the machines keep sending each other records")
