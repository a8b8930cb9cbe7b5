"""Where a step falls among its agent's others: in which batch, and whether one that came after it was written first.

Two failures may change places, and so may two passes or two changes. Any other exchange could make up a loop or a fix.
"""

from collections.abc import Collection, Sequence

from vlk.lean import Literal
from vlk.model import Step
from vlk.tuples import NamedTuple

Effect = Literal["failed", "passed", "changed", ""]  # empty for a call that only fetched something


class Position(NamedTuple):
    """How far an agent's steps have been written."""

    batch: str = ""
    failed_at: float = 0.0
    passed_at: float = 0.0
    changed_at: float = 0.0

    def is_past(self, effect: Effect, at: float, now: float) -> bool:
        """Whether a step of that time is late. A time after `now` is from a clock that has since been put back."""
        times = {"failed": self.failed_at, "passed": self.passed_at, "changed": self.changed_at}
        return bool(effect) and any(at < time <= now for other, time in times.items() if other != effect)

    def has_changed_since(self, at: float, now: float) -> bool:
        return at < self.changed_at <= now

    def after(self, effect: Effect, at: float) -> "Position":
        return self._replace(**{f"{effect}_at": at}) if effect else self  # type: ignore[arg-type]


def overtaken(steps: Sequence[Step], counted: Collection[str]) -> set[str]:
    """The ids of a transcript's steps that came before the batch of the last one that a hook has brought."""
    last = max((index for index, step in enumerate(steps) if step.call_id in counted), default=0)
    return {step.call_id for step in steps[:last] if not step.batch or step.batch != steps[last].batch}
