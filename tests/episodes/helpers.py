"""A memory to drive in-process, on the plain driver."""

from tests.support import SCOPE
from vlk.db.plain import run_now
from vlk.episodes.sql import episodes
from vlk.episodes.storing import store_episode
from vlk.graph.connectivity import update_graph
from vlk.model import Episode, Role, State
from vlk.recall.search import search
from vlk.recall.stages import recall
from vlk.timeline.rules.transitions import Reason
from vlk.timeline.sql import entries
from vlk.timeline.sql.entries import Draft


class Memory:
    def __init__(self, engine):
        self.engine = engine
        self.sources = 0

    def write(self, step, *arguments, **options):
        async def run():
            async with self.engine.db.write() as db:
                return await step(db, *arguments, **options)

        return run_now(run())

    def rows(self, sql, *parameters):
        return [row[:] for row in self.write(lambda db: db.all(sql, parameters))]

    def store(self, text, source=None, revision="1", scope=SCOPE, **fields):
        """Unless it is given a source, an episode has one of its own, and so no neighbours there."""
        self.sources += 1
        episode = Episode(text, source or f"source:{self.sources}", revision, **fields)
        return run_now(store_episode(self.engine, scope, episode))

    def claim(self, text, polarity="support", source=None, proposition="the cache is safe", **fields):
        return self.store(text, source, proposition=proposition, polarity=polarity, **fields)

    def say(self, *texts, scope=SCOPE):
        records = [Episode(text, f"chat://{scope.session}#{text[:40]}", "1") for text in texts]
        return self.write(episodes.add_transcript, scope, records, self.engine.clock())

    def log(self, text, scope=SCOPE, **fields):
        draft = Draft(Role.LOG, State.PRESENT, Reason.RECORDED, text, **fields)
        return self.write(entries.add, scope, draft, self.engine.clock())

    def lesson(self, text, scope=SCOPE, **fields):
        draft = Draft(Role.LESSON, State.FUTURE, Reason.LESSON, "", learning_summary=text, **fields)
        return self.write(entries.add, scope, draft, self.engine.clock())

    def purge(self, *ids):
        self.write(entries.move, ids, State.PURGED, Reason.FORGOTTEN, self.engine.clock())

    def page(self, query, scope=SCOPE, limit=50, **options):
        return run_now(recall(self.engine, scope, query, limit, **options))[1]

    def recall(self, query, **options):
        return [memory.text for memory in self.page(query, **options).memories]

    def search(self, query, scope=SCOPE, limit=20, all_projects=False):
        found = run_now(search(self.engine, scope, query, limit, all_projects))
        return [entry.learning_summary or entry.raw_log for entry in found]

    def settle(self):
        return run_now(update_graph(self.engine))
