"""Choosing the database among those that the settings name, without touching anyone else's."""

import os
import sqlite3
import sys
from contextlib import closing

from vlk.db import schema
from vlk.db.connect import uri
from vlk.model import VlkError
from vlk.settings import MEMORY, Location, Settings, parse_url


def locate(settings: Settings, quiet: bool = False) -> tuple[Location, str]:
    """The first usable database, and its source. Says on stderr what it passed over, unless `quiet`."""
    for url, source, required in settings.candidates:
        try:
            location = parse_url(url)
            if not required and is_foreign(location.path):
                raise VlkError(f"{location.path} has tables but is not Vlk's, so Vlk leaves it alone.")
            return location, source
        except VlkError as error:
            if required:
                raise VlkError(f"Cannot use {source}. {error}") from None
            if not quiet:
                print(f"vlk: ignoring {source}. {error}", file=sys.stderr)
    return Location(MEMORY), "default"


def is_foreign(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    # An immutable look takes no lock and makes no file, but cannot see tables that are only in a WAL yet.
    for options in ("immutable=1", "mode=ro"):
        try:
            with closing(sqlite3.connect(uri(path, options), timeout=0.2, uri=True)) as connection:
                if (whose := schema.owner(connection)) != "nobody":
                    return whose == "someone else"
        except sqlite3.Error:
            continue  # opening it for real will name the fault, and checks the owner again
    return False
