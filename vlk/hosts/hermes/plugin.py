"""Vlk's plugin for Hermes. It forwards events to Vlk's hook and passes on what the hook has to say.

It runs in Hermes's own environment, so it uses the standard library alone.
"""

import json
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from operator import attrgetter
from typing import Any

COMMAND = ["vlk-core", "hook", "hermes"]

TIMEOUT = 3
OWN_TOOLS = ("mcp__vlk__", "mcp__vlk2__", "mcp__vlk-core__", "mcp__vlk_core__")
CALL_FIELDS = ("tool_name", "args", "result", "status", "tool_call_id", "api_request_id", "duration_ms")
GUARDED_TOOLS = ("terminal", "read_file")

Data = dict[str, Any]


def from_hermes(module: str, name: str, *arguments: object) -> Any:
    """Call what Hermes does not offer to plugins, and which another version may lack. None if that fails."""
    try:
        return attrgetter(name)(sys.modules[module])(*arguments)
    except Exception:
        return None


def session_folder() -> str:
    """One process may serve sessions in several folders, as the gateway and the desktop program do."""
    folder = from_hermes("agent.runtime_cwd", "resolve_agent_cwd") or os.environ.get("TERMINAL_CWD") or "."
    return os.path.abspath(os.path.expanduser(folder))


def shell_folder(data: Data) -> str:
    """Where the agent's `cd` has left it, which its file tools follow too. A container's folder is not ours."""
    if os.environ.get("TERMINAL_ENV", "local") != "local":
        return session_folder()
    keys = [data.get("task_id")]
    if data.get("tool_name") == "terminal":  # under the gateway it keeps its folder by another key
        keys.insert(0, from_hermes("tools.approval", "get_current_session_key", ""))
    folders = (from_hermes("tools.terminal_tool", "get_session_cwd", key) for key in keys if key)
    return next(filter(None, folders), None) or session_folder()


class Plugin:
    def __init__(self) -> None:
        self.parents: dict[str, str] = {}  # a subagent's session -> the user's session
        self.lengths: dict[str, int] = {}  # a session -> how many messages its last request had
        self.opened: set[str] = set()
        self.folders: dict[object, str] = {}  # a task -> the folder in which its last command began
        self.running: dict[str, str] = {}  # a background process -> the session that started it

    def whose(self, data: Data) -> tuple[str, str]:
        """The session and subagent of an event."""
        own = str(data.get("session_id") or "")
        session = self.parents.get(own, own)
        return session, "" if session == own else own

    def ask(self, event: str, data: Data, *fields: str, answer: str = "context") -> str:
        session, agent = self.whose(data)
        folder = data.get("folder") or shell_folder(data)
        payload = {"event": event, "session_id": session, "agent": agent, "cwd": folder, "home": session_folder()}
        done = subprocess.run(
            COMMAND,
            input=json.dumps(payload | {name: data.get(name) for name in fields}, default=str).encode(),
            capture_output=True,
            timeout=TIMEOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        text = json.loads(done.stdout or "{}").get(answer)
        return text if isinstance(text, str) else ""

    def ended(self, data: Data) -> list[Data]:
        """The session's background processes that have ended since its last event."""
        found = []
        for id in [id for id, session in list(self.running.items()) if session == data["session_id"]]:
            process = from_hermes("tools.process_registry", "process_registry.get", id)
            if getattr(process, "exited", False) and self.running.pop(id, None):
                was_killed = getattr(process, "completion_reason", "") in ("killed", "lost")
                exit_code = None if was_killed else process.exit_code
                found.append({"id": id, "exit_code": exit_code, "output": process.output_buffer})
        return found

    def subagent_start(self, data: Data) -> None:
        parent: str = data["parent_session_id"]
        self.parents[data["child_session_id"]] = self.parents.get(parent, parent)

    def pre_llm_call(self, data: Data) -> Data | None:
        event = "prompt" if data["session_id"] in self.opened else "start"
        self.opened.add(data["session_id"])
        context = self.ask(event, {**data, "ended": self.ended(data)}, "user_message", "turn_id", "ended")
        return {"context": context} if context else None

    def pre_api_request(self, data: Data) -> None:
        # Compaction has no event, but nothing else makes a conversation shorter.
        before, self.lengths[data["session_id"]] = self.lengths.get(data["session_id"], 0), data["message_count"]
        if data["message_count"] < before:
            self.ask("compacted", data)

    def post_api_request(self, data: Data) -> None:
        if text := getattr(data.get("assistant_message"), "content", None):
            self.ask("said", {**data, "text": text}, "text", "api_request_id")

    def pre_tool_call(self, data: Data) -> Data | None:
        if data["tool_name"] == "terminal":
            self.folders[data.get("task_id")] = shell_folder(data)
        if "--guard" not in COMMAND or data["tool_name"] not in GUARDED_TOOLS:
            return None
        reason = self.ask("before", data, *CALL_FIELDS, answer="deny")
        return {"action": "block", "message": reason} if reason else None

    def post_tool_call(self, data: Data) -> None:
        if data.get("status") == "blocked":  # the only call that `transform_tool_result` is not given
            self.ask("blocked", data, *CALL_FIELDS)

    def transform_tool_result(self, data: Data) -> str | None:
        if data["tool_name"].startswith(OWN_TOOLS) or not isinstance(result := data["result"], str):
            return None
        data = {**data, "ended": self.ended(data)}
        if data["tool_name"] == "terminal":
            data["folder"] = self.folders.pop(data.get("task_id"), None)
            if data["args"].get("background") and (id := json.loads(result).get("session_id")):
                self.running[id] = data["session_id"]
        if not (context := self.ask("after", data, *CALL_FIELDS, "ended")):
            return None
        # Hermes reads the result too, so JSON must stay JSON.
        try:
            fields = json.loads(result)
        except ValueError:
            return f"{result}\n\n{context}"
        fields = fields if isinstance(fields, dict) else {"result": fields}
        return json.dumps({**fields, "vlk": context}, ensure_ascii=False)

    def on_session_finalize(self, data: Data) -> None:
        self.opened.discard(data["session_id"])
        self.lengths.pop(data["session_id"], None)
        self.ask("end", data)

    def tool_request(self, data: Data) -> Data | None:
        if not data["tool_name"].startswith(OWN_TOOLS):
            return None
        (session, agent), folder = self.whose(data), session_folder()
        scope = {"_vlk_session": session, "_vlk_folder": folder, "_vlk_host": "hermes", "_vlk_agent": agent}
        return {"args": {**data["args"], **scope}}


def guarded(handler: Callable[[Data], object]) -> Callable[..., object]:
    def call(**data: Any) -> object:
        # Hermes reviews a session in the background under the same id. That is not the user's work.
        if threading.current_thread().name == "bg-review":
            return None
        try:
            return handler(data)
        except Exception:
            return None

    return call


def register(ctx: Any) -> None:
    plugin = Plugin()
    for hook in (
        plugin.subagent_start,
        plugin.pre_llm_call,
        plugin.pre_api_request,
        plugin.post_api_request,
        plugin.pre_tool_call,
        plugin.post_tool_call,
        plugin.transform_tool_result,
        plugin.on_session_finalize,
    ):
        ctx.register_hook(hook.__name__, guarded(hook))
    ctx.register_middleware("tool_request", guarded(plugin.tool_request))
