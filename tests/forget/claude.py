"""A Claude Code session whose events take the hook's road, in this process."""

import itertools
import json

from tests.hosts.hooking import exchange, message
from vlk.capture import spool
from vlk.capture.delivery import delivery_of
from vlk.capture.receive import receive
from vlk.db.plain import run_now
from vlk.hosts.registry import host_named
from vlk.model import Scope

_ids = itertools.count()


def traceback(error):
    return f'Traceback (most recent call last):\n  File "app.py", line 6, in total\n{error}'


class Claude:
    """With `lags`, the transcript gets its lines only when the turn ends."""

    def __init__(self, engine, folder, session, lags=False):
        self.engine, self.folder, self.lags = engine, folder, lags
        self.scope = Scope("shop", session, str(folder), "claude")
        self.transcript = folder.parent / f"{session}.jsonl"
        self.transcript.touch()
        self.unwritten = []
        self.send("SessionStart", source="startup")

    def send(self, name, **fields):
        self.engine.clock.now += 1
        about = {"session_id": self.scope.session, "cwd": str(self.folder), "transcript_path": str(self.transcript)}
        event, now = host_named("claude").events.read({"hook_event_name": name, **about, **fields}), self.engine.clock()
        if event is None:
            return ""
        delivery = delivery_of(event, self.scope, self.engine.settings, now)
        place = spool.Place(self.engine.db.location.path, self.scope, now)
        return run_now(receive(self.engine, delivery, event.speaks, float("inf"), place))

    def write(self, *lines):
        self.unwritten += lines
        if not self.lags:
            self.flush()

    def flush(self):
        with self.transcript.open("a") as file:
            file.writelines(json.dumps(line) + "\n" for line in self.unwritten)
        self.unwritten = []

    def stop(self):
        self.flush()
        self.send("Stop")

    def say(self, text):
        self.write(message(text))

    def call(self, tool, arguments, output="", failed=False):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": f"toolu_{next(_ids)}"}
        if failed:
            output = f"Exit code 1\n{output}"
            self.send("PostToolUseFailure", **call, error=output)
        else:
            self.send("PostToolUse", **call, tool_response={"stdout": output})
        self.write(*exchange(tool, arguments, output, failed, call["tool_use_id"]))
        self.send("PostToolBatch", tool_calls=[])

    def run(self, command, output="ok", failed=False):
        self.call("Bash", {"command": command}, output, failed)

    def fail(self, error="KeyError: 'price'", command="python app.py"):
        self.run(command, traceback(error), failed=True)

    def edit(self, line, name="app.py"):
        (self.folder / name).write_text(line + "\n")
        self.call("Edit", {"file_path": str(self.folder / name), "old_string": "pass", "new_string": line})

    def mend(self, line, name="app.py", error="KeyError: 'price'"):
        self.fail(error)
        self.edit(line, name)
        self.run("python app.py")
        (self.folder / name).write_text("pass\n")

    def loop(self, error="KeyError: 'price'"):
        for attempt in range(3):
            self.edit(f"attempt = {attempt}", "other.py")
            self.fail(error)

    def fork(self, session):
        fork = Claude(self.engine, self.folder, session)
        fork.transcript.write_text(self.transcript.read_text())
        fork.stop()
        return fork
