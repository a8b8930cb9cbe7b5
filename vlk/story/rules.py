"""A session's story: its chat, its failures and what Vlk said, as one series of scenes."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from itertools import groupby
from typing import Literal

from vlk.model import DEFAULT_SESSION
from vlk.story.chat import Message
from vlk.tuples import NamedTuple

SceneKind = Literal["prompt", "reply", "calls", "run", "log", "told", "loop", "lesson", "note"]

_MACHINE_MADE = re.compile(r"[0-9a-f]{8}|\d{4}|\w{20}")


class Ending(StrEnum):
    """How a failure ended, in words that claim no more than was seen."""

    PASSED = "the check passed"
    WORKED = "the call worked"  # of a file tool, which checks nothing
    CLEARED = "went away"
    REPLACED = "gave way to another failure"
    AVOIDED = "another call worked"
    UNSEEN = "not seen to pass"

    @property
    def is_overcome(self) -> bool:
        return self not in (Ending.REPLACED, Ending.UNSEEN)


class Scene(NamedTuple):
    kind: SceneKind
    at: float
    parts: Sequence[object]  # a run's verdicts, the facts that were told, or else entries
    call: str = ""  # the host's id
    command: str = ""
    detail: str = ""  # of a telling, its occasion
    agent: str = ""


class Said(NamedTuple):
    """A transcript record."""

    id: int
    message: Message


def woven(chat: Sequence[Scene], others: Iterable[Scene]) -> list[Scene]:
    """One series. A run takes the place of the chat's record of its call, and calls in a row become one scene.

    The chat is dated by when it was read, which may be as late as the end of a turn. So a record is taken to be no
    later than the one after it, and the runs among them, whose times are exact, pull it into place.
    """
    unplaced, placed = list(others), []
    for record in chat:
        run = next((scene for scene in unplaced if _is_same_call(scene, record)), None)
        if run:
            unplaced.remove(run)
        placed.append(run or record)
    latest, timed = float("inf"), []
    for scene in reversed(placed):
        latest = min(latest, scene.at)
        timed.append(scene._replace(at=latest))
    ordered = sorted([*reversed(timed), *unplaced], key=lambda scene: scene.at)
    scenes: list[Scene] = []
    for kind, group in groupby(ordered, lambda scene: scene.kind):
        alike = list(group)
        parts = [part for scene in alike for part in scene.parts]
        scenes += [alike[0]._replace(parts=parts)] if kind in ("calls", "reply") else alike
    return scenes


def _is_same_call(run: Scene, record: Scene) -> bool:
    if run.kind not in ("run", "log") or record.kind != "calls":
        return False
    if run.call:
        return run.call == record.call
    return run.at <= record.at and run.command.partition("\n")[0] == record.command


def title(session: str, prompt: str, edited: Sequence[str]) -> str:
    """What the user asked; else a name that a person gave; else what the agent changed, if anything."""
    if prompt:
        return prompt
    if session == DEFAULT_SESSION:
        return "Work outside any host's session"
    if not _MACHINE_MADE.search(session):
        return session
    names = [name for name, _ in Counter(os.path.basename(path.rstrip("/")) for path in edited).most_common() if name]
    if len(names) > 2:
        return f"Work on {names[0]}, {names[1]} and {len(names) - 2} more"
    return f"Work on {' and '.join(names)}" if names else ""
