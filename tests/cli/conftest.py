import json
import shutil

import pytest
from click.testing import CliRunner

from vlk.cli.main import cli
from vlk.cli.sample import fill
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.model import Scope
from vlk.settings import Location, Settings


@pytest.fixture(autouse=True)
def surroundings(home, database, monkeypatch):
    monkeypatch.setenv("VLK_DATABASE_URL", str(database))
    monkeypatch.setenv("VLK_PROJECT", "shop")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("COLUMNS", raising=False)


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "vlk.db"
    with plain_engine(Location(str(path)), Settings()) as engine:
        run_now(fill(engine, Scope("shop")))
    return path


@pytest.fixture
def shop(sample, database):
    """The demo's few days of work, in the project `shop`."""
    shutil.copy(sample, database)


class Run:
    """Runs a command in this process, which costs a twentieth of starting one."""

    def __call__(self, *arguments, stdin=None, status=0):
        result = CliRunner().invoke(cli, [str(each) for each in arguments], stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "a fault of its own" not in result.output
        return result

    def json(self, *arguments, **options):
        return json.loads(self(*arguments, "--json", **options).stdout)

    def id_of(self, words, role="lesson"):
        entries = self.json("timeline", "--role", role, "--all-projects", "-n", 1000)
        return next(each["id"] for each in entries if words in f"{each['learning_summary']} {each['raw_log']}")


@pytest.fixture
def run():
    return Run()
