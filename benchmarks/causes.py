"""Whether errors are read by their cause, and not by their boilerplate.

python -m benchmarks.causes CASES.jsonl

Each line is `{id, command, exit_code, cause, a, b, passing}`: `a` is a list of two outputs with one cause, `b` one
with another, `passing` a pass, and `cause` a pattern that the headline of `a` should match.
"""

import json
import re
from pathlib import Path

import click

from vlk.model import Step
from vlk.output.identity import diagnostic_key, is_boilerplate
from vlk.output.reader import read


def keys(step):
    failure = read(step).failure
    return {diagnostic_key(each) for each in failure.diagnostics if not is_boilerplate(each)} if failure else set()


def faults(case):
    command = case["command"]
    first, again, other = (Step(command, output, case["exit_code"]) for output in (*case["a"], case["b"]))
    failure, passed = read(first).failure, read(Step(command, case["passing"], 0))
    piped = Step(f"{command} 2>&1 | tail -30", "\n".join(first.output.splitlines()[-30:]), 0)
    checks = {
        "one cause has no one key": keys(first) and keys(first) == keys(again),
        "two causes share a key": keys(first).isdisjoint(keys(other)),
        "a pipe hides it": read(piped).failure,
        "the headline lacks the cause": failure and re.search(case["cause"], failure.diagnostics[0].line),
        "the pass is not recognised": passed.complete and not passed.failure,
    }
    return [fault for fault, is_right in checks.items() if not is_right]


@click.command(help=__doc__)
@click.argument("path", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def main(path):
    cases = [json.loads(line) for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]
    wrong = {case["id"]: found for case in cases if (found := faults(case))}
    for name, found in wrong.items():
        print(f"{name}: {'; '.join(found)}")
    print(f"{len(cases) - len(wrong)} of {len(cases)} are read rightly")


if __name__ == "__main__":
    main()
