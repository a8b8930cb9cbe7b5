"""`sessions`, `timeline` and `show`."""

import os
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import click

from vlk.browse import views
from vlk.browse.sql.listing import Filter, Item
from vlk.cli import looking, output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.cli.detail import print_belief, print_detail
from vlk.cli.output import Column, Table
from vlk.db.engine import plain_engine
from vlk.db.locate import locate
from vlk.db.plain import run_now
from vlk.model import Role, State
from vlk.settings import Settings
from vlk.story import reading

_POLL_SECONDS = 0.5


@click.command()
@looking.limit_option
@looking.all_projects_option
@json_option
@with_settings
def sessions(settings: Settings, limit: int, all_projects: bool, as_json: bool) -> None:
    """List the agents' sessions, the last active first.

    \b
    Example:
      vlk-core sessions --all-projects
    """
    project = looking.project_of(settings, all_projects)
    with opened(settings, create=False) as engine:
        found = looking.first(run_now(views.sessions(engine, project, limit + 1)), limit)
        if as_json:
            print_json(output.plain(found))
            return
        if not found:
            looking.explain_nothing(engine, project, "No sessions yet.")
            return
        titles = run_now(reading.titles(engine, [(each.project, each.id) for each in found]))
    is_wide = (output.terminal_width() or 120) >= 110  # `forget --session` needs the whole id, so that goes first
    columns = [Column("SESSION", 8), *[Column("PROJECT", 12)] * all_projects, Column("HOST", 6), Column("ACTIVE")]
    columns += [Column(title, right=True) for title in ("PRESENT", "PAST", "FUTURE", "LOOPS")]
    rows = [
        [each.id, *[looking.project_name(each.project)] * all_projects, each.host or "-", output.ago(each.last_seen)]
        + [f"{count:,}" for count in (each.present, each.past, each.future, each.loops)]
        + [titles[each.project, each.id] or "-"] * is_wide
        for each in found
    ]
    output.print_table(columns + [Column("TITLE", 20)] * is_wide, rows)


@click.command()
@looking.session_option
@click.option("--state", "states", type=click.Choice(State, case_sensitive=False), multiple=True, help="Only these.")
@click.option("--role", "roles", type=click.Choice(Role, case_sensitive=False), multiple=True, help="Only these.")
@looking.since_option
@click.option("--until", type=looking.moment, metavar="TIME", help="Before this time.")
@click.option("--pinned", is_flag=True, help="Pins only.")
@click.option("-f", "--follow", is_flag=True, help="Go on printing entries as they arrive and move.")
@looking.limit_option
@looking.all_projects_option
@json_option
@with_settings
def timeline(
    settings: Settings, session: str | None, follow: bool, limit: int, all_projects: bool, as_json: bool, **filters: Any
) -> None:
    """List entries, the newest last.

    Transcript records and PURGED entries are listed only if --role or --state asks for them. A * marks a pin. Times
    are local; in JSON they are UTC, and --follow prints one object on each line.

    \b
    Examples:
      vlk-core timeline --state future
      vlk-core timeline --since 2h --follow
    """
    chosen = Filter(looking.project_of(settings, all_projects), **filters)
    with opened(settings, create=False) as engine:
        chosen = chosen._replace(session=session and looking.session_named(engine, chosen.project, session))
        _, cursor = run_now(views.news(engine, chosen, None))
        shown = looking.first(run_now(views.timeline(engine, chosen, limit + 1)), limit)[::-1]
        lines = _Lines(chosen, as_json)
        if as_json and not follow:
            print_json(output.plain(shown))
            return
        lines.print([(item, looking.seconds_of(item.created_at)) for item in shown])
        if not shown and not as_json:
            looking.explain_nothing(engine, chosen.project, "No entry matches.")
    if follow:
        with suppress(KeyboardInterrupt):
            _follow(settings, chosen, cursor, lines)


class _Lines:
    """Prints entries, in a table that starts with the first of them."""

    def __init__(self, chosen: Filter, as_json: bool) -> None:
        self._as_json = as_json
        self._table: Table | None = None
        self._projects = chosen.project is None
        # A narrow terminal has room for one of the two.
        narrow = (output.terminal_width() or 120) < 120
        self._sessions = chosen.session is None and not (narrow and self._projects)

    def print(self, items: Sequence[tuple[Item, float]]) -> None:
        if self._as_json:
            for item, _ in items:
                print_json(output.plain(item))
            return
        rows = [self._row(item, moment) for item, moment in items]
        if rows and self._table is None:
            columns = [Column("ID", right=True), Column("TIME"), Column("STATE  ", colour=output.STATE_COLOURS.get)]
            columns += [Column("ROLE   "), *[Column("PROJECT", 12)] * self._projects]
            self._table = Table([*columns, *[Column("SESSION", 8)] * self._sessions, Column("WHAT", 30)], rows)
            self._table.print_heading()
        if self._table:
            for row in rows:
                self._table.print(row)

    def _row(self, item: Item, moment: float) -> list[object]:
        where = [looking.project_name(item.project)] * self._projects + [item.session_id] * self._sessions
        what = output.clipped(views.headline(item), 300)
        return [f"{'*' * item.pinned}{item.id}", output.local(moment), item.temporal_state, item.role, *where, what]


def _follow(settings: Settings, chosen: Filter, cursor: int, lines: _Lines) -> None:
    location, _ = locate(settings, quiet=True)
    while not os.path.exists(location.path):
        time.sleep(_POLL_SECONDS)
    with plain_engine(location, settings) as engine:
        while True:
            moves, cursor = run_now(views.news(engine, chosen, cursor))
            for move, item in moves:
                lines.print([(item._replace(temporal_state=State(move.to_state), reason=move.reason), move.moved_at)])
            if not moves:
                time.sleep(_POLL_SECONDS)


@click.command()
@click.argument("name", metavar="ID")
@json_option
@with_settings
def show(settings: Settings, name: str, as_json: bool) -> None:
    """Show a fact or an entry, with its evidence and history.

    ID is a timeline id, an episode id, or the likes of f12 for a fact with its revisions.

    \b
    Examples:
      vlk-core show 12
      vlk-core show f3
    """
    with opened(settings, create=False) as engine:
        if (fact := looking.fact_named(engine, name)) is not None:
            print_belief(run_now(views.fact(engine, fact)), as_json)
        else:
            print_detail(run_now(views.detail(engine, looking.entry_named(engine, name))), as_json)
