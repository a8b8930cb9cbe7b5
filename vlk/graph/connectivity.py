"""The cycle's graph step. It settles outward from what changed, in small transactions."""

from importlib import import_module

from vlk.db.engine import Engine
from vlk.timeline.sql import backlog


async def update_graph(engine: Engine) -> int:
    """Link new entries and settle the graph. Returns how many times an entry's values moved."""
    db = engine.db
    async with db.outside():
        if not await backlog.has(db, *backlog.GRAPH):
            return 0
    # Loaded here and off the event loop, so that an idle server never pays for NumPy.
    steps = await db.offload(import_module, "vlk.graph.steps")
    moved, job = 0, backlog.GRAPH[0]
    while True:
        async with db.outside():
            count, job, pause = await db.together(steps.advance, engine.clock(), job)
        moved += int(count)
        if job is None:
            return moved
        await db.pause(pause)
