"""The loop rule on labelled runs, beside the hosts' own rules.

python -m benchmarks.loops DATA [--show]

DATA holds corpus/sequences.jsonl, trajectories/dev.jsonl.gz and trajectories/labels.jsonl.
"""

import argparse
import re
from collections import Counter
from pathlib import Path

from vlk.db.plain import run_now
from vlk.history.analyze import analyze, scratch_engine, steps_of, untimed
from vlk.settings import Settings
from vlk.text.lines import json_lines


def read(path):
    with open(path, "rb") as file:
        return [line.value for line in json_lines(file)]


def vlk(steps):
    with scratch_engine(Settings()) as engine:
        return [loop.alarm_step for loop in run_now(analyze(engine, untimed(steps))).loops]


def same_command_three_in_a_row(steps):
    commands = [None, *(step.command for step in steps)]
    return [i for i in range(2, len(steps)) if commands[i - 2] != commands[i - 1] == commands[i] == commands[i + 1]]


def same_failing_output_three_times(steps):
    seen, alarms = Counter(), []
    for index, step in enumerate(steps):
        failed = step.exit_code or (step.exit_code is None and re.search(r"(?i)error|fail|exception", step.output))
        if failed and step.tool != "read" and step.output.strip():
            seen[text := re.sub(r"\d+", "0", step.output)] += 1
            alarms += [index] * (seen[text] == 3)
    return alarms


RULES = {
    "Vlk": vlk,
    "Same command 3 times in a row": same_command_three_in_a_row,
    "Same failing output 3 times, numbers masked": same_failing_output_three_times,
}


def sequences(data):
    runs = read(data / "corpus/sequences.jsonl")
    kinds = Counter(run["kind"] for run in runs)
    print(
        f"| Sequences | Stuck caught, of {kinds['stuck']} | Progress flagged, of {kinds['progress']} |\n|---|---|---|"
    )
    for name, rule in RULES.items():
        flagged = Counter(run["kind"] for run in runs if rule(steps_of(run)))
        print(f"| {name} | {flagged['stuck']} | {flagged['progress']} |")


def hooked_steps(run):
    """The steps that a hook would see, and each one's index in the whole run."""
    kept = [(i, step) for i, step in enumerate(steps_of(run)) if not step.command.startswith("<malformed reply")]
    return [step for _, step in kept], [i for i, _ in kept]


def trajectories(data, show):
    labels = {label["id"]: label["loops"] for label in read(data / "trajectories/labels.jsonl")}
    runs = [run for run in read(data / "trajectories/dev.jsonl.gz") if run["id"] in labels]
    agents = sorted({run["id"].partition("/")[0] for run in runs})
    print(f"\n| Real runs: caught, false alarms | All | {' | '.join(agents)} |\n|---|---|{'---|' * len(agents)}")
    for name, rule in RULES.items():
        counts = Counter()
        for run in runs:
            steps, places = hooked_steps(run)
            loops = [loop for loop in labels[run["id"]] if set(loop) & set(places)]
            alarms = {places[index] for index in rule(steps)}
            missed = [loop for loop in loops if not alarms & set(loop)]
            false = sorted(alarms.difference(*loops))
            for group in ("all", run["id"].partition("/")[0]):
                counts.update(
                    {(group, "loops"): len(loops), (group, "missed"): len(missed), (group, "false"): len(false)}
                )
            if show and rule is vlk and (missed or false):
                print(f"  {run['id']}: missed {missed}, false alarms at {false}")
        cells = [
            f"{counts[g, 'loops'] - counts[g, 'missed']} of {counts[g, 'loops']}, {counts[g, 'false']}"
            for g in ("all", *agents)
        ]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--show", action="store_true", help="name Vlk's misses and false alarms")
    arguments = parser.parse_args()
    sequences(arguments.data)
    trajectories(arguments.data, arguments.show)
