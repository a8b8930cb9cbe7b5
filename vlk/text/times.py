"""Times as people read them."""

import time

from vlk.model import DAY, HOUR, MINUTE
from vlk.text.counts import counted


def utc(moment: float) -> str:
    """The form that the SQL views use."""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(moment))


def ago(moment: float, now: float) -> str:
    """Such as `3 hours ago`, or `in 5 min`."""
    for unit, length in (("day", DAY), ("hour", HOUR), ("min", MINUTE)):
        if number := int(abs(now - moment) // length):
            span = f"{number} min" if unit == "min" else counted(number, unit)
            return f"{span} ago" if now > moment else f"in {span}"
    return "just now"


_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")


def day(moment: float) -> str:
    date = time.gmtime(moment)
    return f"{date.tm_mday} {_MONTHS[date.tm_mon - 1]}"
