"""Times as people and models type them."""

import re
from contextlib import suppress
from datetime import datetime

from vlk.model import DAY, HOUR, MINUTE, VlkError

_UNITS = {"s": 1, "sec": 1, "second": 1, "m": MINUTE, "min": MINUTE, "minute": MINUTE, "h": HOUR, "hour": HOUR}
_UNITS |= {"d": DAY, "day": DAY, "w": 7 * DAY, "week": 7 * DAY}
_SPAN = re.compile(r"(\d{1,9}(?:\.\d{1,9})?) ?([a-z]{1,7}?)s?(?: ago)?")
_LONGEST = 100 * 365 * DAY


def span(text: str) -> float:
    """Seconds, from the likes of `90m` and `3 days`."""
    found = _SPAN.fullmatch(text.strip().lower())
    seconds = float(found[1]) * _UNITS.get(found[2], 0) if found else 0
    if not 0 < seconds <= _LONGEST:
        raise VlkError("Give a length of time, such as 30m, 12h, 7d or 2w.")
    return seconds


def moment(text: str, now: float) -> float:
    """A time that long ago, or a date, which is local unless it has an offset."""
    if (days := {"today": 0, "yesterday": 1}.get(text.strip().lower())) is not None:
        return datetime.fromordinal(datetime.fromtimestamp(now).toordinal() - days).timestamp()
    with suppress(VlkError):
        return now - span(text)
    try:
        return datetime.fromisoformat(text.strip()).timestamp()
    except (ValueError, OverflowError, OSError):
        raise VlkError('Give an age such as 2h or 3d, today, or a date such as "2026-12-24 18:00".') from None
