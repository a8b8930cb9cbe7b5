"""The calls of one model response.

The batch event has only the text that the model is shown. Where that leaves a doubt, the transcript settles it.
"""

import os
import time

from vlk.commands.pipelines import join_path, pipelines_of
from vlk.commands.programs import MOVES
from vlk.hosts.calls import tool_of
from vlk.hosts.claude import results
from vlk.hosts.events import Event, call_in, lines_naming, part_of
from vlk.hosts.records import Call, Json, Record, integer, string, table, tables, text_of
from vlk.model import Step

FIRST_WITH_BATCHES = (2, 1, 118)

_FLUSH_TIME = 0.12  # the host writes its transcript every tenth of a second
_TAIL = 256 * 1024


def records_of(event: Event, calls: list[Json]) -> list[Record]:
    """In the order that the model gave the calls."""
    deadline, folder = time.monotonic() + _FLUSH_TIME, event.folder
    found: list[Record] = []
    for fields in reversed(calls):
        call, text = call_in(fields, folder), text_of(fields.get("tool_response"))
        records = results.as_shown(call, text)
        if _is_doubtful(call, text):
            line, block = _written(event.transcript, call, "tool_result", deadline)
            records = results.in_transcript(call, line, block) if block else records
        folder, records = started_in(event, call, records)
        found[:0] = records
    return found


def batch_without_event(event: Event, call: Call) -> str:
    """The response that a call belongs to, if the transcript shows a version that sends no event for a batch."""
    line, _ = _written(event.transcript, call, "tool_use", 0)
    version = tuple(integer(part) or 0 for part in string(line.get("version")).split("."))
    return string(table(line.get("message")).get("id")) if (0,) < version < FIRST_WITH_BATCHES else ""


def started_in(event: Event, call: Call, records: list[Record]) -> tuple[str, list[Record]]:
    """The folder in which a call began, and its records with that folder.

    An event names the shell's folder after the call, and a command that passes keeps its `cd`. A subagent's does not.
    """
    match records:
        case [Record(step=Step(tool="shell", exit_code=0) as step) as record] if not event.agent:
            folder = _before(event.transcript, call, _move_of(step.command))
            return folder, [record._replace(step=step._replace(folder=folder))]
    return call.folder, records


def _move_of(command: str) -> str:
    """Where a command leaves the shell, from where it began."""
    if not (pipelines := pipelines_of(command)):
        return ""
    last = pipelines[-1][-1]
    return join_path(last.folder, last.words[-1]) if last.name in MOVES else last.folder


def _before(transcript: str, call: Call, move: str) -> str:
    if not move:
        return call.folder
    step_down = os.sep + os.path.normpath(move)
    if call.folder.endswith(step_down) and not os.path.isdir(call.folder + step_down):
        return call.folder.removesuffix(step_down)
    line, _ = _written(transcript, call, "tool_use", 0)
    return string(line.get("cwd")) or call.folder


def _is_doubtful(call: Call, text: str) -> bool:
    """A file that was overwritten has no diff here, and a denial may be one line in any words."""
    if call.name == "Write":
        return not text.startswith("File created") and len(string(call.arguments.get("content"))) < _TAIL
    if tool_of(call.name) == "edit":
        return not text.startswith(("The file ", "<"))
    return tool_of(call.name) == "shell" and "\n" not in text and not text.startswith(("(", "<", "Exit code "))


def _written(transcript: str, call: Call, kind: str, deadline: float) -> tuple[Json, Json]:
    """The transcript's line and block of this kind for a call, if they come before the monotonic `deadline`."""
    size = _TAIL + 8 * len(string(call.arguments.get("content")))  # a result holds a written file several times
    while tail := part_of(transcript, -size):
        for line in lines_naming(tail, call.id):
            for block in tables(table(line.get("message")).get("content")):
                if block.get("type") == kind and call.id in (block.get("id"), block.get("tool_use_id")):
                    return line, block
        if time.monotonic() > deadline:
            break
        time.sleep(0.015)
    return {}, {}
