"""`lesson`, `pin`, `unpin`, `revoke` and `resolve`."""

from typing import get_args

import click

from vlk.browse import views as browse
from vlk.cli import looking, output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.curate import entries as curate
from vlk.db.plain import run_now
from vlk.lessons import keeping as lessons
from vlk.model import Entry, State
from vlk.projects.scope import scope_of
from vlk.revisions.sql.contradictions import Keep
from vlk.settings import Settings

_id_argument = click.argument("name", metavar="ID")


@click.command()
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option("--expires-in", type=looking.span, metavar="TIME", help="Drop it after 12h, 7d or the like.")
@json_option
@with_settings
def lesson(settings: Settings, words: tuple[str, ...], expires_in: float | None, as_json: bool) -> None:
    """Tell every agent in this project something to keep in mind.

    Agents are given the project's lessons when a session starts. `vlk-core revoke` takes one back.

    \b
    Examples:
      vlk-core lesson "Use pnpm here, never npm"
      vlk-core lesson "Staging is down; test locally" --expires-in 2d
    """
    scope = scope_of(settings)
    with opened(settings, create=True) as engine:
        done = run_now(lessons.time_travel(engine, scope, " ".join(words), prospective=True, expires_in=expires_in))
    if as_json:
        print_json({"timeline_id": done.lesson, "contradictions": [number for number, _ in done.opposed]})
        return
    output.say(f"Lesson #{done.lesson} kept for {looking.project_name(scope.project)}.")
    for number, other in done.opposed:
        output.say(f"It opposes #{other.id}: {browse.headline(other)[:300]}", fg="yellow")
        output.say(f"Agents see both until you choose. To keep the new one: vlk-core resolve {number} --keep second")


@click.command()
@_id_argument
@json_option
@with_settings
def pin(settings: Settings, name: str, as_json: bool) -> None:
    """Keep an entry from expiring or being purged.

    \b
    Example:
      vlk-core pin 12
    """
    with opened(settings, create=False) as engine:
        entry = run_now(curate.pin(engine, None, looking.entry_named(engine, name), True))
    _report("Pinned", entry, as_json)


@click.command()
@_id_argument
@json_option
@with_settings
def unpin(settings: Settings, name: str, as_json: bool) -> None:
    """Let a pinned entry age like any other.

    \b
    Example:
      vlk-core unpin 12
    """
    with opened(settings, create=False) as engine:
        entry = run_now(curate.pin(engine, None, looking.entry_named(engine, name), False))
    _report("Unpinned", entry, as_json)


@click.command()
@_id_argument
@json_option
@with_settings
def revoke(settings: Settings, name: str, as_json: bool) -> None:
    """Withdraw a lesson or an anchor that is wrong or out of date.

    It moves to PAST, where it can still be searched. `vlk-core forget` erases it.

    \b
    Example:
      vlk-core revoke 12
    """
    with opened(settings, create=False) as engine:
        entry = run_now(curate.revoke(engine, None, looking.entry_named(engine, name)))
    _report("Revoked", entry._replace(temporal_state=State.PAST, pinned=False), as_json)


def _report(done: str, entry: Entry, as_json: bool) -> None:
    if as_json:
        print_json({"timeline_id": entry.id, "temporal_state": entry.temporal_state, "pinned": entry.pinned})
    else:
        output.say(f"{done} {entry.role} #{entry.id}: {output.clipped(browse.headline(entry), 120)}")


@click.command()
@click.argument("number", metavar="ID", type=looking.number)
@click.option("--keep", type=click.Choice(get_args(Keep), case_sensitive=False), required=True, help="What holds.")
@click.option("--reason", default="", metavar="TEXT", help="Why, for the record.")
@json_option
@with_settings
def resolve(settings: Settings, number: int, keep: Keep, reason: str, as_json: bool) -> None:
    """Settle a contradiction by choosing the side that holds.

    The other side is superseded. `vlk-core facts --contradictions` lists the open ones with their ids.

    \b
    Example:
      vlk-core resolve 3 --keep second --reason "the API changed in May"
    """
    with opened(settings, create=False) as engine:
        done = run_now(curate.resolve(engine, None, number, keep, reason))
    if as_json:
        print_json({"contradiction_id": done.id, "keep": keep, "first": done.first, "second": done.second})
        return
    click.echo(f"Resolved contradiction {done.id}.")
    for side, text in (("first", done.first_text), ("second", done.second_text)):
        output.field("Stands" if keep in (side, "both") else "Superseded", output.clipped(output.one_line(text), 300))
