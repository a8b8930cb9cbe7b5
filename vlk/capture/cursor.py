"""Reading a transcript that is still being written, a batch at a time."""

import json

from vlk.hosts.records import Call, Parser, Record
from vlk.lean import IO
from vlk.model import MAX_LOG_READ
from vlk.text.digest import digest
from vlk.tuples import NamedTuple

_BATCH_BYTES = 256 * 1024
_BATCH_RECORDS = 50
_MARKED = 4096
_MAX_WAITING = 64


class Cursor(NamedTuple):
    """How far a file has been read. It holds no text: a call that awaits its result is read again from the file."""

    history: int = 0
    position: int = 0
    mark: str = ""
    waiting: tuple[int, ...] = ()
    newest: float = 0.0
    since: float = 0.0
    skipped: int = 0


class Batch(NamedTuple):
    cursor: Cursor
    records: list[Record]
    live: list[Record]  # those that were written while Vlk was watching
    more: bool


def read_on(file: IO[bytes], cursor: Cursor, parse: Parser) -> Batch:
    """The next complete lines. A file that was replaced or shortened is read from its start."""
    if cursor.position and _mark(file, cursor.position) != cursor.mark:
        cursor = Cursor(newest=cursor.newest, since=cursor.newest)
    calls: dict[str, Call] = {}
    starts: dict[str, int] = {}

    def take(start: int, line: bytes) -> list[Record] | None:
        found = _parse(line, calls, parse)
        for id in calls:
            starts.setdefault(id, start)
        return found

    for start in cursor.waiting:
        file.seek(start)
        take(start, file.readline(MAX_LOG_READ))
    position, skipped = file.seek(cursor.position), cursor.skipped
    records: list[Record] = []
    live: list[Record] = []
    while more := (line := _next_line(file)) is not None:
        if position - cursor.position > _BATCH_BYTES or len(records) >= _BATCH_RECORDS:
            break
        found = take(position, line or b"")
        skipped += found is None
        records += found or ()
        position = file.tell()
        if position > cursor.history:
            live += [record for record in found or () if not 0 < record.at < cursor.since]
    waiting = tuple(sorted({starts[id] for id in calls})[-_MAX_WAITING:])
    newest = max([cursor.newest, *(record.at for record in records)])
    moved = Cursor(cursor.history, position, _mark(file, position), waiting, newest, cursor.since, skipped)
    return Batch(moved, records, live, more)


def _next_line(file: IO[bytes]) -> bytes | None:
    """The next line, or None while it is half written. Of one that is too long only the start is returned."""
    line = piece = file.readline(MAX_LOG_READ)
    while piece and not piece.endswith(b"\n"):
        piece = file.readline(MAX_LOG_READ) if len(piece) == MAX_LOG_READ else b""
    return line if piece else None


def _parse(line: bytes, calls: dict[str, Call], parse: Parser) -> list[Record] | None:
    if not (text := line.decode("utf-8", "replace").lstrip("\ufeff").strip()):
        return []
    try:
        value = json.loads(text)
        return parse(value, calls) if isinstance(value, dict) else None
    except (ValueError, RecursionError):
        return None


def _mark(file: IO[bytes], position: int) -> str:
    ends = []
    for start in (0, max(0, position - _MARKED)):
        file.seek(start)
        ends.append(file.read(min(position, _MARKED)).decode("latin-1"))
    return digest(*ends) if position else ""
