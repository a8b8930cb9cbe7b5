"""`doctor`: try everything that is set up, and say how to mend what fails."""

from collections.abc import Iterable, Iterator

import click

from vlk.cli.common import json_option, print_json, with_settings
from vlk.cli.output import say
from vlk.cli.setup import chosen, hosts_argument, project_option, with_profiles
from vlk.configs.commands import DATABASE_FLAGS
from vlk.configs.setup import Setup, project_folder
from vlk.db.locate import locate
from vlk.hosts.registry import host_named
from vlk.install import checkup, installer
from vlk.install.checkup import Finding, Level
from vlk.settings import Location, Settings
from vlk.text.counts import counted

_COLOURS = {"ok": "green", "note": "yellow", "fault": "red"}


@click.command()
@hosts_argument
@project_option
@json_option
@with_settings
def doctor(settings: Settings, names: tuple[str, ...], in_project: bool, as_json: bool) -> None:
    """Check that Vlk works in each of your agents.

    Starts each configured server and hook as its host would, and has it write and read. Shows when each host was
    last heard from, and gives a remedy for each fault. Exits 1 if there is one.

    \b
    Examples:
      vlk-core doctor
      vlk-core doctor codex
    """
    hosts = with_profiles(chosen(names, in_project))
    if not in_project and (project := project_folder()):
        hosts += [host for host in checkup.installed_in(project) if host.name in names or not names]
    report = []
    for subject, findings in _sections(settings, hosts, named=bool(names)):
        for index, (level, text) in enumerate(findings):
            report.append({"subject": subject, "level": level, "text": text})
            if not as_json:
                if not index:
                    say(subject)
                say(text, click.style(f"  {level:5}  ", fg=_COLOURS[level]))
    faults = sum(finding["level"] == "fault" for finding in report)
    if as_json:
        print_json(report)
    else:
        say(f"\n{counted(faults, 'fault')}." if faults else "\nNo faults.")
    if faults:
        raise SystemExit(1)


def _not_set_up(host: Setup, level: Level) -> tuple[str, list[Finding]]:
    return host.title, [Finding(level, f"Not set up. Run `{host.install_command}`.")]


def _sections(settings: Settings, hosts: list[Setup], named: bool) -> Iterator[tuple[str, Iterable[Finding]]]:
    databases: dict[str, list[Setup]] = {}
    set_up = set()
    for host in hosts:
        if findings := list(checkup.examine_host(host, databases)):
            set_up.add(host.name)
            if settings.guard and host_named(host.name).has_hooks and not installer.has_guard(host):
                findings.append(Finding("note", f"The guard sees no calls. Run `{host.install_command} --guard`."))
            yield host.label, findings
    others = [host for host in hosts if host.name not in set_up]
    if named:
        yield from (_not_set_up(host, "fault") for host in others)
    elif set_up:
        yield from (_not_set_up(host, "note") for host in others if host.is_present())
    else:
        yield "Hosts", [Finding("fault", "Vlk is not set up in any. Run `vlk-core install`.")]
    yield "Python", checkup.examine_sqlite()
    if settings.off:
        yield "This shell", [Finding("note", f"{settings.sources['off']} turns Vlk off.")]
    own, source = locate(settings)
    if not databases or source in DATABASE_FLAGS:
        databases.setdefault(own.path, [])
    for path, users in databases.items():
        location = own if path == own.path else Location(path)
        yield f"Database {path}", checkup.examine_database(location, settings, users)
    if own.path not in databases:
        advice = f"Commands such as `vlk-core status` read {own.path}. Give them --database, or set VLK_DATABASE_URL."
        yield "This shell", [Finding("note", advice)]
