"""`analyze`: the loops in runs that are already over."""

from collections.abc import Iterable, Iterator

import click

from vlk.cli.common import json_option, print_json, with_settings
from vlk.cli.output import hint
from vlk.db.plain import run_now
from vlk.history.analyze import Analysis, analyze, scratch_engine, steps_of, untimed
from vlk.history.places import Places
from vlk.history.transcripts import Finder, Transcript
from vlk.hosts.past import PastStep
from vlk.model import VlkError
from vlk.settings import Settings
from vlk.text.counts import counted
from vlk.text.quote import inline

Run = tuple[object, Iterable[PastStep]]  # with its id


@click.command("analyze")
@click.argument("files", metavar="[FILE]...", nargs=-1, type=click.Path(dir_okay=False, allow_dash=True))
@click.option("--loop-threshold", metavar="N", help="The occurrence that makes a loop.")
@click.option("--loop-match", metavar="subject|kind", help="What makes two failures the same.")
@json_option
@with_settings
def analyze_runs(settings: Settings, files: tuple[str, ...], as_json: bool) -> None:
    """Find the loops in past runs. Nothing is stored.

    With no FILE it reads what your hosts have kept of this project's sessions. A FILE is a host's transcript,
    export or database, or has one run on each line, plain or compressed:
    {"id", "steps": [{"command", "output", "exit_code", "tool"}]}.

    \b
    Examples:
      vlk-core analyze
      vlk-core analyze runs.jsonl.gz --json
    """
    places = Places(settings)
    finder, results = Finder(places.folders), []
    if files:
        transcripts = [each for file in files for each in finder.in_file(file)]
    else:
        transcripts = [each for each in finder.everywhere() if places.is_here(each.heading)]
    with scratch_engine(settings) as engine:
        for name, steps in _runs(finder, transcripts):
            results.append(result := run_now(analyze(engine, steps)))
            (_print_json if as_json else _print_run)(name, result)
    for name, lines in finder.unreadable_lines.items():
        hint(f"{name}: skipped {counted(lines, 'unreadable line')}.")
    for where, fault in finder.faults.items():
        click.echo(f"Error: {inline(f'{where}: {fault}', 400)}", err=True)
    if not (files or transcripts):
        hint("No host has kept a session of this project. Run this in a project's folder, or name a file.")
    elif not as_json and (results or not finder.faults):
        _print_totals(results)
    if finder.faults:
        raise SystemExit(1)


def _runs(finder: Finder, transcripts: list[Transcript]) -> Iterator[Run]:
    counted_already: set[int] = set()

    def own_steps(transcript: Transcript) -> Iterator[PastStep]:
        """Without those that a fork has copied."""
        for mark, past in finder.steps(transcript):
            if mark not in counted_already:
                counted_already.add(mark)
                yield past

    for transcript in transcripts:
        if transcript.host:
            yield transcript.name, own_steps(transcript)
        else:
            yield from _listed_runs(transcript, finder.faults)


def _listed_runs(file: Transcript, faults: dict[str, str]) -> Iterator[Run]:
    """A run from each line. A bad line is noted in `faults`, and the others are still read."""
    try:
        for number, value, fault in file.lines():
            try:
                if fault:
                    raise VlkError(fault)
                yield value.get("id", f"{file.name}:{number}"), untimed(steps_of(value))
            except VlkError as error:
                faults[f"{file.name}, line {number}"] = str(error)
    except VlkError as error:
        faults[file.name] = str(error)


def _print_json(name: object, result: Analysis) -> None:
    loops = [{"fingerprint": x.fingerprint, "steps": x.steps, "alarm_step": x.alarm_step} for x in result.loops]
    print_json({"id": name, "loops": loops})


def _print_run(name: object, result: Analysis) -> None:
    if not result.loops:
        return
    click.echo(f"{click.style(inline(str(name)), bold=True)} ({counted(result.steps, 'step')})")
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
