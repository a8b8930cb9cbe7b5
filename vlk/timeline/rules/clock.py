"""When the wall clock may be believed. Ageing cannot be undone, so a clock that has leapt must first hold."""

from vlk.model import DAY, HOUR

LEAP = DAY  # beyond any time zone, and so beyond any two machines that are merely set badly
_BELIEVED_AFTER = HOUR


class ClockWatch:
    """Compares the wall clock with a monotonic one. A long sleep looks like a leap, and costs an hour's delay."""

    def __init__(self, wall: float, monotonic: float) -> None:
        self._believed = self._last = wall - monotonic
        self._leapt_at = monotonic

    def believes(self, wall: float, monotonic: float) -> bool:
        offset = wall - monotonic
        if abs(offset - self._last) > LEAP:
            self._leapt_at = monotonic
        self._last = offset
        if abs(offset - self._believed) <= LEAP or monotonic - self._leapt_at >= _BELIEVED_AFTER:
            self._believed = offset
        return self._believed == offset
