"""Past sessions, written as their hosts write them."""

import itertools
import json
from datetime import UTC, datetime

from click.testing import CliRunner

from vlk.cli.main import cli

MONDAY = datetime.now(UTC).timestamp() // 86_400 * 86_400 - 7 * 86_400
NO_YARN = "bash: yarn: command not found"
PASSED = "12 pass\n0 fail\nRan 12 tests across 3 files."

_ids = itertools.count()


def stamp(moment):
    return datetime.fromtimestamp(moment, UTC).isoformat()


def repository(folder, origin=""):
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/config").write_text(f'[remote "origin"]\n\turl = {origin}\n' if origin else "")
    return folder


def save(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def run(*arguments):
    """A command, in this process."""
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


class Claude:
    def __init__(self, home, folder, session, day=0.0):
        self.path = home / ".claude/projects/any" / f"{session}.jsonl"
        self.about, self.now, self.lines = {"cwd": str(folder), "sessionId": session}, MONDAY + day * 86_400, []

    def line(self, speaker, content, **message):
        self.now += 5
        about = {"type": speaker, "uuid": f"line-{next(_ids)}", "timestamp": stamp(self.now), **self.about}
        self.lines.append(about | {"message": {"role": speaker, "content": content, **message}})
        return self

    def call(self, name, arguments, output="", is_error=False):
        id = f"toolu_{next(_ids)}"
        self.line("assistant", [{"type": "tool_use", "id": id, "name": name, "input": arguments}], id=f"msg_{id}")
        return self.line("user", [{"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error}])

    def shell(self, command, output, exit_code=0):
        shown = f"Exit code {exit_code}\n{output}" if exit_code else output
        return self.call("Bash", {"command": command}, shown, bool(exit_code))

    def stumble(self):
        return self.shell("yarn test", NO_YARN, 127).shell("bun test", PASSED)

    def save(self):
        return save(self.path, self.lines)


class Codex:
    def __init__(self, folder, session="thread", **meta):
        self.now, self.lines = MONDAY, []
        self.line("session_meta", id=session, cwd=str(folder), **meta)

    def line(self, kind, **payload):
        self.now += 1
        self.lines.append({"timestamp": stamp(self.now), "type": kind, "payload": payload})
        return self

    def ask(self, name, **arguments):
        id = f"call_{next(_ids)}"
        self.line("response_item", type="function_call", call_id=id, name=name, arguments=json.dumps(arguments))
        return id

    def answer(self, id, status, output):
        text = f"Chunk ID: 0a1b2c\nWall time: 1.0 seconds\nProcess {status}\nOutput:\n{output}"
        return self.line("response_item", type="function_call_output", call_id=id, output=text)

    def shell(self, command, output, exit_code=0):
        return self.answer(self.ask("exec_command", cmd=command), f"exited with code {exit_code}", output)

    def script(self, source, *printed, state="completed"):
        id = f"call_{next(_ids)}"
        self.line("response_item", type="custom_tool_call", call_id=id, name="exec", input=source)
        return self.printed(id, state, *printed)

    def printed(self, id, state, *printed):
        texts = [f"Script {state}\nWall time 0.2 seconds\nOutput:\n", *printed]
        output = [{"type": "input_text", "text": x if isinstance(x, str) else json.dumps(x)} for x in texts]
        return self.line("response_item", type="custom_tool_call_output", call_id=id, output=output)
