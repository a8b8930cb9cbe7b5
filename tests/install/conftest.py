import pytest
from click.testing import CliRunner

from vlk.cli.main import cli


@pytest.fixture(autouse=True)
def bare_machine(home, monkeypatch):
    """No host of the developer's is on the PATH, and commands run in the empty home folder."""
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.chdir(home)


@pytest.fixture
def run():
    def run(*arguments, status=0):
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        assert "fault of its own" not in result.output, result.output
        return result.output

    return run


@pytest.fixture
def save(home):
    def save(name, content):
        path = home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
