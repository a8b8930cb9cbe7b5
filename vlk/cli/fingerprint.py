"""`fingerprint`: what Vlk makes of some output, and why."""

import sys
from typing import IO, Any

import click

from vlk.cli.common import json_option, print_json, with_settings
from vlk.history.analyze import steps_of
from vlk.model import MAX_LOG_READ, Reading, Step, VlkError
from vlk.output.reader import by_kind, read
from vlk.secrets.redact import redact
from vlk.settings import Settings
from vlk.text.lines import decoded, json_lines
from vlk.text.quote import inline


@click.command("fingerprint")
@click.option("--command", default="", metavar="TEXT", help="The command that printed the output.")
@click.option("--exit-code", type=int, metavar="N", help="Its exit code.")
@click.option("--jsonl", is_flag=True, help='Read {"output", "command", "exit_code"} on each line; answer on each.')
@click.option("--loop-match", metavar="subject|kind", help="What makes two failures the same.")
@json_option
@with_settings
def fingerprint(settings: Settings, command: str, exit_code: int | None, jsonl: bool, as_json: bool) -> None:
    """Explain the output on stdin: is it a failure, and which?

    \b
    Example:
      cargo build 2>&1 | vlk-core fingerprint
    """
    stdin = sys.stdin.buffer
    if stdin.isatty():
        raise VlkError("There is no output to explain. Pipe some in: make 2>&1 | vlk-core fingerprint")
    if jsonl:
        _answer_lines(stdin, settings)
        return
    reading = _read(Step(command, decoded(stdin).read(MAX_LOG_READ + 1), exit_code), settings)
    if as_json:
        print_json(_as_json(reading))
    else:
        _explain(reading)


def _read(step: Step, settings: Settings) -> Reading:
    if len(step.output) > MAX_LOG_READ:
        raise VlkError(f"The output is over {MAX_LOG_READ >> 20} MB. Pass its end, for example with `tail`.")
    reading = read(step._replace(command=redact(step.command), output=redact(step.output)))
    if reading.failure and settings.loop_match == "kind":
        return reading._replace(failure=by_kind(reading.failure))
    return reading


def _answer_lines(stdin: IO[bytes], settings: Settings) -> None:
    """A bad line gets an answer too, so that the answers stay in step with the input."""
    all_good = True
    for number, value, fault in json_lines(stdin):
        try:
            if fault:
                raise VlkError(fault)
            step = {key: value[key] for key in ("output", "command", "exit_code") if key in value}
            print_json(_as_json(_read(steps_of({"steps": [step]})[0], settings)))
        except VlkError as error:
            all_good = False
            message = f"line {number}: " + str(error).removeprefix("step 0").lstrip(": ").removeprefix("is ")
            print_json({**_as_json(Reading(None, complete=False)), "error": message})
            click.echo(f"Error: {inline(message, 400)}", err=True)
    if not all_good:
        raise SystemExit(1)


def _as_json(reading: Reading) -> dict[str, Any]:
    if not (failure := reading.failure):
        return {"failure": False, "fingerprint": None, "kind": None, "diagnostics": []}
    found = [{"kind": x.kind, "subject": x.subject, "line": x.line, "rule": x.rule} for x in failure.diagnostics]
    return {"failure": True, "fingerprint": failure.fingerprint, "kind": failure.kind, "diagnostics": found}


def _explain(reading: Reading) -> None:
    if not reading.failure:
        click.echo(f"No failure: {reading.rule}.")
        return
    click.echo(f"Failure {click.style(reading.failure.fingerprint, bold=True)}")
    for each in reading.failure.diagnostics:
        click.echo(f"\n  > {inline(each.line)}")
        for name, value in (("kind", each.kind), ("subject", each.subject or "(none)"), ("rule", each.rule)):
            click.echo(f"  {name:9}{inline(value)}")
    if not reading.complete:
        click.echo("\nThe output may not show everything that went wrong.")
