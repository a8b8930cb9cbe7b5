"""`vlk-core hook HOST`: one event in on stdin, and perhaps one reply out.

It exits 0 whatever happens, since another status can deny the user's tool call. Errors go to a file for `doctor`.
"""

import _thread
import json
import os
import sys
import time
from contextlib import suppress

from vlk import settings as configuration
from vlk.hook.payload import read_payload
from vlk.hosts.events import Event
from vlk.hosts.records import Json, table
from vlk.hosts.registry import NAMES, host_named
from vlk.lean import TYPE_CHECKING
from vlk.model import Scope, StoreError, VlkError
from vlk.settings import MEMORY, Location, Settings

if TYPE_CHECKING:
    from vlk.capture.delivery import Delivery
    from vlk.capture.spool import Place

# Seconds from the start. The last leaves room within 2 s for the interpreter to start on a busy machine.
_READING_TIME = 0.6
_LOCK_TIME = 0.8
_WHOLE_TIME = 1.5
_SHORT_LOCK_TIME = 0.2  # once events are in the spool, a database that stays locked must not slow every call

_TICK = 0.05
_IDLE_TICKS = 10  # without any work, after which a run is taken to be blocked and not short of CPU
_MOST_CPU = 1.0
_MOST_TIME = 20
_SHORT_END = 32 * 1024
_MAX_REWRITTEN = 4 * 1024 * 1024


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
        self.at, self.started = time.time(), time.monotonic()
        self.flags, self.words = _arguments(argv)
        self.host = self.words[0] if self.words else ""
        self.location: Location | None = None
        self.place: Place | None = None
        self.unwritten: Delivery | None = None
        self.observed = False
        self.reply: Json | None = None
        self.probing = False
        self.finishing = _thread.allocate_lock()

    def run(self) -> None:
        if (payload := read_payload(0)) is not None:
            self.answer(payload)

    def answer(self, payload: Json) -> None:
        self.probing = payload.get("vlk_probe") is True
        if self.host not in NAMES or self.words[1:] or not host_named(self.host).has_hooks:
            raise VlkError(f"Write `vlk-core hook HOST [--database URL]`, where HOST is one of {', '.join(NAMES)}.")
        if self.probing:
            self.probe()
            return
        host = host_named(self.host).events
        if (event := host.read(payload)) is None:
            return
        if not event.session.strip():
            raise VlkError("The host's event names no session. Check that its version is supported.")
        settings = configuration.load(self.flags)
        if event.kind == "before" and not settings.guard:
            return
        from vlk.projects.scope import Off, scope_of

        try:
            scope = scope_of(settings, event.folder, event.session, self.host, event.agent, event.home)
        except Off:
            return
        if event.kind == "before":
            if reason := self.guard(event, scope, settings):
                self.reply = host.deny(payload, reason)
            return
        if event.own_call and (arguments := _with_scope(table(payload.get("tool_input")), scope)):
            self.reply = host.rewrite(payload, arguments)
        if text := self.capture(event, scope, settings):
            self.reply = host.reply(payload, text)

    def capture(self, event: Event, scope: Scope, settings: Settings) -> str:
        from vlk.capture import spool
        from vlk.capture.delivery import delivery_of
        from vlk.capture.receive import receive
        from vlk.db.engine import plain_engine
        from vlk.db.locate import locate
        from vlk.db.plain import run_now

        self.location, _ = locate(settings, quiet=True)
        self.place = spool.Place(self.location.path, scope, self.at)
        if any(record.step for record in event.records):
            self.place.hold()
        if any(record.step and len(record.step.output) > 8 * _SHORT_END for record in event.records):
            # What is spooled if reading all of the output takes too long.
            self.unwritten = delivery_of(event, scope, settings, self.at, _SHORT_END)
        self.unwritten = delivery = delivery_of(event, scope, settings, self.at)
        self.observed = True
        patience = _SHORT_LOCK_TIME if spool.waiting(self.location.path) else _LOCK_TIME
        with plain_engine(self.location, settings, patience) as engine:
            text = run_now(receive(engine, delivery, event.speaks, self.started + _READING_TIME, self.place))
            self.unwritten = None
            self.place.give_up()
            return text

    def guard(self, event: Event, scope: Scope, settings: Settings) -> str:
        """If anything goes wrong, the call goes through."""
        from vlk.advice.guard import denial
        from vlk.db.engine import plain_engine
        from vlk.db.locate import locate
        from vlk.db.plain import run_now

        self.location, _ = locate(settings, quiet=True)
        step = next((record.step for record in event.records if record.step), None)
        with plain_engine(self.location, settings, _SHORT_LOCK_TIME) as engine:
            return run_now(denial(engine, scope, step)) if step else ""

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
        """End the run at its deadline. One that was kept from the CPU may first observe its steps, or they are lost."""
        time.sleep(_WHOLE_TIME - _IDLE_TICKS * _TICK)
        idle, work = 0, _work()
        while time.monotonic() < self.started + _WHOLE_TIME or self.is_starved(idle):
            time.sleep(_TICK)
            before, work = work, _work()
            is_busy = work - before > _TICK / 500 or _waits_its_turn()
            idle = 0 if is_busy else idle + 1
        self.finish(StoreError(f"The hook gave up after {_WHOLE_TIME} s: its input or the database was too slow."))

    def is_starved(self, idle_ticks: int) -> bool:
        if self.observed or idle_ticks >= _IDLE_TICKS:
            return False
        return time.process_time() < _MOST_CPU and time.monotonic() < self.started + _MOST_TIME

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
        if path == MEMORY or mode == "ro":
            return
        # A spool shows that the file is Vlk's. To look into it would drop the locks that the other thread may hold.
        if not os.path.isdir(path + ".spool") and is_foreign(path):
            return
        try:
            if self.place and self.unwritten and isinstance(error, StoreError):
                self.place.fill(self.unwritten)
        finally:
            log_fault(path, self.host, _describe(error))


def _arguments(argv: list[str]) -> tuple[dict[str, str], list[str]]:
    """The flags, and the other words."""
    flags, words, rest = {}, [], iter(argv)
    for word in rest:
        name, equals, value = word.partition("=")
        if name in ("--database", "--state-dir"):
            flags[name[2:].replace("-", "_")] = value if equals else next(rest, "")
        elif word == "--guard":
            flags["guard"] = "1"
        else:
            words.append(word)
    return flags, words


def _with_scope(arguments: Json, scope: Scope) -> Json | None:
    """The arguments of one of Vlk's own tools, with who calls it. None if they are too large to hand back in time."""
    if len(json.dumps(arguments)) > _MAX_REWRITTEN:
        return None
    caller = {"session": scope.session, "folder": scope.worktree, "host": scope.host, "agent": scope.agent}
    return arguments | {f"_vlk_{name}": value for name, value in caller.items()}


def _work() -> float:
    """The CPU time of the process less that of the calling thread."""
    return time.process_time() - time.thread_time()


def _waits_its_turn() -> bool:
    """Whether the main thread waits for the CPU or the disk. Only Linux says."""
    with suppress(OSError), open("/proc/self/stat", "rb") as file:
        return file.read().rpartition(b") ")[2].startswith((b"R", b"D"))
    return False


def _describe(error: BaseException) -> str:
    """An unforeseen error is named by its type and place alone, since its message may quote the user's text."""
    if isinstance(error, VlkError):
        return str(error)
    place, trace = "", error.__traceback__
    while trace:
        place, trace = f"{trace.tb_frame.f_globals.get('__name__')}, line {trace.tb_lineno}", trace.tb_next
    cause = f": {error.strerror}" if isinstance(error, OSError) else ""
    return f"{type(error).__name__} in {place}{cause}. If it keeps happening, please report it."
