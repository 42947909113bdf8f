import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parent.parent
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
E5 = "intfloat/e5-small-v2"
NO_FEATURES = ["experiment=fast-1.0", "~features.story", "~features.alignment", "~features.length"]
SCORES = [*NO_FEATURES, "features.x={kind:column,a:cosine_a,b:cosine_b,prior:1}"]  # for `scored_rows`
SOUP = "Rinse the lentils. Fry an onion, add stock and cumin, and simmer for half an hour."

CARDS = {  # the second story shares the first one's subject, and the third its narrative
    "A wife poisons her husband and inherits his fortune.": {
        "theme": "Greed drives someone to kill a relative",
        "course": "A spouse secretly kills a partner and takes the partner's wealth.",
        "outcome": "The victim is dead and the killer is rich",
        "ending": "tragic",
        "motifs": ["murder", "inheritance", "betrayal"],
    },
    "A husband saves his wife from poison.": {
        "theme": "Devotion protects a loved one from harm",
        "course": "A spouse discovers a threat to a partner and averts it in time.",
        "outcome": "The partner survives",
        "ending": "happy",
        "motifs": ["rescue"],
    },
    "A nephew smothers his aunt for her estate.": {
        "theme": "Greed leads to the murder of kin",
        "course": "A young heir kills an older relative to gain the relative's wealth.",
        "outcome": "The victim is dead and the killer stands to inherit",
        "ending": "tragic",
        "motifs": ["murder", "inheritance"],
    },
}

needs_official_data = pytest.mark.skipif(
    not os.environ.get("NARSIM_DATA_DIR"), reason="the official data is absent: set NARSIM_DATA_DIR"
)


def card_for(story):
    """A valid card that differs from story to story."""
    parts = {"theme": f"About {story[:20].strip()}", "course": "It goes on.", "outcome": story[-40:].strip()}
    return parts | {"ending": "open", "motifs": ["journey"]}


def write_triples(path, triples):
    rows = [
        {"id": t.id, "anchor_text": t.anchor, "text_a": t.a, "text_b": t.b, "text_a_is_closer": t.label}
        for t in triples
    ]
    return write_rows(path, rows)


def write_rows(path, rows):
    Path(path).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").splitlines()]


def manifest(folder):
    return json.loads(Path(folder, "checkpoint.json").read_text())


def weights(folder):
    return {entry["name"]: entry["weight"] for entry in manifest(folder)["features"]}


def run_python(*arguments, as_user=False, **environment):
    """Python in a process of its own. With `as_user`, file permissions hold even for root."""
    drop = ["setpriv", "--bounding-set", "-dac_override"] if as_user and os.geteuid() == 0 else []
    variables = (
        os.environ | {"PYTHONPATH": str(ROOT)} | {name: str(value) for name, value in environment.items()}
    )
    return subprocess.run([*drop, sys.executable, *arguments], env=variables, capture_output=True, text=True)


def scored_rows(count=200, seed=1):
    """Triples whose `cosine` columns lean towards the label, and whose `noise` columns do not."""
    random = np.random.default_rng(seed)
    return [
        {"anchor": f"Anchor {i}.", "a": f"One {i}.", "b": f"Other {i}.", "label": i % 2 == 0}
        | {"cosine_a": (0.4 if i % 2 == 0 else -0.4) + random.normal(), "cosine_b": 0}
        | {"noise_a": random.normal(), "noise_b": 0}
        for i in range(count)
    ]


def column(name, prior=0):
    return {"kind": "column", "a": f"{name}_a", "b": f"{name}_b", "prior": prior}


def without_cross_encoder(model):
    """The same model, but quick on many pairs."""
    ranker = dict(model.checkpoint.ranker)
    ranker["cross_encoder"] = replace(ranker["cross_encoder"], weight=0)
    return type(model)(replace(model.checkpoint, ranker=ranker), model.encoders)
