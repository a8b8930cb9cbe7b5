"""`vlk-core hook HOST`: one event in on stdin, and perhaps one reply out.

It exits 0 whatever happens, since another status can deny the user's tool call. Errors go to a file for `doctor`.
"""

import _thread
import json
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING

from vlk import settings as configuration
from vlk.hook.payload import WAS_CUT, read_payload
from vlk.hosts.events import Event
from vlk.hosts.records import Json, Record, steps_in, table
from vlk.hosts.registry import NAMES, host_named
from vlk.model import Scope, StoreError, VlkError
from vlk.settings import MEMORY, Location, Settings

if TYPE_CHECKING:
    from vlk.capture.delivery import Delivery

# Seconds from the start. The last leaves room within 2 s for the interpreter to start on a busy machine.
_READING_TIME = 0.6
_LOCK_TIME = 0.8
_WHOLE_TIME = 1.5
_SHORT_LOCK_TIME = 0.2  # once events are in the spool, a database that stays locked must not slow every call
_ENDS = 32 * 1024


def main(argv: list[str]) -> None:
    hook = Hook(argv)
    _thread.start_new_thread(hook.watch, ())
    try:
        hook.run()
    except BaseException as error:
        hook.finish(error)
    hook.finish()


class Hook:
    """One run. It remembers enough that the event is kept, and the host answered, wherever the run stops."""

    def __init__(self, argv: list[str]) -> None:
        self.started = time.monotonic()
        self.flags, self.words = _arguments(argv)
        self.host = self.words[0] if self.words else ""
        self.location: Location | None = None
        self.unwritten: Delivery | None = None
        self.reply: Json | None = None
        self.probing = False
        self.finishing = _thread.allocate_lock()

    def run(self) -> None:
        if (payload := read_payload(0)) is None:
            return
        self.probing = payload.get("vlk_probe") is True
        if self.host not in NAMES or self.words[1:]:
            raise VlkError(f"Write `vlk-core hook HOST [--database URL]`, where HOST is one of {', '.join(NAMES)}.")
        if self.probing:
            self.probe()
            return
        adapter = host_named(self.host).events
        if (event := adapter.read(payload)) is None:
            return
        if not event.session.strip():
            raise VlkError("The host's event names no session. Check that its version is supported.")
        settings = configuration.load(self.flags)
        from vlk.projects.scope import Off, scope_of

        try:
            scope = scope_of(settings, event.folder, event.session, self.host, event.agent, event.home)
        except Off:
            return
        if event.own_call and not payload[WAS_CUT]:  # handing back part of the input would lose the rest
            added = {"session": scope.session, "folder": scope.worktree, "host": scope.host, "agent": scope.agent}
            arguments = table(payload.get("tool_input")) | {f"_vlk_{name}": value for name, value in added.items()}
            self.reply = adapter.rewrite(payload, arguments)
        self.capture(event, scope, settings, lambda text: adapter.reply(payload, text))

    def capture(self, event: Event, scope: Scope, settings: Settings, reply: Callable[[str], Json]) -> None:
        from vlk.capture import spool
        from vlk.capture.receive import receive
        from vlk.db.engine import plain_engine
        from vlk.db.locate import locate
        from vlk.db.plain import run_now

        self.location, _ = locate(settings, quiet=True)
        if any(record.step and len(record.step.output) > 8 * _ENDS for record in event.records):
            # What is spooled if reading all of the output takes too long.
            self.unwritten = _delivery(event._replace(records=[*map(_ends_of, event.records)]), scope, settings)
        self.unwritten = delivery = _delivery(event, scope, settings)
        patience = _SHORT_LOCK_TIME if spool.waiting(self.location.path) else _LOCK_TIME
        with plain_engine(self.location, settings, patience) as engine:
            text = run_now(receive(engine, delivery, event.speaks, self.started + _READING_TIME))
            self.unwritten, self.reply = None, reply(text) if text else self.reply

    def probe(self) -> None:
        from vlk.capture.sessions import probe
        from vlk.db.engine import plain_engine
        from vlk.db.locate import locate
        from vlk.db.plain import run_now

        settings = configuration.load(self.flags)
        location, _ = locate(settings, quiet=True)
        with plain_engine(location, settings, _LOCK_TIME) as engine:
            run_now(probe(engine))
        self.reply = {"vlk_probe": "ok", "database": location.path}

    def watch(self) -> None:
        time.sleep(_WHOLE_TIME)
        self.finish(StoreError(f"The hook gave up after {_WHOLE_TIME} s: its input or the database was too slow."))

    def finish(self, error: BaseException | None = None) -> None:
        """Answer the host and leave, skipping the interpreter's clean-up. The first thread to come does it."""
        self.finishing.acquire()
        try:
            if error and self.probing:
                self.reply = {"vlk_probe": _describe(error)}
            if self.reply:
                with suppress(OSError):
                    print(json.dumps(self.reply), file=sys.stdout, flush=True)
            if error and not self.probing:
                self.keep(error)
        finally:
            os._exit(0)

    def keep(self, error: BaseException) -> None:
        """Log the error, and spool the event if the store was at fault."""
        from vlk.capture.faults import log_fault
        from vlk.db.locate import is_foreign, locate

        if self.location is None:
            try:
                settings = configuration.load(self.flags)
            except VlkError:
                settings = Settings(configuration.candidates_of(self.flags, os.environ, {}, ""))
            self.location, _ = locate(settings, quiet=True)
        path, mode = self.location
        if path == MEMORY or mode == "ro" or is_foreign(path):
            return
        try:
            if self.unwritten and isinstance(error, StoreError):
                from vlk.capture import spool

                spool.put(path, self.unwritten)
        finally:
            log_fault(path, self.host, _describe(error))


def _arguments(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """The database flags, and the other words."""
    flags, words, rest = {}, [], iter(argv)
    for word in rest:
        name, equals, value = word.partition("=")
        if name in ("--database", "--state-dir"):
            flags[name[2:].replace("-", "_")] = value if equals else next(rest, "")
        else:
            words.append(word)
    return flags, words


def _delivery(event: Event, scope: Scope, settings: Settings) -> "Delivery":
    from vlk.capture.delivery import Delivery, Source
    from vlk.capture.observe import observe
    from vlk.text.quote import encodable

    # Without an id of the host's, a step gets its own, so that it counts once even if it is also spooled.
    steps = [step._replace(call_id=step.call_id or os.urandom(8).hex()) for step in steps_in(event.records)]
    delivery = Delivery(event.kind, scope, time.time(), tuple(observe(step, scope, settings) for step in steps))
    if event.transcript and encodable(event.transcript) == event.transcript:  # else the path cannot be stored
        size = os.path.getsize(event.transcript) if os.path.isfile(event.transcript) else 0
        source = Source(event.transcript, size, encodable(event.folder), settings.capture_transcripts)
        return delivery._replace(source=source)
    if settings.capture_transcripts and host_named(scope.host).sends_chat:
        from vlk.capture.storable import episode_of

        return delivery._replace(episodes=tuple(episode_of(record, scope) for record in event.records))
    return delivery


def _ends_of(record: Record) -> Record:
    """The record with the first and last lines of a long output. Whole lines, so that no secret is cut in two."""
    if record.step is None or len(output := record.step.output) <= 2 * _ENDS:
        return record
    head, tail = output[:_ENDS].rpartition("\n")[0], output[-_ENDS:].partition("\n")[2]
    return record._replace(step=record.step._replace(output=f"{head}\n[... output clipped ...]\n{tail}"))


def _describe(error: BaseException) -> str:
    """An unforeseen error is named by its type and place alone, since its message may quote the user's text."""
    if isinstance(error, VlkError):
        return str(error)
    place, trace = "", error.__traceback__
    while trace:
        place, trace = f"{trace.tb_frame.f_globals.get('__name__')}, line {trace.tb_lineno}", trace.tb_next
    cause = f": {error.strerror}" if isinstance(error, OSError) else ""
    return f"{type(error).__name__} in {place}{cause}. If it keeps happening, please report it."
