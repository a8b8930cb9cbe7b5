"""Whose memory the work in a folder belongs to, and whether it has any."""

import json
import os

from vlk.db.locate import locate
from vlk.model import DEFAULT_SESSION, Scope, VlkError
from vlk.projects import checkouts
from vlk.projects.checkouts import Checkout, is_within
from vlk.settings import Location, Settings, data_folder
from vlk.text.quote import encodable
from vlk.tuples import NamedTuple

MAX_NAME = 512
STILL = float("inf")


class Ignored(NamedTuple):
    project: str
    folder: str
    until: float = STILL

    def covers(self, place: Checkout) -> bool:
        return self.project in (place.project, place.remote) or is_within(place.folder, self.folder)


class Off(VlkError):
    """Vlk is to store nothing and say nothing here."""


def scope_of(
    settings: Settings, folder: str = "", session: str = "", host: str = "", agent: str = "", home: str = ""
) -> Scope:
    """The scope of work in a folder, by default this process's own. `home` is where its session began. Raises Off."""
    if len(session) > MAX_NAME:
        raise VlkError(f"session_id has {len(session):,} characters. Use at most {MAX_NAME}.")
    if settings.off:
        raise Off(f"Vlk is turned off by {settings.sources['off']}, so it stores nothing and tells nothing.")
    database = locate(settings, quiet=True)[0]
    checkout, news = find(database, folder)
    is_at_home = not home or (checkout.git and is_within(home, checkout.worktree))
    start, news_of_start = (checkout, news) if is_at_home else find(database, home)
    if is_ignored(checkout, start, Checkout(home or start.folder, project=settings.project)):
        raise Off("Vlk ignores this project, so it stores nothing and tells nothing. See `vlk-core ignore --help`.")
    if _has_strayed(checkout, start):
        checkout, news = start, news_of_start
    checkouts.note(database, news)
    names = (settings.project or checkout.project, session.strip() or DEFAULT_SESSION, checkout.worktree, host, agent)
    return Scope(*map(encodable, names))


def project_of(settings: Settings, folder: str = "") -> str:
    """A folder's project, for looking at what it holds. It writes nothing, and works where Vlk is off."""
    return encodable(settings.project or checkout_of(settings, folder).project)


def past_scope(settings: Settings, folder: str, origin: str = "") -> Scope | None:
    """The scope of a past session, whose folder may be gone. The origin that it recorded wins. None if ignored."""
    from vlk.projects.placing import Placing

    checkout = Placing(locate(settings, quiet=True)[0]).of_past(checkouts.real(folder), origin)
    if is_ignored(checkout):
        return None
    return Scope(encodable(checkout.project), worktree=encodable(checkout.worktree))


def checkout_of(settings: Settings, folder: str = "") -> Checkout:
    return find(locate(settings, quiet=True)[0], folder)[0]


def find(database: Location, folder: str = "") -> tuple[Checkout, list[Checkout]]:
    """A folder's checkout, and the lines that the list of placed folders lacks."""
    folder = checkouts.real(folder or _working_folder())
    if os.path.isdir(folder) and (known := checkouts.placed(database.path, checkouts.look_at(folder))):
        return known, []
    from vlk.projects.placing import Placing

    placing = Placing(database)
    return placing.of(folder), placing.news


def _working_folder() -> str:
    try:
        return os.getcwd()
    except OSError:
        raise VlkError("The working folder no longer exists. Start Vlk in another one.") from None


def _has_strayed(checkout: Checkout, start: Checkout) -> bool:
    """An agent's `cd` takes it into another project only if that is a repository in its own right."""
    if not checkout.git:
        return True
    return bool(start.git) and checkout.git != start.git and is_within(checkout.git, start.git)


def is_ignored(*places: Checkout) -> bool:
    return any(entry.covers(place) for entry in ignored() for place in places)


def ignored_until(place: Checkout) -> float:
    """What its agents said and did before this time may not be stored."""
    return max((entry.until for entry in ever_ignored() if entry.covers(place)), default=0.0)


def ignored() -> list[Ignored]:
    return [entry for entry in ever_ignored() if entry.until == STILL]


def ever_ignored() -> list[Ignored]:
    """The list is the user's, and holds for all of their databases."""
    path = ignored_path()
    try:
        with open(path, "rb") as file:
            listed = json.loads(file.read())
        return [Ignored(str(it["project"]), str(it["folder"]), float(it.get("until", STILL))) for it in listed]
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, TypeError, KeyError, RecursionError):
        raise VlkError(
            f"Cannot read the list of ignored projects, {path}, so Vlk stays out of all. "
            "Delete it, and run `vlk-core ignore` in each of them again."
        ) from None


def ignored_path() -> str:
    return os.path.join(data_folder(), "ignored.json")
