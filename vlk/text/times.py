"""Times as people read them."""

import time


def utc(moment: float) -> str:
    """The form that the SQL views use."""
    return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(moment))
