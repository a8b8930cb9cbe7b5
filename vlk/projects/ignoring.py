"""Changing the list of the projects that Vlk stays out of."""

import json
import os
import tempfile
import time

from vlk.db.locate import locate
from vlk.projects import checkouts
from vlk.projects.checkouts import Checkout, is_within
from vlk.projects.placing import main_folder
from vlk.projects.scope import STILL, Ignored, ever_ignored, find, ignored, ignored_path
from vlk.settings import Settings
from vlk.text.quote import encodable


def ignore(settings: Settings, folder: str) -> Ignored:
    """Stay out of a folder's project, in all of its clones, and out of what lies below it. Returns the list's entry."""
    database = locate(settings, quiet=True)[0]
    checkout, news = find(database, folder)
    checkouts.note(database, news)  # so that it is known again after a move
    entry = _entry(settings, checkout)
    _save([*dict.fromkeys([*ever_ignored(), entry])])
    return entry


def heed(settings: Settings, folder: str) -> list[Ignored]:
    """Undo `ignore`. Returns the entries that went."""
    checkout, _ = find(locate(settings, quiet=True)[0], folder)
    project, root, _ = _entry(settings, checkout)
    gone = [each for each in ignored() if each.project in (project, checkout.remote) or each.folder == root]
    if gone:
        _save([each._replace(until=time.time()) if each in gone else each for each in ever_ignored()])
    return gone


def projects_below(settings: Settings, folder: str) -> set[str]:
    known = checkouts.all_placed(locate(settings, quiet=True)[0].path)
    return {encodable(each.project) for each in known if is_within(each.folder, folder)}


def _entry(settings: Settings, checkout: Checkout) -> Ignored:
    has_main_worktree = os.path.basename(checkout.git) == ".git" and checkout.folder == checkout.worktree
    root = main_folder(checkout) if has_main_worktree else checkout.worktree
    return Ignored(settings.project or checkout.project, root)


def _save(entries: list[Ignored]) -> None:
    folder = os.path.dirname(ignored_path())
    os.makedirs(folder, mode=0o700, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=folder, delete=False) as file:
        json.dump(
            [{name: value for name, value in each._asdict().items() if value != STILL} for each in entries],
            file,
            indent=1,
        )
    os.replace(file.name, ignored_path())
