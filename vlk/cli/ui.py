"""`ui`."""

import asyncio
import os
import signal
import sys
import threading
import webbrowser
from contextlib import suppress

import click

from vlk.browse import views
from vlk.cli.common import with_settings
from vlk.db.engine import plain_engine
from vlk.db.locate import locate
from vlk.db.plain import run_now
from vlk.projects.scope import project_of
from vlk.settings import Location, Settings

port_option = click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="The page's port. By default, a free one."
)
no_browser_option = click.option("--no-browser", is_flag=True, help="Only print the page's address.")


@click.command()
@port_option
@no_browser_option
@click.option("--project", metavar="NAME", help="Start on this project, whatever the folder.")
@with_settings
def ui(settings: Settings, port: int, no_browser: bool) -> None:
    """Open a local web page on the memory.

    It shows what your agents are told, whether that helps, and what happened in each session. There you can
    reword, revoke, restore and forget.
    Only this machine can reach it, and only with the token in the printed address.

    \b
    Example:
      vlk-core ui --port 8123 --no-browser
    """
    location, _ = locate(settings)
    if os.path.exists(location.path):  # a file that cannot be read is best named here, not in a browser
        with plain_engine(location, settings) as engine:
            run_now(views.version(engine))
    open_page(location, settings, project_of(settings), port, browser=not no_browser)


def open_page(location: Location, settings: Settings, project: str, port: int = 0, browser: bool = True) -> None:
    """Serve the page until interrupted."""
    from vlk.ui.server import PageServer

    server = PageServer(location, settings, project, port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that callers still clean up after themselves
    with suppress(KeyboardInterrupt):
        click.echo(f"Vlk's page is at {server.address}\nPress Ctrl+C to stop.")
        if browser and _has_desktop():
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        asyncio.run(server.serve())


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser over this terminal."""
    return sys.platform in ("win32", "darwin") or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
