"""The vocabulary that every other module shares.

Records are named tuples because the hook imports this module, and `dataclasses` would add half to its start-up.
"""

from collections.abc import Mapping

from vlk.lean import Any, IntEnum, Literal, StrEnum
from vlk.tuples import NamedTuple

PROGRAMS = ("vlk-core", "vlk2")
SHARED_FILE = ".vlk/knowledge.toml"  # in a worktree. It is also the origin of what was trusted there
DEFAULT_SESSION = "default"
MACHINE = "(this machine)"  # the project of facts that hold in every project here, and are never shared
EVERY_PROJECT = ""  # the project of adopted entries, which had none

MAX_LOG_READ = 16 * 1024 * 1024
MAX_LOG_KEPT = 64 * 1024
MAX_MESSAGE = 32 * 1024 * 1024
MAX_NESTING = 64

ANCHOR_TAG = "[SYSTEM ANCHOR]"

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
IDLE_AFTER = 30 * MINUTE


class VlkError(Exception):
    """A fault that the user can mend. The message names the cause and the remedy."""


class StoreError(VlkError):
    """The database cannot be opened, read or written just now."""


class State(StrEnum):
    PRESENT = "PRESENT"
    PAST = "PAST"
    FUTURE = "FUTURE"
    PURGED = "PURGED"


class Role(StrEnum):
    """What an entry on the timeline is."""

    LOG = "log"  # a failure or a recorded state
    ANCHOR = "anchor"
    LESSON = "lesson"
    EPISODE = "episode"
    TRANSCRIPT = "transcript"


class Nature(StrEnum):
    """What sort of trouble a diagnostic is. It decides the advice and how long an anchor lasts."""

    SETUP = "setup"  # a missing command, module, package, file or permission
    BUILD = "build"  # compilers, type checkers, linters
    CRASH = "crash"
    TEST = "test"
    TRANSIENT = "transient"  # 401, 429, 5xx, timeouts, refused connections
    EDIT = "edit"
    OTHER = "other"


class Stage(IntEnum):
    """How far a run got. A run that failed at an earlier stage proves nothing about a later one."""

    START = 0
    PARSE = 1
    BUILD = 2
    RUN = 3
    TEST = 4


class Scope(NamedTuple):
    """Whose memory a call reads and writes."""

    project: str
    session: str = DEFAULT_SESSION
    worktree: str = ""
    host: str = ""  # empty unless the session is a host's own
    agent: str = ""  # a subagent, which counts its own repeats


class Edit(NamedTuple):
    """A change to one file. `diff` has a line for each removed (`-`) and added (`+`) line."""

    path: str
    diff: str = ""


Tool = Literal["shell", "edit", "read", "other"]
Refusal = Literal["", "person", "policy"]  # by a person or a permission rule, or by a policy hook


class Step(NamedTuple):
    """One tool call of an agent."""

    command: str
    output: str
    exit_code: int | None = None
    tool: Tool = "shell"
    folder: str = ""  # where it ran
    edits: tuple[Edit, ...] = ()  # the files that an edit tool changed, or tried to
    unfinished: bool = False  # interrupted or moved to the background
    call_id: str = ""  # the host's id, so that a step seen twice counts once
    batch: str = ""  # shared by the calls of one model response; empty if unknown
    refusal: Refusal = ""  # why it never ran. The output is then the reason that was given
    timed_out: bool = False  # the host stopped it, or moved it to the background, at its time limit
    seconds: float = 0.0  # how long it ran, if the host says


class Diagnostic(NamedTuple):
    """One thing that went wrong. Its kind and subject are its identity."""

    kind: str  # "rust:E0277", "python:KeyError"
    subject: str  # the key, symbol, type, test or service; may be empty
    line: str  # the line to quote
    rule: str  # the rule that found it
    nature: Nature = Nature.OTHER
    stage: Stage = Stage.RUN
    test: str = ""  # a failing test's own name, without its file or class
    path: str = ""  # the file that the output blames
    detail: str = ""  # which of a test's assertions failed, if the output shows it; no part of its identity
    home: str = ""  # the file, package or class that holds a test, if the output shows it


class Failure(NamedTuple):
    """The distinct diagnostics of a failed step, the most telling first."""

    fingerprint: str
    diagnostics: tuple[Diagnostic, ...]
    total: int  # errors or failing tests by the tool's own count, repeats included

    @property
    def kind(self) -> str:
        return self.diagnostics[0].kind


class Reading(NamedTuple):
    """What a step's output and exit code show."""

    failure: Failure | None
    complete: bool  # the run reached its end in plain view, so a diagnostic that is absent is gone
    passing: bool = False  # some tests passed
    benign: bool = False  # no failure, and the output plainly reports success or waiting
    rule: str = ""  # why this is or is not a failure


class Action(NamedTuple):
    """What a step set out to do, judged from its command."""

    check: str  # the command and its folder, less wrappers, pipes, redirections and verbosity flags
    edits: tuple[Edit, ...] = ()  # files written, by an edit tool or from the shell
    acts: bool = False  # it runs something that may do more than look or edit
    waits: bool = False  # it sleeps or watches
    parts: tuple[str, ...] = ()  # the checks that it is made of, if several


class Entry(NamedTuple):
    """A row of the timeline, with its content."""

    id: int
    project: str
    session_id: str
    sequence_order: int
    role: Role
    temporal_state: State
    raw_log: str
    file_context: str | None
    learning_summary: str | None
    constraint_type: str | None
    fingerprint: str | None
    created_at: str
    pinned: bool


class Episode(NamedTuple):
    """An observation as it was given. Its id is a hash of all these fields."""

    text: str
    source: str
    revision: str
    outcome: str = "pending"
    cues: tuple[str, ...] = ()
    proposition: str | None = None
    polarity: str | None = None
    supersedes: str | None = None
    metadata: dict[str, object] | None = None


class Change(NamedTuple):
    """Something done between two runs: an edit (`path` and its diff), or a command (no `path`)."""

    path: str
    text: str


FactType = Literal["pattern", "fix", "correction", "recipe", "known_failure"]
Author = Literal["", "agent", "person"]


class Fact(NamedTuple):
    """A belief distilled from what agents did."""

    id: int
    project: str
    type: FactType
    diagnostic: str  # the key under which it is looked up
    kind: str
    subject: str
    line: str
    statement: str
    changes: tuple[Change, ...]
    holds: bool  # false in a revision that later evidence forced
    status: Literal["live", "superseded", "retired", "revoked", "forgotten"]
    revision: int
    supersedes: int | None
    evidence_count: int
    origin: str  # empty when learned on this machine
    created_at: float
    rule: Mapping[str, Any] = {}  # what only its type has
    author: Author = ""  # who worded the statement, if not Vlk

    @property
    def is_overruled(self) -> bool:
        return bool(self.author) or self.status == "revoked"
