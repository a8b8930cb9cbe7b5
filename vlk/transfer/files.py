"""Export and import.

An import checks the whole file first, copying it beside the database. Once that copy has its name, the import is
bound to happen: it goes in by short transactions, and if the process dies, the next cycle does the rest.
"""

import json
import os
import tempfile
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from typing import IO, Any

from vlk.capture import spool
from vlk.db.engine import Engine
from vlk.model import Role, State, StoreError, VlkError
from vlk.settings import MEMORY
from vlk.text.lines import json_lines
from vlk.timeline.rules.transitions import Reason
from vlk.transfer import merge
from vlk.transfer.copies import CHECKED, INFIX, UNCHECKED, discard
from vlk.transfer.reconciling import reconcile
from vlk.transfer.rules import FORMAT, KnowhowRecord, Record, counted_as, json_line, parse
from vlk.transfer.sql import outgoing
from vlk.transfer.vetting import vet

Progress = Callable[[int, int], None]  # is told how much is done, and of how much

_READ_AHEAD = 256 * 1024


def unwatched(done: int, total: int) -> None:
    """The progress of work that nobody watches."""


async def take_in_spool(engine: Engine) -> None:
    """So that a copy has the events that hooks could not write. A store that takes no writes can still be copied."""
    with suppress(StoreError):
        await spool.drain(engine)


async def has_project(engine: Engine, project: str) -> bool:
    async with engine.db.outside() as db:
        return await outgoing.count(db, project) > 0


async def export(
    engine: Engine, file: IO[bytes], project: str | None, progress: Progress = unwatched, without: Collection[Role] = ()
) -> Counter[str]:
    """Write one moment of one project, or of all. Counts the records of each kind, and the entries of each role.

    It can go `without` chat and logs. Their tombstones stay, so that what was forgotten is still known as such.
    """
    written: Counter[str] = Counter()
    async with engine.db.read() as db:
        total, left_out = await outgoing.count(db, project), 0
        _write(file, {"record": "vlk export", "format": FORMAT})
        async for fields in outgoing.everything(db, project):
            role = fields["role"] if fields["record"] == "entry" and fields["moves"][-1][0] != State.PURGED else ""
            if role in without:
                left_out += 1
                continue
            if role == Role.LESSON and Role.LOG in without:
                fields["raw_log"] = ""  # its excerpt
            _write(file, fields)
            written.update((counted_as(fields["record"]), role))
            progress(left_out + sum(written[kind] for kind in ("session", "entry", "fact", "contradiction")), total)
    _write(file, {"record": "end"})
    del written[""]
    return written


def _write(file: IO[bytes], fields: dict[str, Any]) -> None:
    file.write(json_line(fields).encode() + b"\n")


async def check(engine: Engine, source: IO[bytes], tick: Callable[[], None] = lambda: None) -> str:
    """Check an export to its end, and return the path of the copy that `take_in` needs. Raises VlkError."""
    database, mode = engine.db.location
    if database == MEMORY or mode == "ro":
        raise VlkError("the database is read-only, or only in memory. Name a writable file with --database.")
    folder, name = os.path.split(database)
    if os.path.exists(database) or mode != "rwc":
        async with engine.db.write():
            pass  # a database that takes no writes says so now, before a copy is left beside it
    os.makedirs(folder, mode=0o700, exist_ok=True)
    descriptor, path = tempfile.mkstemp(UNCHECKED, name + INFIX, folder)
    try:
        with open(descriptor, "wb") as copy:
            for fields in _checked(source):
                _write(copy, fields)
                tick()
            copy.flush()
            os.fsync(descriptor)
        os.replace(path, checked := path.removesuffix(UNCHECKED) + CHECKED)
    except BaseException:
        discard(path)
        raise
    return checked


def _checked(source: IO[bytes]) -> Iterator[dict[str, Any]]:
    """The records of an export, or of several that were joined end to end."""
    inside, number = False, 0
    for number, fields, fault in json_lines(source, errors="strict"):
        try:
            if fault:
                raise VlkError(fault)
            if not inside:
                if fields.get("record") != "vlk export":
                    raise VlkError("this is not the first line of an export. Give a file that `vlk-core export` made.")
                if fields.get("format") != FORMAT:
                    raise VlkError(f"the export is not in format {FORMAT}, which this Vlk reads. Upgrade Vlk.")
                inside = True
            elif fields.get("record") == "end":
                inside = False
            else:
                try:
                    parse(fields)
                except VlkError as error:
                    raise VlkError(f"{error} Mend or remove the line.") from None
                yield fields
        except VlkError as error:
            raise VlkError(f"line {number}: {error}") from None
    if not number:
        raise VlkError("it is empty. Give a file that `vlk-core export` made.")
    if inside:
        raise VlkError(f"it breaks off after line {number}, before its `end` record. Export or copy it again.")


async def take_in(engine: Engine, checked: str, progress: Progress = unwatched) -> Counter[str]:
    """Import a checked copy and remove it. Counts the records of each kind that brought news, and the `refused`."""

    changed: Counter[str] = Counter()

    def read_on(file: IO[bytes]) -> deque[Record]:
        waiting = deque[Record]()
        for record in (parse(json.loads(line)) for line in file.readlines(_READ_AHEAD)):
            try:
                waiting.append(vet(record) if isinstance(record, KnowhowRecord) else record)
            except VlkError:
                changed["refused"] += 1
        return waiting

    with open(checked, "rb") as file:
        total = os.fstat(file.fileno()).st_size
        while file.tell() < total:
            waiting = await engine.db.offload(read_on, file)
            while waiting:
                async with engine.db.write() as db:
                    changed += await db.together(merge.merge_slice, waiting, Reason.IMPORT, engine.clock())
                with suppress(FileNotFoundError):
                    os.utime(checked)
                if waiting or file.tell() < total:
                    await engine.db.breathe()
            progress(file.tell(), total)
    async with engine.db.write() as db:
        await db.together(reconcile, None, engine.clock())
    discard(checked)
    await merge.erase_forgotten(engine)
    return changed
