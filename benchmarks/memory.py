"""Peak memory on large inputs: `analyze` and `learn` on a short and a long session, and a dense HTTP body. Linux only.

python -m benchmarks.memory [--calls 10000]
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import click

from benchmarks.stores import failure
from tests.history.past import Claude, repository
from tests.server.test_http import BEARER, TOKEN, post, serving
from tests.support import VLK_CORE

DENSE = b'{"jsonrpc":"2.0","id":7,"method":"ping","params":{"a":[' + b"{}," * 3_700_000 + b"{}]}}"


def peak_of(pid):
    """In MB. rusage would report the size of this process, which the child started with."""
    return int(Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def transcript(home, project, calls):
    """Of ten calls, seven read 10 KB. The others are a new failure, an edit and a pass."""
    session = Claude(home, project, "long")
    session.path.parent.mkdir(parents=True)
    with session.path.open("w") as file:
        for number in range(calls // 10):
            about = {"file_path": f"{project}/part{number % 50}.py"}
            for _ in range(7):
                session.call("Read", about, "word " * 2000)
            session.shell("python app.py", failure(number), 1)
            session.call("Edit", about | {"old_string": f"old{number}", "new_string": f"new{number}"})
            session.shell("python app.py", "done")
            file.writelines(json.dumps(line) + "\n" for line in session.lines)
            session.lines.clear()
    return session.path


def peak_while(home, project, *arguments):
    env, peak = {"HOME": str(home), "PATH": os.environ["PATH"]}, 0.0
    with subprocess.Popen([VLK_CORE, *arguments], cwd=project, env=env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(IndexError):  # it has just ended
                peak = peak_of(process.pid)
            time.sleep(0.02)
    assert process.returncode == 0, arguments
    return peak


@click.command(help=__doc__)
@click.option("--calls", default=10_000, type=click.IntRange(100), help="In the long session.")
def main(calls):
    for count in (calls // 10, calls):
        with tempfile.TemporaryDirectory() as name:
            home, project = Path(name), repository(Path(name, "shop"))
            path = transcript(home, project, count)
            analyze, learn = peak_while(home, project, "analyze", path), peak_while(home, project, "learn")
            size = path.stat().st_size / 1e6
        print(f"{count:,} calls in {size:.0f} MB: analyze {analyze:.0f} MB, learn {learn:.0f} MB")
    with tempfile.TemporaryDirectory() as name, serving(name, VLK_HTTP_TOKEN=TOKEN) as (server, url):
        post(url, BEARER)
        before, status = peak_of(server.pid), post(url, BEARER, DENSE).status_code
        after = peak_of(server.pid)
    print(f"a dense body of {len(DENSE) / 1e6:.0f} MB: status {status}, the server from {before:.0f} to {after:.0f} MB")


if __name__ == "__main__":
    main()
