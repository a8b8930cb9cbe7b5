"""`forget`: show what will go, ask, and erase it."""

import os
import sys
from contextlib import nullcontext

import click

from vlk.browse import views
from vlk.browse.sql.listing import Item
from vlk.cli import looking, output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.cli.output import Column
from vlk.cli.progress import progress_bar
from vlk.db import legacy
from vlk.db.engine import Engine
from vlk.db.plain import run_now
from vlk.forget import erasing, files
from vlk.forget.erasing import Selection
from vlk.model import EVERY_PROJECT, SHARED_FILE, VlkError
from vlk.projects.scope import project_of
from vlk.refs import Ref, as_ref, entry_ref, fact_ref
from vlk.secrets.stored import cleared
from vlk.settings import Settings
from vlk.team import membership
from vlk.text.counts import counted
from vlk.text.quote import encodable
from vlk.transfer import copies
from vlk.trust import trusting

_SHOWN = 12
_SHORTEST = 4  # characters; a shorter text is in nearly everything


@click.command()
@click.argument("names", metavar="[ID]...", nargs=-1)
@click.option("--session", metavar="ID", help="A session, by its full id, in this project or --project.")
@click.option("--project", "whole_project", metavar="NAME", help="A whole project; . is this folder's.")
@click.option("--matching", is_flag=True, help="Everything, in any project, that holds the text on stdin.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@json_option
@with_settings
def forget(
    settings: Settings,
    names: tuple[str, ...],
    session: str | None,
    whole_project: str | None,
    matching: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Erase entries and facts for good, with every copy of their text.

    ID is a timeline id, an episode id or the likes of f12 for a fact. It shows what will go, and asks first.

    For a secret use --matching, which prompts for it or reads it from a pipe, and so keeps it out of your shell's
    history. Your own backups and exports, and the hosts' transcripts, are not touched.

    \b
    Examples:
      vlk-core forget 12 f15
      vlk-core forget --matching
      vlk-core forget --project . --yes
    """
    if matching and names:
        raise click.UsageError("--matching takes no argument. It prompts for the text, or reads it from a pipe.")
    if bool(names) + matching + (session is not None or whole_project is not None) != 1:
        raise click.UsageError("Say what to forget, in one way: by ids, by --session or --project, or by --matching.")
    if as_json and not yes:
        raise click.UsageError("--json cannot ask. Add --yes.")
    text = _secret() if matching else ""
    with opened(settings, create=False) as engine:
        path = engine.db.location.path
        for take_in in (copies.finish_imports, copies.take_in_replaced):  # or their records would come afterwards
            run_now(take_in(engine))
        selection = _select(engine, names, session, whole_project, text)
        if not as_json:
            _preview(engine, selection, with_text=not (yes or matching))
        if not yes:
            _confirm(stdin_is_spent=matching and not sys.stdin.isatty())
            selection = _select(engine, names, session, whole_project, text)  # it may have been copied meanwhile
        with progress_bar("Erasing") as show:
            erased = run_now(erasing.forget(engine, selection, show))
        in_file = run_now(trusting.stand_for(engine, selection.entries, selection.facts))
        staying = run_now(erasing.lookalikes(engine, None, selection))
    holding = files.holding(path, text) if matching and erased else []
    if as_json:
        print_json(
            {"entries": sorted(selection.entries), "facts": sorted(selection.facts), "erased": erased and not holding}
        )
    else:
        _report(selection, staying, erased, path)
        if in_file:
            output.say(f"It may still be in {SHARED_FILE}, and in git's history. `vlk-core share` updates the file.")
    if holding:
        raise VlkError(
            f"The text is still in {', '.join(holding)}. Vlk does not rewrite the names of projects, sessions and "
            "folders, words of its own, or files and tables that are not its own."
        )


def _secret() -> str:
    given = click.prompt("Text to forget", hide_input=True, err=True) if sys.stdin.isatty() else looking.piped_text()
    if len(text := encodable(given).strip()) < _SHORTEST:
        raise VlkError(f"The text to forget needs at least {_SHORTEST} characters. Pipe it in, or type it when asked.")
    return text


def _select(engine: Engine, names: tuple[str, ...], session: str | None, project: str | None, text: str) -> Selection:
    if text:
        return run_now(erasing.select_matching(engine, text))
    if names:
        return run_now(erasing.select(engine, None, [_ref_named(engine, name) for name in names]))
    project = _project_named(engine.settings, project)
    if session is None:
        selection = run_now(erasing.select_scope(engine, project, None))
        if selection.is_empty:
            raise VlkError(f"The project {project} holds nothing. `vlk-core sessions --all-projects` has the names.")
        return selection
    selection = run_now(erasing.select_scope(engine, project, encodable(session)))
    if selection.is_empty:
        raise VlkError(f"The session {session} has no entries in {project}. `vlk-core sessions --json` has full ids.")
    return selection


def _ref_named(engine: Engine, name: str) -> Ref:
    return as_ref(name) or Ref("entry", looking.entry_named(engine, name))


def _project_named(settings: Settings, name: str | None) -> str:
    if name is None or name == ".":
        return project_of(settings)
    if not name.strip():  # a script's unset variable must not stand for the adopted entries
        raise VlkError("--project is blank. Give a project's name, or . for this folder's.")
    return EVERY_PROJECT if name == looking.ADOPTED else os.path.expanduser(encodable(name))


def _amount(selection: Selection) -> str:
    entries, facts = counted(len(selection.entries), "entry", "entries"), counted(len(selection.facts), "fact")
    if not selection.facts:
        return entries
    return f"{entries} and {facts}" if selection.entries else facts


def _preview(engine: Engine, selection: Selection, with_text: bool) -> None:
    """Text is shown only to someone who has yet to decide, and never beside a secret: output is stored too."""
    if selection.entries or selection.facts or not selection.text:
        output.say(f"This erases {_amount(selection)}, for good.")
    else:
        output.say("No entry or fact holds that text. Vlk can still clear it from its working state and free space.")
    if items := run_now(views.items(engine, sorted(selection.entries)[-_SHOWN:])):
        last = [views.headline(item) if with_text else _project_of(item, selection.text) for item in items]
        rows = [
            [
                f"{'*' * i.pinned}{i.id}",
                output.local(looking.seconds_of(i.created_at)),
                i.temporal_state,
                i.role,
                what[:300],
            ]
            for i, what in zip(items, last, strict=True)
        ]
        columns = [Column("ID", right=True), Column("TIME"), Column("STATE", colour=output.STATE_COLOURS.get)]
        click.echo()
        output.print_table([*columns, Column("ROLE"), Column("WHAT" if with_text else "PROJECT", 20)], rows)
        if (older := len(selection.entries) - len(items)) > 0:
            click.echo(f"and {older:,} older")
    if selection.facts:
        _preview_facts(engine, sorted(selection.facts), with_text)
    if selection.trimmed:
        others = counted(len(selection.trimmed), "other entry", "other entries")
        output.say(f"The lines that quote it are also cut from {others}.")
    for project in run_now(membership.shared_among(engine, selection)):
        output.say(f"{project} is shared, so its facts, lessons and episodes go for the whole team.", fg="yellow")
    for backup in legacy.backups(engine.db.location.path) if selection.text else ():
        output.say(f"The text is also cut out of the Rust Vlk's backup, {output.tilde(backup)}.")
    click.echo()


def _preview_facts(engine: Engine, ids: list[int], with_text: bool) -> None:
    if not with_text:
        output.say(", ".join(map(fact_ref, ids[-_SHOWN:])) + ", …" * (len(ids) > _SHOWN))
        return
    click.echo()
    for number in ids[-_SHOWN:]:
        fact = cleared(run_now(views.fact(engine, number)).fact)
        output.say(output.clipped(output.one_line(fact.statement), 300), f"{fact_ref(number)}  ")
    if len(ids) > _SHOWN:
        click.echo(f"and {len(ids) - _SHOWN:,} older")


def _project_of(item: Item, secret: str) -> str:
    name = looking.project_name(item.project)
    return name.replace(secret, "…") if secret else name


def _confirm(stdin_is_spent: bool) -> None:
    try:
        with open("CONIN$" if os.name == "nt" else "/dev/tty") if stdin_is_spent else nullcontext(sys.stdin) as keys:
            click.echo("Erase? [y/N] ", nl=False, err=True)
            answer = keys.readline()
    except OSError:
        answer = ""
    if not answer:
        click.echo(err=True)
        raise VlkError("Nothing was erased, because there was nobody to ask. Add --yes.")
    if answer.strip().lower() not in ("y", "yes"):
        click.echo("Nothing was erased.", err=True)
        raise SystemExit(1)


def _report(selection: Selection, staying: list[int], erased: bool, path: str) -> None:
    output.say(f"Erased {_amount(selection)}.")
    if staying:
        others = ", ".join(map(entry_ref, staying[-_SHOWN:])) + ", …" * (len(staying) > _SHOWN)
        output.say(f"Its error line stays in {others}. Forget those too if it must go.")
    if not erased:
        output.say(
            "The database is busy or short of space, so some bytes are left. A later cycle, or `vlk-core consolidate`, "
            "ends them."
        )
    for backup in () if selection.text else legacy.backups(path):
        output.say(f"What the Rust Vlk had stored is still in {output.tilde(backup)}. Delete that file when you can.")
