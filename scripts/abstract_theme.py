"""Make an adapter's theme head follow a story's message more, and its subject less.

python scripts/abstract_theme.py adapter.safetensors lessons.jsonl anecdotes.jsonl --output new.safetensors

The files' themes should name no subject, as a moral does not. Each direction of the head's output is then
scaled by how much those themes vary along it.
"""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from narsim.cards.card import Card
from narsim.encoders.adapter import HEADS, adapter_base, save_adapter
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import Compute, ModelSpec
from narsim.paths import cache_folder
from narsim.training.tuning.groups import read_groups
from narsim.training.tuning.targets import Targets

WEIGHT, BIAS = f"{HEADS}theme.weight", f"{HEADS}theme.bias"


def spread(rows: np.ndarray) -> np.ndarray:
    """The root of the rows' covariance, scaled so that it keeps their main direction as it is."""
    _, sizes, directions = np.linalg.svd(rows - rows.mean(axis=0), full_matrices=False)
    return directions.T * (sizes / sizes[0]) @ directions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("adapter", type=Path)
    parser.add_argument("cards", nargs="+", type=Path)
    parser.add_argument("--output", required=True, type=Path)
    options = parser.parse_args()
    base, arrays = ModelSpec(adapter_base(options.adapter)).pinned(), load_file(options.adapter)
    themes = {arc.card.theme for path in options.cards for group in read_groups(path) for arc in group}
    cards = [Card(theme) for theme in sorted(filter(None, themes))]
    if WEIGHT not in arrays or len(cards) < 2:
        parser.error("this needs an adapter with a theme head, and cards with several themes")
    encoders = Encoders(cache_folder(None), Compute(precision="int8"))
    scaling = spread(Targets(cards, base, encoders).vectors["theme"].numpy())
    arrays |= {name: (scaling @ arrays[name]).astype(np.float16) for name in (WEIGHT, BIAS)}
    save_adapter(options.output, arrays, base)


if __name__ == "__main__":
    main()
