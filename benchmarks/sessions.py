"""What Vlk says in recorded sessions of real agents, and its score.

python -m benchmarks.sessions FOLDER [PROJECT ...] [--guard] [--keep OUT]

FOLDER holds the recordings (PROJECT.jsonl.gz), their labels, replay.py and score.py. Each event goes to the real hook.
All six projects take about a quarter of an hour of CPU.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("projects", nargs="*", help="all of them, unless some are named")
    parser.add_argument("--guard", action="store_true", help="replay with the guard on")
    parser.add_argument("--keep", type=Path, help="a folder for all that Vlk said, and for its databases")
    given = parser.parse_args()

    folder = given.folder
    recordings = [folder / f"{name}.jsonl.gz" for name in given.projects] or sorted(folder.glob("*.jsonl.gz"))
    for path in (folder / "replay.py", folder / "score.py", *recordings):
        if not path.is_file():
            parser.error(f"There is no {path}. Name the folder of the recorded sessions, and projects that it holds.")

    variables = {name: value for name, value in os.environ.items() if not name.startswith("VLK_")}
    if given.guard:
        variables["VLK_GUARD"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        for script in ("replay.py", "score.py"):
            command = [sys.executable, folder / script, given.keep or scratch, *recordings]
            if status := subprocess.run(command, env=variables).returncode:
                sys.exit(status)


if __name__ == "__main__":
    main()
