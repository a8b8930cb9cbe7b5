"""`demo`: three scripted agents, a small program that really fails, and the engine that the hooks use."""

import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import click

from vlk.advice import briefing
from vlk.capture.record import record_step
from vlk.cli.common import with_settings
from vlk.cli.ui import no_browser_option, open_page, port_option
from vlk.db.engine import Engine, plain_engine
from vlk.db.plain import run_now
from vlk.model import ANCHOR_TAG, Edit, Scope, Step
from vlk.settings import Location, Settings

_PROJECT = "demo"
_SCRIPT = "check.py"
_PROGRAM = """\
import os

database = os.environ["SHOP_DB"]
prices = {"tea": 3, "milk": 2}
order = ["tea", "milk"]
print("total:", sum(prices[item] for item in order))
"""


@click.command()
@click.option("--ui", is_flag=True, help="Then open the web page on the demo's data.")
@port_option
@no_browser_option
@with_settings
def demo(settings: Settings, ui: bool, port: int, no_browser: bool) -> None:
    """Watch Vlk learn from one agent, brief the next and break a loop.

    It needs no host, key or network, and leaves your own memory alone.

    \b
    Example:
      vlk-core demo --ui
    """
    if (port or no_browser) and not ui:
        raise click.UsageError("--port and --no-browser are for the page. Add --ui.")
    with tempfile.TemporaryDirectory(prefix="vlk-demo-", ignore_cleanup_errors=True) as name:
        folder = Path(name).resolve()
        location = Location(str(folder / "vlk.db"))
        (folder / _SCRIPT).write_text(_PROGRAM, encoding="utf-8")
        with plain_engine(location, Settings()) as engine:
            run_now(_play(engine, folder))
        if ui:
            _show_page(location, port, not no_browser)
        else:
            click.echo("\nNext: `vlk-core install` sets this up in your agents, where hooks do the recording.")


async def _play(engine: Engine, folder: Path) -> None:
    agent = _Agent(engine, folder, "monday")
    await agent.start("Monday. An agent stumbles, and finds the way by itself.")
    await agent.check()
    await agent.check(SHOP_DB="memory")

    agent = _Agent(engine, folder, "tuesday")
    await agent.start("Tuesday. Another falls into the same trap, and gets the answer with the failure.")
    await agent.check()
    await agent.check(SHOP_DB="memory")

    agent = _Agent(engine, folder, "wednesday")
    await agent.start("Wednesday. Two sessions have met the trap, so the next agent is briefed before it starts.")
    await agent.check(SHOP_DB="memory")

    click.secho("\nThen it gets stuck on a bug of its own, and Vlk breaks the loop.", bold=True)
    for old, new in (('"milk"]', '"scone"]'), ("prices[item]", "int(prices[item])"), ("int(prices", "float(prices")):
        await agent.edit(old, new)
        await agent.check(SHOP_DB="memory")
    await agent.edit('"milk": 2', '"milk": 2, "scone": 4')
    await agent.check(SHOP_DB="memory")


class _Agent:
    def __init__(self, engine: Engine, folder: Path, session: str) -> None:
        self.engine, self.script = engine, folder / _SCRIPT
        self.scope = Scope(_PROJECT, session, str(folder))

    async def start(self, title: str) -> None:
        click.secho(f"\n{title}", bold=True)
        async with self.engine.db.write() as db:
            _told(await briefing.at_start(db, briefing.Audience(self.scope), self.engine.clock()))

    async def check(self, **variables: str) -> None:
        command = " ".join([*map("=".join, variables.items()), "python", _SCRIPT])
        environment = {name: value for name, value in os.environ.items() if name != "SHOP_DB"} | variables
        ran = subprocess.run(
            [sys.executable, "-I", _SCRIPT], cwd=self.script.parent, env=environment, capture_output=True, text=True
        )
        shown = ran.stdout + ran.stderr
        click.echo(f"  $ {command}")
        click.secho(f"    {shown.splitlines()[-1]}", fg="red" if ran.returncode else "green")
        await self._record(Step(command, shown, ran.returncode))

    async def edit(self, old: str, new: str) -> None:
        self.script.write_text(self.script.read_text(encoding="utf-8").replace(old, new), encoding="utf-8")
        click.secho(f"  edits {_SCRIPT}: {old} -> {new}", dim=True)
        await self._record(Step(f"edit {_SCRIPT}", "", 0, "edit", edits=(Edit(_SCRIPT, f"-{old}\n+{new}"),)))

    async def _record(self, step: Step) -> None:
        done = await record_step(self.engine, self.scope, step)
        _told(done.notice.removeprefix(ANCHOR_TAG).strip())


def _told(text: str) -> None:
    if text:
        click.secho(textwrap.indent(text, "  "), fg="yellow")


def _show_page(location: Location, port: int, browser: bool) -> None:
    from vlk.cli import sample, sample_weeks

    with plain_engine(location, Settings()) as engine:
        for story in (sample_weeks, sample):
            run_now(story.fill(engine, Scope(_PROJECT, worktree=sample.WORKTREE)))
    click.echo("\nThe page also has some made-up weeks of work, so that every view has something to show.")
    open_page(location, Settings(project=_PROJECT), _PROJECT, port, browser)
