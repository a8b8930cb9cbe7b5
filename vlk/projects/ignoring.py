"""Changing the list of the projects that Vlk stays out of."""

import json
import os
import tempfile

from vlk.db.locate import locate
from vlk.projects import checkouts
from vlk.projects.checkouts import Checkout, is_within
from vlk.projects.placing import main_folder
from vlk.projects.scope import find, ignored, ignored_path
from vlk.settings import Settings
from vlk.text.quote import encodable


def ignore(settings: Settings, folder: str) -> tuple[str, str]:
    """Stay out of a folder's project, in all of its clones, and out of what lies below it. Returns the list's entry."""
    database = locate(settings, quiet=True)[0]
    checkout, news = find(database, folder)
    checkouts.note(database, news)  # so that it is known again after a move
    entry = _entry(settings, checkout)
    _save([*dict.fromkeys([*ignored(), entry])])
    return entry


def heed(settings: Settings, folder: str) -> list[tuple[str, str]]:
    """Undo `ignore`. Returns the entries that went."""
    checkout, _ = find(locate(settings, quiet=True)[0], folder)
    project, root = _entry(settings, checkout)
    entries = ignored()
    gone = [each for each in entries if each[0] in (project, checkout.remote) or each[1] == root]
    if gone:
        _save([each for each in entries if each not in gone])
    return gone


def projects_below(settings: Settings, folder: str) -> set[str]:
    known = checkouts.all_placed(locate(settings, quiet=True)[0].path)
    return {encodable(each.project) for each in known if is_within(each.folder, folder)}


def _entry(settings: Settings, checkout: Checkout) -> tuple[str, str]:
    has_main_worktree = os.path.basename(checkout.git) == ".git" and checkout.folder == checkout.worktree
    root = main_folder(checkout) if has_main_worktree else checkout.worktree
    return settings.project or checkout.project, root


def _save(entries: list[tuple[str, str]]) -> None:
    folder = os.path.dirname(ignored_path())
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
        json.dump([{"project": project, "folder": root} for project, root in entries], file, indent=1)
    os.replace(file.name, ignored_path())
