"""`status` and `config`."""

import math
import os
import re
import time
from contextlib import suppress
from typing import Any

import click

from vlk.browse import views as browse
from vlk.capture import sessions as capture
from vlk.cli import looking, output
from vlk.cli.common import json_option, print_json, with_settings
from vlk.cli.output import Column, field, joined
from vlk.configs.commands import DATABASE_FLAGS
from vlk.db import legacy
from vlk.db.engine import Engine, plain_engine
from vlk.db.locate import locate
from vlk.db.plain import run_now
from vlk.model import DAY, Scope, StoreError
from vlk.projects.scope import checkout_of, is_ignored, project_of
from vlk.settings import MEMORY, PARSERS, Location, Settings, config_path, installed_database
from vlk.text.counts import counted
from vlk.text.times import utc
from vlk.trust import trusting
from vlk.tuples import NamedTuple
from vlk.upkeep.cycle import Cycle, last_cycle

_BAR = 20
_MB = 1024 * 1024
_HIDDEN = "********"
_URL = re.compile(r"([\w+]+://)(?:([\w.%-]+)(:[^@/]*)?@)?([\w.-]*(?::\d{1,5})?(?:/[\w.%-]*)?)(\?[^@]*)?")


class _Status(NamedTuple):
    overview: browse.Overview | None = None  # None if the store cannot be read
    cycle: Cycle | None = None
    adoption: legacy.Adoption | None = None
    health: capture.Health | None = None
    fault: str = ""


@click.command()
@looking.all_projects_option
@json_option
@with_settings
def status(settings: Settings, all_projects: bool, as_json: bool) -> None:
    """Show what the memory holds, and whether it is healthy.

    Checks the database's pages and tries a write. Exits 1 if either fails.

    \b
    Example:
      vlk-core status
    """
    project, (location, source) = looking.project_of(settings, all_projects), locate(settings)
    exists = os.path.exists(location.path)
    with plain_engine(location if exists else Location(MEMORY), settings) as engine:
        found, size = run_now(_read(engine, project)), _size(location.path)
        if not as_json:
            field("Project", "all" if project is None else looking.project_name(project))
            room = f"{size / _MB:.1f} of {settings.max_db_mb:g} MB" if exists else "not made yet"
            field("Database", f"{output.tilde(location.path)} ({room})")
            if exists:
                _print_status(found)
        # Last, because it reads every page.
        fault, warnings = found.fault or run_now(_check(engine)), _warnings(found)
        if source not in DATABASE_FLAGS and (hosts := installed_database()) not in ("", location.path):
            warnings.append(f"{source} names this database, but your agents write to {output.tilde(hosts)}.")
        if settings.off:
            warnings.append(f"Turned off by {settings.sources['off']}: Vlk stores nothing and tells nothing.")
        elif not all_projects and is_ignored(checkout_of(settings)):
            warnings.append("Ignored: Vlk stores nothing and tells nothing here. `vlk-core ignore --undo` ends that.")
        elif not fault and (untrusted := run_now(trusting.warning(engine, _here(settings)))):
            warnings.append(untrusted)
        if as_json:
            place = {"project": project, "database": location.path, "exists": exists, "bytes": size}
            print_json(place | _as_json(found) | {"healthy": not fault, "fault": fault or None, "warnings": warnings})
        else:
            if exists:
                field("Health", fault or "sound and writable", fg="red" if fault else "green")
            for warning in warnings:
                field("", warning, fg="yellow")
            if not fault and (advice := looking.elsewhere(engine, project)):
                output.say("\n" + advice)
    if fault:
        raise SystemExit(1)


def _here(settings: Settings) -> Scope:
    return Scope(project_of(settings), worktree=checkout_of(settings).worktree)


async def _read(engine: Engine, project: str | None) -> _Status:
    try:
        overview, cycle = await browse.overview(engine, project), await last_cycle(engine)
        async with engine.db.read() as db:
            adoption = await legacy.adoption(db)
        return _Status(overview, cycle, adoption, await capture.health(engine))
    except StoreError as error:
        return _Status(fault=str(error))


async def _check(engine: Engine) -> str:
    try:
        await capture.examine(engine)
    except StoreError as error:
        return str(error)
    return ""


def _size(path: str) -> int:
    size = 0
    for file in (path, path + "-wal"):
        with suppress(OSError):
            size += os.path.getsize(file)
    return size


def _warnings(found: _Status) -> list[str]:
    cycle, health = found.cycle, found.health
    warnings = [f"The last cycle failed: {cycle.error}"] if cycle and cycle.error else []
    if health and health.spooled:
        warnings.append(f"{counted(health.spooled, 'event')} in the spool. `vlk-core consolidate` takes them in.")
    # An error is history once its hook has worked again.
    if health and (fresh := [f for f in health.faults if f.at > max(health.heard.get(f.host, 0), time.time() - DAY)]):
        warnings.append(f"A hook failed {output.ago(fresh[-1].at)}: {fresh[-1].message} See `vlk-core doctor`.")
    return warnings


def _as_json(found: _Status) -> dict[str, Any]:
    cycle = found.cycle and {name: getattr(found.cycle, name) for name in ("finished_at", "seconds", "did", "error")}
    overview = found.overview._asdict() if found.overview else dict.fromkeys(browse.Overview._fields)
    fields: dict[str, Any] = output.plain(overview | {"last_cycle": cycle, "adoption": found.adoption})
    return fields | {"hosts": {host: utc(at) for host, at in found.health.heard.items()} if found.health else {}}


def _print_status(found: _Status) -> None:
    if found.overview:
        _print_overview(found.overview)
        cycle = found.cycle
        ran = (
            f"{output.ago(cycle.finished_at)}: {cycle.summary()}" if cycle else "none yet (a running server does them)"
        )
        field("Last cycle", ran)
    if (health := found.health) and health.heard:
        field("Heard from", joined(f"{host} {output.ago(heard)}" for host, heard in health.heard.items()))
    if adoption := found.adoption:
        carried = f"{counted(adoption.entries, 'entry', 'entries')} and {counted(adoption.pins, 'pin')}"
        field("Adopted", f"{carried} from the Rust Vlk, {output.ago(adoption.at)}; every project sees them")
        if os.path.exists(adoption.backup):
            field("Backup", output.tilde(adoption.backup))
        if adoption.not_carried:
            field("Not carried", "\n".join(adoption.not_carried))


def _print_overview(overview: browse.Overview) -> None:
    counts, session, budget = overview
    field("Entries", joined(f"{count:,} {state}" for state, count in counts.states.items()))
    field(
        "Loops", joined((f"{counts.loops:,} caught", f"{counts.lifted_loops:,} lifted", f"{counts.open_loops:,} open"))
    )
    others = {"correction": counts.corrections, "recipe": counts.recipes, "lesson": counts.lessons}
    others |= {"episode": counts.episodes, "pin": counts.pins, "transcript record": counts.records}
    field("Holds", joined((counted(counts.fixes, "fix", "fixes"), *(counted(n, w) for w, n in others.items() if n))))
    if counts.contradictions:
        disputed = counted(counts.contradictions, "open contradiction")
        field("Disputed", f"{disputed}: see `vlk-core facts --contradictions`", fg="yellow")
    used = session.tokens if session else 0
    filled = min(_BAR, math.ceil(_BAR * used / budget))
    where = f" in session {output.clipped(output.one_line(session.id), 18)}" if session else ""
    field("Tokens", f"[{'#' * filled}{'-' * (_BAR - filled)}] {used:,} of {budget:,}{where}")


@click.command()
@json_option
@with_settings
def config(settings: Settings, as_json: bool) -> None:
    """Show each setting and where it came from.

    A flag wins over VLK_<NAME> in the environment, which wins over the config file. Passwords and tokens are hidden.

    \b
    Example:
      VLK_LOOP_THRESHOLD=4 vlk-core config
    """
    location, source = locate(settings)
    found: dict[str, tuple[object, str]] = {"database": (location.path, source)}
    found |= {name: (getattr(settings, name), settings.sources[name]) for name in PARSERS}
    found["project"] = (project_of(settings), settings.sources["project"] if settings.project else "this folder")
    found["http_token"] = (settings.http_token and _HIDDEN, settings.sources["http_token"])
    found["team_url"] = (_without_password(settings.team_url), settings.sources["team_url"])
    if as_json:
        print_json({name: {"value": value, "source": source} for name, (value, source) in found.items()})
        return
    file = config_path()
    rows = [
        [name, "config file" if source == file else source, _as_typed(value)] for name, (value, source) in found.items()
    ]
    output.print_table([Column("SETTING"), Column("FROM"), Column("VALUE")], rows)
    click.echo()
    output.say(f"Config file: {output.tilde(file)}{'' if os.path.exists(file) else ' (there is none yet)'}")


def _as_typed(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return output.tilde(str(value).removesuffix(".0") if isinstance(value, float) else str(value)) or "-"


def _without_password(url: str) -> str:
    """A password may hold any character and stand among the options, so only a well-formed URL is shown at all."""
    if not (parts := _URL.fullmatch(url)):
        return url and _HIDDEN
    scheme, user, password, place, options = parts.groups("")
    return f"{scheme}{user}{password and ':' + _HIDDEN}{'@' * bool(user)}{place}{options and '?' + _HIDDEN}"
