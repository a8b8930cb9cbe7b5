"""Conditions on an entry `t` and its metadata `m`. Every hook needs them, and few need the rest of the timeline."""

from vlk.timeline.rules.clock import LEAP

# Spelled as in the partial indexes, or SQLite would not use them.
LIVE = "t.temporal_state IN ('PRESENT', 'FUTURE')"
LIVE_LESSON = "t.role = 'lesson' AND t.temporal_state = 'FUTURE'"
# An expiry that was set under a clock far ahead of this one would otherwise last until then.
HAS_TIME_LEFT = f"(t.expires_at IS NULL OR (t.expires_at > :now AND m.last_seen <= :now + {LEAP}))"
