"""Settings from flags, the environment and the config file, and what a database URL means."""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress

from vlk.lean import Any
from vlk.model import VlkError
from vlk.tuples import NamedTuple

MEMORY = ":memory:"


class Location(NamedTuple):
    """A SQLite file and how it may be opened: `ro`, `rw`, or `rwc` to create it."""

    path: str
    mode: str = "rwc"


class Candidate(NamedTuple):
    """A database that some source names. A flag's must be usable; any other may be passed over."""

    url: str
    source: str
    required: bool = False


class Settings(NamedTuple):
    candidates: tuple[Candidate, ...] = ()
    sources: Mapping[str, str] = {}
    allow_ingest: bool = False
    capture_transcripts: bool = True
    consolidation_interval: float = 30.0
    guard: bool = False
    http_token: str = ""
    log_level: str = "warning"
    loop_match: str = "subject"
    loop_threshold: int = 3
    max_db_mb: float = 500.0
    off: bool = False
    project: str = ""
    team_url: str = ""
    token_budget: int = 8000
    tools: str = "all"


def _switch(text: str) -> bool:
    return _one_of("1", "true", "yes", "on", "0", "false", "no", "off")(text) in ("1", "true", "yes", "on")


def _one_of(*words: str) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in words:
            raise ValueError("one of " + ", ".join(words))
        return text.lower()

    return parse


def _number(convert: Callable[[str], float], least: float) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if least <= (value := convert(text)) <= 1e9:
                return value
        except ValueError:
            pass
        raise ValueError(f"a {'whole ' * (convert is int)}number from {least:g} to a billion")

    return parse


PARSERS: dict[str, Callable[[str], Any]] = {
    "allow_ingest": _switch,
    "capture_transcripts": _switch,
    "consolidation_interval": _number(float, 0.01),
    "guard": _switch,
    "http_token": str,
    "log_level": _one_of("debug", "info", "warning", "error"),
    "loop_match": _one_of("subject", "kind"),
    "loop_threshold": _number(int, 2),
    "max_db_mb": _number(float, 0.5),
    "off": _switch,
    "project": str,
    "team_url": str,
    "token_budget": _number(int, 100),
    "tools": _one_of("all", "core", "none"),
}


def load(flags: Mapping[str, object] | None = None, environ: Mapping[str, str] = os.environ) -> Settings:
    """Gather every setting. `flags` has a setting's name, `database` or `state_dir` as keys; None means not given."""
    given = {name: value for name, value in (flags or {}).items() if value is not None}
    path = config_path(environ)
    config = _read_config(path)
    values, sources = {}, {}
    for name, parse in PARSERS.items():
        variable = "VLK_" + name.upper()
        offers = (
            (given.get(name), "--" + name.replace("_", "-")),
            (environ.get(variable, "").strip() or None, variable),
            (config.get(name), path),
        )
        value, sources[name] = next((offer for offer in offers if offer[0] is not None), (None, "default"))
        if value is not None:
            try:
                values[name] = parse(str(value).strip())
            except ValueError as wanted:
                raise VlkError(f"{name} is {value!r} in {sources[name]}. Set it to {wanted}.") from None
    return Settings(candidates_of(given, environ, config, path), sources, **values)


def candidates_of(
    flags: Mapping[str, object], environ: Mapping[str, str], config: Mapping[str, object], path: str
) -> tuple[Candidate, ...]:
    if "database" in flags:
        return (Candidate(str(flags["database"]), "--database", required=True),)
    if "state_dir" in flags:
        folder = os.path.abspath(os.path.expanduser(str(flags["state_dir"])))
        return (Candidate(os.path.join(folder, "vlk.db"), "--state-dir", required=True),)
    named = [(environ.get(name, "").strip(), name) for name in ("VLK_DATABASE_URL", "DATABASE_URL")]
    named += [(str(config.get("database", "")), path), (installed_database(environ), "install")]
    default = Candidate(default_database(environ), "default", required=True)
    return (*(Candidate(url, source) for url, source in named if url), default)


def installed_database(environ: Mapping[str, str] = os.environ) -> str:
    """The database that `install` gave the hosts. Empty if that is the default one, or there is none."""
    try:
        with open(install_note(environ), "rb") as file:
            return file.read().decode().rstrip("\r\n")
    except (OSError, UnicodeError):
        return ""


def install_note(environ: Mapping[str, str] = os.environ) -> str:
    # Not a line in the config file: once there is one, every hook pays for a TOML parser.
    return os.path.join(data_folder(environ), "hosts-database")


def default_database(environ: Mapping[str, str] = os.environ) -> str:
    return os.path.join(data_folder(environ), "vlk.db")


def _read_config(path: str) -> dict[str, object]:
    try:
        with open(path, "rb") as file:
            data = file.read()
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise VlkError(f"Cannot read {path}: {error.strerror}. Mend its permissions, or remove it.") from None
    import tomllib

    from vlk.text.decoding import decode

    try:
        table = tomllib.loads(decode(data, newline=None))
    except UnicodeDecodeError:
        raise VlkError(f"{path} is neither UTF-8 nor UTF-16 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise VlkError(f"{path} is not valid TOML: {error}. Mend that line; text needs quotes.") from None
    config = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_").removeprefix("vlk_").replace("database_url", "database")
        if name not in (*PARSERS, "database") or isinstance(value, dict | list):
            names = ", ".join(sorted((*PARSERS, "database")))
            raise VlkError(f"{path} has {key!r}, which is no setting. Write `name = value` lines for: {names}.")
        config[name] = value
    return config


def config_path(environ: Mapping[str, str] = os.environ) -> str:
    return os.path.join(_user_folder(environ, "XDG_CONFIG_HOME", ".config", "APPDATA"), "vlk", "config.toml")


def data_folder(environ: Mapping[str, str] = os.environ) -> str:
    return os.path.join(_user_folder(environ, "XDG_DATA_HOME", ".local/share", "LOCALAPPDATA"), "vlk")


def _user_folder(environ: Mapping[str, str], variable: str, unix: str, windows: str) -> str:
    # The hook needs these folders, and importing `platformdirs` would cost it more than its own work does.
    if os.path.isabs(environ.get(variable, "")):
        return environ[variable]
    home = environ.get("HOME") or os.path.expanduser("~")
    if os.name == "nt":
        return environ.get(windows) or os.path.join(home, "AppData", "Local")
    return os.path.join(home, "Library/Application Support" if sys.platform == "darwin" else unix)


def parse_url(url: str) -> Location:
    """Read a SQLite URL as sqlx does, or a bare path. Raises VlkError for anything else."""
    scheme, colon, rest = url.partition(":")
    if url == MEMORY:
        return Location(MEMORY)
    if scheme.lower() != "sqlite":
        is_drive_or_folder = len(scheme) < 2 or set(scheme) & set("/\\~.")
        has_scheme = "://" in url or (colon and not is_drive_or_folder)
        if has_scheme or _is_dsn(url):
            named = f"a {scheme}: URL" if colon and scheme.replace("+", "").isalnum() else "a connection string"
            raise VlkError(f"It is {named}, and Vlk keeps its memory in SQLite. Give a path, or sqlite:PATH.")
        return _location(url, "rwc")
    path, _, query = rest.removeprefix("//").partition("?")
    mode = dict(pair.partition("=")[::2] for pair in query.split("&")).get("mode", "rwc")
    if "%" in path:
        from urllib.parse import unquote

        path = unquote(path)
    if path == MEMORY or mode == "memory":
        return Location(MEMORY)
    if mode not in ("ro", "rw", "rwc"):
        raise VlkError(f"It has mode={mode[:20]}. Use mode=ro, mode=rw or mode=rwc.")
    if os.name == "nt" and path[:1] == "/" and path[2:3] == ":":
        path = path[1:]
    return _location(path, mode)


def _is_dsn(url: str) -> bool:
    """Whether it reads like `host=db password=x` or `user:password@tcp(db)/app`."""
    first = url.replace("\\", "/").partition("/")[0]
    return "=" in first or ("@" in first and ":" in first)


def _location(path: str, mode: str) -> Location:
    with suppress(UnicodeError):
        if path.strip() and b"\x00" not in os.fsencode(path):
            return Location(os.path.abspath(os.path.expanduser(path)), mode)
    raise VlkError("It names no file. Give a path, or sqlite:PATH.")
