"""Remake docs/report.png from the bundled example: python scripts/report_screenshot.py [CHECKPOINT]

It needs playwright, and Chromium on the PATH.
"""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from narsim.cli.main import main

PICTURE = Path(__file__).parent.parent / "docs" / "report.png"
CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
_OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
_OFFLINE += ["--disable-quic", "--disable-gpu", "--no-first-run"]


@contextmanager
def headless_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=_OFFLINE)


def remake(checkpoint: str = "default") -> None:
    if not CHROMIUM:
        sys.exit("error: Chromium is not on the PATH.")
    with tempfile.TemporaryDirectory() as folder:
        main(["evaluate", "input=example", f"checkpoint={checkpoint}", f"output={folder}", "baselines=[]"])
        with headless_chromium() as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 768}, device_scale_factor=1.5)
            page.goto(Path(folder, "report.html").as_uri() + "#sort=most+confident+first")
            page.locator("#list li:has(.right)").first.dispatch_event("click")
            for words in page.locator("#views [value$=' words']").all()[:1]:
                words.dispatch_event("click")
            page.evaluate("document.activeElement.blur()")
            page.locator("#browser").screenshot(path=PICTURE)
    print(f"Wrote {PICTURE}.")


if __name__ == "__main__":
    remake(*sys.argv[1:2])
