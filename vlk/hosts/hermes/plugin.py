"""Vlk's plugin for Hermes. It forwards events to Vlk's hook and passes on what the hook has to say.

It runs in Hermes's own environment, so it uses the standard library alone.
"""

import json
import os
import subprocess
import threading
from collections.abc import Callable
from typing import Any

COMMAND = ["vlk-core", "hook", "hermes"]

TIMEOUT = 3
OWN_TOOLS = ("mcp__vlk__", "mcp__vlk2__", "mcp__vlk-core__", "mcp__vlk_core__")
CALL_FIELDS = ("tool_name", "args", "result", "status", "tool_call_id", "api_request_id")

Data = dict[str, Any]


class Plugin:
    def __init__(self) -> None:
        self.parents: dict[str, str] = {}  # a subagent's session -> the user's session
        self.lengths: dict[str, int] = {}  # a session -> how many messages its last request had
        self.opened: set[str] = set()

    def whose(self, data: Data) -> tuple[str, str, str]:
        """The session, subagent and folder of an event."""
        own = str(data.get("session_id") or "")
        session = self.parents.get(own, own)
        folder = os.path.abspath(os.path.expanduser(os.environ.get("TERMINAL_CWD") or "."))
        return session, "" if session == own else own, folder

    def ask(self, event: str, data: Data, *fields: str) -> str:
        session, agent, folder = self.whose(data)
        payload = {"event": event, "session_id": session, "agent": agent, "cwd": folder}
        done = subprocess.run(
            COMMAND,
            input=json.dumps(payload | {name: data.get(name) for name in fields}, default=str).encode(),
            capture_output=True,
            timeout=TIMEOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        context = json.loads(done.stdout or "{}").get("context")
        return context if isinstance(context, str) else ""

    def subagent_start(self, data: Data) -> None:
        parent: str = data["parent_session_id"]
        self.parents[data["child_session_id"]] = self.parents.get(parent, parent)

    def pre_llm_call(self, data: Data) -> Data | None:
        event = "prompt" if data["session_id"] in self.opened else "start"
        self.opened.add(data["session_id"])
        context = self.ask(event, data, "user_message", "turn_id")
        return {"context": context} if context else None

    def pre_api_request(self, data: Data) -> None:
        # Compaction has no event, but nothing else makes a conversation shorter.
        before, self.lengths[data["session_id"]] = self.lengths.get(data["session_id"], 0), data["message_count"]
        if data["message_count"] < before:
            self.ask("compacted", data)

    def post_api_request(self, data: Data) -> None:
        if text := getattr(data.get("assistant_message"), "content", None):
            self.ask("said", {**data, "text": text}, "text", "api_request_id")

    def transform_tool_result(self, data: Data) -> str | None:
        if data["tool_name"].startswith(OWN_TOOLS) or not isinstance(result := data["result"], str):
            return None
        if not (context := self.ask("after", data, *CALL_FIELDS)):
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
        session, agent, folder = self.whose(data)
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
        plugin.transform_tool_result,
        plugin.on_session_finalize,
    ):
        ctx.register_hook(hook.__name__, guarded(hook))
    ctx.register_middleware("tool_request", guarded(plugin.tool_request))
