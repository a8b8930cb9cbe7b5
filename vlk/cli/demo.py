"""`demo`: the real server and the SDK's client, and a small program that really fails."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

import click

from vlk.cli.common import with_settings
from vlk.settings import Location, Settings

if TYPE_CHECKING:
    from mcp import Client

_PROJECT = "demo"
_COMMAND = "python invoice.py"
_PROGRAM = """\
prices = {"tea": 3, "milk": 2}

def total(order):
    return sum(prices[item] for item in order)

print(total(["tea", "scone"]))
"""


@click.command()
@click.option("--ui", is_flag=True, help="Then open the web page on the demo's data.")
@with_settings
def demo(settings: Settings, ui: bool) -> None:
    """Watch Vlk break a loop, in a temporary database.

    It needs no host, key or network, and leaves your own memory alone.

    \b
    Example:
      vlk-core demo --ui
    """
    with tempfile.TemporaryDirectory(prefix="vlk-demo-", ignore_cleanup_errors=True) as folder:
        location = Location(os.path.join(folder, "vlk.db"))
        asyncio.run(_play(Path(folder), location))
        if ui:
            _show_page(location)
        else:
            click.echo("\nNext: `vlk-core install` sets this up in your agents, where hooks do the recording.")


async def _play(folder: Path, location: Location) -> None:
    from mcp import Client, StdioServerParameters

    arguments = ["-m", "vlk", "serve", "--database", location.path, "--project", _PROJECT, "--loop-threshold", "3"]
    async with Client(StdioServerParameters(command=sys.executable, args=arguments, cwd=folder)) as client:
        for attempt in (1, 2, 3):
            # Each attempt moves the failing line, as an agent's edits would.
            (folder / "invoice.py").write_text("# another try\n" * attempt + _PROGRAM, encoding="utf-8")
            ran = subprocess.run([sys.executable, "invoice.py"], cwd=folder, capture_output=True, text=True)
            if attempt == 3:
                await _timeline(client, "The timeline before the third run")
            _section(f"Run {attempt}: {_COMMAND}", ran.stderr.splitlines()[-1], "red")
            reply = await _call(
                client, "vlk_record_state", raw_log=ran.stderr, command=_COMMAND, exit_code=ran.returncode
            )
            click.secho(textwrap.indent(reply, "  "), fg="yellow" if attempt == 3 else None)
        await _timeline(client, "The timeline after it")
        _section("The agent's next context", await _call(client, "vlk_fetch_context"))


async def _call(client: "Client", tool: str, **arguments: object) -> str:
    result = await client.call_tool(tool, arguments)
    text = "".join(getattr(part, "text", "") for part in result.content)
    if result.is_error:
        raise click.ClickException(text)
    return text


async def _timeline(client: "Client", title: str) -> None:
    rows = reversed(json.loads(await _call(client, "vlk_get_history")))
    lines = [
        f"{row['id']}  {row['temporal_state']:8} {row['role']:7} {row['raw_log'].splitlines()[-1]}" for row in rows
    ]
    _section(title, "\n".join(lines))


def _section(title: str, body: str, colour: str | None = None) -> None:
    click.secho(f"\n{title}", bold=True)
    click.secho(textwrap.indent(body, "  "), fg=colour)


def _show_page(location: Location) -> None:
    from vlk.cli.sample import fill
    from vlk.cli.ui import open_page
    from vlk.db.engine import plain_engine
    from vlk.db.plain import run_now
    from vlk.model import Scope

    with plain_engine(location, Settings()) as engine:
        run_now(fill(engine, Scope(_PROJECT)))
    click.echo("\nThe page also has a few made-up days of work, so that every view has something to show.")
    open_page(location, Settings(project=_PROJECT), _PROJECT)
