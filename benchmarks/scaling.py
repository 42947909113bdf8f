"""Time and peak memory of predict and embed, at one size and at ten times that size.

    python benchmarks/scaling.py [--checkpoint fast] [--rows 400] [SETTING=VALUE ...]

Each run is a process of its own with a cold cache. Its stories are all different: each is five sentences
drawn from the bundled ones. Memory grows until a batch is full, so keep --rows at 256 or more.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from narsim.data.bundled import GROUPS
from narsim.text.sentences import split_sentences

COMMANDS = {"predict": (["anchor_text", "text_a", "text_b"], "out.jsonl"), "embed": (["text"], "out.npy")}


def bundled_sentences() -> list[str]:
    groups = [json.loads(line) for path in sorted(GROUPS.glob("*.jsonl")) for line in path.open("rb")]
    stories = [story for group in groups for arc in group["arcs"] for story in arc["stories"]]
    return [sentence for story in stories for sentence in split_sentences(story)]


def measure(command: str, rows: int, settings: list[str]) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    (columns, output), sentences, draw = COMMANDS[command], bundled_sentences(), random.Random(0)

    def story() -> str:
        """A number in each sentence keeps the cache from knowing it."""
        return " ".join(f"On day {draw.randrange(999)}: {one}" for one in draw.sample(sentences, 5))

    with tempfile.TemporaryDirectory() as folder:
        with Path(folder, "in.jsonl").open("w") as file:
            file.writelines(json.dumps({name: story() for name in columns}) + "\n" for _ in range(rows))
        files = [f"input={folder}/in.jsonl", f"output={folder}/{output}", f"cache.dir={folder}"]
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "narsim", command, *files, *settings])
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
    if status:
        sys.exit(f"narsim {command} failed")
    return seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 976.6)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--checkpoint", default="fast")
    parser.add_argument("--rows", type=int, default=400, help="triples or stories in the smaller run")
    parser.add_argument("--only", choices=COMMANDS)
    parser.add_argument("settings", nargs="*", help="passed on to narsim")
    options = parser.parse_args()

    settings = [f"checkpoint={options.checkpoint}", *options.settings]
    for command in [options.only] if options.only else COMMANDS:
        measure(command, 1, settings)  # any download or conversion happens here
        runs = [measure(command, options.rows * factor, settings) for factor in (1, 10)]
        for factor, (seconds, peak) in zip((1, 10), runs, strict=True):
            print(f"{command:8} {options.rows * factor:>7,} rows {seconds:8.1f} s {peak:7,.0f} MB")
        print(f"{command:8} time × {runs[1][0] / runs[0][0]:.1f}, memory × {runs[1][1] / runs[0][1]:.2f}")


if __name__ == "__main__":
    main()
