"""`export`, `import` and `backup`. Each loads its use case when it runs, so that `--help` does not load pydantic."""

import gzip
import os
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import IO, cast

import click

from vlk.cli.common import opened, with_settings
from vlk.cli.output import hint, say
from vlk.cli.progress import progress_bar
from vlk.db import backup as backups
from vlk.db.engine import Engine, plain_engine
from vlk.db.locate import locate
from vlk.db.plain import run_now
from vlk.db.rescue import readable
from vlk.model import Role, StoreError, VlkError
from vlk.projects.placing import Placing
from vlk.projects.scope import project_of
from vlk.projects.sql import keep_origins
from vlk.settings import MEMORY, Location, Settings
from vlk.text.counts import counted
from vlk.text.quote import encodable, printable
from vlk.transfer.copies import discard

_PLURALS = {"session": "sessions", "entry": "entries", "fact": "facts", "contradiction": "contradictions"}
_PRIVATE = {Role.TRANSCRIPT: ("chat record", "--no-chat"), Role.LOG: ("raw log", "--no-logs")}

_force_option = click.option("--force", is_flag=True, help="Replace FILE if it exists.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--project", "only", metavar="NAME", help="Only this project, by its name or a folder in it.")
@click.option("--no-chat", is_flag=True, help="Leave out your conversations.")
@click.option("--no-logs", is_flag=True, help="Leave out the raw output of failures.")
@_force_option
@with_settings
def export(settings: Settings, file: str, only: str | None, no_chat: bool, no_logs: bool, force: bool) -> None:
    """Write the memory to a file of JSON Lines.

    A FILE that ends in .gz is compressed, and - is stdout. It holds your chat and raw logs too, unless you leave them
    out.

    \b
    Example:
      vlk-core export shop.jsonl.gz --project . --no-chat --no-logs
    """
    from vlk.transfer import files

    without = [Role.TRANSCRIPT] * no_chat + [Role.LOG] * no_logs
    with _to_copy(settings, file) as engine:
        run_now(files.take_in_spool(engine))
        project = None if only is None else _project_named(engine, only)
        with _output(engine, file, force) as stream, progress_bar("Exporting") as progress:
            written = run_now(files.export(engine, stream, project, progress, without))
    if file != "-":
        say(f"Exported {tally(written) or 'an empty memory'} to {file}.")
    for role, (what, flag) in _PRIVATE.items():
        if written[role]:
            hint(f"It includes {counted(written[role], what)}. {flag} leaves them out.")


@click.command("import")
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True))
@with_settings
def import_file(settings: Settings, file: str) -> None:
    """Add an export to the memory.

    The whole FILE is checked first. What the memory already has, or has forgotten, stays as it is.

    \b
    Example:
      vlk-core import shop.jsonl.gz
    """
    from vlk.transfer import files

    with opened(settings, create=True) as engine:
        try:
            with click.open_file(file, "rb") as source, progress_bar("Checking") as progress:
                size = os.path.getsize(file) if os.path.isfile(file) else 0
                checked = run_now(files.check(engine, source, lambda: progress(size and source.tell(), size)))
        except VlkError as error:
            raise VlkError(f"Nothing was imported from {'stdin' if file == '-' else file}: {error}") from None
        try:
            with progress_bar("Importing") as progress:
                changed = run_now(files.take_in(engine, checked, progress))
        except (StoreError, KeyboardInterrupt) as error:
            cause = str(error).replace("Nothing was changed; ", "") or "Interrupted."
            raise VlkError(
                f"{cause} The import is not finished: the server will do the rest, or run it again."
            ) from None
    say(f"Imported {tally(changed)}." if tally(changed) else "Nothing was new.")
    if changed["refused"]:
        say(f"Facts left out as unsafe or malformed, or for a possible secret: {changed['refused']:,}.")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False))
@_force_option
@with_settings
def backup(settings: Settings, file: str, force: bool) -> None:
    """Copy the database, safely even while agents write to it.

    The copy is a Vlk database, which --database opens.

    \b
    Example:
      vlk-core backup ~/backups/vlk.db
    """
    from vlk.transfer import files

    if file == "-":
        raise VlkError("A backup needs a file. To write to stdout, use `vlk-core export -`.")
    with _to_copy(settings, file) as engine:
        if engine.db.location.path == MEMORY:
            raise VlkError(f"There is no database at {locate(settings, quiet=True)[0].path}. Name it with --database.")
        if os.path.exists(file + "-wal"):  # SQLite would apply that log to the new file
            raise VlkError(f"{file} is a database in use, since {file}-wal exists. Choose another name.")
        run_now(files.take_in_spool(engine))
        with _new_file(engine, file, force) as path, progress_bar("Copying") as progress:
            backups.copy(engine.db.location, path, progress)
            if origins := Placing(locate(settings, quiet=True)[0]).origins():
                with plain_engine(Location(path), settings) as copy:
                    run_now(keep_origins(copy.db, origins))
    say(f"Backed up {os.path.getsize(file) / 1e6:,.1f} MB to {file}.")


def tally(records: Counter[str]) -> str:
    """Such as `3 entries, 1 fact`."""
    return ", ".join(counted(records[kind], kind, plural) for kind, plural in _PLURALS.items() if records[kind])


@contextmanager
def _to_copy(settings: Settings, file: str) -> Iterator[Engine]:
    """The memory, even where its folder is full or read-only. That is when a copy is needed most."""
    location, _ = locate(settings)
    scratch = None if file == "-" else os.path.dirname(os.path.realpath(file))
    with (
        readable(location, scratch) as place,
        plain_engine(place if os.path.exists(place.path) else Location(MEMORY), settings) as engine,
    ):
        yield engine


def _project_named(engine: Engine, name: str) -> str:
    from vlk.transfer import files

    names = [name]
    if os.path.isdir(name):
        names += [project_of(engine.settings, name)]
    for project in map(encodable, names):
        if run_now(files.has_project(engine, project)):
            return project
    raise VlkError(f"The memory has no project {names[-1]}. `vlk-core sessions --all-projects` shows their names.")


@contextmanager
def _output(engine: Engine, file: str, force: bool) -> Iterator[IO[bytes]]:
    if file == "-":
        yield sys.stdout.buffer
        return
    with (
        _new_file(engine, file, force) as path,
        open(path, "wb") as plain,
        gzip.GzipFile("", "wb", 6, plain) if file.lower().endswith(".gz") else nullcontext(plain) as stream,
    ):
        yield cast("IO[bytes]", stream)


@contextmanager
def _new_file(engine: Engine, file: str, force: bool) -> Iterator[str]:
    """The path of a private, empty file, which takes the name `file` once it is complete."""
    target, database = os.path.realpath(file), os.path.realpath(locate(engine.settings, quiet=True)[0].path)
    if target in (database, database + "-wal", database + "-shm"):
        raise VlkError(f"{file} is the memory itself. Choose another name.")
    if os.path.exists(target) and not os.path.isfile(target):
        raise VlkError(f"{file} is not a regular file. Choose another name.")
    if os.path.exists(target) and not force and sys.stdin.isatty():
        force = click.confirm(printable(f"{file} exists. Replace it?"), abort=True, err=True)
    _refuse_to_replace(file, force)
    folder, name = os.path.split(target)
    try:
        descriptor, path = tempfile.mkstemp(".partial", name[:100] + ".", folder)
    except OSError as error:
        raise VlkError(f"Cannot write in {folder}: {error.strerror}. Make that folder, or choose another.") from None
    os.close(descriptor)
    try:
        yield path
        with open(path, "rb+") as written:
            os.fsync(written.fileno())
        _refuse_to_replace(file, force)
        os.replace(path, target)
    finally:
        discard(path)


def _refuse_to_replace(file: str, force: bool) -> None:
    if os.path.exists(file) and not force:
        raise VlkError(f"{file} exists. Choose another name, or add --force to replace it.")
