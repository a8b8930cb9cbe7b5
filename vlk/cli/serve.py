"""`serve` and `consolidate`."""

import gc

import click

from vlk.cli.common import json_option, opened, print_json, with_settings
from vlk.db.locate import locate
from vlk.db.plain import run_now
from vlk.model import VlkError
from vlk.settings import Location, Settings

_budget_option = click.option("--token-budget", metavar="N", help="Tokens of live context in a session.")
_size_option = click.option("--max-db-mb", metavar="MB", help="Purge the oldest of PAST above this size.")


@click.command()
@click.option("--http", metavar="[HOST:]PORT", help="Serve streamable HTTP at /mcp instead, with a bearer token.")
@click.option("--allow-ingest", is_flag=True, default=None, help="Offer the memory_store tool.")
@click.option("--tools", metavar="all|core|none", help="The tools to list. Any can still be called.")
@click.option("--project", metavar="NAME", help="Use this project, whatever the folder.")
@click.option("--loop-threshold", metavar="N", help="The occurrence that makes a loop.")
@click.option("--loop-match", metavar="subject|kind", help="What makes two failures the same.")
@_budget_option
@_size_option
@click.option("--consolidation-interval", metavar="SECONDS", help="The time between cycles.")
@click.option("--log-level", metavar="LEVEL", help="debug, info, warning or error.")
@with_settings
def serve(settings: Settings, http: str | None) -> None:
    """Serve MCP on stdio. This is what runs when no command is named.

    \b
    Examples:
      vlk-core serve --allow-ingest --database ~/notes/vlk.db
      vlk-core serve --http 8765
    """
    location, _ = locate(settings)
    gc.disable()  # the SDK's import makes many objects and no garbage
    from vlk.server.app import log_to_stderr
    from vlk.server.stdio import serve_stdio

    gc.freeze()
    gc.enable()
    log_to_stderr(settings.log_level)
    if http is None:
        serve_stdio(location, settings)
    _serve_http(location, settings, http)


def _serve_http(location: Location, settings: Settings, address: str) -> None:
    import secrets

    from vlk.server.http import listen, serve_http

    listener, token = listen(address), settings.http_token or secrets.token_urlsafe(32)
    host, port = listener.getsockname()[:2]
    click.echo(f"Serving MCP at http://{f'[{host}]' if ':' in host else host}:{port}/mcp", err=True)
    if not settings.http_token:
        click.echo(f"Bearer token, shown only now (VLK_HTTP_TOKEN sets a lasting one): {token}", err=True)
    serve_http(location, settings, listener, token)


@click.command()
@_budget_option
@_size_option
@json_option
@with_settings
def consolidate(settings: Settings, as_json: bool) -> None:
    """Run one consolidation cycle to its end.

    A running server does this every 30 seconds.

    \b
    Example:
      vlk-core consolidate --max-db-mb 100
    """
    from vlk.upkeep.cycle import consolidate as run_cycle

    with opened(settings, create=True) as engine:
        cycle = run_now(run_cycle(engine))
    if cycle.error:
        raise VlkError(cycle.error)
    if as_json:
        print_json({"seconds": round(cycle.seconds, 3), "did": cycle.did})
    else:
        click.echo(f"Consolidated in {cycle.seconds:.2f} s: {cycle.summary()}.")
