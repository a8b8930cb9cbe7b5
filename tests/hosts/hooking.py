"""Running the real hook on payloads in each host's shape."""

import itertools
import json
from pathlib import Path

from tests.support import query, vlk
from vlk.hook.main import Hook

HOSTS = ("claude", "codex", "gemini", "opencode", "hermes")
CAPTURES = Path(__file__).with_name("captures")
NOTICE = "Vlk: this failure has now come 3 times"
CRASH = "Traceback (most recent call last):\n  File \"cart.py\", line 6, in total\nKeyError: 'cost'"

_ids = itertools.count()


def captured(host):
    return [json.loads(line) for line in (CAPTURES / host / "payloads.jsonl").read_text().splitlines()]


def hook(host, payload, database, **options):
    """The hook's reply, or None. It must exit 0 and keep quiet on stderr, whatever it is given."""
    stdin = payload if isinstance(payload, bytes) else json.dumps(payload)
    done = vlk("hook", host, "--database", database, stdin=stdin, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout) if done.stdout else None


def answered_here(host, payload, database):
    """The reply of the hook's own code, run in this process."""
    (run := Hook([host, "--database", str(database)])).answer(payload)
    return run.reply


def told(reply):
    """The text that a reply gives to the model."""
    fields = (reply or {}).get("hookSpecificOutput", reply or {})
    return fields.get("context") or fields.get("additionalContext") or fields.get("additional_context", "")


def texts(database):
    rows = query(
        database,
        "SELECT raw_log FROM agent_timeline t JOIN memory_contents c ON c.id = t.content_id "
        "WHERE role = 'transcript' AND temporal_state <> 'PURGED' ORDER BY t.id",
    )
    return [text for (text,) in rows]


def steps_counted(database):
    return query(database, "SELECT total(steps) FROM agents")[0][0]


class Session:
    """A session of one host, in a folder of its own."""

    def __init__(self, host, database, id="monday"):
        self.host, self.database, self.id = host, database, id
        self.folder = database.parent / "shop"
        self.folder.mkdir(exist_ok=True)
        self.transcript = self.folder / f"{id}.jsonl"

    def payload(self, event, **fields):
        common = {"session_id": self.id, "cwd": str(self.folder)}
        if self.host in ("opencode", "hermes"):
            return common | {"event": event, "session": self.id} | fields
        return common | {"hook_event_name": event, "transcript_path": str(self.transcript)} | fields

    def send(self, event, env=None, **fields):
        return hook(self.host, self.payload(event, **fields), self.database, env=env)

    def shell_payload(self, output=CRASH, exit_code=1, command="python check.py", id=None):
        id, arguments = id or f"call-{next(_ids)}", {"command": command}
        call = {"tool_name": "Bash", "tool_input": arguments, "tool_use_id": id}
        if self.host == "claude" and exit_code:
            return self.payload("PostToolUseFailure", **call, error=f"Exit code {exit_code}\n{output}")
        if self.host in ("claude", "codex"):
            response = {"stdout": output} if self.host == "claude" else output
            return self.payload("PostToolUse", **call, tool_response=response)
        if self.host == "gemini":
            content = f"Output: {output}" + f"\nExit Code: {exit_code}" * bool(exit_code) + "\nProcess Group PGID: 9"
            return self.payload(
                "AfterTool", tool_name="run_shell_command", tool_input=arguments, tool_response={"llmContent": content}
            )
        if self.host == "opencode":
            about = {"tool": "bash", "callID": id, "args": arguments}
            return self.payload("after", input=about, output={"output": output, "metadata": {"exit": exit_code}})
        result = json.dumps({"output": output, "exit_code": exit_code})
        return self.payload("after", tool_name="terminal", args=arguments, tool_call_id=id, result=result)

    def shell(self, *arguments, **options):
        return told(hook(self.host, self.shell_payload(*arguments, **options), self.database))

    def append(self, *lines):
        with self.transcript.open("ab") as file:
            for line in lines:
                file.write(line if isinstance(line, bytes) else json.dumps(line).encode() + b"\n")


def message(text, speaker="user", **fields):
    """A line of Claude Code's transcript."""
    return {"type": speaker, "uuid": f"line-{next(_ids)}", "message": {"role": speaker, "content": text}, **fields}


def exchange(name, arguments, output, is_error=False, id=None, **fields):
    """The two lines that Claude Code writes for a call."""
    id = id or f"call-{next(_ids)}"
    call = {"type": "tool_use", "id": id, "name": name, "input": arguments}
    result = {"type": "tool_result", "tool_use_id": id, "content": output, "is_error": is_error}
    return [message([call], "assistant", **fields), message([result], **fields)]


def crash(**options):
    return exchange("Bash", {"command": "python check.py"}, f"Exit code 1\n{CRASH}", True, **options)
