"""Remake docs/atlas.png from bundled stories: python -m scripts.atlas_screenshot [COUNT] [CHECKPOINT]

It needs playwright, and Chromium on the PATH.
"""

import sys
import tempfile
from pathlib import Path

import narsim
from narsim.data.bundled import GROUPS
from narsim.training.tuning.groups import read_groups
from scripts.report_screenshot import CHROMIUM, headless_chromium

PICTURE = Path(__file__).parent.parent / "docs" / "atlas.png"


def bundled_stories(count: int) -> list[dict[str, str]]:
    """One telling of evenly spaced plots. They have no titles, so the page shows their first words."""
    stories = [
        {"text": arc.stories[0], "shelf": file.stem.removeprefix("single-")}
        for file in sorted(GROUPS.glob("*.jsonl"))
        for group in read_groups(file)
        for arc in group
    ]
    count = min(count, len(stories))
    return [stories[n * len(stories) // count] for n in range(count)]


def remake(count: str = "400", checkpoint: str = "default") -> None:
    if not CHROMIUM:
        sys.exit("error: Chromium is not on the PATH.")
    atlas = narsim.NarSim.load(checkpoint).atlas(bundled_stories(int(count)))
    best = max(atlas, key=lambda place: sum(one.score for one in place.neighbours["overall"][:3]))
    with tempfile.TemporaryDirectory() as folder, headless_chromium() as browser:
        narsim.write_atlas(atlas, path := Path(folder, "atlas.html"), title="Bundled stories")
        page = browser.new_page(viewport={"width": 1600, "height": 860}, device_scale_factor=1.25)
        page.goto(f"{path.as_uri()}#story={best.story.origin}")
        page.locator("#nearest li").first.wait_for()
        page.screenshot(path=PICTURE)
    print(f"Wrote {PICTURE}.")


if __name__ == "__main__":
    remake(*sys.argv[1:3])
