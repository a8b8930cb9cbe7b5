"""The hooks' recent errors. They are kept in a file beside the database, so they are there when it is not."""

import json
import os
import time
from contextlib import suppress

from vlk.secrets.redact import redact
from vlk.settings import MEMORY
from vlk.tuples import NamedTuple

MAX_FAULTS = 20
_MAX_MESSAGE = 500


class Fault(NamedTuple):
    at: float
    host: str
    message: str


def recent_faults(database: str) -> list[Fault]:
    """The last few errors, oldest first."""
    try:
        with open(database + ".errors", "rb") as file:
            return [Fault(float(at), str(host), str(message)) for at, host, message in json.loads(file.read(1 << 20))]
    except (OSError, ValueError, TypeError, RecursionError):
        return []


def log_fault(database: str, host: str, message: str) -> None:
    if database == MEMORY:
        return
    faults = [*recent_faults(database), Fault(time.time(), redact(host)[:40], redact(message)[:_MAX_MESSAGE])]
    draft = f"{database}.errors-{os.getpid()}"
    with suppress(OSError):  # there is nowhere left to report it
        os.makedirs(os.path.dirname(database), mode=0o700, exist_ok=True)
        try:
            write_private(draft, json.dumps(faults[-MAX_FAULTS:], indent=1))
            os.replace(draft, database + ".errors")
        finally:
            os.remove(draft)


def write_private(path: str, text: str) -> None:
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(text.encode())
