"""Codex's past rollouts, plain or compressed.

Where a rollout has an event for each finished call, that is the step. Where it has none, the step is pieced together
from what the model asked and was shown: a command that ends in a later poll, or a script's calls in code mode.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from vlk.hosts.calls import answered, decoded
from vlk.hosts.codex import scripts, transcript
from vlk.hosts.past import Heading, PastStep, first_of, once, past_steps
from vlk.hosts.records import Call, Json, Record, integer, seconds, string, table, tables, text_of

STORES = ()

_CALLS = ("function_call", "custom_tool_call", "local_shell_call")
_OUTPUTS = ("function_call_output", "custom_tool_call_output")
_END_EVENTS = {"exec_command_end": "CommandExecution", "patch_apply_end": "FileChange"}
_RUNNING = re.compile(r"^Process running with session ID (\d+)$", re.MULTILINE)
_SCRIPT_RUNNING = re.compile(r"Script running with cell ID (\S+)")
_MAX_RUNNING = 64
_MAX_OUTPUT = 1024 * 1024


def files(home: Path) -> Iterator[Path]:
    yield from home.glob("*sessions/**/*.jsonl")
    yield from home.glob("*sessions/**/*.jsonl.zst")


def recognises(line: Json) -> bool:
    return "type" in line and "payload" in line


def heading(path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
    metas = [table(line.get("payload")) for line in opening if line.get("type") == "session_meta"] or [{}]
    own, oldest = metas[0], metas[-1]  # a fork's own comes before the copies of its ancestors'
    thread = string(own.get("id")) or path.stem
    spawn = table(table(table(own.get("source")).get("subagent")).get("thread_spawn"))
    session = first_of((own.get("session_id"), spawn.get("parent_thread_id"), thread))
    return Heading(
        session,
        agent="" if thread == session else thread,
        folder=first_of(table(line.get("payload")).get("cwd") for line in opening),
        origin=string(table(own.get("git")).get("repository_url")),
        started=seconds(first_of(line.get("timestamp") for line in opening)),
        family=first_of((oldest.get("forked_from_id"), oldest.get("id"))),
    )


def steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    rollout = _Rollout()
    return once(past for line in lines for past in rollout.take(line))


class _Script:
    """A script of code mode, until it ends."""

    def __init__(self, call: Call) -> None:
        self.call, self.source = call, string(call.arguments.get("input"))
        self.printed: list[str] = []


class _Rollout:
    def __init__(self) -> None:
        self._waiting: dict[str, Call] = {}
        self._processes: dict[str, tuple[Call, str]] = {}  # by their session id, with their output so far
        self._scripts: dict[str, _Script] = {}  # those that have yielded, by their cell id
        self._reported: set[str] = set()  # the types of item that this rollout has events for
        self._folder = self._batch = ""
        self._responding = False
        self._own_from = 0  # a subagent's rollout opens with a copy of its parent's lines

    def take(self, line: Json) -> Iterator[PastStep]:
        payload = table(line.get("payload"))
        if line.get("type") in ("session_meta", "turn_context"):
            self._folder = string(payload.get("cwd")) or self._folder
            self._own_from = self._own_from or integer(payload.get("subagent_history_start_ordinal")) or 0
        if 0 < (integer(line.get("ordinal")) or 0) < self._own_from:
            return
        at = seconds(line.get("timestamp"))
        for past in past_steps(self._records(payload)):
            yield PastStep(past.step._replace(batch=past.step.batch or self._batch), at)

    def _records(self, payload: Json) -> list[Record]:
        kind, id = string(payload.get("type")), string(payload.get("call_id"))
        if kind in _CALLS:
            self._ask(id, payload)
        elif kind == "item_completed":
            return self._completed(table(payload.get("item")))
        elif kind in _END_EVENTS and not payload.keys().isdisjoint({"command", "changes"}):
            status = "completed" if payload.get("success") else "failed"
            return self._completed({"status": status, **payload, "type": _END_EVENTS[kind], "id": id})
        elif kind in _OUTPUTS:
            self._responding = False
            if call := self._waiting.pop(id, None):
                return self._answer(call, payload.get("output"))
        return []

    def _ask(self, id: str, payload: Json) -> None:
        """The calls of one response are written before any of their outputs."""
        if not self._responding:
            self._batch, self._responding = id, True
        name = string(payload.get("namespace")) + string(payload.get("name", "shell"))
        arguments = decoded(payload.get("arguments", payload.get("action"))) or {"input": payload.get("input")}
        folder = string(arguments.get("working_directory")) or self._folder
        self._waiting[id] = Call(id, name, arguments, folder, batch=self._batch)

    def _completed(self, item: Json) -> list[Record]:
        id = string(item.get("id"))
        self._reported.add(string(item.get("type")))
        self._waiting.pop(id, None)
        self._responding &= item.get("type") not in _END_EVENTS.values()
        self._processes = {key: process for key, process in self._processes.items() if process[0].id != id}
        return transcript.completed(item, "")

    def _answer(self, call: Call, output: object) -> list[Record]:
        if call.name == "exec":
            return self._script_printed(_Script(call), output)
        if call.name == "wait":
            script = self._scripts.pop(str(call.arguments.get("cell_id")), None)
            return self._script_printed(script, output) if script else []
        text = text_of(output)
        header, _, body = text.partition("\nOutput:\n")
        if running := _RUNNING.search(header):
            return self._progress(call, {"output": body, "session_id": running[1]})
        if call.name == "write_stdin":
            exit_code = integer(header.partition("Process exited with code ")[2].partition("\n")[0])
            return self._progress(call, {"output": body, "exit_code": exit_code})
        return transcript.result(call, text)

    def _progress(self, call: Call, result: Json) -> list[Record]:
        """A command's step once it has ended, with all that it printed since it started."""
        earlier = ""
        if call.name == "write_stdin":
            if not (process := self._processes.pop(str(call.arguments.get("session_id")), None)):
                return []
            call, earlier = process
        output, exit_code = earlier + string(result.get("output")), integer(result.get("exit_code"))
        if exit_code is not None or "session_id" not in result:
            return answered(call, output, exit_code, unfinished=exit_code is None)
        self._processes[str(result["session_id"])] = call, output[-_MAX_OUTPUT:]
        if len(self._processes) > _MAX_RUNNING:
            del self._processes[next(iter(self._processes))]
        return []

    def _script_printed(self, script: _Script, output: object) -> list[Record]:
        texts = [string(part.get("text")) for part in tables(output)] or [text_of(output)]
        header, _, first = texts[0].partition("Output:\n")
        script.printed += filter(None, [first, *texts[1:]])
        if yielded := _SCRIPT_RUNNING.match(header):
            self._scripts[yielded[1]] = script
            return []
        if header.startswith("Script failed"):
            return transcript.failed_script(script.call, "\n".join([header, *script.printed]))
        return [*self._patches(script), *self._commands(script)]

    def _patches(self, script: _Script) -> list[Record]:
        patches = [] if "FileChange" in self._reported else scripts.patches_in(script.source)
        call = script.call._replace(name="apply_patch")
        made = [call._replace(id=f"{call.id}:patch{at}", arguments={"patch": text}) for at, text in enumerate(patches)]
        return [record for each in made for record in answered(each, "", 0)]

    def _commands(self, script: _Script) -> list[Record]:
        """None if it is unclear which output is whose: a step with another's output would teach a falsehood."""
        asked = [] if "CommandExecution" in self._reported else scripts.commands_in(script.source)
        results = scripts.results_in(script.printed)
        calls = [
            script.call._replace(id=f"{script.call.id}:{at}", name=name, arguments=arguments)
            for at, (name, arguments) in enumerate(asked)
        ]
        if len(calls) == len(results):
            pairs = [(call, result) for call, result in zip(calls, results, strict=True) if _is_literal(call)]
            return [record for call, result in pairs for record in self._progress(call, result)]
        if len(calls) == 1 and not results and calls[0].arguments.get("cmd"):
            return answered(calls[0], "\n".join(script.printed), None)  # it printed the output alone
        return []


def _is_literal(call: Call) -> bool:
    return call.name == "write_stdin" or bool(call.arguments.get("cmd"))
