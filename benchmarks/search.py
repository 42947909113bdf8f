"""Time and recall of a warm search, beside a bare matrix-vector product.

    python benchmarks/search.py [--checkpoint default] [--stories 100000]

The corpus's vectors are synthetic, at the checkpoint's width. Its texts repeat a pool of bundled stories, so
encoding the query, reranking and finding the reasons are real. Recall is the share of the ten nearest
stories, by the full vectors, that the compact index puts on the shortlist.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from narsim import NarSim
from narsim.batches import batched
from narsim.collection.corpus import open_index
from narsim.collection.index import Index
from narsim.collection.search import SHORTLIST
from narsim.data.bundled import GROUPS
from narsim.model.reader import StoryReader
from narsim.progress import log
from narsim.text.masking import mask

BLOCK = 768
PROBES = 100


def bundled_stories() -> list[str]:
    groups = [json.loads(line) for path in sorted(GROUPS.glob("*.jsonl")) for line in path.open("rb")]
    return [story for group in groups for arc in group["arcs"] for story in arc["stories"]]


def invented_name(number: int) -> str:
    """It keeps a text from being an exact copy. Names are masked, so it needs no encoding of its own."""
    return "Z" + "".join(chr(ord("a") + int(digit)) for digit in f"{number:06}")


def synthetic(ids: Iterable[int], width: int) -> np.ndarray:
    """Unit vectors whose blocks correlate at 0.8, with a variance that falls as 1 / (20 + rank)."""
    spread = np.resize((20 + np.arange(BLOCK, dtype="f4")) ** -0.5, width)
    draws = np.stack([np.random.default_rng(i).standard_normal(BLOCK + width, "f4") for i in ids])
    rows = (draws[:, np.arange(width) % BLOCK] + 0.5 * draws[:, BLOCK:]) * spread
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def recall(index: Index, shortlist: int) -> float:
    width = len(index.basis)
    probes = synthetic(range(len(index), len(index) + PROBES), width)
    exact = np.hstack([probes @ synthetic(ids, width).T for ids in batched(range(len(index)), 1000)])
    return statistics.mean(
        np.isin(np.argsort(-cosines)[:10], index.nearest(probe, shortlist)).mean()
        for probe, cosines in zip(probes, exact, strict=True)
    )


def report(name: str, action: Callable[[Any], object], inputs: Iterable[Any]) -> None:
    seconds = []
    for one in inputs:
        mask.cache_clear()
        start = time.perf_counter()
        action(one)
        seconds.append(time.perf_counter() - start)
    print(f"{name:58} median {statistics.median(seconds):.4f} s, slowest {max(seconds):.4f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--checkpoint", default="default")
    parser.add_argument("--stories", type=int, default=100_000)
    parser.add_argument("--pool", type=int, default=200, help="distinct texts, which are really encoded")
    parser.add_argument("--queries", type=int, default=9)
    options = parser.parse_args()

    log.setLevel("ERROR")  # synthetic vectors shortlist poor matches
    stories = bundled_stories()
    pool, queries = stories[: options.pool], stories[-options.queries :]
    with tempfile.TemporaryDirectory() as folder:
        model, corpus = NarSim.load(options.checkpoint, cache_dir=folder), Path(folder, "corpus.jsonl")
        with corpus.open("w") as file:
            rows = (
                {"id": i, "text": f"{pool[i % len(pool)]} Then {invented_name(i)} leaves."}
                for i in range(options.stories)
            )
            file.writelines(json.dumps(row) + "\n" for row in rows)
        width, start = (
            model.embed([f"{story} Then {invented_name(0)} leaves." for story in pool]).shape[1],
            time.perf_counter(),
        )
        index = open_index(
            corpus,
            StoryReader(model.checkpoint, model.encoders),
            embedder=lambda batch: synthetic((int(story.id) for story in batch), width),
        )
        size = sum(path.stat().st_size for path in Path(folder).glob("**/indexes/*/*"))
        print(
            f"{len(index):,} stories, {width:,} dimensions kept in {index.vectors.shape[1]}: "
            f"{size / 1e6:,.0f} MB, written in {time.perf_counter() - start:.1f} s"
        )
        del index
        model.search(corpus, pool[0])  # loads every model
        report(
            "search, new query: open, encode, scan, rerank, explain",
            lambda q: model.search(corpus, q),
            queries,
        )
        report("search, query already in the cache", lambda q: model.search(corpus, q), queries)
        command = [sys.executable, "-m", "narsim", "search", f"corpus={corpus}", f"cache.dir={folder}"]
        command.append(f"checkpoint={options.checkpoint}")
        for name, texts in {"cached": queries[-3:], "new": stories[-options.queries - 3 :][:3]}.items():
            report(
                f"whole command in a new process, {name} query",
                lambda query: subprocess.run([*command, f"query={query}"], check=True, capture_output=True),
                texts,
            )
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
            1e6 if sys.platform == "darwin" else 976.6
        )
        print(f"peak memory of indexing and searching: {peak:,.0f} MB")

        report("opening and checking the index", model.index, [corpus] * 5)
        index, probes = model.index(corpus), synthetic(range(20), width)
        report("the scan for the shortlist", lambda probe: index.nearest(probe, SHORTLIST), probes)
        matrix = np.array(index.vectors)
        report("bare matrix-vector product of that size", matrix.__matmul__, probes @ index.basis)
        print(f"recall of the nearest 10 in a shortlist of {SHORTLIST}: {recall(index, SHORTLIST):.3f}")


if __name__ == "__main__":
    main()
