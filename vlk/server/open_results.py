"""The recall results that clients may still page through."""

import os

from vlk.model import VlkError
from vlk.recall.stages import Result

LIFETIME = 120.0  # seconds unused
MOST_OPEN = 64  # for each client. Few callers release, so the least recently used makes way
_TICKET = "ticket-"


class OpenResults:
    def __init__(self) -> None:
        self._open: dict[tuple[str, str], tuple[Result, float]] = {}  # the least recently used first

    def keep(self, client: str, request_id: str, result: Result, now: float) -> None:
        self.release(client, request_id, now)
        self._open[client, request_id] = result, now
        for key in [key for key in self._open if key[0] == client][:-MOST_OPEN]:
            del self._open[key]

    def ticket(self, client: str, result: Result, now: float) -> str:
        """A second, unguessable name for a result, which still works if the client comes back on a new connection."""
        self.keep(client, name := _TICKET + os.urandom(8).hex(), result, now)
        return name

    def find(self, client: str, request_id: str, now: float) -> Result | None:
        """An open result, which then lasts for another lifetime."""
        if result := self.release(client, request_id, now):
            self._open[client, request_id] = result, now
        return result

    def get(self, client: str, request_id: str, now: float) -> Result:
        if result := self.find(client, request_id, now):
            return result
        raise VlkError(
            f"No result is open under that request_id; one expires after {LIFETIME:.0f} s unused. "
            "Call memory_context with a query."
        )

    def release(self, client: str, request_id: str, now: float) -> Result | None:
        self._expire(now)
        if request_id.startswith(_TICKET):
            client = next((holder for holder, name in self._open if name == request_id), client)
        held = self._open.pop((client, request_id), None)
        return held[0] if held else None

    def spans_projects(self, client: str, now: float) -> bool:
        """Whether the client has been shown other projects' episodes, and so may want to read them."""
        self._expire(now)
        return any(key[0] == client and result.reach.all_projects for key, (result, _) in self._open.items())

    def _expire(self, now: float) -> None:
        for key in [key for key, (_, used) in self._open.items() if abs(now - used) > LIFETIME]:
            del self._open[key]
