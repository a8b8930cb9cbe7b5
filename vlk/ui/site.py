"""What all requests share: the memory, and the templates."""

import os
import re
import time
from typing import Any
from urllib.parse import parse_qsl, urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from vlk.browse import views
from vlk.db.engine import Engine
from vlk.db.threaded import ThreadedDatabase
from vlk.model import MINUTE, VlkError
from vlk.projects.scope import checkout_of, ignored
from vlk.refs import Ref
from vlk.settings import MEMORY, Location, Settings
from vlk.text.digest import digest
from vlk.ui import drawings, wording

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("vlk.ui"),
    autoescape=True,
    finalize=wording.visible,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_TEMPLATES.filters |= wording.FILTERS
_TEMPLATES.globals |= {
    "lanes_of": drawings.lanes,
    "graph_of": drawings.graph,
    "plot_of": drawings.plot,
    **wording.WORDS,
}

_LIST = re.compile(r"/[a-z]*")  # the address of a view that is not one fact's or entry's
_PASSING = ("token", "done", "ref")  # parts of an address that do not say which view it is
_MAX_FORM = 1024 * 1024


class Site:
    def __init__(self, location: Location, settings: Settings, project: str, token: str) -> None:
        self.settings, self.project, self.token = settings, project, token
        here = checkout_of(settings)
        self.worktrees = {here.project: here.worktree}
        self.actions = 0  # SQLite's count of changes leaves out a connection's own
        self._file = ThreadedDatabase(Location(location.path, "ro" if location.mode == "ro" else "rw"))
        self._nothing = ThreadedDatabase(Location(MEMORY))

    @property
    def engine(self) -> Engine:
        """An empty memory for as long as there is no file. The page never creates one."""
        return Engine(self._file if os.path.exists(self._file.location.path) else self._nothing, self.settings)

    async def version(self) -> str:
        """Changes when the memory does, and each minute for the sake of "5 min ago"."""
        engine = self.engine
        return f"{engine.db is self._file:d}.{await views.version(engine)}.{self.actions}.{time.time() // MINUTE:.0f}"

    def why_not_to_add(self, project: str) -> str:
        """Empty if a lesson may be added to the project."""
        if self.engine.db is self._nothing:
            return "There is no database yet, and the page makes none. `vlk-core lesson TEXT` does."
        if any(project == entry.project for entry in ignored()):
            return "Vlk ignores this project, so its agents are told nothing. See `vlk-core ignore --help`."
        return ""

    async def close(self) -> None:
        await self._file.close()
        await self._nothing.close()


class Visit:
    """One request, and the project that it is about."""

    def __init__(self, site: Site, request: Request) -> None:
        self.site, self.engine = site, site.engine
        self.values = {**request.query_params, **request.path_params}
        self.project = self.values.get("project", site.project)
        self.path, self.version, self.text = request.url.path, "unknown", ""
        self.view = {name: value for name, value in request.query_params.items() if name not in _PASSING}
        self._request = request

    @property
    def here(self) -> str | None:
        """This view, for an action to come back to. None for that of one record, which a revision moves."""
        return f"{self.path}?{urlencode(self.view)}" if _LIST.fullmatch(self.path) else None

    @property
    def back(self) -> str:
        """The list that the action came from, if any."""
        address: str = self.values.get("back", "")
        return address if _LIST.fullmatch(address.partition("?")[0]) else ""

    async def read_form(self) -> str:
        """Take in its text, and return a hash of the whole request."""
        body = b""
        async for chunk in self._request.stream():
            if len(body := body + chunk) > _MAX_FORM:
                raise VlkError("That text is too long to keep. Shorten it.")
        self.text = dict(parse_qsl(body.decode("utf-8", "replace"))).get("text", "").replace("\r\n", "\n")
        shown_with = self.values.get("version") or await views.version(self.engine)  # a script names none
        return digest(str(self._request.url), str(shown_with), self.text)

    def number(self, name: str) -> int:
        """Zero if it is absent."""
        text = self.values.get(name, "0")
        if not (text.isascii() and text.isdecimal() and len(text) < 18):
            raise VlkError(f"The {name} in this address is not a number. Start again from the briefing.")
        return int(text)

    def url(self, path: str, /, **values: object) -> str:
        """An address on this site, in this project unless `values` names another."""
        values = {"project": self.project, **values, "token": self.site.token}
        if values["project"] == self.site.project:
            del values["project"]
        return f"{path}?{urlencode({name: value for name, value in values.items() if value is not None})}"

    def action(self, path: str, **values: object) -> str:
        return self.url(path, back=self.here, version=self.version, **values)

    def page(self, name: str, status: int = 200, **values: Any) -> HTMLResponse:
        template = _TEMPLATES.get_template(f"{name}.html")
        return HTMLResponse(template.render(visit=self, url=self.url, **values), status)

    def done(self, what: str, view: str, ref: Ref | None = None) -> RedirectResponse:
        """Go to a view, at the line that has changed."""
        self.site.actions += 1
        path, _, query = view.partition("?")
        values = dict(parse_qsl(query)) | {"done": what, "ref": ref}
        is_listed = _LIST.fullmatch(path) and what != "revoked"
        place = f"#{ref}" if ref and is_listed else ""
        return RedirectResponse(self.url(path, **values) + place, 303)
