"""A scripted model on loopback that speaks the four APIs of the hosts, and keeps every request."""

import json
import re
import threading
from collections.abc import Sequence
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple


class Call(NamedTuple):
    """A tool call. `arguments` is text for a tool that takes free-form input."""

    name: str
    arguments: dict | str
    namespace: str = ""


class Reply(NamedTuple):
    """One response. A script gives it as a call, as a list of calls, or whole."""

    calls: Sequence[Call] = ()
    tokens: int = 10  # the prompt's size as reported, which decides when a host compacts
    text: str = "Done."


SUMMARY = Reply(text="<state_snapshot>\n## Objective\n- Mend the shop.\n</state_snapshot>")  # as several hosts demand
ASKS_FOR_A_SUMMARY = re.compile(r"(?i)(summarize|summary of) the conversation|handoff summary|<state_snapshot> XML")


def reply_of(step):
    if isinstance(step, Reply):
        return step
    return Reply([step] if isinstance(step, Call) else step or ())


class Script:
    """The calls to make in answer to one prompt. `requests[n]` is what the model saw after `n` of them."""

    def __init__(self, prompt, calls):
        self.prompt, self.calls, self.requests = prompt, list(calls), []
        self.waiting_step, self.awaited, self.fillers = None, "", []

    def wait_for(self, pattern, step, filler):
        """Before that step's call, make up to 30 others until a request shows the pattern."""
        self.waiting_step, self.awaited, self.fillers = step, pattern, [filler] * 30

    def answer(self, request):
        if (
            self.fillers
            and len(self.requests) == self.waiting_step
            and not re.search(self.awaited, json.dumps(request))
        ):
            return self.fillers.pop()
        self.requests.append(request)
        step = len(self.requests) - 1
        return self.calls[step] if step < len(self.calls) else None


def texts(value):
    """Every string in a JSON value."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def conversation(request):
    return request.get("messages") or request.get("contents") or request.get("input") or []


def anthropic(reply, number):
    usage = {"input_tokens": reply.tokens, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    blocks = [
        (
            {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": call.name, "input": {}},
            {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)},
        )
        for index, call in enumerate(reply.calls)
    ] or [({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text})]
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    for index, (block, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if reply.calls else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses(reply, number):
    def item(call, id):
        if isinstance(call.arguments, str):
            return {"type": "custom_tool_call", "call_id": id, "name": call.name, "input": call.arguments}
        function = {"namespace": call.namespace, "name": call.name, "arguments": json.dumps(call.arguments)}
        return {"type": "function_call", "call_id": id, **function}

    items = [item(call, f"call_{number}_{index}") for index, call in enumerate(reply.calls)]
    message = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply.text}]}
    usage = {"input_tokens": reply.tokens, "output_tokens": 1, "total_tokens": reply.tokens + 1}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    for index, each in enumerate(items or [message]):
        yield {"type": "response.output_item.done", "output_index": index, "item": {"id": f"i{number}_{index}", **each}}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def chat(reply, number):
    calls = [
        {"index": index, "id": f"call_{number}_{index}", "type": "function"}
        | {"function": {"name": call.name, "arguments": json.dumps(call.arguments)}}
        for index, call in enumerate(reply.calls)
    ]
    delta = {"role": "assistant"} | ({"tool_calls": calls} if calls else {"content": reply.text})
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": reply.tokens, "completion_tokens": 1, "total_tokens": reply.tokens + 1}
    yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if calls else "stop"}
    yield {**chunk, "choices": [last], "usage": usage}


def gemini(reply, number):
    parts = [{"functionCall": {"name": call.name, "args": call.arguments}} for call in reply.calls]
    usage = {"promptTokenCount": reply.tokens, "candidatesTokenCount": 1, "totalTokenCount": reply.tokens + 1}
    candidate = {"content": {"role": "model", "parts": parts or [{"text": reply.text}]}, "finishReason": "STOP"}
    yield {"responseId": f"reply_{number}", "candidates": [candidate], "usageMetadata": usage}


def whole(events):
    """A streamed text in one piece, as hosts ask for titles and summaries."""
    first, last = events[0], events[-1]
    if "choices" in first:
        choice = {"index": 0, "message": first["choices"][0]["delta"], "finish_reason": "stop"}
        return {**last, "object": "chat.completion", "choices": [choice]}
    return first if "candidates" in first else None


DIALECTS = {"/messages": anthropic, "/responses": responses, "/chat/completions": chat, "enerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        dialect = next((dialect for ending, dialect in DIALECTS.items() if path.endswith(ending)), None)
        if dialect is None:
            self.send_error(404)  # token counts, which every host can do without
            return
        streams = request.get("stream") or "stream" in path
        events = list(dialect(reply_of(self.server.answer(request) if streams else SUMMARY), next(self.server.numbers)))
        if not streams and not whole(events):
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        if not streams:
            self.wfile.write(json.dumps(whole(events)).encode())
            return
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if dialect is chat:
            self.wfile.write(b"data: [DONE]\n\n")

    def do_GET(self):
        self.send_error(404)

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.scripts, self.numbers = [], count(1)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request):
        """The next call of the script whose prompt was given last, so that a subagent follows its own."""
        turns = conversation(request)
        has_tools = request.get("tools") or any(turn.get("tools") for turn in turns)
        last = [turn for turn in turns if turn.get("role") != "system"][-1:]
        wants_text = request.get("tool_choice") == "none" or any(map(ASKS_FOR_A_SUMMARY.search, texts(last)))
        if wants_text or not has_tools:
            return SUMMARY
        for turn in reversed(turns):
            if turn.get("role") == "user" or turn.get("type") == "agent_message":
                for script in self.scripts:
                    if any(script.prompt in text for text in texts(turn)):
                        return script.answer(request)
        return self.scripts[0].answer(request)  # a compaction has taken its prompt
