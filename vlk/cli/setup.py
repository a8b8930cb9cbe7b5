"""`install` and `uninstall`, and the help for `hook`."""

import difflib
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import click

from vlk import settings as configuration
from vlk.capture.sessions import probe
from vlk.cli.common import database_options, with_settings
from vlk.cli.output import say, tilde
from vlk.configs import commands, files
from vlk.configs.commands import DATABASE_FLAGS, Launch
from vlk.configs.files import FileChange
from vlk.configs.setup import Setup, project_folder
from vlk.db import legacy
from vlk.db.engine import plain_engine
from vlk.db.locate import locate
from vlk.db.plain import run_now
from vlk.install import installer
from vlk.install.installer import HOSTS
from vlk.install.profiles import other_profiles
from vlk.model import VlkError
from vlk.secrets.redact import redact
from vlk.settings import Location, Settings, config_path
from vlk.text.quote import printable

_HOST = click.Choice(list(HOSTS), case_sensitive=False)
HOST_NAMES = f"HOST is one of: {', '.join(HOSTS)}."

hosts_argument = click.argument("names", metavar="[HOST]...", nargs=-1, type=_HOST)
dry_run_option = click.option("--dry-run", is_flag=True, help="Show the changes as a diff, and write nothing.")
# Not `project`, which is the name of a setting.
project_option = click.option("--project", "in_project", is_flag=True, help="This project's settings, not the user's.")


@click.command(epilog=HOST_NAMES)
@hosts_argument
@dry_run_option
@project_option
@click.option("--profile", metavar="DIR", type=click.Path(file_okay=False), help="Another settings folder of HOST.")
@click.option("--guard/--no-guard", default=None, help="Deny a call that is known to fail, and give the right form.")
@with_settings
def install(settings: Settings, names: tuple[str, ...], dry_run: bool, in_project: bool, profile: str | None) -> None:
    """Set Vlk up in your coding agents.

    With no HOST, every one that is on this machine. Registers the server and the hooks, and keeps the rest of each
    file as it is. Run it again after upgrading or moving Vlk.

    \b
    Examples:
      vlk-core install --dry-run
      vlk-core install claude codex --database ~/notes/vlk.db
    """
    hosts = chosen(names, in_project)
    if profile:
        if len(names) != 1 or in_project:
            raise click.UsageError("--profile goes with one HOST, and without --project.")
        hosts = [type(hosts[0])(profile=Path(os.path.abspath(os.path.expanduser(profile))))]
    if not names and not (hosts := [host for host in hosts if host.is_present()]):
        raise VlkError(f"Found none of {', '.join(HOSTS)} on this machine. Name one: vlk-core install HOST")
    program = commands.own_program()
    shared, source = _shared_database(settings, hosts[0].project)
    databases: set[str] = set()
    is_new = not installer.databases_of(hosts)
    absent = {path for path in installer.databases_of(hosts) if not Path(path).exists()}

    def set_up(host: Setup) -> None:
        database = shared if source in DATABASE_FLAGS else installer.database_of(host) or shared
        guard = installer.has_guard(host) if settings.sources["guard"] == "default" else settings.guard
        plan = installer.plan_install(host, Launch(program, database, commands.python_for(program), guard))
        if not dry_run:
            _prepare(database, settings)
            plan.apply()
        databases.add(database)
        _report(host, plan.changes, dry_run, "set up" if plan.changes else "already set up")
        for note in (*plan.notes, *(() if dry_run else installer.remaining_faults(host))):
            say(note, "  ! ")
        if database != shared:
            say(f"Keeps its own database, {tilde(database)}. With --database, every host shares one.", "  ! ")

    all_done = _for_each(hosts, set_up)
    if databases and not dry_run:
        installer.note_database(shared)
    if shared in databases:
        say(f"\nDatabase: {tilde(shared)}" + f" (from {source})" * (source != "default"))
    for path in sorted(absent & databases):
        say(f"There was no file at {path}. If your memory is elsewhere, run this again with --database.")
    if not dry_run:
        for path in sorted(databases - {locate(configuration.load(), quiet=True)[0].path}):
            say(f"To see {tilde(path)} with `status`, `ui` and the like, give them --database.")
    if databases:
        _explain(program, in_project, dry_run)
    if shared in databases and not dry_run:
        _offer_to_learn(shared, in_project, ask=is_new and sys.stdin.isatty() and sys.stdout.isatty())
    if not all_done:
        raise SystemExit(1)


@click.command(epilog=HOST_NAMES)
@hosts_argument
@dry_run_option
@project_option
@database_options  # without loading the settings: a broken config file must not keep anyone from leaving
def uninstall(names: tuple[str, ...], dry_run: bool, in_project: bool, **_: object) -> None:
    """Take Vlk out of your coding agents, and keep its data.

    With no HOST, all of them. A server that `install` took over comes back.

    \b
    Example:
      vlk-core uninstall codex
    """
    databases: set[str | None] = set()

    def take_out(host: Setup) -> None:
        database, plan = installer.database_of(host), installer.plan_uninstall(host)
        if not dry_run:
            plan.apply()
        if plan.changes:
            databases.add(database)
        if plan.changes or names:
            _report(host, plan.changes, dry_run, "removed" if plan.changes else "not set up")
        for note in plan.notes:
            say(note, "  ! ")

    all_done = _for_each(with_profiles(chosen(names, in_project)), take_out)
    if databases and not dry_run:
        installer.note_database(configuration.installed_database())
    if not all_done:
        raise SystemExit(1)
    if not databases and not names:
        say("Vlk is not set up in " + ("this project." if in_project else "any host. In a project, add --project."))
    for database in sorted(filter(None, databases)):
        say(f"\nThe memory stays in {tilde(database)}. To erase it, delete that file and its namesakes.")


@click.command(epilog=HOST_NAMES)
@click.argument("host", metavar="HOST", type=_HOST)
@with_settings
def hook(settings: Settings, host: str) -> None:
    """Take one event from a host. `install` sets this up.

    Reads the event as JSON on stdin, and prints a reply for the host if it has something to say. It always exits 0,
    within 2 seconds.

    \b
    Example:
      echo '{"vlk_probe": true}' | vlk-core hook claude
    """
    raise click.UsageError("`hook` must be the first argument of vlk-core.")


def chosen(names: tuple[str, ...], in_project: bool) -> list[Setup]:
    project = project_folder() if in_project else None
    if in_project and not project:
        raise VlkError("This is your home folder, not a project. Go to the project, or leave out --project.")
    hosts = {host.name: host for host in installer.every_host(project)}
    if lacking := next((HOSTS[name].title for name in names if name not in hosts), None):
        raise VlkError(f"{lacking} has no settings for a single project. Leave out --project.")
    return [host for name, host in hosts.items() if name in names or not names]


def with_profiles(hosts: list[Setup]) -> list[Setup]:
    """Also each host's other profiles, unless a project or the host's own variable has chosen one."""
    unchosen = [host for host in hosts if not host.project and not os.environ.get(host.HOME_VARIABLE)]
    return [each for host in hosts for each in (host, *(other_profiles(type(host)) if host in unchosen else ()))]


def _shared_database(settings: Settings, project: Path | None) -> tuple[str, str]:
    """A flag's database, else one that a host uses already, else the one in the settings; and its source."""
    if settings.candidates[0].source not in DATABASE_FLAGS:
        hosts = (installer.every_host(project) if project else []) + installer.every_profile()
        for database, host in installer.databases_of(hosts).items():
            return database, f"{host.title}'s settings"
    location, source = locate(settings)
    return installer.check_database(location), source


def _prepare(database: str, settings: Settings) -> None:
    """Making or upgrading the file here spares the first hook that work, and finds a bad path at once."""
    before = legacy.backups(database)
    with plain_engine(Location(database), settings) as engine:
        run_now(probe(engine))
    for backup in set(legacy.backups(database)) - set(before):
        say(f"Adopted the Rust Vlk's {tilde(database)}. The file as it was is {tilde(backup)}.")


def _for_each(hosts: list[Setup], action: Callable[[Setup], None]) -> bool:
    """One host's fault does not hold up the others. Returns whether there was none."""
    all_done = True
    for host in hosts:
        try:
            action(host)
        except VlkError as error:
            click.echo(printable(f"{host.label}: {error}"), err=True)
            all_done = False
    return all_done


def _report(host: Setup, changes: list[FileChange], dry_run: bool, outcome: str) -> None:
    say(f"{host.label}: {'would be ' * (dry_run and bool(changes))}{outcome}")
    for path, before, after in changes:
        if dry_run:
            _show_diff(path, before, after)
        else:
            say(tilde(str(path)), f"  {'added  ' if before is None else 'deleted' if after is None else 'changed'} ")


def _show_diff(path: Path, before: str | None, after: str | None) -> None:
    old, new = ("/dev/null" if text is None else str(path) for text in (before, after))
    for line in difflib.unified_diff((before or "").splitlines(), (after or "").splitlines(), old, new, lineterm=""):
        shown = line if None in (before, after) else redact(line)  # the user's own lines may hold keys
        click.secho(printable(shown), fg={"+": "green", "-": "red", "@": "cyan"}.get(line[:1]))


def _explain(program: str, in_project: bool, dry_run: bool) -> None:
    say("Vlk stores failing commands, the edits that fix them, and your chats with the agent, on this machine.")
    say("Secrets are redacted first, as far as Vlk can tell them. The agent may call Vlk's tools without asking.")
    say(f"To store no chats, set VLK_CAPTURE_TRANSCRIPTS=0, or capture_transcripts = false in {tilde(config_path())}.")
    if in_project:
        say("These files name paths on this machine, so keep them out of version control.")
    if {".cache", "Caches"} & set(Path(program).parts):
        say(f"{program} is in a cache and may vanish. Install Vlk for good, then run this again.")
    if dry_run:
        say("\nNothing was written.")
        return
    if files.backups_folder().is_dir():
        say(f"Your files as they were are in {tilde(str(files.backups_folder()))}.")
    say("\nRestart your agents, then check with `vlk-core doctor`.")
    if not shutil.which("vlk-core"):
        say(f"It is not on your PATH, so wherever Vlk says `vlk-core`, type `{commands.join([program])}`.")


def _offer_to_learn(database: str, in_project: bool, ask: bool) -> None:
    command = "vlk-core learn" + " --all" * (not in_project)
    say(f"\n`{command}` reads your agents' past sessions, so that the first briefing is already a good one.")
    say("It keeps what they teach, not the chat. To keep a project out, first run `vlk-core ignore` in it.")
    if ask and click.confirm("Run it now?"):
        from vlk.cli.learn import learn

        click.get_current_context().invoke(learn, all_projects=not in_project, database=database)
