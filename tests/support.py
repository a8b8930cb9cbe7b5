"""What many tests share: a clock to move, the installed command, and a client that speaks raw JSON-RPC."""

import json
import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from vlk.model import Scope

VLK_CORE = str(Path(sys.executable).with_name("vlk-core"))
SCOPE = Scope("example.test/shop", "monday", "/home/dev/shop", "claude")


class Clock:
    def __init__(self, now=1_796_000_000.0):
        self.now = now

    def __call__(self):
        return self.now


def vlk(*arguments, stdin="", cwd=None, env=None):
    """Run a command as a user would."""
    done = subprocess.run(
        [VLK_CORE, *map(str, arguments)],
        input=stdin if isinstance(stdin, bytes) else stdin.encode(),
        capture_output=True,
        cwd=cwd or os.environ["HOME"],
        env={**os.environ, **(env or {})},
        timeout=120,
    )
    done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
    assert "Traceback (most recent call last):\n  File" not in done.stderr, done.stderr
    return done


def query(database, sql, *parameters):
    with closing(sqlite3.connect(database, timeout=30)) as connection, connection:
        return connection.execute(sql, parameters).fetchall()


def stored_bytes(database):
    """Every byte of the database and of the files beside it, read by another process to spare this one's locks."""
    paths = [
        path for found in Path(database).parent.glob(Path(database).name + "*") for path in (found, *found.rglob("*"))
    ]
    files = [str(path) for path in paths if path.is_file()]
    script = "import sys\nfor name in sys.argv[1:]: sys.stdout.buffer.write(open(name, 'rb').read())"
    return subprocess.run([sys.executable, "-S", "-c", script, *files], capture_output=True, check=True).stdout


def until(condition, seconds=60):
    """Wait for something that another process does and announces in no other way."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the awaited event never came"
        time.sleep(0.02)
    return result


class Server:
    """The real server over stdio, greeted as Vlk²'s clients do: protocol 2024-11-05, no `initialized`."""

    def __init__(self, *arguments, env=None, cwd=None, command=(VLK_CORE,)):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [*command, *map(str, arguments)],
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            env=env,
            cwd=cwd or os.environ["HOME"],
        )
        self.last_id = 0
        client = {"name": "tests", "version": "1"}
        self.greeting = self.request("initialize", protocolVersion="2024-11-05", capabilities={}, clientInfo=client)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """Hang up, and return what the server wrote to stdout unasked and to stderr."""
        if self.process.stdout.closed:
            return b"", b""
        try:
            return self.process.communicate(timeout=30)
        finally:
            self.process.kill()

    def send(self, line):
        self.process.stdin.write((line if isinstance(line, bytes) else json.dumps(line).encode()) + b"\n")
        self.process.stdin.flush()

    def receive(self):
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read().decode()
        return json.loads(line)

    def request(self, method, **params):
        self.last_id += 1
        self.send({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params})
        reply = self.receive()
        assert reply["id"] == self.last_id, reply
        return reply

    def _tool(self, tool, arguments, failed):
        result = self.request("tools/call", name=tool, arguments=arguments)["result"]
        assert bool(result.get("isError")) is failed, result
        assert "structuredContent" not in result
        return result["content"][0]["text"]

    def call(self, tool, /, **arguments):
        return self._tool(tool, arguments, failed=False)

    def json(self, tool, /, **arguments):
        return json.loads(self.call(tool, **arguments))

    def refusal(self, tool, /, **arguments):
        return self._tool(tool, arguments, failed=True)
