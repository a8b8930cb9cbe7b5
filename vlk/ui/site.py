"""What all requests share: the memory, and the templates."""

import os
import time
from typing import Any
from urllib.parse import urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse

from vlk.browse import views as browse
from vlk.db.engine import Engine
from vlk.db.threaded import ThreadedDatabase
from vlk.model import MINUTE, VlkError
from vlk.settings import MEMORY, Location, Settings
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
_TEMPLATES.globals |= {"lanes_of": drawings.lanes, "graph_of": drawings.graph}


class Site:
    def __init__(self, location: Location, settings: Settings, project: str, token: str) -> None:
        self.settings, self.project, self.token = settings, project, token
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
        return f"{engine.db is self._file:d}.{await browse.version(engine)}.{self.actions}.{time.time() // MINUTE:.0f}"

    async def close(self) -> None:
        await self._file.close()
        await self._nothing.close()


class Visit:
    """One request, and the project that it is about."""

    def __init__(self, site: Site, request: Request) -> None:
        self.site, self.engine = site, site.engine
        self.values = {**request.query_params, **request.path_params}
        self.project = self.values.get("project", site.project)
        self.version = "unknown"

    def number(self, name: str) -> int:
        """Zero if it is absent."""
        text = self.values.get(name, "0")
        if not (text.isascii() and text.isdecimal() and len(text) < 18):
            raise VlkError(f"The {name} in this address is not a number. Start again from the overview.")
        return int(text)

    def url(self, path: str, **values: object) -> str:
        """An address on this site, in this project unless `values` names another."""
        values = {"project": self.project, **values, "token": self.site.token}
        if values["project"] == self.site.project:
            del values["project"]
        return f"{path}?{urlencode({name: value for name, value in values.items() if value is not None})}"

    def page(self, name: str, status: int = 200, **values: Any) -> HTMLResponse:
        template = _TEMPLATES.get_template(f"{name}.html")
        return HTMLResponse(template.render(visit=self, url=self.url, **values), status)

    def done(self, what: str, path: str) -> RedirectResponse:
        self.site.actions += 1
        return RedirectResponse(self.url(path, done=what), 303)
