"""What every host's set-up has in common, above all its table of MCP servers."""

import os
import re
import shutil
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

from vlk.configs import commands, files
from vlk.configs.commands import Launch
from vlk.configs.files import SetupDraft
from vlk.configs.formats.document import look_up
from vlk.model import PROGRAMS, VlkError
from vlk.tuples import NamedTuple

NAME = "vlk"
DATABASE_VARIABLES = ("VLK_DATABASE_URL", "DATABASE_URL")

_NEW_SERVER = ["--tools", "core"]  # one that is there already keeps the tools that its agents know


class Server(NamedTuple):
    """One of Vlk's entries in a host's table of servers."""

    file: Path
    name: str
    entry: dict[str, Any]
    words: list[str]
    environment: dict[str, str]

    @property
    def was_installed(self) -> bool:
        """Whether `install` wrote it, here or on another machine."""
        arguments = commands.vlk_arguments(self.words) or []
        has_its_form = arguments[:2] == ["serve", "--database"] and arguments[3:4] == ["--allow-ingest"]
        return self.name == NAME and (has_its_form or bool(files.receipt_for(self.file)))


class HookEntry(NamedTuple):
    words: list[str]
    start: list[str]  # what the host runs: the words, or a shell that is given them
    file: Path | None = None


class Setup(ABC):
    """One host's set-up for this user, or for one project."""

    name: ClassVar[str]  # in Vlk's commands, and the host's own program
    title: ClassVar[str]
    SERVERS: ClassVar[str]
    ENVIRONMENT: ClassVar[str] = "env"
    SERVER_DEFAULTS: ClassVar[dict[str, Any]] = {}
    INHERITS_ENVIRONMENT: ClassVar[bool] = True
    HAS_PROJECTS: ClassVar[bool] = True
    HOME_VARIABLE: ClassVar[str] = ""  # by which a user chooses another profile

    def __init__(self, project: Path | None = None, profile: Path | None = None) -> None:
        """`profile` is a home folder of the host's other than the one that it would use if it were started here."""
        self.project, self.profile = project, profile

    @property
    @abstractmethod
    def default_home(self) -> Path:
        """The host's own folder for this user."""

    @property
    def home(self) -> Path:
        return self.profile or self.default_home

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

    def strays(self, draft: SetupDraft) -> Iterator[str]:
        """The user's entries that run Vlk among other work, which Vlk leaves alone."""
        return iter(())

    def notes(self, draft: SetupDraft) -> Iterator[str]:
        """What the user should know or do after installing."""
        return iter(())

    def remarks(self, draft: SetupDraft) -> Iterator[str]:
        """What `doctor` should say that is no fault."""
        return iter(())

    @property
    def install_command(self) -> str:
        profile = ["--profile", str(self.profile)] if self.profile else []
        return commands.join(["vlk-core", "install", self.name, *profile]) + " --project" * bool(self.project)

    @property
    def label(self) -> str:
        place = self.project or self.profile
        return f"{self.title} in {place}" if place else self.title

    def is_present(self) -> bool:
        return self.home.is_dir() or bool(shutil.which(self.name))

    def install(self, draft: SetupDraft, launch: Launch) -> None:
        self.add_server(draft, launch)
        self.add_hooks(draft, launch)

    def uninstall(self, draft: SetupDraft) -> None:
        """Undo `install`, but for the servers."""
        self.remove_hooks(draft)

    def remove_servers(self, draft: SetupDraft, servers: list[Server]) -> list[str]:
        """Remove these, and put back the ones that were taken over. Returns their names."""
        for server in servers:
            draft.document(server.file).remove((self.SERVERS, server.name))
        returned = []
        for document in map(draft.document, self.server_files()):
            former = look_up(document.baseline, (self.SERVERS,))
            for name, entry in former.items() if isinstance(former, dict) else ():
                if _is_vlks(name, entry) and document.get(self.SERVERS, name) is None:
                    document.put((self.SERVERS, name), entry)
                    returned.append(name)
        return returned

    def servers(self, draft: SetupDraft) -> list[Server]:
        """Vlk's entries under any name, the one called `vlk` first."""
        found = []
        for file in self.server_files():
            document = draft.document(file)
            for name, entry in document.table(self.SERVERS).items():
                if _is_vlks(name, entry):
                    variables = document.table(self.SERVERS, name, self.ENVIRONMENT).items()
                    found.append(Server(file, name, entry, words_of(entry), {str(k): str(v) for k, v in variables}))
        return sorted(found, key=lambda server: server.name != NAME)

    def add_server(self, draft: SetupDraft, launch: Launch) -> None:
        """Write the entry. One that is taken over keeps the user's other keys, flags and variables."""
        servers = self.servers(draft)
        file, entry, options = self.server_files()[0], {}, _NEW_SERVER
        if servers:
            file, entry = servers[0].file, dict(servers[0].entry)
            options = commands.flags(commands.vlk_arguments(servers[0].words) or ())[1]
            variables = entry.pop(self.ENVIRONMENT, None) or {}
            if kept := {name: value for name, value in variables.items() if name not in DATABASE_VARIABLES}:
                entry[self.ENVIRONMENT] = kept
        document = draft.document(file)
        if document.get(self.SERVERS, NAME) and (file, NAME) not in [(old.file, old.name) for old in servers]:
            raise VlkError(f"{file} has a server called {NAME} that does not run vlk-core. Rename or remove it.")
        entry |= self.command_keys(fitted(launch, file, draft).server() + options)
        document.put((self.SERVERS, NAME), {**entry, **self.SERVER_DEFAULTS, **entry})
        for old in servers:
            if (old.file, old.name) != (file, NAME):
                draft.document(old.file).remove((self.SERVERS, old.name))

    def command_keys(self, words: list[str]) -> dict[str, Any]:
        return {"command": words[0], "args": words[1:]}


def _is_vlks(name: str, entry: Any) -> bool:
    words = words_of(entry)
    return commands.vlk_arguments(words) is not None or (bool(words) and name in PROGRAMS)


def fitted(launch: Launch, file: Path, draft: SetupDraft, in_shell: bool = False) -> Launch:
    """The launch as it is written in this file. Once it is portable there it stays so, on whichever machine."""
    was_portable = re.search(r"--database\W+~/", draft.read(file) or "")
    return launch.portable(in_shell) if was_portable or files.is_linked(file) else launch


def deciding(draft: SetupDraft, layers: list[Path], *keys: str) -> tuple[Path | None, Any]:
    """The first of a host's files that sets a value, and that value. The host passes over one that it cannot read."""
    for file in layers:
        with suppress(VlkError):
            if (value := draft.document(file).get(*keys)) is not None:
                return file, value
    return None, None


def project_folder() -> Path | None:
    """The repository's root, else the working folder. The home folder is no project, even under version control."""
    here, home = Path.cwd(), Path.home().resolve()
    roots = (folder for folder in (here, *here.parents) if folder != home and (folder / ".git").exists())
    return None if here == home else next(roots, here)


def working_folders() -> list[Path]:
    """Where a host that was started here would look for a project's settings."""
    root = project_folder()
    return list(dict.fromkeys((Path.cwd(), root))) if root else []


def words_of(entry: Any) -> list[str]:
    """The command of a server's or hook's entry, in any host's shape."""
    if not isinstance(entry, dict):
        return []
    parts = [part if isinstance(part, list) else [part] for key in ("command", "args") if (part := entry.get(key))]
    return [str(word) for part in parts for word in part]


def folder_from(variable: str, default: Path) -> Path:
    value = os.environ.get(variable, "").strip()
    return Path(os.path.abspath(os.path.expanduser(value))) if value else default
