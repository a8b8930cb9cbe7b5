"""What `doctor` looks at: each host's entries, tried for real, and each database that they name."""

import os
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Literal

from vlk.capture.sessions import Health, examine, health
from vlk.configs import commands, files
from vlk.configs.files import SetupDraft
from vlk.configs.plugin import PluginSetup
from vlk.configs.setup import Setup
from vlk.db import connect
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.hosts.registry import host_named
from vlk.install import installer
from vlk.install.probe import probe_hook, probe_server
from vlk.model import DAY, VlkError
from vlk.settings import MEMORY, Location, Settings
from vlk.text.times import ago
from vlk.tuples import NamedTuple

Level = Literal["ok", "note", "fault"]

_ERRORS_SHOWN = 5


class Finding(NamedTuple):
    level: Level
    text: str


def installed_in(project: Path) -> list[Setup]:
    """The hosts that this user set up in a project. A cloned repository's own commands are never run unasked."""
    return [host for host in installer.every_host(project) if any(map(files.receipt_for, host.server_files()))]


def examine_host(host: Setup, databases: dict[str, list[Setup]]) -> Iterator[Finding]:
    """Yields nothing for a host without Vlk. Adds the host to each of the `databases` that it uses."""
    try:
        if installer.is_set_up(host, draft := SetupDraft()):
            yield from _try_entries(host, draft, databases)
            yield from (Finding("fault", text) for text in installer.remaining_faults(host))
        yield from (Finding("note", text) for text in host.remarks(draft))
    except VlkError as error:
        yield Finding("fault", str(error))


def _try_entries(host: Setup, draft: SetupDraft, databases: dict[str, list[Setup]]) -> Iterator[Finding]:
    servers, hooks = host.servers(draft), host.hooks(draft)
    remedy = f"Run `{host.install_command}`."
    if not servers:
        yield Finding("fault", f"No server is registered, so the agent has no memory tools. {remedy}")
    if not hooks and host_named(host.name).has_hooks:
        yield Finding("fault", f"No hook is registered, so Vlk sees no failures. {remedy}")
    trials = [(f"Server {server.name}", partial(probe_server, host, server)) for server in servers]
    trials += [("Hook", partial(probe_hook, host, hook)) for hook in hooks]
    used = []
    for name, trial in trials:
        try:
            used.append(database := trial())
        except VlkError as error:
            yield Finding("fault", f"{name}: {error}")
            continue
        if database == MEMORY:
            yield Finding("fault", f"{name} keeps nothing, since its database is in memory. {remedy}")
        else:
            yield Finding("ok", f"{name} wrote and read {database}")
    used = [database for database in used if database != MEMORY]
    if len({os.path.realpath(database) for database in used}) > 1:
        mend = f"{host.install_command} --database {commands.join(used[:1])}"
        yield Finding("fault", f"The server and the hooks use different databases. Choose one, as in `{mend}`.")
    if not used and (named := installer.database_of(host)):
        used = [named]
    for database in used:
        databases.setdefault(database, []).append(host)


def examine_sqlite() -> Iterator[Finding]:
    try:
        connect.check_version()
    except VlkError as error:
        yield Finding("fault", str(error))
        return
    name = "SQLite " + ".".join(map(str, connect.version()))
    if not connect.has_reset_bug():
        yield Finding("ok", name)
        return
    yield Finding(
        "note",
        f"{name} has the rare WAL-reset bug, which 3.51.3 mends. Vlk works round it by checkpointing under the write "
        "lock. Other programs do not, so let none write to the database while agents run.",
    )


def examine_database(location: Location, settings: Settings, hosts: list[Setup]) -> Iterator[Finding]:
    if not os.path.exists(location.path):
        yield Finding("note", "It does not exist yet.")
        return
    with plain_engine(location, settings) as engine:
        try:
            run_now(examine(engine))
            yield Finding("ok", f"Sound and writable, {os.path.getsize(location.path) / 1e6:.1f} MB")
        except VlkError as error:
            yield Finding("fault", str(error))
        yield from _capture(run_now(health(engine)), location, hosts, time.time())


def _capture(state: Health, location: Location, hosts: list[Setup], now: float) -> Iterator[Finding]:
    names = {host.name for host in hosts if host_named(host.name).has_hooks}
    plugins = {host.name: host for host in hosts if isinstance(host, PluginSetup)}
    for name, host in installer.HOSTS.items():
        if name in state.heard:
            yield Finding("ok", f"{host.title} was last heard from {ago(state.heard[name], now)}")
        elif name in names:
            yield Finding("note", f"{host.title} has not been heard from yet. Restart it, and give it a task.")
        if name in plugins:
            yield _loading(plugins[name], state.heard.get(name, 0))
    latest = {(fault.host, fault.message): fault.at for fault in state.faults}
    for (name, message), at in sorted(latest.items(), key=lambda item: item[1])[-_ERRORS_SHOWN:]:
        text = f"Hook error in {name}, {ago(at, now)}: {message}"
        # An error is history once the hook has worked again.
        if name in names and at > max(state.heard.get(name, 0), now - DAY):
            yield Finding("fault", f"{text} This clears when the hook next works.")
        else:
            yield Finding("note", text)
    if state.spooled:
        mend = commands.join(["vlk-core", "consolidate", "--database", location.path])
        yield Finding("fault", f"Events waiting in the spool: {state.spooled}. Take them in with `{mend}`.")
    if state.skipped_lines:
        yield Finding("note", f"Transcript lines that Vlk skipped: {state.skipped_lines}")


def _loading(host: PluginSetup, heard_at: float) -> Finding:
    """A host may reject a plugin without a word. Only an event that the plugin has sent shows that it did not."""
    if heard_at > host.changed_at():
        return Finding("ok", f"{host.title} loaded the plugin, which has sent events since either last changed")
    return Finding(
        "note",
        f"Could not tell whether {host.title} loads the plugin, which has sent no event since either last changed."
        f" Give {host.title} a task, and run `vlk-core doctor` again. If this stays, see the host's log.",
    )
