"""Who may see the page: a browser on this machine that has the token. Every reply carries the same strict headers."""

import re
from hmac import compare_digest

from starlette.datastructures import Headers
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

# Any port, since a tunnel may change it. The name is what gives a rebound DNS record away.
_OWN_HOST = re.compile(r"(?:127\.0\.0\.1|localhost)(?::[0-9]{1,5})?", re.IGNORECASE)
_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "referrer-policy": "same-origin",  # with no-referrer, browsers give the page's own forms the Origin `null`
    "x-content-type-options": "nosniff",
    "cross-origin-opener-policy": "same-origin",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",  # forgotten text must not live on in the browser's cache
}


class Guard:
    """The token travels in every address. A cookie would also go to every other server on localhost."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *Headers(_HEADERS).raw]
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        await (PlainTextResponse(refusal, 403) if refusal else self._app)(scope, receive, send_guarded)

    def _refusal(self, request: HTTPConnection) -> str:
        host = request.headers.get("host", "")
        if not _OWN_HOST.fullmatch(host):
            return "Vlk answers only as 127.0.0.1 or localhost. Open the address that `vlk-core ui` printed."
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "Vlk takes no requests from other sites. Open the address that `vlk-core ui` printed."
        if not compare_digest(request.query_params.get("token", "").encode(), self._token):
            return "The token is missing, or is from an earlier run. Open the whole address that `vlk-core ui` printed."
        return ""
