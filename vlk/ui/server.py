"""Serving the page on loopback."""

import os
import secrets
import socket
import sys

import uvicorn

from vlk.model import VlkError
from vlk.settings import Location, Settings
from vlk.ui.app import application
from vlk.ui.guard import Guard
from vlk.ui.site import Site

_LOOPBACK = "127.0.0.1"


class PageServer:
    """It listens from the moment that it is made, so its address can be opened before `serve` is called."""

    def __init__(self, location: Location, settings: Settings, project: str, port: int = 0) -> None:
        try:
            self._listener = socket.create_server((_LOOPBACK, port))
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and sys.platform != "win32" else error.strerror
            raise VlkError(f"Cannot listen on port {port}: {cause}. Name another --port, or leave it out.") from None
        token = secrets.token_urlsafe(24)
        self.address = f"http://{_LOOPBACK}:{self._listener.getsockname()[1]}/?token={token}"
        self._site = Site(location, settings, project, token)

    async def serve(self) -> None:
        """Until the process is interrupted."""
        config = uvicorn.Config(
            Guard(application(self._site), self._site.token),
            lifespan="off",
            ws="none",
            log_config=None,
            log_level="debug" if self._site.settings.log_level == "debug" else "critical",
            access_log=False,  # addresses hold the token, and what was searched for
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        try:
            await uvicorn.Server(config).serve([self._listener])
        finally:
            await self._site.close()
