"""The team's server: connecting, its migrations, reading its log and adding to it. No message names the password."""

import os
import random
import socket
import ssl
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from importlib.resources import files
from typing import Any

from vlk.model import VlkError
from vlk.team.boundary import Parcel
from vlk.text.quote import inline
from vlk.tuples import NamedTuple

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
except ImportError:
    raise VlkError('Sharing needs psycopg. In your clone of Vlk, run: pip install ".[team]"') from None

ANSWER_WITHIN = 30.0  # seconds
_CONNECT_WITHIN = 10
_RETRIES = 9
_PAGE_ROWS, _PAGE_BYTES = 500, 2 * 1024 * 1024
_MIGRATING = 0x566C6B33  # an advisory lock

# Positions have no gaps, so a page is a range of the primary key. It starts with the cursor's own row, for its mark.
_READ = f"""
    SELECT (SELECT max(version) FROM vlk.version),
           has_table_privilege('vlk.records', 'INSERT') AND NOT current_setting('transaction_read_only')::boolean,
           c.project, coalesce(p.head, 0), r.position, r.mark::text, CASE WHEN r.position > c.position THEN r.body END
    FROM unnest(%s::text[], %s::bigint[]) AS c (project, position)
    LEFT JOIN vlk.projects p USING (project)
    LEFT JOIN LATERAL (
        SELECT position, mark, body,
               sum(octet_length(body)) FILTER (WHERE position > c.position)
                   OVER (ORDER BY position ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS bytes_before
        FROM vlk.records WHERE project = c.project AND position BETWEEN c.position AND c.position + {_PAGE_ROWS}
    ) r ON coalesce(r.bytes_before, 0) < {_PAGE_BYTES}
    ORDER BY r.position
"""


class LogRow(NamedTuple):
    position: int
    mark: str
    body: str | None  # None if it was forgotten


class LogPage(NamedTuple):
    """A stretch of one project's log, from a cursor on."""

    head: int
    can_write: bool
    items: list[LogRow]


class TeamServer:
    def __init__(self, connection: psycopg.Connection[Any]) -> None:
        self._connection = connection
        self._migrations = sorted((files("vlk.team") / "migrations").iterdir(), key=lambda file: file.name)

    def read(self, cursors: dict[str, int]) -> dict[str, LogPage]:
        """The next page of each project, in one round trip."""
        arguments = (list(cursors), list(cursors.values()))
        rows = []
        with suppress(psycopg.errors.UndefinedTable):
            rows = self._ask(_READ, arguments)
        if not rows or rows[0][0] < len(self._migrations):
            self._migrate()
            rows = self._ask(_READ, arguments)
        if rows[0][0] > len(self._migrations):
            raise VlkError("The team's tables are from a newer Vlk. Upgrade Vlk on this machine.")
        pages: dict[str, LogPage] = {}
        for _, can_write, project, head, *item in rows:
            page = pages.setdefault(project, LogPage(head, can_write, []))
            if item[0] is not None:
                page.items.append(LogRow(*item))
        return pages

    def send(self, project: str, parcels: Sequence[Parcel]) -> None:
        columns = [list(column) for column in zip(*parcels, strict=True)]
        self._ask("SELECT vlk.send(%s, %b::text[], %b::boolean[], %b::text[])", (project, *columns))

    def _migrate(self) -> None:
        with self._deadline(), self._connection.transaction():
            run = self._connection.execute
            run("SET TRANSACTION ISOLATION LEVEL READ COMMITTED")  # to see what the lock's last holder did
            run("SET LOCAL idle_in_transaction_session_timeout = '30s'")
            run("SELECT pg_advisory_xact_lock(%s)", (_MIGRATING,))
            # Looked for first: IF NOT EXISTS would still need the right to create schemas.
            if not run("SELECT FROM pg_namespace WHERE nspname = 'vlk'").rowcount:
                run("CREATE SCHEMA vlk")
            if not run("SELECT FROM pg_tables WHERE schemaname = 'vlk' AND tablename = 'version'").rowcount:
                run("CREATE TABLE vlk.version AS SELECT 0 AS version")
            ((version,),) = run("SELECT version FROM vlk.version").fetchall()
            for file in self._migrations[version:]:
                run(file.read_bytes())
                run("UPDATE vlk.version SET version = version + 1")

    def _ask(self, sql: str, arguments: Sequence[object]) -> list[Any]:
        """Where the server's default isolation is stricter than usual, it undoes one of two sends that meet."""
        with self._deadline():
            for attempt in range(_RETRIES):
                with suppress(psycopg.errors.SerializationFailure, psycopg.errors.DeadlockDetected):
                    return self._connection.execute(sql, arguments).fetchall()
                time.sleep(random.uniform(0, 0.01 * 2**attempt))
            return self._connection.execute(sql, arguments).fetchall()

    @contextmanager
    def _deadline(self) -> Iterator[None]:
        """Hang up on a server that stays silent. Its own timeouts cannot help when it is frozen or out of reach."""
        with socket.fromfd(self._connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as line:
            late = threading.Event()

            def hang_up() -> None:
                late.set()
                with suppress(OSError):
                    line.shutdown(socket.SHUT_RDWR)

            timer = threading.Timer(ANSWER_WITHIN, hang_up)
            timer.daemon = True
            timer.start()
            try:
                yield
            except psycopg.OperationalError:
                if late.is_set():
                    raise psycopg.OperationalError(f"no answer within {ANSWER_WITHIN:g} s") from None
                raise
            finally:
                timer.cancel()


@contextmanager
def connected(url: str) -> Iterator[TeamServer]:
    """Raises VlkError for whatever goes wrong with the server, also inside the block."""
    given = _parameters(url)
    options: dict[str, Any] = {"connect_timeout": _CONNECT_WITHIN, "application_name": "vlk", "client_encoding": "utf8"}
    options |= given | _system_roots(given)
    try:
        # Without prepared statements or session state, so that it works behind a pooler.
        with closing(psycopg.connect(autocommit=True, prepare_threshold=None, **options)) as connection:
            yield TeamServer(connection)
    except (psycopg.Error, UnicodeError) as error:
        raise VlkError(_explained(error, given)) from None


def _system_roots(given: dict[str, Any]) -> dict[str, str]:
    """For `sslrootcert=system`. The OpenSSL in psycopg's wheel looks in a folder that no system has; Python's knows."""
    roots = given.get("sslrootcert", os.environ.get("PGSSLROOTCERT"))
    mode = given.get("sslmode", os.environ.get("PGSSLMODE", "verify-full"))
    if (roots, mode) != ("system", "verify-full"):
        return {}  # libpq refuses a weaker mode with these roots, since anyone can get a certificate from them
    bundle = ssl.get_default_verify_paths().cafile
    return {"sslrootcert": bundle, "sslmode": mode} if bundle else {}


def address(url: str) -> str:
    """The server as it may be shown."""
    given = _parameters(url)
    user, port = f"{given['user']}@" if "user" in given else "", f":{given['port']}" if "port" in given else ""
    return f"{user}{given.get('host', '')}{port}/{given.get('dbname', '')}"


def _parameters(url: str) -> dict[str, Any]:
    # libpq's own message would quote the URL. And it cuts a password at a bare @ or /, and shows the pieces as
    # the host, port or database.
    with suppress(psycopg.Error, UnicodeError):
        given: dict[str, Any] = conninfo_to_dict(url)
        places = given.get("host", "") + given.get("dbname", "")
        if "@" not in places and not given.get("port", "").strip("0123456789,"):
            return given
    raise VlkError(
        "team_url is not a PostgreSQL URL. Write postgresql://USER:PASSWORD@HOST/DATABASE, "
        "with %40 for @, %2F for / and %25 for % in the password."
    )


def _explained(error: Exception, given: dict[str, Any]) -> str:
    cause = str(error).strip().partition("\n")[0]
    for secret in filter(None, map(given.get, ("password", "sslpassword"))):
        cause = cause.replace(secret, "***")
    cause = inline(cause, 300).rstrip(".")
    if isinstance(error, psycopg.errors.InsufficientPrivilege | psycopg.errors.ReadOnlySqlTransaction):
        return f"The team's server refused ({cause}). Sync once as the database's owner, then grant this role access."
    return f"The team's server failed ({cause}). Nothing is lost. Check it and team_url; the next sync catches up."
