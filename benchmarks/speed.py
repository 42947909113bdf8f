"""narsim beside `SentenceTransformer("all-mpnet-base-v2").encode(stories)`, as ratios within one run.

    python benchmarks/speed.py [--input test] [--compute backend=torch]

Each measurement is its own process with an empty vector cache. Models are downloaded and converted first.
The peer is timed on `encode` alone, and `predict` from start to exit. On a CPU with bf16,
ONEDNN_MAX_CPU_ISA=AVX2 selects the fp32 path; ONNX Runtime itself has no such cap.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from narsim import Compute, NarSim
from narsim.data.named import find_triples
from narsim.data.readers import TripleFile
from narsim.encoders.encoders import Encoders
from narsim.encoders.hub import fetch
from narsim.encoders.settings import BI_ENCODER, ModelSpec
from narsim.text.sentences import split_sentences

FLOP_PER_TOKEN = 2 * 12 * 12 * 768**2  # mpnet's linear layers
SAMPLE = slice(None, None, 4)  # the stories on which the bare encoder is timed


def peer(stories: list[str], triples: list, compute: Compute, folder: Path) -> dict:
    from sentence_transformers import SentenceTransformer

    model = SentenceTransformer(str(fetch(BI_ENCODER).folder), device="cpu")
    start = time.perf_counter()
    vectors = model.encode(stories)
    seconds = time.perf_counter() - start
    lengths = np.array([len(ids) for ids in model.tokenizer(stories)["input_ids"]])
    np.savez(folder / "peer.npz", vectors=vectors, lengths=lengths)
    return {"seconds": seconds, "rate": int(lengths.clip(max=model.max_seq_length).sum()) / seconds}


def encoder(stories: list[str], triples: list, compute: Compute, folder: Path) -> dict:
    """The peer's own model, which has no heads and so is not in int8 unless that is asked for."""
    encoders, spec = Encoders(folder / "encoder", compute), ModelSpec(BI_ENCODER)
    window = encoders.network("bi", spec).layout.window
    texts = [tuple(split_sentences(story)) for story in stories[SAMPLE]]
    start = time.perf_counter()
    found = encoders.read(spec, texts)
    seconds = time.perf_counter() - start
    reference = np.load(folder / "peer.npz")
    lengths = reference["lengths"][SAMPLE]
    vectors = np.array([found[text].vector / np.linalg.norm(found[text].vector) for text in texts])
    cosines = (vectors * reference["vectors"][SAMPLE]).sum(axis=1)[
        lengths <= window
    ]  # the peer cuts the rest
    return {"rate": int(lengths.sum()) / seconds, "cosine": float(cosines.min())}


def products(stories: list[str], triples: list, compute: Compute, folder: Path) -> dict:
    """The better of PyTorch's and NumPy's bare matrix product, in FLOP/s."""
    import torch

    dtype = torch.bfloat16 if compute.resolved().precision == "bf16" else torch.float32
    left, right = torch.randn(2048, 768), torch.randn(768, 3072)
    seconds = []
    for a, b in [(left.to(dtype), right.to(dtype)), (left.numpy(), right.numpy())] * 10:
        start = time.perf_counter()
        a @ b
        seconds.append(time.perf_counter() - start)
        time.sleep(0.3)  # the other library's threads stop spinning
    return {"rate": 2 * 2048 * 768 * 3072 / min(seconds)}


def compare(stories: list[str], triples: list, compute: Compute, folder: Path) -> dict:
    """The median time of a warm `compare` on new stories."""
    medians = {}
    for name in ("default", "fast"):
        model = NarSim.load(name, cache_dir=tempfile.mkdtemp(dir=folder), compute=compute)
        seconds = []
        for triple in triples[:8]:
            start = time.perf_counter()
            model.compare(*triple.stories)
            seconds.append(time.perf_counter() - start)
        medians[name] = float(np.median(seconds[1:]))
    return medians


PARTS = {part.__name__: part for part in (peer, encoder, products, compare)}


def process(*arguments: str) -> tuple[float, float, str]:
    """Seconds, peak gigabytes and output of a Python process."""
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, text=True)
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"Failed: {' '.join(arguments)}")
    return time.perf_counter() - start, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), output


def report(options: argparse.Namespace, folder: str) -> None:
    def part(name: str) -> dict:
        return json.loads(
            process(__file__, *sys.argv[1:], "--part", name, "--folder", folder)[2].splitlines()[-1]
        )

    warm, theirs, ours, bare = (part(name) for name in ("compare", "peer", "encoder", "products"))
    print(f"Peer: {theirs['seconds']:.0f} s, {theirs['rate']:.0f} tokens/s")
    print(f"Encoder: {ours['rate'] / theirs['rate']:.2f}× the peer, {ours['rate']:.0f} tokens/s")
    print(f"  lowest cosine to the peer's vector: {ours['cosine']:.5f}")
    share = ours["rate"] * FLOP_PER_TOKEN / bare["rate"]
    print(f"  {share:.0%} of a bare matrix product's {bare['rate'] / 1e9:.0f} GFLOP/s")
    for name in ("default", "fast"):
        command = ["-m", "narsim", "predict", f"input={options.input}", f"checkpoint={name}"]
        command += [f"cache.dir={folder}/{name}", *(f"compute.{setting}" for setting in options.compute)]
        for state in ("cold", "cached"):
            seconds, peak, _ = process(*command)
            ratio = theirs["seconds"] / seconds
            print(
                f"predict, {name}, {state}: {ratio:.2f}× the peer, {seconds:.1f} s, {peak:.2f} GB", flush=True
            )
        print(f"compare, {name}, warm: {warm[name]:.2f} s")
    print(f"--help: {process('-m', 'narsim', '--help')[0]:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--input", default="test")
    parser.add_argument("--compute", nargs="*", default=[])
    parser.add_argument("--part", choices=PARTS, help=argparse.SUPPRESS)
    parser.add_argument("--folder", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.part:
        triples = list(TripleFile(find_triples(options.input)))
        stories = list(dict.fromkeys(story for triple in triples for story in triple.stories))
        compute = Compute(**dict(setting.split("=") for setting in options.compute))
        print(json.dumps(PARTS[options.part](stories, triples, compute, options.folder)))
    else:
        with tempfile.TemporaryDirectory() as folder:
            report(options, folder)


if __name__ == "__main__":
    main()
