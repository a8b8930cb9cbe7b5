"""What the commands share: the database flags, and opening the memory."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import click

from vlk.db.engine import Engine, plain_engine
from vlk.db.locate import locate
from vlk.settings import MEMORY, PARSERS, Location, Settings, load

Command = Callable[..., None]

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")


def database_options(command: Command) -> Command:
    command = click.option("--state-dir", metavar="DIR", help="Use DIR/vlk.db.")(command)
    return click.option("--database", metavar="URL", help="The SQLite file, as a path or a sqlite: URL.")(command)


def with_settings(command: Command) -> Command:
    """Add --database and --state-dir, and pass the loaded settings as the first argument.

    Any other option that is named after a setting goes into the settings too.
    """

    @database_options
    @wraps(command)
    def run(**options: Any) -> None:
        flags = {name: options.pop(name) for name in (*PARSERS, "database", "state_dir") if name in options}
        command(load(flags), **options)

    return run


@contextmanager
def opened(settings: Settings, *, create: bool) -> Iterator[Engine]:
    """The memory, on the plain driver. A command that only reads sees an empty one where there is no file."""
    location, _ = locate(settings)
    if not create and not os.path.exists(location.path):
        location = Location(MEMORY)
    with plain_engine(location, settings) as engine:
        yield engine


def print_json(value: object) -> None:
    """One line of ASCII JSON, which no stored text can turn into terminal codes."""
    click.echo(json.dumps(value))
