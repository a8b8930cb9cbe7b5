"""An agent at work in a real git repository."""

import subprocess
import time

from tests.agent import Agent


def git(folder, *arguments):
    identity = ("-c", "user.name=dev", "-c", "user.email=dev@example.test")
    return subprocess.run(["git", *identity, "-C", folder, *arguments], check=True, capture_output=True, text=True)


def make_repository(folder, **files):
    """A file's name is its keyword with `.py`."""
    folder.mkdir()
    for name, text in files.items():
        (folder / f"{name}.py").write_text(text)
    for command in (("init", "-qb", "main"), ("add", "."), ("commit", "-qm", "Start", "--allow-empty")):
        git(folder, *command)
    return folder


class Worker(Agent):
    """Its edits reach the disk, and its clock keeps up with the files' times."""

    def __init__(self, engine, folder, **scope):
        super().__init__(engine._replace(clock=time.time), worktree=str(folder), **scope)
        self.folder = folder

    def tick(self):
        pass

    def replace(self, path, old, new):
        file = self.folder / path
        file.write_text(file.read_text().replace(old, new))
        return self.edit(path, f"-{old}\n+{new}")
