"""How long the look at the worktree takes in a large repository, beside a plain `git status`.

python -m benchmarks.worktree [--files 100000]
"""

import argparse
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from vlk.worktree.look import DEADLINE, look_at


def git(folder, *arguments):
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.test", "-c", "gc.auto=0")
    subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True)


def fill(folder, files):
    for number in range(files):
        path = folder / f"part{number // 2500}" / f"module{number // 50}" / f"file{number}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"value = {number % 100}\n")
    for command in (("init", "-q"), ("add", "."), ("commit", "-qm", "Start")):
        git(folder, *command)
    (folder / "part0/module0/file0.py").write_text("changed\n")


def timed(work):
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--files", type=int, default=100_000)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as scratch:
        fill(Path(scratch), files)
        rounds = [(timed(lambda: git(scratch, "status")), timed(lambda: look_at(scratch))) for _ in range(15)]
    floor, look = (statistics.median(seconds for seconds, _ in side) for side in zip(*rounds, strict=True))
    known = sum(tree is not None for _, (_, tree) in rounds)
    print(f"{files:,} files: the look takes {look:.2f} s, {look / floor:.2f} times `git status` ({floor:.2f} s).")
    print(f"{known} of {len(rounds)} looks ended within the deadline of {DEADLINE} s.")
