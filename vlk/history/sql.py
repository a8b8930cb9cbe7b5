"""Reading the SQLite stores in which OpenCode and Hermes keep their sessions. Nothing is written to them."""

import os
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from vlk.db.connect import uri
from vlk.hosts.host import Host
from vlk.hosts.registry import all_hosts
from vlk.model import VlkError


def is_sqlite(path: str) -> bool:
    if not os.path.isfile(path):  # a pipe can be read only once
        return False
    with open(path, "rb") as file:
        return file.read(16) == b"SQLite format 3\x00"


def sessions_in(path: str, wanted: Callable[[str], bool]) -> Iterator[tuple[Host, list[dict[str, Any]]]]:
    """The host and the rows of each session whose folder is `wanted`."""
    # Without a WAL nobody has the store open, and a plain reader would leave a new WAL behind.
    options = "mode=ro" if os.path.exists(os.path.realpath(path) + "-wal") else "immutable=1"
    try:
        with closing(sqlite3.connect(uri(os.path.abspath(path), options), uri=True)) as connection:
            connection.row_factory = sqlite3.Row
            connection.text_factory = lambda data: data.decode("utf-8", "replace")
            tables = {row[0] for row in connection.execute("SELECT name FROM sqlite_master")}
            host, (_, sessions, rows) = _store_with(tables)
            for session, folder in connection.execute(sessions).fetchall():
                if wanted(str(folder or "")):
                    yield host, [{**row, "cwd": folder} for row in connection.execute(rows, (session,))]
    except sqlite3.Error as error:
        raise VlkError(f"cannot be read ({error}). Close its host and try again, or check its version.") from None


def _store_with(tables: set[str]) -> tuple[Host, tuple[str, str, str]]:
    stores = {host: host.history.STORE for host in all_hosts() if host.has_hooks and host.history.STORE}
    for host, store in stores.items():
        if store[0] in tables:
            return host, store
    owners = " or ".join(f"{host.title}'s" for host in stores)
    raise VlkError(f"a SQLite database, but not {owners}. Name a transcript or a file of runs.")
