import os
import signal

import pytest
from hypothesis import HealthCheck, settings

from tests.agent import Agent
from tests.episodes.helpers import Memory
from tests.support import Clock
from vlk.db.engine import Engine
from vlk.db.plain import PlainDatabase, run_now
from vlk.settings import Location, Settings

settings.register_profile(
    "vlk", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("vlk")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

_INHERITED = ("VLK_", "XDG_", "DATABASE_URL", "CLAUDE_", "CODEX_", "HERMES_", "GEMINI_", "OPENCODE")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test has an empty home folder of its own, and none of the developer's settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name.startswith(_INHERITED) and not name.startswith("VLK_TEST_"):
            monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"):
        monkeypatch.setenv(name, str(folder))
    return folder


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def database(tmp_path):
    return tmp_path / "vlk.db"


@pytest.fixture
def engine(database, clock):
    db = PlainDatabase(Location(str(database)))
    yield Engine(db, Settings(), clock)
    run_now(db.close())


@pytest.fixture
def agent(engine):
    return Agent(engine)


@pytest.fixture
def tomorrow(engine):
    """Another session of the same project."""
    return Agent(engine, session="tuesday")


@pytest.fixture
def memory(engine):
    return Memory(engine)
