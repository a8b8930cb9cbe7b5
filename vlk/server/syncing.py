"""Syncing beside the server's cycles, on a thread that neither the next cycle nor the server's exit waits for."""

import logging
import threading
from contextlib import suppress

from vlk.db.engine import Engine, plain_engine
from vlk.db.plain import run_now
from vlk.model import StoreError, VlkError

log = logging.getLogger("vlk")


class Syncing:
    def __init__(self, engine: Engine) -> None:
        self._location, self._settings = engine.db.location, engine.settings
        self._thread: threading.Thread | None = None
        self._last_error = ""

    def start(self) -> None:
        """Begin a sync, unless there is no team or one is still under way."""
        if self._settings.team_url and not (self._thread and self._thread.is_alive()):
            self._thread = threading.Thread(target=self._sync, name="vlk sync", daemon=True)
            self._thread.start()

    def _sync(self) -> None:
        from vlk.team.membership import note_failure
        from vlk.team.sync import sync

        error = ""
        with plain_engine(self._location, self._settings) as engine:
            try:
                log.debug("sync: %s", sync(engine))
            except VlkError as fault:
                error = str(fault)
            except Exception as fault:  # its words might hold the password
                error = f"Vlk hit a fault of its own ({type(fault).__name__}). Run `vlk-core sync` to see it."
                with suppress(StoreError):
                    run_now(note_failure(engine, error))
        if error and error != self._last_error:
            log.warning("sync: %s", error)
        self._last_error = error
