"""Peak memory of the shortlist of pairs, its recall, and its time beside comparing the full vectors.

    python benchmarks/pairs.py [--stories 100000] [--width 1920]
    python benchmarks/pairs.py --corpus FILE [--checkpoint default]

The first takes synthetic vectors, as `search.py` does. Recall is the share of the k closest pairs, by the
full vectors, that the compact index puts on the shortlist. The second takes a few hundred real stories, and
has the ranker score every pair. Recall is then the share of its k best that are shortlisted.
"""

import argparse
import resource
import sys
import tempfile
import time
from itertools import combinations
from pathlib import Path

import numpy as np
from search import synthetic

from narsim import NarSim
from narsim.batches import batched
from narsim.collection.index import Index, Provenance, write_index
from narsim.collection.neighbours import closest_pairs
from narsim.collection.pairs import shortlist, usual_shortlist
from narsim.collection.selection import Selection
from narsim.collection.tags import TagFilter
from narsim.data.triple import Story
from narsim.model.scoring import score_pairs


def shortlisted(index: Index, k: int) -> set[tuple[int, int]]:
    return set(shortlist(index, None, Selection(k, usual_shortlist(k), 0, TagFilter()), copies=False))


def report_recall(best: list[tuple[int, int]], found: set[tuple[int, int]]) -> None:
    recall = len(found.intersection(best)) / len(best)
    print(f"recall of the best {len(best)} pairs in a shortlist of {len(found)}: {recall:.3f}")


def on_synthetic(count: int, width: int, k: int) -> None:
    stories, made = [Story(f"Story {i}.", i) for i in range(count)], Provenance("synthetic", "none")
    with tempfile.TemporaryDirectory() as name:
        write_index(Path(name), made, stories, lambda batch: synthetic((x.id for x in batch), width), 256)
        index, start = Index.read(Path(name), made), time.perf_counter()
        found, seconds = shortlisted(index, k), time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6)
    print(f"{count:,} stories, {width:,} dimensions kept in {index.vectors.shape[1]}")
    print(f"peak memory of indexing and shortlisting: {peak:,.0f} MB", flush=True)

    full = np.empty((count, width), dtype=np.float32)
    for ids in batched(range(count), 1000):
        full[ids] = synthetic(ids, width)
    start = time.perf_counter()
    best = [(i, j) for i, j in closest_pairs(full, k).tolist()]
    print(f"the shortlist takes {seconds / (time.perf_counter() - start):.2f} of the full vectors' time")
    report_recall(best, found)


def on_stories(corpus: str, checkpoint: str, k: int) -> None:
    model = NarSim.load(checkpoint)
    index = model.index(corpus)
    pairs, texts = list(combinations(index.originals.tolist(), 2)), [story.text for story in index]
    scores = score_pairs([(texts[i], texts[j]) for i, j in pairs], model.checkpoint, model.encoders)
    print(f"{len(index):,} stories, {len(pairs):,} pairs")
    best = np.argsort([-score.total for score in scores])[:k]
    report_recall([pairs[i] for i in best], shortlisted(index, k))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--stories", type=int, default=100_000)
    parser.add_argument("--width", type=int, default=1920)
    parser.add_argument("--corpus")
    parser.add_argument("--checkpoint", default="default")
    parser.add_argument("--k", type=int, default=50)
    options = parser.parse_args()
    if options.corpus:
        on_stories(options.corpus, options.checkpoint, options.k)
    else:
        on_synthetic(options.stories, options.width, options.k)


if __name__ == "__main__":
    main()
