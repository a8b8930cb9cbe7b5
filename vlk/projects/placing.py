"""Placing a folder that is new to Vlk, or has changed, in a project.

A project keeps the name under which it was first seen: its origin, else its path. A repository is recognised by its
`.git` folder, wherever that goes and whatever its remote becomes. Shared history counts for nothing, since a template's
offspring share theirs.
"""

import glob
import os
import time
from collections.abc import Awaitable, Callable, Iterator
from itertools import chain, count, islice

from vlk.db.database import Database, T
from vlk.db.plain import PlainDatabase, run_now
from vlk.model import StoreError
from vlk.projects import checkouts, remotes, sql
from vlk.projects.checkouts import SEEN, Checkout, is_within, look_at
from vlk.settings import Location
from vlk.text.quote import encodable

_WAIT = 0.2
_SHELVES = ("Desktop", "Documents", "Downloads")  # in the home folder: they hold projects, and are none


class Placing:
    def __init__(self, database: Location) -> None:
        self._database = database
        self._known = checkouts.all_placed(database.path)
        self._old = len(self._known)
        self._under_way: set[str] = set()
        self._unsure = False

    @property
    def news(self) -> list[Checkout]:
        """The lines to add to the list. None are, if the database could not say what it holds."""
        return [] if self._unsure else self._known[self._old :]

    def of(self, folder: str) -> Checkout:
        seen = look_at(folder)
        is_cut_off = bool(seen.git) and not seen.instance  # a worktree whose repository has moved
        if (is_cut_off or not os.path.isdir(folder)) and (former := self._former(folder, seen)):
            return former
        return self._place(seen)

    def of_past(self, folder: str, url: str) -> Checkout:
        today = self.of(folder)
        if not url or checkouts.is_path(url):
            return today
        seen = Checkout(today.worktree, origin=checkouts.name_of(url), remote=remotes.resolved(url))
        namesakes = [each.project for each in self._known if _share_a_name(each, seen)]
        if today.project in namesakes:
            return today
        project = self._inherited(seen.origin) or next(iter(namesakes), seen.remote)
        return seen._replace(project=project, worktree=seen.folder)

    def rename(self, project: str, name: str) -> None:
        self._known += [each._replace(project=name) for each in self._standing() if each.project == project]

    def origins(self) -> dict[str, str]:
        """The project of each origin that is not its name."""
        known = [each for each in self._standing() if each.remote and _is_whole(each)]
        return {each.remote: each.project for each in reversed(known) if each.remote != each.project}

    def _standing(self) -> list[Checkout]:
        """The lines that no later one overrules."""
        return list({each[:SEEN]: each for each in self._known}.values())

    def _former(self, folder: str, seen: Checkout) -> Checkout | None:
        """What was there, unless it is the repository around it that is still there."""
        holders = [each for each in reversed(self._known) if is_within(folder, each.folder)]
        nearest = max(holders, key=lambda each: len(each.folder), default=None)
        if nearest is None or (seen.instance and is_within(seen.folder, nearest.folder)):
            return None
        is_gone = nearest.folder == seen.folder or not os.path.isdir(nearest.folder)
        return nearest if is_gone else None

    def _place(self, seen: Checkout) -> Checkout:
        if known := next((each for each in reversed(self._known) if each[:SEEN] == seen[:SEEN]), None):
            return known
        self._under_way.add(seen.git)
        seen = seen._replace(worktree=seen.folder, placed_at=time.time())
        checkout = self._repository(seen) if seen.git else self._plain(seen)
        if os.path.isdir(checkout.folder):
            self._known.append(checkout)
        return checkout

    def _plain(self, seen: Checkout) -> Checkout:
        for folder in chain([seen.folder], _possible_projects_above(seen.folder)):
            known = self._as_plain(folder)
            if known.project:
                return seen._replace(project=known.project, worktree=known.worktree)
        return seen._replace(project=self._unclaimed(seen.folder))

    def _as_plain(self, folder: str) -> Checkout:
        """What is known of a folder without git, from the list or else from the database."""
        for each in reversed(self._known):
            if each[:2] == (folder, ""):
                return each
        return Checkout(folder, project=self._inherited(folder), worktree=folder)

    def _repository(self, seen: Checkout) -> Checkout:
        url = checkouts.origin_url(seen.git)
        seen = seen._replace(remote=seen.origin if checkouts.is_path(url) else remotes.resolved(url))
        if (outer := _superproject(seen)) and not self._inherited(seen.origin):
            whole = self._place(outer)
            return seen._replace(project=whole.project, worktree=whole.worktree, remote=whole.remote)
        earlier = next((each for each in reversed(self._known) if _is_same_repository(each, seen)), None)
        if earlier is None:
            own = self._before_the_list(seen)
        elif earlier.origin == seen.origin:
            return seen._replace(project=earlier.project)
        elif self._has_set_out_alone(earlier, seen):
            own = ""
        else:
            own = earlier.project
        project = self._one_of(own, self._of_origin(seen))
        return seen._replace(project=project or self._unclaimed(seen.remote or main_folder(seen)))

    def _before_the_list(self, seen: Checkout) -> str:
        """The project in which this checkout's memory is already, by its origin's spelling or by its path."""
        path = main_folder(seen)
        if project := self._inherited(seen.origin):
            return project
        was_plain = (path, "") in {each[:2] for each in self._known}
        if was_plain or not seen.origin:
            return self._inherited(path)
        return self._inherited(path, since=seen.born / 1e9)  # what is older was another repository's

    def _of_origin(self, seen: Checkout) -> str:
        """The project of the other clones of its origin."""
        if os.path.isabs(seen.origin):  # a clone of a folder is that folder's project
            source = checkouts.repository(seen.origin, checkouts.git_folder(seen.origin) or seen.origin)
            is_working_copy = source.git != source.folder
            if source.git in self._under_way:
                return next((each.project for each in reversed(self._known) if each.git == source.git), "")
            if is_working_copy or source.origin:
                return self._place(source).project
        for each in self._standing():
            if _share_a_name(each, seen) and not self._left_before(each.project, seen):
                return each.project
        return self._inherited(seen.remote) or self._inherited(self._ask(sql.project_of_origin, seen.remote) or "")

    def _left_before(self, project: str, seen: Checkout) -> bool:
        """Whether the project had become another repository by the time that this clone of its old origin was made."""
        latest = {each.instance: each for each in self._standing() if each.project == project and _is_whole(each)}
        return all(
            _repository_name(each) != _repository_name(seen) and each.placed_at < seen.born / 1e9
            for each in latest.values()
        )

    def _has_set_out_alone(self, earlier: Checkout, seen: Checkout) -> bool:
        """Whether a clone has become another repository while an older one stays, as when it began from a template."""
        if _repository_name(earlier) == _repository_name(seen):
            return False
        for each in self._standing():
            if _is_same_repository(each, seen):
                break
            if each.project == earlier.project and _is_there(each):
                return True
        return False

    def _one_of(self, own: str, shared: str) -> str:
        """A checkout's own project or its origin's. They become one, unless that would lose what one has learned."""
        if not own:
            return shared
        if shared in ("", own):
            return own
        if not self._ask(sql.has_knowledge, own):
            return shared
        if not self._ask(sql.has_knowledge, shared):
            self.rename(shared, own)
        return own

    def _inherited(self, name: str, since: float = 0) -> str:
        """The name, if the database has a project called so that no repository in the list has taken."""
        if not name or self._is_claimed(name):
            return ""
        return name if self._ask(sql.is_in_use, name, since) else ""

    def _unclaimed(self, name: str) -> str:
        return next(each for n in count(1) if not self._is_claimed(each := name + f" #{n}" * (n > 1)))

    def _is_claimed(self, name: str) -> bool:
        return any(each.git and each.project == name for each in self._standing())

    def _ask(self, question: Callable[..., Awaitable[T]], name: str, *more: float) -> T | None:
        """On a connection of its own, since a scope is found before any engine is open."""

        async def answer(db: Database) -> T | None:
            try:
                async with db.outside():
                    return await question(db, encodable(name), *more)
            except StoreError:
                self._unsure = True
                return None
            finally:
                await db.close()

        if not os.path.isfile(self._database.path):
            return None
        return run_now(answer(PlainDatabase(self._database, _WAIT)))


def _is_same_repository(known: Checkout, seen: Checkout) -> bool:
    if not known.git or seen.born not in (known.born, known.born - known.born % 10**9):  # archives keep whole seconds
        return False
    if not seen.born:
        return known.git == seen.git and (known.instance == seen.instance or known.origin == seen.origin)
    if known.instance == seen.instance:
        return True
    # Restored from a backup, moved to another disk, or given to another owner.
    looks_alike = known.origin == seen.origin and _folder_name(known) == _folder_name(seen)
    return looks_alike and not _is_there(known)


def _is_there(known: Checkout) -> bool:
    today = checkouts.repository(known.folder, known.git)
    return bool(known.git) and (today.born, today.instance) == (known.born, known.instance)


def _is_whole(checkout: Checkout) -> bool:
    return checkout.folder == checkout.worktree


def _share_a_name(known: Checkout, seen: Checkout) -> bool:
    shared = {known.origin, known.remote} & {seen.origin, seen.remote} - {""}
    return _is_whole(known) and bool(shared)


def _repository_name(checkout: Checkout) -> str:
    """The last part of its origin, which a transfer, a fork and a mirror keep."""
    return os.path.basename(checkout.origin).removesuffix(".git").lower()


def _folder_name(checkout: Checkout) -> str:
    return os.path.basename(main_folder(checkout))


def main_folder(checkout: Checkout) -> str:
    folder, name = os.path.split(checkout.git)
    return folder if name == ".git" else checkout.git


def _superproject(seen: Checkout) -> Checkout | None:
    """The worktree that has this one as a submodule."""
    outer = look_at(os.path.dirname(seen.folder))
    if not outer.git or outer.folder == seen.folder:
        return None
    path = os.path.relpath(seen.folder, outer.folder).replace(os.sep, "/")
    lines = (line.partition("=") for line in checkouts.text_of(os.path.join(outer.folder, ".gitmodules")).splitlines())
    listed = {value.strip().strip('"') for name, _, value in lines if name.strip() == "path"}
    return outer if path in listed else None


def _holds_repositories(folder: str) -> bool:
    """Such as ~/code, in which a session may have been started once."""
    return len(list(islice(glob.iglob(os.path.join(glob.escape(folder), "*", ".git")), 2))) > 1


def _possible_projects_above(folder: str) -> Iterator[str]:
    """The folders above one, up to the first that holds projects and is none itself."""
    home = checkouts.real(os.path.expanduser("~"))
    temporary = filter(None, ["/tmp", *map(os.environ.get, ("TMPDIR", "TEMP", "TMP"))])
    shelves = {*map(checkouts.real, temporary), *(os.path.join(home, name) for name in _SHELVES)}
    while (folder := os.path.dirname(folder)) != os.path.dirname(folder):
        if folder in shelves or is_within(home, folder) or _holds_repositories(folder):
            return
        yield folder
