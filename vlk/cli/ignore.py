"""`ignore`: keep a project out of Vlk, and offer to forget what is there."""

import sys

import click

from vlk.cli.common import opened, with_settings
from vlk.cli.output import hint, say, tilde
from vlk.configs import commands
from vlk.db.plain import run_now
from vlk.forget import erasing
from vlk.model import VlkError
from vlk.projects import ignoring
from vlk.projects.scope import Ignored, checkout_of, ignored, is_ignored
from vlk.settings import Settings
from vlk.text.counts import counted


@click.command()
@click.argument("folder", default=".", type=click.Path(exists=True, file_okay=False))
@click.option("--forget", is_flag=True, help="Also erase what Vlk holds about it, without asking.")
@click.option("--undo", is_flag=True, help="Let Vlk work in it again.")
@click.option("--list", "listing", is_flag=True, help="Show the ignored projects.")
@with_settings
def ignore(settings: Settings, folder: str, forget: bool, undo: bool, listing: bool) -> None:
    """Keep a project out of Vlk altogether.

    Vlk then stores nothing and says nothing in FOLDER's project, in its other clones, and in any folder below it.
    To turn Vlk off for one run instead, set VLK_OFF=1.

    \b
    Examples:
      vlk-core ignore
      vlk-core ignore ~/clients/acme --forget
    """
    if forget + undo + listing > 1:
        raise click.UsageError("Give only one of --forget, --undo and --list.")
    if listing:
        _list()
    elif undo:
        _undo(settings, folder)
    else:
        entry = ignoring.ignore(settings, folder)
        say(f"Ignoring {_described(entry)}. Vlk stores nothing from it, and says nothing in it.")
        for each in sorted({entry.project} | ignoring.projects_below(settings, entry.folder)):
            _offer_to_forget(settings, each, agreed=forget)


def _described(entry: Ignored) -> str:
    project, root, _ = entry
    return tilde(root) if project == root else f"{tilde(project)} ({tilde(root)})"


def _list() -> None:
    for entry in (entries := ignored()):
        say(_described(entry))
    if not entries:
        hint("No project is ignored.")


def _undo(settings: Settings, folder: str) -> None:
    gone = ignoring.heed(settings, folder)
    if is_ignored(checkout_of(settings, folder)):
        raise VlkError("It lies in an ignored folder, which `vlk-core ignore --list` shows. Undo that one.")
    say(f"Vlk works in {_described(gone[0])} again." if gone else "This project was not ignored.")


def _offer_to_forget(settings: Settings, project: str, agreed: bool) -> None:
    from vlk.cli.forget import forget

    with opened(settings, create=False) as engine:
        held = run_now(erasing.select_scope(engine, project, None))
        database = engine.db.location.path
    if not held.entries and not held.facts:
        return
    if agreed or sys.stdin.isatty():
        click.get_current_context().invoke(forget, whole_project=project, yes=agreed, database=database)
        return
    amount = f"{counted(len(held.entries), 'entry', 'entries')} and {counted(len(held.facts), 'fact')}"
    say(f"It still holds {amount}. To forget them: {commands.join(['vlk-core', 'forget', '--project', project])}")
