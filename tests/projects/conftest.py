import shutil
import subprocess

import pytest
from click.testing import CliRunner

from vlk import settings
from vlk.cli.main import cli
from vlk.projects.scope import scope_of


class Disk:
    """Real repositories, and Vlk's commands typed in them."""

    def __init__(self, root, monkeypatch):
        self.root, self.monkeypatch = root, monkeypatch
        self.database = root / "data/vlk.db"
        monkeypatch.setenv("VLK_DATABASE_URL", str(self.database))

    def git(self, folder, *arguments):
        options = ["user.name=dev", "user.email=dev@example.test", "protocol.file.allow=always"]
        words = [word for option in options for word in ("-c", option)]
        subprocess.run(["git", *words, *map(str, arguments)], cwd=self.folder(folder), check=True, capture_output=True)

    def folder(self, name):
        (self.root / name).mkdir(parents=True, exist_ok=True)
        return self.root / name

    def repository(self, name, origin=None):
        self.git(name, "init")
        self.git(name, "commit", "--allow-empty", "-m", "start")
        if origin:
            self.git(name, "remote", "add", "origin", origin)

    def move(self, name, new_name):
        shutil.move(self.root / name, self.root / new_name)

    def run(self, folder, *arguments, status=0):
        self.monkeypatch.chdir(self.folder(folder))
        result = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    def teach(self, folder, lesson):
        self.run(folder, "lesson", lesson)

    def project(self, folder, home=""):
        """The project of an agent's event there."""
        return scope_of(settings.load(), str(self.root / folder), home=home and str(self.root / home)).project


@pytest.fixture
def disk(tmp_path, monkeypatch):
    return Disk(tmp_path, monkeypatch)
