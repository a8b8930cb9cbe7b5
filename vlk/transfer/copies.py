"""The copies that imports keep beside the database. Every cycle looks for them, so this module stays light."""

import glob
import os
import time
from contextlib import suppress

from vlk.db.engine import Engine

INFIX, CHECKED, UNCHECKED = ".import-", ".checked", ".unchecked"

_ABANDONED_AFTER = 30  # seconds without a sign of life from the process that imports


def discard(copy: str) -> None:
    with suppress(FileNotFoundError):
        os.remove(copy)


async def finish_imports(engine: Engine) -> int:
    """Finish what a dead process had begun to import, and clear away what it was still checking."""
    changed = 0
    for path in glob.glob(glob.escape(engine.db.location.path) + INFIX + "*"):
        with suppress(FileNotFoundError):
            if time.time() - os.path.getmtime(path) < _ABANDONED_AFTER:
                continue
            if path.endswith(CHECKED):
                from vlk.transfer.files import take_in

                changed += (await take_in(engine, path)).total()
            elif path.endswith(UNCHECKED):
                discard(path)
    return changed
