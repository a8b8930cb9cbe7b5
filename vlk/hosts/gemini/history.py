"""Gemini CLI's past chats: JSON Lines, or in older versions one JSON document."""

import hashlib
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from vlk.hosts.gemini.transcript import parse
from vlk.hosts.past import Heading, PastStep, first_of, once, past_steps
from vlk.hosts.records import Json, seconds
from vlk.model import Step

STORES = ()


def files(home: Path) -> Iterator[Path]:
    yield from home.glob("tmp/*/chats/**/*.jsonl")
    yield from home.glob("tmp/*/chats/**/*.json")


def recognises(line: Json) -> bool:
    return "projectHash" in line or "$set" in line or line.get("type") == "gemini"


def heading(path: Path, opening: Sequence[Json], folders: Collection[str]) -> Heading:
    def first(name: str) -> str:
        return first_of(line.get(name) for line in opening)

    session, agent = first("sessionId") or path.stem, ""
    if path.parent.parent.name == "chats":  # a subagent's file is in a folder named after its session
        session, agent = path.parent.name, session
    folder = _folder(path, first("projectHash"), folders)
    return Heading(session, agent, folder, started=seconds(first("startTime") or first("timestamp")))


def steps(lines: Iterable[Json]) -> Iterator[PastStep]:
    for past in once(past for line in lines for past in past_steps(parse(line, {}))):
        yield past._replace(step=past.step._replace(output=_unframed(past.step)))


def _unframed(step: Step) -> str:
    """Older versions repeat the command above its output, and name no error below it."""
    if not step.output.startswith(f"Command: {step.command}\nDirectory: "):
        return step.output
    return step.output.partition("\nOutput: ")[2].removesuffix("\nError: (none)")


def _folder(path: Path, project_hash: str, folders: Collection[str]) -> str:
    """A project's folder is noted beside its chats. Older versions keep only its hash."""
    beside = [parent.parent for parent in path.parents[:2] if parent.name == "chats"]
    for project in beside:
        with suppress(OSError):
            return os.fsdecode((project / ".project_root").read_bytes()).strip()
    hashes = {project_hash, *(project.name for project in beside)}
    return first_of(folder for folder in folders if hashlib.sha256(os.fsencode(folder)).hexdigest() in hashes)
