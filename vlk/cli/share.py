"""`share` and `trust`."""

import sys
from collections import Counter
from collections.abc import Iterable

import click

from vlk.cli import output
from vlk.cli.common import opened, with_settings
from vlk.commands.safety import hazard
from vlk.db.plain import run_now
from vlk.model import SHARED_FILE, VlkError
from vlk.projects.scope import scope_of
from vlk.settings import Settings
from vlk.sharing import writing
from vlk.text.counts import counted
from vlk.trust import trusting
from vlk.trust.rules import TYPES, Shared
from vlk.trust.trusting import Offer


@click.command()
@with_settings
def share(settings: Settings) -> None:
    """Write this project's lessons, corrections and recipes to .vlk/knowledge.toml.

    Commit the file, and whoever clones the repository can use it after `vlk-core trust`. It holds no chat, log or diff.

    \b
    Example:
      vlk-core share
    """
    scope = scope_of(settings)
    with opened(settings, create=False) as engine:
        done = run_now(writing.share(engine, scope))
    if done.added or done.removed:
        output.say(f"{SHARED_FILE} has {_tally(done.entries)}: {done.added:,} added, {done.removed:,} removed.")
        output.hint("Read it, and commit .vlk/.")
    elif done.entries:
        output.say(f"{SHARED_FILE} is up to date, with {_tally(done.entries)}.")
    else:
        output.say("This project has no lesson, correction or recipe to share yet.")
    for ref, why in done.withheld.items():
        output.say(f"Left out {ref}. {why}", fg="yellow")


@click.command()
@with_settings
def trust(settings: Settings) -> None:
    """Review this repository's .vlk/knowledge.toml, and let your agents be told what it says.

    It shows each entry that is new or changed, and asks. It needs a person at a terminal, and has no --yes.

    \b
    Example:
      vlk-core trust
    """
    scope = scope_of(settings)
    with opened(settings, create=False) as engine:
        offer = run_now(trusting.offer(engine, scope))
    if offer is None:
        raise VlkError(f"There is no {SHARED_FILE} in {output.tilde(scope.worktree)}. `vlk-core share` writes one.")
    if not (offer.new or offer.gone):
        output.say(f"All of {SHARED_FILE} is trusted already.")
        return
    if not _is_at_terminal():
        raise VlkError(f"Nothing was trusted: a person must read {SHARED_FILE} first. Run this at a terminal, unpiped.")
    _show(offer)
    if not click.confirm("Trust this?"):
        click.echo("Nothing was trusted.", err=True)
        raise SystemExit(1)
    with opened(settings, create=True) as engine:
        run_now(trusting.trust(engine, scope, offer))
    output.say(f"Trusted {_tally(offer.new)}. `vlk-core brief` shows what agents are told.")


def _is_at_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def _show(offer: Offer) -> None:
    if offer.new:
        output.say(f"{SHARED_FILE} was written by someone else. If you trust it, your agents are told these:")
    for kind in TYPES:
        if entries := [entry for entry in offer.new if entry.type == kind]:
            output.heading(f"{kind.capitalize()}s")
        for entry in entries:
            _show_entry(entry)
    if offer.gone:
        output.heading("Changed or removed in the file, and so told no more")
    for gone in offer.gone:
        output.say(output.one_line(gone.text), "  > ", "    ")
    click.echo()


def _show_entry(entry: Shared) -> None:
    output.say(output.one_line(entry.text), "  > ", "    ")
    notes = ["worded by an agent"] * (entry.by == "agent")
    if entry.once:
        notes.append("seen once")
    if entry.expires:
        notes.append(f"until {output.local(entry.expires)}")
    if entry.by and entry.rule:  # its words no longer show what it is matched by
        notes.append("for " + output.one_line(entry.rule.get("command") or entry.rule["wrong"]))
    if notes:
        output.say(output.joined(notes), "    ", dim=True)
    if entry.type == "lesson" and (why := next(filter(None, map(hazard, entry.text.split("`")[1::2])), "")):
        output.say(f"Take care: it names a command that Vlk would not teach, since {why}.", "    ", fg="yellow")


def _tally(entries: Iterable[Shared]) -> str:
    counts = Counter(entry.type for entry in entries)
    return ", ".join(counted(counts[kind], kind) for kind in TYPES if counts[kind]) or "no entries"
