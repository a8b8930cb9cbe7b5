"""What scripts/screenshot runs."""

import sys
import tempfile
from pathlib import Path

from tests.ui.browser import CHROMIUM, NO_CHROMIUM, Served, chromium, environment

LINES_SHOWN = 5
MOST_BYTES = 300_000


def picture(folder):
    with Served("demo", "--ui", "--no-browser", env=environment(folder)) as served, chromium(folder) as browser:
        page = browser.new_page(viewport={"width": 1240, "height": 1000}, device_scale_factor=1.2)
        page.goto(served.url("/facts"))
        while (choices := page.get_by_role("button", name="Keep the second")).count():  # the sample's contradictions
            with page.expect_navigation():
                choices.first.click()
        page.goto(served.address)
        page.wait_for_selector("#pulse[data-state=live]")
        box = page.locator("#learned > ol > li").nth(LINES_SHOWN - 1).bounding_box()
        page.set_viewport_size({"width": 1240, "height": round(box["y"] + box["height"])})
        return page.screenshot()


if __name__ == "__main__":
    if not CHROMIUM:
        sys.exit(NO_CHROMIUM)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        image = picture(scratch)
    if len(image) > MOST_BYTES:
        sys.exit(f"The picture has {len(image):,} bytes, which is too many for a README. Lower its scale.")
    Path(sys.argv[1]).write_bytes(image)
    print(f"Wrote {sys.argv[1]} ({len(image) // 1000} KB).")
