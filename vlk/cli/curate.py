"""`lesson`, `correct`, `revoke`, `restore`, `pin`, `unpin` and `resolve`."""

from typing import get_args

import click

from vlk.browse import views
from vlk.cli import looking, output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.cli.output import Column
from vlk.curate import entries, overruling
from vlk.curate.naming import ref_of
from vlk.db.engine import Engine
from vlk.db.plain import run_now
from vlk.lessons.keeping import remember
from vlk.model import Entry, Fact, Role
from vlk.projects.scope import scope_of
from vlk.refs import Ref, entry_ref, parse_ref
from vlk.revisions.sql.contradictions import Keep
from vlk.settings import Settings
from vlk.text.times import utc

_MOST_REVOKED = 200

_id_argument = click.argument("name", metavar="ID")
_ref_argument = click.argument("name", metavar="REF")
_reason_option = click.option("--reason", default="", metavar="TEXT", help="Why, for the record.")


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
        done = run_now(remember(engine, scope, " ".join(words), "person", expires_in))
    if as_json:
        disputes = [number for number, _ in done.opposed]
        print_json({"timeline_id": done.lesson, "ref": entry_ref(done.lesson), "contradictions": disputes})
        return
    output.say(f"Lesson #{done.lesson} kept for {looking.project_name(scope.project)}.")
    for number, other in done.opposed:
        output.say(f"It opposes #{other.id}: {views.headline(other)[:300]}", fg="yellow")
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
        entry = run_now(entries.pin(engine, None, looking.entry_named(engine, name), True))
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
        entry = run_now(entries.pin(engine, None, looking.entry_named(engine, name), False))
    _report("Unpinned", entry, as_json)


@click.command()
@_ref_argument
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@_reason_option
@json_option
@with_settings
def correct(settings: Settings, name: str, words: tuple[str, ...], reason: str, as_json: bool) -> None:
    """Reword a fact or a lesson.

    Agents are told your words from then on, and nothing that Vlk learns later changes them.

    \b
    Example:
      vlk-core correct f12 "Run the tests with just test, which starts the database"
    """
    with opened(settings, create=False) as engine:
        done = run_now(overruling.correct(engine, None, parse_ref(name), " ".join(words), "person", reason))
    _report("Corrected", done, as_json)


@click.command()
@_ref_argument
@_reason_option
@json_option
@with_settings
def revoke(settings: Settings, name: str, reason: str, as_json: bool) -> None:
    """Stop a fact, a lesson or an anchor from being told.

    A revoked fact is not learned again. `vlk-core restore` brings it back, and `vlk-core forget` erases it.

    \b
    Example:
      vlk-core revoke f12 --reason "it only hid the error"
    """
    with opened(settings, create=False) as engine:
        done = run_now(overruling.revoke(engine, None, _to_revoke(engine, name), "person", reason))
    _report("Revoked", done, as_json)
    if not as_json and (isinstance(done, Fact) or done.role is Role.LESSON):
        output.hint(f"To undo: vlk-core restore {ref_of(done)}")


def _to_revoke(engine: Engine, name: str) -> Ref:
    """Scripts revoke a lesson by its bare number, even an old one that a fact has too."""
    ref = parse_ref(name)
    constraints = [item for item in run_now(views.items(engine, [ref.id])) if item.role in (Role.LESSON, Role.ANCHOR)]
    return Ref("entry", ref.id) if constraints and not ref.kind else ref


@click.command()
@click.argument("name", metavar="[REF]", required=False)
@_reason_option
@looking.all_projects_option
@json_option
@with_settings
def restore(settings: Settings, name: str | None, reason: str, all_projects: bool, as_json: bool) -> None:
    """Bring back a fact or a lesson, or list those that were revoked.

    It also brings back a lesson that expired, and a fact that Vlk stopped telling.

    \b
    Examples:
      vlk-core restore
      vlk-core restore f12
    """
    with opened(settings, create=False) as engine:
        if name is not None:
            _report("Restored", run_now(overruling.restore(engine, None, parse_ref(name), "person", reason)), as_json)
            return
        found = run_now(overruling.revoked(engine, looking.project_of(settings, all_projects), _MOST_REVOKED))
    if as_json:
        print_json([each._asdict() | {"ref": str(each.ref), "at": utc(each.at)} for each in found])
    elif found:
        columns = [Column("REF"), Column("REVOKED"), Column("BY"), Column("TEXT", 20), Column("REASON", 10)]
        rows = [[str(it.ref), output.ago(it.at), it.author or "-", it.text[:300], it.reason or "-"] for it in found]
        output.print_table(columns, rows)
    else:
        output.hint("Nothing is revoked.")


def _report(done: str, record: Fact | Entry, as_json: bool) -> None:
    ref = str(ref_of(record))
    fields: dict[str, object]
    if isinstance(record, Fact):
        fields = {"id": record.id, "ref": ref, "status": record.status, "supersedes": record.supersedes}
        line = f"{record.type.replace('_', ' ')}, now {ref}: {output.clipped(record.statement, 200)}"
    else:
        fields = {"timeline_id": record.id, "temporal_state": record.temporal_state, "pinned": record.pinned}
        line = f"{record.role} #{record.id}: {output.clipped(views.headline(record), 120)}"
    if as_json:
        print_json(fields)
    else:
        output.say(f"{done} {line}")


@click.command()
@click.argument("number", metavar="ID", type=looking.number)
@click.option("--keep", type=click.Choice(get_args(Keep), case_sensitive=False), required=True, help="What holds.")
@_reason_option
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
        done = run_now(entries.resolve(engine, None, number, keep, reason))
    if as_json:
        print_json({"contradiction_id": done.id, "keep": keep, "first": done.first, "second": done.second})
        return
    click.echo(f"Resolved contradiction {done.id}.")
    for side, text in (("first", done.first_text), ("second", done.second_text)):
        output.field("Stands" if keep in (side, "both") else "Superseded", output.clipped(output.one_line(text), 300))
