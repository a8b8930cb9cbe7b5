"""The end of a background command, made into a step with what was kept of its start."""

from vlk.capture.delivery import Delivery
from vlk.capture.observe import Observation, observe
from vlk.capture.sql import events
from vlk.db.engine import Engine
from vlk.hosts.calls import saved_output
from vlk.model import Scope, Step
from vlk.tuples import NamedTuple


class Finished(NamedTuple):
    id: str
    scope: Scope  # of the agent that began it
    started_at: float
    seen: Observation


async def observe_ends(engine: Engine, delivery: Delivery) -> list[Finished]:
    """An end whose start is unknown is passed over."""
    finished = []
    for end in delivery.ended_tasks:
        async with engine.db.outside() as db:
            task = await events.task(db, delivery.scope, end.id)
        if task is None:
            continue
        output = saved_output(task["output_file"]) if end.output is None else end.output
        step = Step(
            task["command"],
            (output or "").rstrip().removesuffix(end.trailer).rstrip(),
            end.exit_code,
            folder=task["folder"],
            unfinished=output is None or end.exit_code is None,
            call_id=f"{end.id} ended {task['started_at']}",
            batch=task["batch"],
        )
        scope = delivery.scope._replace(agent=task["agent"])
        seen = await engine.db.offload(observe, step, scope, engine.settings)
        finished.append(Finished(end.id, scope, task["started_at"], seen))
    return finished
