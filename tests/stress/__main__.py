"""Try to break the installed Vlk, and print what was tried and what was lost. Any loss makes the exit status 1."""

import argparse
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

_SHOWN = 5
_SECONDS = {"year": 1800, "kills": 900}  # for one case at full scale, on a machine that is slow or busy
_USUAL_SECONDS = 300


def main():
    sys.path.append(str(Path(__file__).parents[2]))  # last, so that `vlk` is the installed one
    import vlk
    from tests.stress.runner import PARTS, cases, run

    parser = argparse.ArgumentParser("scripts/stress", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}, or PART.CASE; by default all")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies rounds, days and inputs (1)")
    parser.add_argument("--seed", type=int, default=1, help="of inputs and of the moments to kill (1)")
    parser.add_argument("--jobs", type=int, default=2, help="cases at a time (2)")
    options = parser.parse_args()
    known = [case for part in PARTS for case in cases(part)]
    if unknown := set(options.parts) - {*PARTS, *known}:
        parser.error(f"there is no {', '.join(unknown)}. Choose from: {', '.join((*PARTS, *known))}")
    chosen = [case for case in known if not options.parts or {case, case.partition(".")[0]} & set(options.parts)]

    def attempt(case):
        seconds = _SECONDS.get(case.partition(".")[0], _USUAL_SECONDS) * max(1, options.scale)
        outcome = run(case, options.seed, options.scale, True, seconds)
        print(f"{case}: {len(outcome.losses)} lost", *outcome.losses[:1], file=sys.stderr)
        return outcome

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the cases end when this process does
    print(f"Vlk {vlk.__version__} in {Path(vlk.__file__).parent}, seed {options.seed}, scale {options.scale:g}\n")
    with ThreadPoolExecutor(max(1, options.jobs)) as pool:
        outcomes = dict(zip(chosen, pool.map(attempt, chosen), strict=True))
    print(f"{'CASE':32} {'LOST':>4} {'SECONDS':>7}  TRIED")
    for case, (tried, losses, seconds) in outcomes.items():
        print(f"{case:32} {len(losses):4} {seconds:7.0f}  {tried}")
    for case, outcome in outcomes.items():
        for loss in list(dict.fromkeys(outcome.losses))[:_SHOWN]:
            print(f"\nLOST in {case}: {loss}")
    return any(outcome.losses for outcome in outcomes.values())


if __name__ == "__main__":
    sys.exit(main())
