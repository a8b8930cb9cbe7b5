"""`analyze`: the loops in runs that are already over."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

import click

from vlk.cli.common import json_option, print_json, with_settings
from vlk.cli.output import hint
from vlk.db.plain import run_now
from vlk.history import transcripts
from vlk.history.analyze import Analysis, analyze, steps_of
from vlk.history.runs import Run, host_of, runs_of
from vlk.history.sql import is_sqlite
from vlk.hosts.records import Json
from vlk.model import VlkError
from vlk.settings import Settings
from vlk.text.counts import counted
from vlk.text.lines import Line, json_lines
from vlk.text.quote import inline

_OPENING_LINES = 20  # a format shows within these


@click.command("analyze")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--loop-threshold", metavar="N", help="The occurrence that makes a loop.")
@click.option("--loop-match", metavar="subject|kind", help="What makes two failures the same.")
@json_option
@with_settings
def analyze_runs(settings: Settings, files: tuple[str, ...], as_json: bool) -> None:
    """Find the loops in past runs. Nothing is stored.

    With no FILE it reads what your hosts have kept of this project's sessions. A FILE is a transcript of Claude Code,
    Codex or Gemini CLI, the database of OpenCode or Hermes, or has one run on each line, plain or gzipped:
    {"id", "steps": [{"command", "output", "exit_code", "tool"}]}.

    \b
    Examples:
      vlk-core analyze
      vlk-core analyze runs.jsonl.gz --json
    """
    faults: list[str] = []
    results = []
    wanted = (lambda _: True) if files else transcripts.in_project(os.getcwd())
    paths = files or transcripts.transcripts_of(os.getcwd())
    for name, steps, times in (run for path in paths for run in _runs_in(path, wanted, faults)):
        results.append(result := run_now(analyze(steps, settings, times)))
        if as_json:
            loops = [{"fingerprint": x.fingerprint, "steps": x.steps, "alarm_step": x.alarm_step} for x in result.loops]
            print_json({"id": name, "loops": loops})
        elif result.loops:
            _print_run(str(name), result)
    if not (files or results or faults):
        hint("No host has kept a session of this project. Run this in a project's folder, or name a file.")
    elif not as_json and (results or not faults):
        _print_totals(results)
    for fault in faults:
        click.echo(f"Error: {inline(fault, 400)}", err=True)
    if faults:
        raise SystemExit(1)


def _runs_in(file: str, wanted: Callable[[str], bool], faults: list[str]) -> Iterator[Run]:
    """The file's runs, whatever its format. Of a host's store, only the sessions whose folder is `wanted`."""
    try:
        if is_sqlite(file):
            yield from transcripts.stored_runs(file, wanted)
            return
        with click.open_file(file, "rb") as stream:
            lines = json_lines(stream)
            opening = []
            for line in islice(lines, _OPENING_LINES):
                opening.append(line)
                if "steps" in line.value or host_of(line.value):
                    break
            if opening and (host := host_of(opening[-1].value)):
                yield from runs_of(host, _readable(file, chain(opening, lines)), file)
            else:
                yield from _listed_runs(file, chain(opening, lines), faults)
    except OSError as error:
        faults.append(f"{file}: {error.strerror}. Check the path.")
    except VlkError as error:
        faults.append(f"{file}: {error}")


def _readable(file: str, lines: Iterable[Line]) -> Iterator[Json]:
    """A transcript's records. A host may be halfway through a line, so a bad one is no error."""
    skipped = 0
    for line in lines:
        skipped += bool(line.fault)
        yield line.value
    if skipped:
        hint(f"{file}: skipped {counted(skipped, 'unreadable line')}.")


def _listed_runs(file: str, lines: Iterable[Line], faults: list[str]) -> Iterator[Run]:
    """A run from each line. A bad line is noted in `faults`, and the others are still read."""
    for number, value, fault in lines:
        try:
            if fault:
                raise VlkError(fault)
            yield Run(value.get("id", f"{file}:{number}"), steps_of(value))
        except VlkError as error:
            faults.append(f"{file}, line {number}: {error}")


def _print_run(name: str, result: Analysis) -> None:
    click.echo(f"{click.style(inline(name), bold=True)} ({counted(result.steps, 'step')})")
    for loop in result.loops:
        steps = ", ".join(map(str, loop.steps[:8])) + ", …" * (len(loop.steps) > 8)
        click.echo(f"  {len(loop.steps)} times: {inline(loop.line, 110)}")
        click.echo(f"    steps {steps}; Vlk speaks at step {loop.alarm_step}; {loop.repeat_tokens:,} tokens on repeats")
    click.echo()


def _print_totals(results: list[Analysis]) -> None:
    loops = [loop for result in results for loop in result.loops]
    looping, tokens = sum(bool(result.loops) for result in results), sum(result.tokens for result in results)
    if not loops:
        click.echo(f"No loops in {counted(len(results), 'run')}.")
        return
    repeats = sum(loop.repeat_tokens for loop in loops)
    click.echo(
        f"{counted(len(loops), 'loop')} in {looping:,} of {counted(len(results), 'run')}. "
        f"Repeats took about {repeats:,} tokens, {repeats / max(tokens, 1):.0%} of all tool output."
    )
