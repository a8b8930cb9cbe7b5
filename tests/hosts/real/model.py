"""A scripted model on loopback that speaks the four APIs of the hosts, and keeps every request."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple


class Call(NamedTuple):
    """A tool call. `arguments` is text for a tool that takes free-form input."""

    name: str
    arguments: dict | str
    namespace: str = ""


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


def anthropic(call, number):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "scripted", "content": []}
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": call.name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}
    yield {"type": "message_start", "message": {**message, "usage": usage}}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def responses(call, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if call and isinstance(call.arguments, str):
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": call.name, "input": call.arguments}
    elif call:
        item = {"type": "function_call", "call_id": f"call_{number}", "name": call.name}
        item |= {"namespace": call.namespace, "arguments": json.dumps(call.arguments)}
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    yield {"type": "response.created", "response": {"id": f"resp_{number}"}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": {"id": f"item_{number}", **item}}
    yield {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}}


def chat(call, number):
    delta = {"role": "assistant", "content": "Done."}
    if call:
        function = {"name": call.name, "arguments": json.dumps(call.arguments)}
        calls = [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]
        delta = {"role": "assistant", "tool_calls": calls}
    chunk = {"id": f"chat_{number}", "object": "chat.completion.chunk", "created": 1, "model": "scripted"}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    last = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    yield {**chunk, "choices": [last], "usage": usage}


def gemini(call, number):
    part = {"functionCall": {"name": call.name, "args": call.arguments}} if call else {"text": "Done."}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    yield {"responseId": f"reply_{number}", "candidates": [candidate], "usageMetadata": usage}


DIALECTS = {"/messages": anthropic, "/responses": responses, "/chat/completions": chat, "GenerateContent": gemini}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        dialect = next((dialect for ending, dialect in DIALECTS.items() if path.endswith(ending)), None)
        if dialect is None or not (request.get("stream") or dialect is gemini):
            self.send_error(404)  # titles and token counts, which every host can do without
            return
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in dialect(self.server.answer(request), next(self.server.numbers)):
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
        if not request.get("tools") and not any(turn.get("tools") for turn in turns):
            return None
        for turn in reversed(turns):
            if turn.get("role") == "user" or turn.get("type") == "agent_message":
                for script in self.scripts:
                    if any(script.prompt in text for text in texts(turn)):
                        return script.answer(request)
        return None
