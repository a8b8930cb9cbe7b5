"""SQLite's errors in words that name the cause and the remedy."""

import json
import os
import sqlite3

from vlk.model import StoreError
from vlk.settings import Location

_DAMAGED = "is damaged, or is no SQLite database. Restore a backup, or move it aside and Vlk will start a new one"
_ADVICE = {
    sqlite3.SQLITE_BUSY: "is locked by another process. Nothing was changed; try again in a moment",
    sqlite3.SQLITE_READONLY: "is read-only. Nothing was changed; make it, the files beside it and its folder writable, "
    "and drop any mode=ro",
    sqlite3.SQLITE_FULL: "cannot grow, because the disk is full. Nothing was changed; free some space",
    sqlite3.SQLITE_IOERR: "could not be read or written. Check the disk and its free space",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened. Check that it is a file, and that it and its folder are writable",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}
_LACKS = ("no such table", "no such column", "no such index", "has no column named")
_OF_THE_VALUES = (0, sqlite3.SQLITE_CONSTRAINT, sqlite3.SQLITE_MISMATCH, sqlite3.SQLITE_TOOBIG)


class RefusedStatement(StoreError):
    """The store works, but will never take or give these values. Waiting does not help, and other work can go on."""


def code_of(error: sqlite3.Error) -> int:
    """The primary result code, or 0 for an error of Python's own."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def out_of_step(cause: str) -> str:
    return (
        f"lacks a part of Vlk's schema ({cause}), so something else has changed it. "
        "Restore a backup, or move it aside and Vlk will start a new one"
    )


def is_garbled(error: BaseException) -> bool:
    """Whether a row could not be read as text, JSON or a member of an enum. SQLite has no checksums that would tell."""
    if isinstance(error, sqlite3.OperationalError):
        return str(error).startswith("Could not decode to UTF-8")
    if type(error) is ValueError:
        return " is not a valid " in str(error)
    return isinstance(error, json.JSONDecodeError | UnicodeDecodeError)


def garbled(location: Location) -> StoreError:
    return RefusedStatement(
        f"The database {location.path} is damaged: a row is not as Vlk wrote it. "
        "Restore a backup, or move it aside and Vlk will start a new one."
    )


def explain(error: sqlite3.Error, location: Location) -> StoreError:
    code, folder = code_of(error), os.path.dirname(location.path)
    if code == sqlite3.SQLITE_CANTOPEN and os.path.isfile(location.path) and not os.access(folder, os.W_OK):
        code = sqlite3.SQLITE_READONLY  # even a reader makes files beside the database
    advice = _ADVICE.get(code, f"refused a statement ({error}). Nothing was changed; if it recurs, please report it")
    if code == sqlite3.SQLITE_ERROR and any(words in str(error) for words in _LACKS):
        advice = out_of_step(str(error))
    kind = RefusedStatement if code in _OF_THE_VALUES else StoreError
    return kind(f"The database {location.path} {advice}.")
