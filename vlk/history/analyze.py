"""Replaying a finished run through the engine, to see the loops that it had."""

import os
import tempfile
from array import array
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, get_args

from vlk.capture.observe import observe
from vlk.capture.record import apply
from vlk.db.engine import Engine, plain_engine
from vlk.hosts.past import PastStep
from vlk.model import Scope, Step, Tool, VlkError
from vlk.settings import Location, Settings
from vlk.text.tokens import estimate


@dataclass
class PastLoop:
    fingerprint: str
    steps: list[int]  # indices from 0
    alarm_step: int  # of the first notice
    line: str
    repeat_tokens: int = 0  # in the output of every step but the first


@dataclass
class Analysis:
    steps: int = 0
    tokens: int = 0
    loops: list[PastLoop] = field(default_factory=list)


class _UndoError(Exception):
    """Rolls a transaction back."""


@contextmanager
def scratch_engine(settings: Settings) -> Iterator[Engine]:
    """An empty memory. It is a temporary file, because a long run would outgrow one that is held in memory."""
    with (
        tempfile.TemporaryDirectory(prefix="vlk-", ignore_cleanup_errors=True) as folder,
        plain_engine(Location(os.path.join(folder, "scratch.db")), settings) as engine,
    ):
        yield engine


async def analyze(engine: Engine, steps: Iterable[PastStep]) -> Analysis:
    """Replay one run, and leave the engine's memory as it was."""
    with suppress(_UndoError):
        async with engine.db.write():
            analysis = await _replay(engine, steps)
            raise _UndoError
    return analysis


async def _replay(engine: Engine, steps: Iterable[PastStep]) -> Analysis:
    costs = array("L")
    step_of: dict[int | None, int] = {}
    loops: dict[int, PastLoop] = {}
    for index, (step, at, agent) in enumerate(steps):
        scope = Scope("analysis", "run", agent=agent)
        costs.append(estimate(step.output))
        seen = observe(step, scope, engine.settings)
        done = await apply(engine, scope, seen, at, history=True)
        step_of.setdefault(done.timeline_id, index)
        if done.anchor_id and (failure := seen.reading.failure):
            fresh = PastLoop(failure.fingerprint, [], index, failure.diagnostics[0].line)
            loop = loops.setdefault(done.anchor_id, fresh)
            loop.steps += [*(step_of[entry] for entry in done.earlier), index]
    for loop in loops.values():
        loop.steps = sorted(set(loop.steps))
        loop.repeat_tokens = sum(costs[index] for index in loop.steps[1:])
    return Analysis(len(costs), sum(costs), list(loops.values()))


def untimed(steps: Iterable[Step]) -> Iterator[PastStep]:
    """Steps that have no times, a second apart."""
    return (PastStep(step, float(index)) for index, step in enumerate(steps))


def steps_of(run: dict[str, Any]) -> list[Step]:
    """The steps of a run in the `{id, steps}` form. Raises VlkError if it is not in that form."""
    if not isinstance(run.get("steps"), list):
        raise VlkError('no "steps" list. Write {"id": ..., "steps": [{"command": ..., "output": ...}]}.')
    steps = []
    for index, given in enumerate(run["steps"]):
        if not isinstance(given, dict) or not {"command", "output"} & given.keys():
            raise VlkError(f'step {index} is not an object with "command" and "output".')
        command, output, code = (given.get(key) for key in ("command", "output", "exit_code"))
        tool: Any = str(given.get("tool") or "shell").lower()
        if not isinstance(command, str | None) or not isinstance(output, str | None):
            raise VlkError(f'step {index}: "command" and "output" must be strings.')
        if isinstance(code, bool) or not isinstance(code, int | None):
            raise VlkError(f'step {index}: "exit_code" must be a whole number or null.')
        if tool not in get_args(Tool):
            raise VlkError(f'step {index}: "tool" must be one of {", ".join(get_args(Tool))}.')
        steps.append(Step(command or "", output or "", code, tool))
    return steps
