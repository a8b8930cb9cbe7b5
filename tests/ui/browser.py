"""The real command, and the system's Chromium to look at its page. scripts/screenshot uses them too."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

from playwright.sync_api import sync_playwright

from tests.support import VLK_CORE

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
NO_CHROMIUM = "There is no chromium on PATH. Install it (apt-get install chromium) to look at the web page."

_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def environment(home):
    """This process's, with another home folder and none of the developer's settings."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("VLK_", "XDG_"))}
    return kept | dict.fromkeys(("HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"), str(home))


@contextmanager
def chromium(home):
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # its sandbox refuses root; Playwright adds --no-sandbox
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=_FLAGS, chromium_sandbox=not is_root, env=environment(home)
        )
        yield browser
        browser.close()


class Served:
    """A running `vlk-core ui`, or another command that ends up serving the page."""

    def __init__(self, *arguments, **options):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            [VLK_CORE, *map(str, arguments)], stdout=pipe, stderr=pipe, text=True, **options
        )
        line = next((line for line in self.process.stdout if "http://" in line), None)
        assert line, self.process.communicate()
        self.address = line.split()[-1]
        _, self.host, _, self.query, _ = urlsplit(self.address)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        """End it, and return what it wrote to stderr."""
        self.process.terminate()
        return "" if self.process.stderr.closed else self.process.communicate(timeout=30)[1]

    def path(self, path="/", **values):
        return f"{path}?{urlencode(values)}&{self.query}"

    def url(self, path="/", **values):
        return f"http://{self.host}{self.path(path, **values)}"
