"""Starting a configured server or hook as its host would, and asking it for a write and a read.

Each probe returns the database that the process used, or raises VlkError with the cause.
"""

import json
import os
import shutil
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

from vlk import __version__
from vlk.configs import commands
from vlk.configs.formats.document import look_up
from vlk.configs.setup import HookEntry, Server, Setup
from vlk.model import PROGRAMS, VlkError
from vlk.secrets.redact import redact
from vlk.text.quote import inline

ANSWER_SECONDS = 30.0  # as long as the hosts wait for a server
_PASSED_ON = ("HOME", "PATH", "SHELL", "TERM", "USER", "LANG")
_GREETING = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "vlk", "version": __version__}}
_CALL = {"name": "vlk_consolidation_status", "arguments": {"_vlk_probe": True}}


class Process:
    """A child that is spoken to in lines of JSON."""

    def __init__(self, child: "subprocess.Popen[bytes]", errors: IO[bytes], remedy: str) -> None:
        self.child, self.errors, self.remedy = child, errors, remedy
        self.lines: SimpleQueue[bytes] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, message: object) -> None:
        assert self.child.stdin
        with suppress(OSError):  # `receive` says why it has gone
            self.child.stdin.write(json.dumps(message).encode() + b"\n")
            self.child.stdin.flush()

    def hang_up(self) -> None:
        assert self.child.stdin
        with suppress(OSError):
            self.child.stdin.close()

    def receive(self) -> Any:
        try:
            line = self.lines.get(timeout=ANSWER_SECONDS)
        except Empty:
            self.child.kill()
            raise VlkError(f"It gave no answer in {ANSWER_SECONDS:g} s. {self.remedy}") from None
        if not line:
            self.errors.seek(0)
            said = self.errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise VlkError(f"It ended without an answer{f' ({_quoted(said)})' if said else ''}. {self.remedy}")
        try:
            return json.loads(line)
        except ValueError:
            printed = _quoted(line.decode(errors="replace"))
            raise VlkError(f"It printed {printed!r}, which a host cannot read. {self.remedy}") from None

    def request(self, method: str, params: object) -> Any:
        self.send({"jsonrpc": "2.0", "id": method, "method": method, "params": params})
        return self.receive()

    def _listen(self) -> None:
        assert self.child.stdout
        with self.child.stdout as stdout:
            for line in stdout:
                self.lines.put(line)
        self.lines.put(b"")


def probe_server(host: Setup, server: Server) -> str:
    inherits = host.INHERITS_ENVIRONMENT or commands.WINDOWS
    environment = {name: value for name, value in os.environ.items() if inherits or name in _PASSED_ON}
    environment |= {name: os.path.expandvars(value) for name, value in server.environment.items()}
    words = [os.path.expandvars(word) for word in server.words]
    _find(host, words, environment.get("PATH"))
    with _started(host, words, environment, server.entry.get("cwd")) as process:
        process.request("initialize", _GREETING)
        process.send({"jsonrpc": "2.0", "method": "notifications/initialized"})
        result = look_up(process.request("tools/call", _CALL), ("result",))
    text = look_up(result, ("content", 0, "text"))
    if look_up(result, ("isError",)):
        raise VlkError(_quoted(str(text)))
    try:
        return _database(host, json.loads(text))
    except (ValueError, TypeError):
        return _database(host, None)


def probe_hook(host: Setup, hook: HookEntry) -> str:
    words = [os.path.expanduser(word) for word in hook.words]
    if hook.start == hook.words or os.path.isabs(words[0]):  # else it is the shell's to find
        _find(host, words, None)
    with _started(host, hook.start, dict(os.environ), None) as process:
        process.send({"vlk_probe": True})
        process.hang_up()
        return _database(host, process.receive())


def _find(host: Setup, words: list[str], path: str | None) -> None:
    scripts = [word for word in words[1:4] if os.path.isabs(word) and os.path.basename(word) in PROGRAMS]
    if program := next((each for each in (words[0], *scripts) if not shutil.which(each, path=path)), None):
        raise VlkError(f"The program {program} is missing, or cannot be run. Run `{host.install_command}`.")


@contextmanager
def _started(host: Setup, words: list[str], environment: dict[str, str], folder: Any) -> Iterator[Process]:
    remedy = f"Run `{host.install_command}`."
    with tempfile.TemporaryFile() as errors:
        try:
            pipe, cwd = subprocess.PIPE, str(folder) if folder else host.project
            child = subprocess.Popen(words, stdin=pipe, stdout=pipe, stderr=errors, env=environment, cwd=cwd)
        except (OSError, ValueError) as error:
            raise VlkError(f"It cannot be started ({_quoted(str(error))}). {remedy}") from None
        process = Process(child, errors, remedy)
        try:
            yield process
        finally:
            process.hang_up()
            with suppress(subprocess.TimeoutExpired):
                child.wait(5)
            child.kill()
            child.wait()


def _database(host: Setup, answer: Any) -> str:
    outcome = look_up(answer, ("vlk_probe",))
    if outcome is None:
        raise VlkError(f"It does not answer as this version of Vlk does. Run `{host.install_command}`.")
    if outcome != "ok":
        raise VlkError(_quoted(str(outcome)))
    return str(answer.get("database"))


def _quoted(text: str) -> str:
    return inline(redact(text), 500)
