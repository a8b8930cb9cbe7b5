"""What Vlk asks of a host.

A host is a folder. Its `__init__.py` defines `HOST`, and each other part is a module that loads on first use, so a hook
pays for no set-up and no history.
"""

from vlk.lean import TYPE_CHECKING, Any, cast

if TYPE_CHECKING:
    from typing import Protocol

    from vlk.configs.setup import Setup
    from vlk.hosts.events import Event
    from vlk.hosts.past import History
    from vlk.hosts.records import Call, Json, Record

    class Events(Protocol):
        """`events.py`: the payloads that the hook is given, and the replies that the host accepts."""

        def read(self, payload: Json) -> Event | None:
            """None for an event that is of no use."""

        def reply(self, payload: Json, text: str) -> Json:
            """Give text to the model."""

        def deny(self, payload: Json, reason: str) -> Json:
            """Keep a call from running. Needed only if `read` ever gives a "before" event."""

        def rewrite(self, payload: Json, arguments: Json) -> Json:
            """Replace a call's arguments. Needed only if `read` ever sets `own_call`."""

    class TranscriptFormat(Protocol):
        """`transcript.py`: what the host writes down of a session."""

        def parse(self, line: Json, calls: dict[str, Call]) -> list[Record] | None:
            """One line's records, or None if it is of an unknown type. It updates the `calls` that await a result."""


def package_of(name: str) -> str:
    return f"vlk.hosts.{name.replace('-', '_')}"


class Host:
    name: str  # of its folder, and in Vlk's commands
    title: str
    instructions: tuple[str, ...] = ("AGENTS.md",)  # the files in a project that it gives to its model
    has_hooks = True  # if not, it has only `setup.py`
    sends_chat = False  # its events carry what was said, since it has no file that Vlk could follow
    counts_transcript = True  # false if its events name no call, so a transcript's steps cannot be told from theirs
    mcp_client = ""  # the name that it gives to a server, if `mcp_result` needs it
    mcp_session_key = ""  # where it names the session in a tool call's `_meta`
    mcp_session_variable = ""  # where it names the session in a server's environment, if a hook cannot tell the server

    @property
    def events(self) -> "Events":
        return cast("Events", self._part("events"))

    @property
    def transcript(self) -> "TranscriptFormat":
        return cast("TranscriptFormat", self._part("transcript"))

    @property
    def history(self) -> "History":
        return cast("History", self._part("history"))

    @property
    def setup(self) -> "type[Setup]":
        """`SETUP` in `setup.py`: how Vlk is written into the host's settings."""
        return cast("type[Setup]", self._part("setup").SETUP)

    def mcp_result(self, text: str) -> str:
        """A tool's result in a form that the host can take."""
        return text

    def _part(self, name: str) -> Any:
        return __import__(f"{package_of(self.name)}.{name}", fromlist=["*"])
