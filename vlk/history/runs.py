"""A finished transcript as runs of steps, whichever host wrote it."""

from collections.abc import Iterable

from vlk.hosts.calls import rooted
from vlk.hosts.claude import transcript as claude
from vlk.hosts.codex import transcript as codex
from vlk.hosts.gemini import transcript as gemini
from vlk.hosts.hermes import transcript as hermes
from vlk.hosts.opencode import transcript as opencode
from vlk.hosts.records import Call, Json, Parser, Record, string, table
from vlk.model import Step
from vlk.tuples import NamedTuple

PARSERS: dict[str, Parser] = {
    "claude": claude.parse,
    "codex": codex.parse,
    "gemini": gemini.parse,
    "hermes": hermes.parse,
    "opencode": opencode.parse,
}


class Run(NamedTuple):
    id: object
    steps: list[Step]
    times: list[float] | None = None  # of each step, so that an idle spell resets the counts as it does live


def host_of(line: Json) -> str:
    """The host that writes such lines, or empty."""
    if "steps" in line:
        return ""
    if "projectHash" in line or "$set" in line or line.get("type") == "gemini":
        return "gemini"
    if "type" in line and "payload" in line:
        return "codex"
    if "type" in line and line.keys() & {"sessionId", "uuid", "leafUuid", "message"}:
        return "claude"
    if {"message_id", "session_id", "data"} <= line.keys():
        return "opencode"
    return "hermes" if {"session_id", "role"} <= line.keys() else ""


def folder_in(line: Json) -> str:
    return string(line.get("cwd") or table(line.get("payload")).get("cwd"))


def runs_of(host: str, lines: Iterable[Json], name: str) -> list[Run]:
    """A run for each session in the lines. A file that holds one session alone is called `name`."""
    calls: dict[str, dict[str, Call]] = {}
    found: dict[str, dict[str, Record]] = {}
    folder = ""
    for line in lines:
        session = string(line.get("session_id")) if host in ("hermes", "opencode") else name
        folder = folder_in(line) or folder
        records = found.setdefault(session, {})
        for record in PARSERS[host](line, calls.setdefault(session, {})) or ():
            if record.step and record.ran:
                records.setdefault(record.id, record._replace(step=rooted(record.step, folder)))
    return [_run(session, list(records.values())) for session, records in found.items()]


def _run(name: str, records: list[Record]) -> Run:
    times: list[float] = []
    for record in records:
        times.append(max([record.at, *times[-1:]]))
    return Run(name, [record.step for record in records if record.step], times)
