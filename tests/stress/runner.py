"""Running each case in a process of its own, with a fresh home folder and a limit on its time."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
import traceback
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from tests.stress.trial import NotTried, Trial

PARTS = ("year", "kills", "disk", "locks", "crowd", "clock", "fuzzing", "limits", "redaction")

_UNSHARE = ("unshare", "--map-root-user", "--mount")
# The checkout comes last on the path, so `vlk` is the installed one.
_START = "import sys; sys.path.append(sys.argv[1]); from tests.stress.runner import here; here(*sys.argv[2:])"


class Outcome(NamedTuple):
    tried: str
    losses: list[str]
    seconds: float = 0.0


def cases(part):
    return [f"{part}.{case.__name__}" for case in import_module(f"tests.stress.{part}").CASES]


def run(case, seed, scale, timed, seconds):
    """Run a case, and end it and all that it started when it is done or its seconds are up."""
    started, mounts = time.monotonic(), case.startswith("disk.") and _can_mount()
    with tempfile.TemporaryDirectory(prefix="vlk-stress-", ignore_cleanup_errors=True) as folder:
        home, report = Path(folder, "home"), Path(folder, "report.json")
        home.mkdir()
        trial = json.dumps([os.path.realpath(folder), f"{seed} {case}", scale, timed, mounts])
        command = [sys.executable, "-P", "-c", _START, Path(__file__).parents[2], case, trial, report]
        environment = {"HOME": str(home), "PATH": os.environ["PATH"], "OPENBLAS_NUM_THREADS": "1"}
        process = subprocess.Popen(
            [*_UNSHARE * mounts, *command], stdin=subprocess.PIPE, cwd=home, env=environment, start_new_session=True
        )
        try:
            process.wait(seconds)
            outcome = Outcome(*json.loads(report.read_text()))
        except subprocess.TimeoutExpired:
            outcome = Outcome("", [f"it had not ended after {seconds:.0f} s"])
        except FileNotFoundError:
            outcome = Outcome("", [f"its process ended with status {process.returncode}"])
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.communicate()
    return outcome._replace(seconds=time.monotonic() - started)


def here(case, arguments, report):
    threading.Thread(target=_end_with_the_runner, args=(os.dup(0),), daemon=True).start()
    part, name = case.split(".")
    trial, tried = Trial(*json.loads(arguments)), ""
    try:
        tried = getattr(import_module(f"tests.stress.{part}"), name)(trial)
    except NotTried as why:
        tried = f"NOT TRIED: {why}"
    except Exception:
        trial.losses.append(traceback.format_exc()[-2000:])
    Path(report).write_text(json.dumps([tried, trial.losses]))
    os._exit(0)  # a case that broke off may have left threads


def _end_with_the_runner(pipe):
    os.read(pipe, 1)
    os.killpg(0, signal.SIGKILL)


@cache
def _can_mount():
    with tempfile.TemporaryDirectory() as folder, suppress(FileNotFoundError):
        return not subprocess.run([*_UNSHARE, "mount", "-t", "tmpfs", "none", folder], capture_output=True).returncode
    return False
