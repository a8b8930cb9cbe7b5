"""What the commands that list things share: their options, ids and times as people type them, and empty results."""

import sys
import time
from datetime import UTC, datetime
from typing import TypeVar

import click

from vlk.browse import views
from vlk.cli import output
from vlk.curate import naming
from vlk.db.engine import Engine
from vlk.db.locate import locate
from vlk.db.plain import run_now
from vlk.model import EVERY_PROJECT, MAX_LOG_READ, VlkError
from vlk.projects import scope
from vlk.refs import as_ref
from vlk.settings import Settings
from vlk.text import moments
from vlk.text.decoding import decode
from vlk.text.quote import encodable

T = TypeVar("T")

ADOPTED = "(adopted)"  # what people see in place of the project that adopted entries lack

all_projects_option = click.option(
    "--all-projects", is_flag=True, help="Look in every project, not just this folder's."
)
limit_option = click.option(
    "-n", "--limit", type=click.IntRange(1, 10**6), metavar="N", default=30, show_default=True, help="How many."
)


def number(text: str) -> int:
    """An id, with or without the # that listings put before it."""
    digits = text.strip().removeprefix("#")
    if not (digits.isdecimal() and len(digits) <= 18):
        raise click.BadParameter(f"{output.one_line(text)[:40]!r} is no id. An id is a number, such as 12.")
    return int(digits)


def span(text: str) -> float:
    try:
        return moments.span(text)
    except VlkError as error:
        raise click.BadParameter(str(error)) from None


def moment(text: str) -> float:
    try:
        return moments.moment(text, time.time())
    except VlkError as error:
        raise click.BadParameter(str(error)) from None


session_option = click.option("--session", metavar="ID", help="One session. The start of its id is enough.")
since_option = click.option("--since", type=moment, metavar="TIME", help="2h, 3d, today, or a date.")


def seconds_of(created_at: str) -> float:
    try:
        return datetime.fromisoformat(created_at).replace(tzinfo=UTC).timestamp()
    except ValueError:
        return 0.0


def project_of(settings: Settings, all_projects: bool) -> str | None:
    return None if all_projects else scope.project_of(settings)


def project_name(project: str) -> str:
    return ADOPTED if project == EVERY_PROJECT else output.tilde(project)


def first(found: list[T], limit: int) -> list[T]:
    """Cut a list that was asked for with one to spare, and say so if there was more."""
    if len(found) > limit:
        output.hint(f"The newest {limit:,}. --limit shows more.")
    return found[:limit]


def explain_nothing(engine: Engine, project: str | None, usual: str) -> None:
    """Say why a list is empty: there is no memory yet, or it is all in other projects, or else `usual`."""
    output.hint(elsewhere(engine, project) or usual)


def elsewhere(engine: Engine, project: str | None) -> str:
    """What to tell someone whose project holds nothing. Empty if it holds something."""
    held = run_now(views.projects(engine))
    if not held:
        path = output.tilde(locate(engine.settings, quiet=True)[0].path)  # it may be mistyped
        return f"The memory is empty ({path}). It fills as your agents work; `vlk-core doctor` checks their set-up."
    if project is None or held.keys() & {project, EVERY_PROJECT}:
        return ""
    names = ", ".join(map(project_name, list(held)[:3])) + f" and {len(held) - 3:,} more" * (len(held) > 3)
    return (
        f"This project ({project_name(project)}) holds nothing. There are entries in {names}. "
        "Run this in that folder, or add --all-projects."
    )


def fact_named(engine: Engine, name: str) -> int | None:
    """The number in a fact's reference, or a bare one that only a fact has. None for any other name."""
    if (ref := as_ref(name)) is None:
        return None
    is_a_fact = ref.kind == "fact" or run_now(naming.is_only_a_facts(engine, ref))
    return ref.id if is_a_fact else None


def entry_named(engine: Engine, name: str) -> int:
    """The timeline id that a number or an episode id stands for."""
    if name.strip().startswith("memory:"):
        return run_now(views.entry_of_episode(engine, scope.project_of(engine.settings), name.strip()))
    if (ref := as_ref(name)) and ref.kind == "fact":
        raise VlkError(f"{ref} is a fact, and this takes a timeline entry. `vlk-core timeline` shows their ids.")
    return ref.id if ref else number(name)


def session_named(engine: Engine, project: str | None, name: str) -> str:
    """The session with this id, or the only one whose id starts so, as a table's clipped cell does."""
    name = encodable(name).removesuffix("…")
    found = run_now(views.sessions_starting(engine, project, name))
    if name in found or not found:
        return name
    if len(found) > 1:
        raise VlkError(f"Several sessions start with {name}: {', '.join(found)}. Give more of the id.")
    return found[0]


def piped_text() -> str:
    data = sys.stdin.buffer.read(MAX_LOG_READ + 1)
    if len(data) > MAX_LOG_READ:
        raise VlkError(f"The text on stdin is over {MAX_LOG_READ >> 20} MB. Give a shorter one.")
    try:
        return decode(data)
    except UnicodeDecodeError:
        raise VlkError("The text on stdin is neither UTF-8 nor UTF-16. Save it as UTF-8.") from None
