"""Planning an install or an uninstall: which hosts, which database, and what changes in each file."""

import os
from collections.abc import Iterator
from contextlib import chdir, suppress
from pathlib import Path

from vlk.configs import commands, files
from vlk.configs.commands import Launch
from vlk.configs.files import FileChange, SetupDraft
from vlk.configs.setup import DATABASE_VARIABLES, Server, Setup
from vlk.db.locate import is_foreign
from vlk.hosts.registry import all_hosts
from vlk.install.profiles import other_profiles
from vlk.model import VlkError
from vlk.settings import (
    MEMORY,
    Location,
    config_path,
    data_folder,
    default_database,
    install_note,
    installed_database,
    parse_url,
)
from vlk.tuples import NamedTuple

HOSTS: dict[str, type[Setup]] = {host.name: host.setup for host in all_hosts()}

# How the default database's path ends in anyone's home folder.
_DEFAULTS = tuple(f"/{data}/vlk/vlk.db" for data in (".local/share", "Library/Application Support", "AppData/Local"))


class Plan(NamedTuple):
    host: Setup
    changes: list[FileChange]
    baselines: dict[Path, str | None] | None = None
    notes: tuple[str, ...] = ()

    def apply(self) -> None:
        files.apply(self.changes, self.baselines, self.host.name, "" if self.host.project else str(self.host.home))


def every_host(project: Path | None = None) -> list[Setup]:
    return [host(project) for host in HOSTS.values() if host.HAS_PROJECTS or not project]


def every_profile() -> list[Setup]:
    return [profile for host in HOSTS.values() for profile in (host(), *other_profiles(host))]


def is_set_up(host: Setup, draft: SetupDraft) -> bool:
    return bool(host.servers(draft) or host.hooks(draft))


def has_guard(host: Setup) -> bool:
    return any(commands.GUARD in hook.words for hook in host.hooks(SetupDraft()))


def plan_install(host: Setup, launch: Launch) -> Plan:
    for path in (launch.program, launch.database, launch.python):
        commands.check_literal(path)
    draft = SetupDraft()
    servers = host.servers(draft)
    own = [server for server in servers if server.was_installed]
    without = {change.path: change.after for change in _removal(host, own).changes} if is_set_up(host, draft) else {}
    notes = list(_takeover_notes(servers, launch))
    host.install(draft, launch)
    changes = draft.changes()
    baselines = {change.path: without.get(change.path, change.before) for change in changes}
    return Plan(host, changes, baselines, (*notes, *host.notes(draft)))


def _takeover_notes(servers: list[Server], launch: Launch) -> Iterator[str]:
    for server in servers:
        if not server.was_installed:
            yield f"Takes over the server {server.name} in {server.file}. `uninstall` gives it back."
        database = _named_database(server.words, server)
        if database and database != launch.database and os.path.exists(database):
            yield f"The memory in {database} stays there, unused. `vlk-core export` and `import` can bring it over."
    for server in servers[:1]:
        variables = [name for name in server.environment if name.startswith("VLK_") and name not in DATABASE_VARIABLES]
        others = commands.flags(commands.vlk_arguments(server.words) or ())[1]
        given = [word.partition("=")[0] for word in others if word.startswith("--")]
        if own := variables + [flag for flag in given if flag != "--tools"]:
            yield f"Hooks do not see the server's {', '.join(own)}. To share a setting, move it to {config_path()}."


def plan_uninstall(host: Setup) -> Plan:
    return _removal(host, host.servers(SetupDraft()))


def _removal(host: Setup, servers: list[Server]) -> Plan:
    host.uninstall(draft := SetupDraft())
    notes = [f"Gives back the server {name}, as it was before." for name in host.remove_servers(draft, servers)]
    return Plan(host, [files.restored(change) for change in draft.changes()], notes=(*notes, *host.strays(draft)))


def remaining_faults(host: Setup) -> Iterator[str]:
    """What stands in the way that only the user can mend, or that an install would."""
    draft = SetupDraft()
    yield from host.faults(draft)
    for server in host.servers(draft):
        if server.entry.get("enabled") is False:
            yield f"The server {server.name} is turned off in {server.file}. Remove its `enabled` line."


def database_of(host: Setup) -> str | None:
    """The database that the host's entries name already, unless it is another machine's."""
    draft = SetupDraft()
    named = [(_named_database(server.words, server), server.file) for server in host.servers(draft)]
    named += [(_named_database(hook.words), hook.file or host.server_files()[0]) for hook in host.hooks(draft)]
    return next((database for database, file in named if database and _is_of_this_machine(database, file)), None)


def _is_of_this_machine(database: str, file: Path) -> bool:
    is_in_own_folder = any(Path(database).is_relative_to(folder) for folder in (Path.home(), data_folder()))
    if is_in_own_folder or database == installed_database():
        return True
    if files.is_linked(file):
        return files.is_as_installed(file)
    return bool(files.receipt_for(file)) or not Path(database).as_posix().endswith(_DEFAULTS)


def databases_of(hosts: list[Setup]) -> dict[str, Setup]:
    """Each database that the hosts name, with the first to name it."""
    named: dict[str, Setup] = {}
    for host in hosts:
        with suppress(VlkError):  # a broken file is reported when its host's turn comes
            if database := database_of(host):
                named.setdefault(database, host)
    return named


def note_database(preferred: str) -> None:
    """Point the commands at a database that this user's hosts write to."""
    named, note = databases_of(every_profile()), Path(install_note())
    database = preferred if preferred in named else next(iter(named), default_database())
    if database == default_database():
        note.unlink(missing_ok=True)
    else:
        note.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        note.write_text(database + "\n", encoding="utf-8")


def _named_database(words: list[str], server: Server | None = None) -> str | None:
    flags = commands.flags(words)[0]
    variables = dict(word.partition("=")[::2] for word in words) | (server.environment if server else {})
    urls = [flags.get("--database"), flags.get("--state-dir") and os.path.join(flags["--state-dir"], "vlk.db")]
    for url in filter(None, (*urls, *map(variables.get, DATABASE_VARIABLES))):
        # A relative path means a file in the folder that the server starts in.
        folder = os.path.expanduser(str(server.entry.get("cwd") or ".")) if server else "."
        try:
            with chdir(folder if os.path.isdir(folder) else "."):
                path = parse_url(os.path.expandvars(url)).path
        except VlkError:
            continue  # the server passed it over too
        if path != MEMORY and not is_foreign(path):
            return path
    return None


def check_database(location: Location) -> str:
    if location.path == MEMORY or location.mode == "ro":
        raise VlkError("Hooks and servers need a file that they can all write. Give one with --database PATH.")
    if is_foreign(location.path):
        raise VlkError(f"{location.path} has tables but is not Vlk's. Give another file with --database PATH.")
    return location.path
