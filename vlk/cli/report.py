"""`report`: what Vlk told, what came of it, and what it cost."""

from dataclasses import asdict
from typing import Any

import click

from vlk.cli import looking, output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.cli.output import Column
from vlk.db.plain import run_now
from vlk.refs import fact_ref
from vlk.report import summary
from vlk.report.rules import Tally
from vlk.report.summary import Report, Trap
from vlk.settings import Settings
from vlk.text.counts import counted


@click.command()
@looking.since_option
@looking.all_projects_option
@json_option
@with_settings
def report(settings: Settings, since: float | None, all_projects: bool, as_json: bool) -> None:
    """Count what Vlk told, what worked, and what it cost.

    It also lists the traps that agents still fall into. A relapse is an agent falling into a trap that an earlier
    session had got out of.

    \b
    Example:
      vlk-core report --since 30d
    """
    project = looking.project_of(settings, all_projects)
    with opened(settings, create=False) as engine:
        found = run_now(summary.report(engine, project, since or 0.0))
        if as_json:
            print_json(_as_json(found, project))
        elif found.periods:
            _print_report(found, "All projects" if project is None else looking.project_name(project))
        else:
            output.hint("No session has been counted yet. `vlk-core learn` reads those from before Vlk.")


def _as_json(found: Report, project: str | None) -> dict[str, Any]:
    return {
        "project": project,
        **_tally_json(found.total),
        "loops": found.loops,
        "loops_ended": found.loops_ended,
        "occasions": output.plain(found.occasions),
        "traps": [_trap_json(trap) for trap in found.traps],
        "period_days": found.period_days,
        "periods": [{"start": start.isoformat(), **_tally_json(tally)} for start, tally in found.periods.items()],
        "note": summary.CAVEAT,
    }


def _tally_json(tally: Tally) -> dict[str, Any]:
    rates = {"relapses_per_1000_calls": tally.rate, "relapses_per_1000_calls_before": tally.rate_before}
    return asdict(tally) | {"hook_seconds": round(tally.hook_seconds, 3)} | rates


def _trap_json(trap: Trap) -> dict[str, Any]:
    fact, (_, since, before, last_at), record = trap
    about = {"id": fact.id, "ref": fact_ref(fact.id), "statement": fact.statement}
    counts = {"relapses": since, "relapses_before": before, "last_at": last_at}
    return {**about, **output.plain(counts), **record._asdict()}


def _print_report(found: Report, title: str) -> None:
    total = found.total
    click.secho(output.one_line(title), bold=True)
    if total.sessions:
        output.say(f"{counted(total.sessions, 'session')} and {counted(total.calls, 'call')} with Vlk.")
        _print_advice(found)
        _print_cost(total)
    else:
        output.say("No session has run with Vlk yet.")
    output.heading("Relapses per 1,000 calls")
    _print_rate("Before Vlk", total.rate_before, total.relapses_before, total.calls_before)
    _print_rate("With Vlk", total.rate, total.relapses, total.calls)
    unread = "`vlk-core learn` reads the sessions from before Vlk, to set beside these."
    output.say(summary.CAVEAT if total.calls_before else unread, "  ", dim=True)
    if found.traps:
        output.heading("The traps that still cost most")
    for fact, relapses, record in found.traps:
        output.say(output.one_line(fact.statement), click.style(f"  {fact_ref(fact.id):6} ", bold=True))
        counts = f"{counted(relapses.since, 'relapse')} with Vlk, {relapses.before:,} before"
        output.say(f"{counts}; told {record.told:,}, followed {record.followed:,}", " " * 9, dim=True)


def _print_advice(found: Report) -> None:
    total = found.total
    rows = [[summary.OCCASIONS[each.name], each.told, each.followed, each.worked] for each in found.occasions]
    rows.append(["In all", total.told, total.followed, total.worked])
    click.echo()
    columns = [Column("FACTS"), *(Column(title, right=True) for title in ("TOLD", "FOLLOWED", "WORKED"))]
    output.print_table(columns, [[name, *(f"{count:,}" for count in counts)] for name, *counts in rows])
    if found.loops:
        output.say(f"{counted(found.loops, 'loop')} pointed out; the failure then went away in {found.loops_ended:,}.")


def _print_cost(total: Tally) -> None:
    output.heading("Cost")
    output.say(f"About {counted(total.tokens, 'token')} told, {total.tokens_a_session:,.0f} a session.", "  ")
    if total.hooks:
        each = f"{total.hook_milliseconds:,.0f} ms each"
        output.say(f"{total.hook_seconds:,.1f} s of CPU in {counted(total.hooks, 'hook')}, {each}.", "  ")


def _print_rate(label: str, rate: float | None, relapses: int, calls: int) -> None:
    if rate is not None:
        click.echo(f"  {label:11}{rate:6.1f}   {relapses:,} in {counted(calls, 'call')}")
