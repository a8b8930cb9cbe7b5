"""What scripts/screenshot runs."""

import sys
import tempfile
from pathlib import Path

from tests.ui.browser import CHROMIUM, NO_CHROMIUM, Served, chromium, environment
from vlk.cli import sample
from vlk.db.engine import plain_engine
from vlk.db.plain import run_now
from vlk.model import Scope
from vlk.settings import Location, Settings

PROJECT = "example.com/acme/shop"
MOST_BYTES = 300_000


def picture(folder):
    database = str(Path(folder, "vlk.db"))
    with plain_engine(Location(database), Settings()) as engine:
        run_now(sample.fill(engine, Scope(PROJECT)))
    command = ("ui", "--no-browser", "--project", PROJECT, "--database", database)
    with Served(*command, env=environment(folder)) as served, chromium(folder) as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 800}, device_scale_factor=1.2)
        page.goto(served.address)
        page.wait_for_selector("#pulse[data-state=live]")
        box = page.locator("#recent").bounding_box()
        clip = {"x": 0, "y": 0, "width": 1200, "height": box["y"] + box["height"] + 24}
        return page.screenshot(full_page=True, clip=clip)


if __name__ == "__main__":
    if not CHROMIUM:
        sys.exit(NO_CHROMIUM)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        image = picture(scratch)
    if len(image) > MOST_BYTES:
        sys.exit(f"The picture has {len(image):,} bytes, which is too many for a README. Lower its scale.")
    Path(sys.argv[1]).write_bytes(image)
    print(f"Wrote {sys.argv[1]} ({len(image) // 1000} KB).")
