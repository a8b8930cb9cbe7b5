"""The command group. A command's module is imported only when it runs, which keeps the server's start short."""

import os
import sys
from importlib import import_module
from typing import Any

import click

from vlk import __version__
from vlk.model import VlkError
from vlk.text.quote import printable

# Section of the help -> command -> the module in this package that defines it under that name.
SECTIONS = {
    "Get started": {
        "demo": "demo",
        "analyze": "analyze",
        "install": "setup",
        "learn": "learn",
        "doctor": "doctor",
        "uninstall": "setup",
    },
    "Look": {
        "status": "status",
        "brief": "brief",
        "report": "report",
        "ui": "ui",
        "sessions": "timeline",
        "timeline": "timeline",
        "show": "timeline",
        "loops": "facts",
        "facts": "facts",
        "search": "recall",
        "recall": "recall",
        "sql": "sql",
        "fingerprint": "fingerprint",
        "config": "status",
    },
    "Correct": {
        "lesson": "curate",
        "remember": "recall",
        "correct": "curate",
        "revoke": "curate",
        "restore": "curate",
        "pin": "curate",
        "unpin": "curate",
        "resolve": "curate",
        "forget": "forget",
        "ignore": "ignore",
    },
    "Move and share": {
        "share": "share",
        "trust": "share",
        "export": "transfer",
        "import": "transfer",
        "backup": "transfer",
        "team": "team",
        "sync": "team",
    },
    "Run": {"serve": "serve", "hook": "setup", "consolidate": "serve"},
}
_MODULES = {name: module for section in SECTIONS.values() for name, module in section.items()}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        members = vars(import_module(f"vlk.cli.{_MODULES[cmd_name]}")).values()
        return next(item for item in members if isinstance(item, click.Command) and item.name == cmd_name)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if _names_no_command(args) and not ctx.resilient_parsing:
            if misplaced := next((word for word in args[2:] if word in _MODULES), None):
                ctx.fail(f"Options go after the command's name: vlk-core {misplaced} {args[0]} ...")
            args = ["serve", *args]
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, names in SECTIONS.items():
            commands = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(title):
                formatter.write_dl([(f"{name:11}", cmd.get_short_help_str(90)) for name, cmd in commands if cmd])

    def invoke(self, ctx: click.Context) -> Any:
        if os.environ.get("NO_COLOR"):
            ctx.color = False
        try:
            return super().invoke(ctx)
        except VlkError as error:
            raise click.ClickException(printable(str(error))) from None
        except (click.ClickException, click.Abort, click.exceptions.Exit, BrokenPipeError, EOFError):
            raise
        except Exception as error:
            if os.environ.get("VLK_LOG_LEVEL", "").lower() == "debug":
                raise
            raise click.ClickException(printable(_unexpected(error))) from None


def _names_no_command(args: list[str]) -> bool:
    if not args:
        return True
    return args[0].startswith("-") and args[0] not in ("-h", "--help", "--version")


def _unexpected(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename or 'A file'}: {error.strerror}. Check the path, its permissions and the free space."
    return f"Vlk hit a fault of its own ({type(error).__name__}: {error}). VLK_LOG_LEVEL=debug shows where."


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="vlk %(version)s")
def cli() -> None:
    """Vlk is a memory for coding agents. It learns how a project is worked, briefs each new agent, and breaks loops.

    With no command it serves MCP on stdio. Every command takes --database and --state-dir after its name.

    \b
    Examples:
      vlk-core demo       watch it learn, brief and break a loop
      vlk-core install    set it up in your agents
      vlk-core status     see what it holds
    \b
    Shell completion (or zsh_source, fish_source):
      eval "$(_VLK_CORE_COMPLETE=bash_source vlk-core)"
    """


def main() -> None:
    # Vlk multiplies no matrices, and NumPy would start a spinning thread with its own buffers for every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            # Stored text must print in any locale. Windows gives a pipe its code page, which holds few alphabets.
            reconfigure(errors="replace", encoding="utf-8" if os.name == "nt" else None)
    cli(prog_name="vlk-core", windows_expand_args=False)  # a * or a ~ in a lesson is no pattern
