"""`analyze`: the loops in runs that are already over."""

from collections.abc import Iterator

import click

from vlk.cli.common import json_option, print_json, with_settings
from vlk.memory.analyze import Analysis, analyze, steps_of
from vlk.model import Step, VlkError
from vlk.settings import Settings
from vlk.store.plain import run_now
from vlk.text.lines import json_lines
from vlk.text.quote import inline

Run = tuple[object, list[Step]]


@click.command("analyze")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--loop-threshold", metavar="N", help="The occurrence that makes a loop.")
@click.option("--loop-match", metavar="subject|kind", help="What makes two failures the same.")
@json_option
@with_settings
def analyze_runs(settings: Settings, files: tuple[str, ...], as_json: bool) -> None:
    """Find the loops in past runs. Nothing is stored.

    A FILE has one run on each line, plain or gzipped: {"id", "steps": [{"command", "output", "exit_code", "tool"}]}.

    \b
    Example:
      vlk-core analyze runs.jsonl.gz --json
    """
    faults: list[str] = []
    results = []
    for name, steps in (run for file in files for run in _runs_in(file, faults)):
        results.append(result := run_now(analyze(steps, settings)))
        if as_json:
            loops = [{"fingerprint": x.fingerprint, "steps": x.steps, "alarm_step": x.alarm_step} for x in result.loops]
            print_json({"id": name, "loops": loops})
        elif result.loops:
            _print_run(str(name), result)
    if not as_json and (results or not faults):
        _print_totals(results)
    for fault in faults:
        click.echo(f"Error: {inline(fault, 400)}", err=True)
    if faults:
        raise click.exceptions.Exit(1)


def _runs_in(file: str, faults: list[str]) -> Iterator[Run]:
    """The file's runs. A bad line is noted in `faults`, and the others are still read."""
    try:
        with click.open_file(file, "rb") as stream:
            for number, value, fault in json_lines(stream):
                try:
                    if fault:
                        raise VlkError(fault)
                    yield value.get("id", f"{file}:{number}"), steps_of(value)
                except VlkError as error:
                    faults.append(f"{file}, line {number}: {error}")
    except OSError as error:
        faults.append(f"{file}: {error.strerror}. Check the path.")
    except VlkError as error:
        faults.append(f"{file}: {error}")


def _print_run(name: str, result: Analysis) -> None:
    click.echo(f"{click.style(inline(name), bold=True)} ({result.steps:,} steps)")
    for loop in result.loops:
        steps = ", ".join(map(str, loop.steps[:8])) + ", …" * (len(loop.steps) > 8)
        click.echo(f"  {len(loop.steps)} times: {inline(loop.line, 110)}")
        click.echo(f"    steps {steps}; Vlk speaks at step {loop.alarm_step}; {loop.repeat_tokens:,} tokens on repeats")
    click.echo()


def _print_totals(results: list[Analysis]) -> None:
    loops = [loop for result in results for loop in result.loops]
    looping, tokens = sum(bool(result.loops) for result in results), sum(result.tokens for result in results)
    if not loops:
        click.echo(f"No loops in {len(results):,} run{'s' * (len(results) != 1)}.")
        return
    repeats = sum(loop.repeat_tokens for loop in loops)
    click.echo(
        f"{len(loops):,} loop{'s' * (len(loops) > 1)} in {looping:,} of {len(results):,} runs. "
        f"Repeats took about {repeats:,} tokens, {repeats / max(tokens, 1):.0%} of all tool output."
    )
