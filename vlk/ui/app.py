"""The page's addresses, and what a fault looks like."""

import asyncio
from collections.abc import Awaitable, Callable
from importlib.resources import files

from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Route

from vlk.model import StoreError, VlkError
from vlk.ui import actions, views
from vlk.ui.site import Site, Visit

View = Callable[[Visit], Awaitable[Response]]


async def _version(visit: Visit) -> Response:
    return PlainTextResponse(visit.version)


_VIEWS: dict[str, View] = {
    "/": views.briefing,
    "/report": views.report,
    "/projects": views.projects,
    "/sessions": views.sessions,
    "/session": views.session,
    "/loops": views.loops,
    "/facts": views.facts,
    "/fact/{id}": views.fact,
    "/lessons": views.lessons,
    "/revoked": views.revoked,
    "/search": views.search,
    "/entry/{id}": views.entry,
    "/forget": actions.ask_to_forget,
    "/version": _version,
}
_ACTIONS: dict[str, View] = {
    "/entry/{id}/pin": actions.pin,
    "/entry/{id}/unpin": actions.unpin,
    "/entry/{id}/correct": actions.correct,
    "/entry/{id}/revoke": actions.revoke,
    "/entry/{id}/restore": actions.restore,
    "/fact/{id}/correct": actions.correct,
    "/fact/{id}/revoke": actions.revoke,
    "/fact/{id}/restore": actions.restore,
    "/lessons": actions.add_lesson,
    "/contradiction/{id}/{keep}": actions.resolve,
    "/forget": actions.forget,
}
# Named here because Windows takes media types from its registry, where a script is often text/plain.
_STATIC = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}


class _Once:
    """A double click sends a form twice. The second gets the answer of the first, and changes nothing.

    A form's address holds the version of the memory that it was shown with, so one from a later page never matches.
    """

    def __init__(self) -> None:
        self._turn = asyncio.Lock()
        self._last: tuple[str, Response] | None = None

    def guarded(self, action: View) -> View:
        async def run(visit: Visit) -> Response:
            form = await visit.read_form()
            async with self._turn:
                if self._last is None or self._last[0] != form:
                    reply = await action(visit)
                    self._last = (form, reply) if isinstance(reply, RedirectResponse) else None
                    return reply
                return self._last[1]

        return run


def application(site: Site) -> Starlette:
    once = _Once()

    def route(path: str, view: View, method: str) -> Route:
        async def answer(request: Request) -> Response:
            visit = Visit(site, request)
            try:
                visit.version = await site.version()  # first, so that a write during the view brings a refresh
                return await view(visit)
            except VlkError as error:
                status = 503 if isinstance(error, StoreError) else 404 if method == "GET" else 409
                return visit.page("fault", status, message=str(error), live=method == "GET")

        return Route(path, answer, methods=[method])

    def not_found(request: Request, _: Exception) -> Response:
        return Visit(site, request).page("fault", 404, message="Vlk has no page at this address.", live=False)

    def unexpected(request: Request, error: Exception) -> Response:
        message = f"Vlk hit a fault of its own ({type(error).__name__}: {error}). VLK_LOG_LEVEL=debug shows where."
        return Visit(site, request).page("fault", 500, message=message, live=False)

    return Starlette(
        routes=[
            *(route(path, view, "GET") for path, view in _VIEWS.items()),
            *(route(path, once.guarded(action), "POST") for path, action in _ACTIONS.items()),
            *(_static(name, media_type) for name, media_type in _STATIC.items()),
        ],
        exception_handlers={404: not_found, 405: not_found, Exception: unexpected},
    )


def _static(name: str, media_type: str) -> Route:
    return Route(f"/{name}", Response(files("vlk.ui").joinpath("static", name).read_bytes(), media_type=media_type))
