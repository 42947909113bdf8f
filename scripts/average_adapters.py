"""Average adapters of one encoder, which may have tuned different layers.

python scripts/average_adapters.py one.safetensors two.safetensors --output mean.safetensors
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from narsim.encoders.adapter import HEADS, adapter_base, save_adapter
from narsim.encoders.settings import ModelSpec

Arrays = dict[str, np.ndarray]


def average(adapters: list[Arrays]) -> Arrays:
    """Each head's mean, and each layer's mean change at the highest rank that an adapter gives it."""
    mean = {}
    for name in {name for adapter in adapters for name in adapter}:
        holders = [adapter for adapter in adapters if name in adapter]
        if name.startswith(HEADS):
            mean[name] = np.mean([one[name] for one in holders], axis=0, dtype=np.float32)
        elif name.endswith(".up"):
            down = name.removesuffix("up") + "down"
            left, first = np.linalg.qr(np.hstack([one[name] for one in holders], dtype=np.float32))
            right, second = np.linalg.qr(np.vstack([one[down] for one in holders], dtype=np.float32).T)
            u, sizes, v = np.linalg.svd(first @ second.T / len(adapters))
            rank = max(len(one[down]) for one in holders)
            mean[name], mean[down] = (left @ u * sizes)[:, :rank], (v @ right.T)[:rank]
    return {name: np.ascontiguousarray(array, dtype=np.float16) for name, array in mean.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("adapters", nargs="+", type=Path)
    parser.add_argument("--output", required=True, type=Path)
    options = parser.parse_args()
    base, *others = sorted(set(map(adapter_base, options.adapters)))
    if others:
        parser.error(f"the adapters are for different encoders: {base} and {others[0]}")
    save_adapter(options.output, average(list(map(load_file, options.adapters))), ModelSpec(base))


if __name__ == "__main__":
    main()
