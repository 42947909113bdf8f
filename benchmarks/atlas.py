"""How the atlas page responds as the collection grows, on synthetic vectors and stories.

    python benchmarks/atlas.py [--stories 1000 10000 20000]

Each figure is the processor time of Chromium's renderer, with no GPU, for one action and its redrawing.
A frame at 60 a second has 17 ms. It needs playwright, and Chromium on the PATH.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser
from search import synthetic
from tabulate import tabulate

sys.path.append(str(Path(__file__).parent.parent))

from narsim import Card, write_atlas
from narsim.cards.motifs import ENDINGS, MOTIFS
from narsim.collection.atlas import NEIGHBOURS, OVERALL, Atlas, Neighbour, Place
from narsim.collection.groups import name_groups, traits_of
from narsim.collection.layout import lay_out, usual_groups
from narsim.collection.neighbours import neighbours
from narsim.data.triple import Story
from narsim.judge.settings import ASPECTS
from scripts.atlas_screenshot import bundled_stories
from scripts.report_screenshot import headless_chromium

REPEATS = 20
ACTIONS = {  # the body of a function of the repeat's number, n
    "move the map": "look(0.5 + n / 1000, 0.5, 1.1)",
    "point at it": "hover([300 + 9 * n, 300])",
    "type a word": "change({ q: ['the', 'father', 'ship', 'war*'][n % 4] })",
    "choose a motif": "change({ q: '', motif: motifFilter.values[n] })",
    "open a story": "change({ motif: '', story: stories[n].key })",
}
FRAME = "await new Promise((done) => requestAnimationFrame(done))"


def synthetic_atlas(count: int) -> Atlas:
    """Texts and cards have the lengths of real ones, and the words of the bundled stories."""
    draw, vectors = random.Random(0), synthetic(range(count), 64)
    words = " ".join(story["text"] for story in bundled_stories(500)).split()
    points, labels = lay_out(vectors, usual_groups(count))

    def prose(length: int) -> str:
        return " ".join(draw.choices(words, k=length))

    cards = [
        Card(prose(12), prose(30), prose(12), draw.choice(ENDINGS), tuple(draw.sample(MOTIFS, 5)))
        for _ in range(count)
    ]
    groups, places = name_groups(labels, [traits_of("", card, None) for card in cards]), []
    for n, row in enumerate(neighbours(vectors, NEIGHBOURS)[0].tolist()):
        story = Story(prose(130), f"Story {n}", extra={"year": 1900 + n % 120, "author": f"Author {n % 900}"})
        lists = {OVERALL: [Neighbour(j, j, 1, 99.5, dict.fromkeys(ASPECTS, 98.5), ()) for j in row]}
        lists |= dict.fromkeys(ASPECTS, [Neighbour(j, j, 1, 99.5, {}, ()) for j in row])  # noqa: RUF024
        x, y = np.round(points[n].tolist(), 4).tolist()
        places.append(Place(story, x, y, groups[labels[n]], cards[n], lists, n))
    return Atlas("Synthetic", None, places, [*groups.values()])


def measure(browser: Browser, path: Path) -> dict[str, float]:
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable")

    def spent() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "ProcessTime")

    page.goto(path.as_uri())
    page.evaluate(f"async () => {{ {FRAME} }}")
    figures = {"file, MB": path.stat().st_size / 1e6, "open the page, ms": spent()}
    for name, action in ACTIONS.items():
        start = spent()
        page.evaluate(f"async () => {{ for (let n = 0; n < {REPEATS}; n++) {{ {action}; {FRAME} }} }}")
        figures[f"{name}, ms"] = (spent() - start) / REPEATS
    page.close()
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--stories", type=int, nargs="+", default=[1000, 10_000, 20_000])
    counts, columns = parser.parse_args().stories, []
    with tempfile.TemporaryDirectory() as folder, headless_chromium() as browser:
        for count in counts:
            write_atlas(synthetic_atlas(count), path := Path(folder, "atlas.html"))
            columns.append(measure(browser, path))
    rows = [
        [name, *(one[name] for one in columns), columns[-1][name] / columns[0][name]] for name in columns[0]
    ]
    print(tabulate(rows, ["stories", *counts, "last / first"], floatfmt=".1f"))


if __name__ == "__main__":
    main()
