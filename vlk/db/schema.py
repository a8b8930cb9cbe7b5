"""The migrations runner, and telling Vlk's databases from other people's."""

import os
import sqlite3
from collections.abc import Iterator

from vlk.lean import Literal
from vlk.model import StoreError

APPLICATION_ID = 0x566C6B33  # "Vlk3"

Owner = Literal["nobody", "vlk", "rust vlk", "someone else"]


def migrations() -> list[tuple[int, str]]:
    """Each migration's number and path, in order."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    folder = os.path.join(package, "migrations")
    if not os.path.isdir(folder):  # a checkout keeps them beside the package
        folder = os.path.join(os.path.dirname(package), "migrations")
    return sorted((int(name[:3]), os.path.join(folder, name)) for name in os.listdir(folder) if name.endswith(".sql"))


def owner(connection: sqlite3.Connection) -> Owner:
    # One statement, so that another process's first migration cannot commit between the two looks.
    rows = connection.execute(
        "SELECT application_id, name FROM pragma_application_id "
        "LEFT JOIN sqlite_master ON application_id = 0 AND type = 'table' AND name NOT LIKE 'sqlite%'"
    ).fetchall()
    application, tables = rows[0][0], {row[1] for row in rows} - {None}
    if application == APPLICATION_ID:
        return "vlk"
    if {"memory_contents", "agent_timeline"} <= tables:
        return "rust vlk"
    return "someone else" if application or tables else "nobody"


def is_behind(connection: sqlite3.Connection, path: str) -> bool:
    """Whether migrations are due. Raises StoreError for a file that this Vlk must leave alone."""
    version, latest = _version(connection), migrations()[-1][0]
    if not version and owner(connection) == "someone else":
        raise StoreError(f"{path} has tables but is not Vlk's, so Vlk leaves it alone. Name another with --database.")
    if version > latest:
        raise StoreError(f"{path} is from a newer Vlk (format {version}; this one reads {latest}). Upgrade Vlk.")
    return version < latest


def migrate(connection: sqlite3.Connection, path: str) -> None:
    """Apply what is due in one transaction. Whoever gets the lock second finds nothing to do."""
    connection.execute("BEGIN IMMEDIATE")
    with connection:
        if is_behind(connection, path):
            apply(connection, after=_version(connection))


def apply(connection: sqlite3.Connection, after: int) -> None:
    """Run the migrations with a higher number, inside the caller's transaction."""
    for number, file in migrations():
        if number > after:
            for statement in _statements(file):
                connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {number}")
    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")


def _version(connection: sqlite3.Connection) -> int:
    """The number of the last migration applied. Only in Vlk's own files does `user_version` mean that."""
    is_vlks = connection.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID
    return int(connection.execute("PRAGMA user_version").fetchone()[0]) if is_vlks else 0


def _statements(path: str) -> Iterator[str]:
    # `executescript` would commit the transaction around it.
    statement = ""
    with open(path, encoding="utf-8") as file:
        for line in file:
            statement += line
            if sqlite3.complete_statement(statement):
                yield statement
                statement = ""
