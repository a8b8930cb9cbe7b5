"""The copies that imports keep beside the database. Every cycle looks for them, so this module stays light."""

import glob
import os
import tempfile
import time
from contextlib import suppress

from vlk.db.engine import Engine, plain_engine
from vlk.db.plain import run_now
from vlk.db.rescue import PARTIAL, REPLACED
from vlk.settings import Location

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


async def take_in_replaced(engine: Engine) -> int:
    """Add what a server saved of a file that was replaced under it."""
    changed = 0
    for path in glob.glob(glob.escape(engine.db.location.path) + REPLACED + "*"):
        with suppress(FileNotFoundError):
            if path[-1].isdigit():
                changed += await engine.db.offload(_import_database, engine, path)
                discard(path)
            elif PARTIAL in path.rpartition(REPLACED)[2] and time.time() - os.path.getmtime(path) > _ABANDONED_AFTER:
                discard(path)
    return changed


def _import_database(engine: Engine, path: str) -> int:
    from vlk.transfer import files

    with (
        plain_engine(Location(path, "rw"), engine.settings) as former,
        plain_engine(engine.db.location, engine.settings) as present,
        tempfile.TemporaryFile(dir=os.path.dirname(path)) as export,
    ):
        run_now(files.export(former, export, None))
        export.seek(0)
        return run_now(files.take_in(present, run_now(files.check(present, export)))).total()
