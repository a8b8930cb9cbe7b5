"""`team` and `sync`."""

import os

import click

from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.cli.output import ago, field, heading, hint, say
from vlk.cli.progress import progress_bar
from vlk.cli.transfer import tally
from vlk.db.engine import Engine
from vlk.db.plain import run_now
from vlk.model import VlkError
from vlk.projects.scope import checkout_of, project_of, scope_of
from vlk.settings import Settings, config_path
from vlk.team import membership
from vlk.team.renaming import name_for_team
from vlk.team.sql import Membership
from vlk.text.quote import inline
from vlk.text.times import utc

_NONE_JOINED = "No project is shared. Run `vlk-core team join` in one."

_project_option = click.option("--project", metavar="NAME", help="This project, whatever the folder.")


@click.group()
def team() -> None:
    """Share a project's fixes and lessons through PostgreSQL.

    VLK_TEAM_URL, or team_url in the config file, names the server.

    \b
    Example:
      vlk-core team join && vlk-core sync
    """


@team.command()
@click.option("--name", default="", metavar="NAME", help="What teammates see as the origin. [default: user@host]")
@_project_option
@with_settings
def join(settings: Settings, name: str) -> None:
    """Share the current project.

    Its facts, lessons and stored episodes are shared, those from before too. Transcripts and logs never are.

    \b
    Example:
      vlk-core team join --name ci
    """
    with opened(settings, create=True) as engine:
        scope, origin = scope_of(settings), checkout_of(settings).remote
        if origin and not os.path.isabs(origin) and not settings.project:
            scope = scope._replace(project=run_now(name_for_team(engine, scope.project, origin)))
        standing = run_now(membership.join(engine, scope, name))
    say(f"Sharing {standing.project} as {standing.name}. Waiting to be sent: {standing.waiting:,}.")
    if settings.team_url:
        say("`vlk-core sync` exchanges now, and a running server does after each cycle.")
    else:
        say(f"Nothing leaves until you set VLK_TEAM_URL, or team_url in {config_path()}.")
        say("`vlk-core sync --dry-run` shows what would.")


@team.command()
@_project_option
@with_settings
def leave(settings: Settings) -> None:
    """Stop sharing the current project.

    This machine and the team each keep what they have.

    \b
    Example:
      vlk-core team leave
    """
    project = project_of(settings)
    with opened(settings, create=False) as engine:
        waiting = run_now(membership.leave(engine, project))
    say(f"No longer sharing {project}.")
    if waiting:
        say(f"Changes that the team has not been sent: {waiting:,}. They go if you join again.")


@team.command()
@json_option
@with_settings
def status(settings: Settings, as_json: bool) -> None:
    """Show what is shared, what is waiting, and the last error.

    \b
    Example:
      vlk-core team status
    """
    with opened(settings, create=False) as engine:
        projects, last_sync, last_error = run_now(membership.status(engine))
    server, synced = _server(settings), utc(last_sync) if last_sync else None
    error = f"{last_error[1]} ({utc(last_error[0])} UTC)" if last_error else None
    if as_json:
        standings = [standing._asdict() for standing in projects]
        print_json({"server": server, "last_sync": synced, "last_error": error, "projects": standings})
        return
    field("Server", server or "none is named")
    field("Last sync", ago(last_sync) if last_sync else "never")
    field("Last error", error or "none", fg="red" if error else None)
    for each in projects:
        heading(f"{inline(each.project)}, as {each.name}")
        field("Waiting", f"{each.waiting:,}{'' if each.can_write else ' (this role can only read)'}")
        field("Held back", f"{each.held_back:,}{' (for a possible secret, or a local path)' * bool(each.held_back)}")
        field("Read", f"{each.read:,} of the team's records, of which {each.refused:,} were refused")
    if not projects:
        hint(_NONE_JOINED)


@click.command()
@click.option(
    "--dry-run", is_flag=True, help="Print each record that would leave this machine, and connect to nothing."
)
@with_settings
def sync(settings: Settings, dry_run: bool) -> None:
    """Exchange records with the team once.

    A running server does this after each cycle.

    \b
    Example:
      vlk-core sync --dry-run
    """
    from vlk.team.sync import sync as exchange

    with opened(settings, create=False) as engine:
        if not (members := run_now(membership.joined(engine))):
            raise VlkError(_NONE_JOINED)
        if dry_run:
            _show_what_would_leave(engine, members)
            return
        with progress_bar("Syncing") as progress:
            outcome = exchange(engine, progress)
    sent = f"Sent {outcome.sent:,}." if outcome.can_write else "This role can only read."
    notes = [f"{word} {n:,}." for word, n in (("Held back", outcome.held), ("Refused", outcome.refused)) if n]
    say(" ".join([f"Received {tally(outcome.received) or 'nothing new'}.", sent, *notes]))


def _show_what_would_leave(engine: Engine, members: list[Membership]) -> None:
    from vlk.team import outbox

    count = 0
    for batch in (batch for member in members for batch in outbox.batches(engine.db, member)):
        count += len(batch.sent)
        for parcel in batch.parcels:
            click.echo(parcel.body)
        for why in batch.held.values():
            hint(f"Would hold back {why.rstrip('.')}.")
    hint(f"Would send {count:,}.")


def _server(settings: Settings) -> str | None:
    if not settings.team_url:
        return None
    try:
        from vlk.team.postgres import address

        return address(settings.team_url)
    except VlkError as error:
        return f"unusable. {error}"
