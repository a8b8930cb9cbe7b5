"""Of the servers on one database, the one that holds a lock file leads. The system frees it when its holder dies."""

import os
import sys
from contextlib import suppress

from vlk.settings import MEMORY


class Lead:
    def __init__(self, database: str) -> None:
        self._database = database
        self._descriptor: int | None = None
        self._held = False

    def take(self) -> bool:
        """Whether this server leads. Ask before each piece of work, since the files may have been deleted."""
        if self._database == MEMORY:
            return True
        if not os.path.exists(self._database):
            return False  # there is nothing to work on, and the work itself would make a file
        try:
            descriptor = self._open(self._database + ".lock")
        except OSError:
            return True  # the cycle will report why the folder cannot be written
        self._held = self._held or _lock(descriptor)
        return self._held

    def _open(self, path: str) -> int:
        if self._descriptor is not None:
            with suppress(FileNotFoundError):
                if os.path.samestat(os.fstat(self._descriptor), os.stat(path)):
                    return self._descriptor
            os.close(self._descriptor)
            self._descriptor, self._held = None, False
        self._descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
        return self._descriptor


def _lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return not isinstance(error, BlockingIOError | PermissionError)  # a file system without locks
    return True
