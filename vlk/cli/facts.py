"""`loops` and `facts`."""

from typing import get_args

import click

from vlk.browse import views
from vlk.browse.sql.listing import Filter
from vlk.cli import looking, output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.cli.detail import belief_json, print_contradiction, print_fact
from vlk.cli.output import Column
from vlk.db.plain import run_now
from vlk.model import FactType, State
from vlk.refs import fact_ref
from vlk.settings import Settings
from vlk.text.counts import counted

_OUTCOME_COLOURS = {"open": "yellow", "lifted": "green"}


@click.command()
@click.option("--open", "only_open", is_flag=True, help="Only those whose anchor still stands.")
@looking.session_option
@looking.since_option
@looking.limit_option
@looking.all_projects_option
@json_option
@with_settings
def loops(
    settings: Settings,
    only_open: bool,
    session: str | None,
    since: float | None,
    limit: int,
    all_projects: bool,
    as_json: bool,
) -> None:
    """List the loops that Vlk caught, and how each ended.

    A loop is lifted when its failure goes away. `vlk-core show` takes its id, and its fix's.

    \b
    Example:
      vlk-core loops --since 7d
    """
    project = looking.project_of(settings, all_projects)
    with opened(settings, create=False) as engine:
        session = session and looking.session_named(engine, project, session)
        chosen = Filter(project, session, (State.FUTURE,) * only_open, since=since)
        found = looking.first(run_now(views.loops(engine, chosen, limit + 1)), limit)
        if as_json:
            print_json([fields.pop("anchor") | fields for fields in output.plain(found)])
            return
        if not found:
            looking.explain_nothing(engine, project, f"No {'open ' * only_open}loops.")
            return
    columns = [Column("ID", right=True), Column("LAST SEEN"), Column("TIMES", right=True)]
    columns += [Column("OUTCOME", colour=_OUTCOME_COLOURS.get), Column("FIX"), *[Column("PROJECT", 10)] * all_projects]
    rows = [
        [anchor.id, output.ago(anchor.last_seen), anchor.occurrences, outcome, fact_ref(fix.id) if fix else "-"]
        + [looking.project_name(anchor.project)] * all_projects
        + [views.headline(anchor)[:300]]
        for anchor, outcome, _, fix, _ in found
    ]
    output.print_table([*columns, Column("FAILURE", 20)], rows)


@click.command()
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("--type", "type_", type=click.Choice(get_args(FactType), case_sensitive=False), help="One kind only.")
@click.option("--contradictions", "disputed", is_flag=True, help="List the open contradictions instead.")
@looking.limit_option
@looking.all_projects_option
@json_option
@with_settings
def facts(
    settings: Settings,
    words: tuple[str, ...],
    type_: str | None,
    disputed: bool,
    limit: int,
    all_projects: bool,
    as_json: bool,
) -> None:
    """List what Vlk has learned, with each fact's track record.

    With WORDs, only facts that have them all are listed. `vlk-core correct` and `revoke` take a fact's reference.
    Lessons are on the timeline: `vlk-core timeline --role lesson`.

    \b
    Examples:
      vlk-core facts KeyError --type fix
      vlk-core facts --contradictions
    """
    project = looking.project_of(settings, all_projects)
    with opened(settings, create=False) as engine:
        disputes = run_now(views.open_contradictions(engine, project))
        found = [] if disputed else run_now(views.facts(engine, project, limit + 1, query=" ".join(words), type=type_))
        found, disputes = looking.first(found, limit), looking.first(disputes, limit) if disputed else disputes
        if as_json:
            print_json(output.plain(disputes) if disputed else [belief_json(each) for each in found])
            return
        if not (disputes if disputed else found):
            usual = "No fact matches." if words or type_ else "No facts yet. Vlk learns them as your agents work."
            looking.explain_nothing(engine, project, "No open contradictions." if disputed else usual)
    for belief in found:
        print_fact(belief.fact, all_projects, belief.record)
        click.echo()
    if disputes and disputed:
        for dispute in disputes:
            print_contradiction(dispute)
            click.echo()
        output.hint(f"Settle one with `vlk-core resolve {disputes[0].id} --keep first`, or second, or both.")
    elif disputes:
        output.hint(f"{counted(len(disputes), 'open contradiction')}: see `vlk-core facts --contradictions`.")
