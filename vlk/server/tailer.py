"""Follows the transcripts of live sessions, once a second. While nothing changes it only looks at files' sizes."""

import os

from vlk.capture.faults import log_fault
from vlk.capture.scan import scan
from vlk.capture.sql import transcripts
from vlk.db.engine import Engine
from vlk.model import MINUTE, StoreError

GRACE = MINUTE  # how long a file is still followed after its session's end

Stamp = tuple[int, ...] | None


class Tailer:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._files: dict[str, Stamp] = {}  # each followed file, as it was when it was last read
        self._store: list[object] = []  # the database's files at the last two looks

    async def tick(self) -> None:
        await self._update_files()
        for path, read_at in self._files.items():
            if (stamp := _stamp(path)) != read_at:
                try:
                    await scan(self._engine, path)
                except StoreError:
                    raise
                except Exception as error:  # one file must not stop the others
                    log_fault(self._engine.db.location.path, "tailer", f"{type(error).__name__} in {path}.")
                self._files[path] = stamp

    async def _update_files(self) -> None:
        database = self._engine.db.location.path
        look = (_stamp(database), _stamp(database + "-wal"))
        # A write shows in the file a moment before it commits, so each change is looked at twice.
        if self._store != [look, look]:
            async with self._engine.db.read() as db:
                followed = await transcripts.followed(db, self._engine.clock() - GRACE)
            self._files = {each.path: () if each.behind else self._files.get(each.path) for each in followed}
            self._store = [*self._store[-1:], look]


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
