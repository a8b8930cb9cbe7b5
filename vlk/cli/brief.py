"""`brief`."""

import click

from vlk.advice import briefing
from vlk.advice.rules.briefing import HEADINGS, Briefing, Line
from vlk.cli import output
from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.db.engine import Engine
from vlk.db.plain import run_now
from vlk.model import Scope
from vlk.projects.scope import scope_of
from vlk.settings import Settings
from vlk.text.counts import counted
from vlk.text.tokens import estimate

_MARKDOWN_HEADINGS = {"lessons": "Lessons", "learned": "How this project is worked"}


@click.command()
@click.option("--markdown", is_flag=True, help="Print it for an AGENTS.md, less what holds only on this machine.")
@json_option
@with_settings
def brief(settings: Settings, markdown: bool, as_json: bool) -> None:
    """Show what the next agent here will be told.

    Each line has the reference that `vlk-core show`, `correct` and `revoke` take.

    \b
    Examples:
      vlk-core brief
      vlk-core brief --markdown >> AGENTS.md
    """
    if markdown and as_json:
        raise click.UsageError("Give --markdown or --json, not both.")
    scope = scope_of(settings)
    with opened(settings, create=False) as engine:
        told = run_now(_preview(engine, scope))
    if as_json:
        lines = {"lines": list(map(_line_json, told.lines)), "spare": list(map(_line_json, told.spare))}
        print_json(
            {"text": told.text, "tokens": estimate(told.text), **lines, "lessons_left_out": told.lessons_left_out}
        )
    elif markdown:
        _print_markdown(told)
    elif told.lines:
        _print_lines(told)
    else:
        output.hint("Nothing yet: the next agent here is told nothing. `vlk-core learn` reads your past sessions.")


async def _preview(engine: Engine, scope: Scope) -> Briefing:
    async with engine.db.read() as db:
        return await briefing.preview(db, scope, engine.clock(), engine.settings.token_budget)


def _line_json(line: Line) -> dict[str, object]:
    return {"ref": line.ref, "section": line.section, "text": line.text}


def _print_lines(told: Briefing) -> None:
    width = max(len(line.ref) for line in told.lines)
    for section, heading in HEADINGS.items():
        if lines := [line for line in told.lines if line.section == section]:
            click.secho(heading[0].upper() + heading[1:], bold=True)
        for line in lines:
            output.say(line.text, f"  {line.ref:{width}}  ", " " * (width + 4))
    left_out = [(told.lessons_left_out, "lesson"), (len(told.spare), "fact")]
    no_room = " and ".join(counted(count, name) for count, name in left_out if count)
    output.hint(f"About {estimate(told.text)} tokens." + f" There is no room for {no_room}." * bool(no_room))


def _print_markdown(told: Briefing) -> None:
    for section, heading in _MARKDOWN_HEADINGS.items():
        if items := [f"- {line.text}" for line in told.lines if line.section == section and not line.is_local]:
            click.echo("\n".join(["", f"## {heading}", "", *items]))
