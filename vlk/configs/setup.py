"""What every host's set-up has in common, above all its table of MCP servers."""

import os
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands
from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.model import VlkError
from vlk.tuples import NamedTuple

NAME = "vlk"
DATABASE_VARIABLES = ("VLK_DATABASE_URL", "DATABASE_URL")


class Server(NamedTuple):
    """One of Vlk's entries in a host's table of servers."""

    file: Path
    name: str
    entry: dict[str, Any]
    words: list[str]
    environment: dict[str, str]


class HookEntry(NamedTuple):
    words: list[str]
    start: list[str]  # what the host runs: the words, or a shell that is given them


class Setup(ABC):
    """One host's set-up for this user, or for one project."""

    name: ClassVar[str]  # in Vlk's commands, and the host's own program
    title: ClassVar[str]
    SERVERS: ClassVar[str]
    ENVIRONMENT: ClassVar[str] = "env"
    SERVER_DEFAULTS: ClassVar[dict[str, Any]] = {}
    INHERITS_ENVIRONMENT: ClassVar[bool] = True
    HAS_PROJECTS: ClassVar[bool] = True

    def __init__(self, project: Path | None = None) -> None:
        self.project = project

    @property
    @abstractmethod
    def home(self) -> Path:
        """The host's own folder for this user."""

    @abstractmethod
    def server_files(self) -> list[Path]:
        """The files that may list servers. A new entry goes into the first."""

    @abstractmethod
    def add_hooks(self, draft: SetupDraft, launch: Launch) -> None: ...

    @abstractmethod
    def remove_hooks(self, draft: SetupDraft) -> None: ...

    @abstractmethod
    def hooks(self, draft: SetupDraft) -> list[HookEntry]: ...

    @abstractmethod
    def faults(self, draft: SetupDraft) -> Iterator[str]:
        """What would keep the host from running Vlk as it is set up, each with its remedy."""

    def notes(self, draft: SetupDraft) -> Iterator[str]:
        """What the user should know or do after installing."""
        return iter(())

    @property
    def install_command(self) -> str:
        return f"vlk-core install {self.name}" + " --project" * bool(self.project)

    def is_present(self) -> bool:
        return self.home.is_dir() or bool(shutil.which(self.name))

    def install(self, draft: SetupDraft, launch: Launch) -> None:
        self.add_server(draft, launch)
        self.add_hooks(draft, launch)

    def uninstall(self, draft: SetupDraft) -> None:
        self.remove_hooks(draft)
        for server in self.servers(draft):
            draft.document(server.file).remove((self.SERVERS, server.name))

    def servers(self, draft: SetupDraft) -> list[Server]:
        """Vlk's entries under any name, the one called `vlk` first."""
        found = []
        for file in self.server_files():
            document = draft.document(file)
            for name, entry in document.table(self.SERVERS).items():
                words = words_of(entry)
                if commands.vlk_arguments(words) is not None or (words and name in commands.PROGRAMS):
                    variables = document.table(self.SERVERS, name, self.ENVIRONMENT)
                    found.append(Server(file, name, entry, words, {str(k): str(v) for k, v in variables.items()}))
        return sorted(found, key=lambda server: server.name != NAME)

    def add_server(self, draft: SetupDraft, launch: Launch) -> None:
        """Write the entry. One that is taken over keeps the user's other keys, flags and variables."""
        servers = self.servers(draft)
        file, entry, words = self.server_files()[0], {}, launch.server()
        if servers:
            file, entry = servers[0].file, dict(servers[0].entry)
            words += commands.flags(commands.vlk_arguments(servers[0].words) or ())[1]
            variables = entry.pop(self.ENVIRONMENT, None) or {}
            if kept := {name: value for name, value in variables.items() if name not in DATABASE_VARIABLES}:
                entry[self.ENVIRONMENT] = kept
        document = draft.document(file)
        if document.get(self.SERVERS, NAME) and (file, NAME) not in [(old.file, old.name) for old in servers]:
            raise VlkError(f"{file} has a server called {NAME} that does not run vlk-core. Rename or remove it.")
        entry |= self.command_keys(words)
        document.put((self.SERVERS, NAME), {**entry, **self.SERVER_DEFAULTS, **entry})
        for old in servers:
            if (old.file, old.name) != (file, NAME):
                draft.document(old.file).remove((self.SERVERS, old.name))

    def command_keys(self, words: list[str]) -> dict[str, Any]:
        return {"command": words[0], "args": words[1:]}


def words_of(entry: Any) -> list[str]:
    """The command of a server's or hook's entry, in any host's shape."""
    if not isinstance(entry, dict):
        return []
    parts = [part if isinstance(part, list) else [part] for key in ("command", "args") if (part := entry.get(key))]
    return [str(word) for part in parts for word in part]


def folder_from(variable: str, default: Path) -> Path:
    value = os.environ.get(variable, "").strip()
    return Path(os.path.abspath(os.path.expanduser(value))) if value else default
