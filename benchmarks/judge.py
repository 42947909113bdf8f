"""How close the judge comes to keeping every connection busy.

    python benchmarks/judge.py [--triples 400] [--delay 0.2] [--connections 16]

The ideal time is calls × delay ÷ connections. The measured time includes loading the SDK and storing
every vote. The scripted server runs in a process of its own, and a third of the triples need extra votes.
"""

import argparse
import multiprocessing
import sys
import tempfile
import time
from multiprocessing.connection import Connection
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from narsim.data.triple import Triple
from narsim.judge.judge import Judge
from narsim.judge.settings import CascadeSettings, JudgeSettings
from tests.servers import ScriptedServer

TARGET = 1.25
FILLER = "A traveller leaves home, meets with trouble and comes back changed. " * 11  # about 150 tokens


def serve(pipe: Connection, delay: float) -> None:
    with ScriptedServer(lambda call: "hard" in call.anchor or "close" in call.first, delay) as server:
        pipe.send(server.url)
        pipe.recv()
        pipe.send(server.peak)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--triples", type=int, default=400)
    parser.add_argument("--delay", type=float, default=0.2, help="seconds that the server takes for a call")
    parser.add_argument("--connections", type=int, default=16)
    parser.add_argument("--early-stop", action="store_true")
    options = parser.parse_args()

    triples = [
        Triple(f"{n} {'easy' if n % 3 else 'hard'} {FILLER}", f"close {FILLER}", f"far {FILLER}")
        for n in range(options.triples)
    ]
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs, options.delay), daemon=True).start()
    settings = JudgeSettings(base_url=ours.recv(), concurrency=options.connections, api_key_env="NO_KEY")
    with tempfile.TemporaryDirectory() as cache:
        judge = Judge(settings, CascadeSettings(early_stop=options.early_stop), Path(cache))
        start = time.perf_counter()
        judge.judge(triples)
        seconds = time.perf_counter() - start
    ours.send("done")

    ideal = judge.usage.calls * options.delay / options.connections
    print(judge.usage)
    print(
        f"{len(triples)} triples, at most {ours.recv()} calls at once: {seconds:.1f} s, ideal {ideal:.1f} s"
    )
    print(f"ratio {seconds / ideal:.3f} (target: at most {TARGET})")


if __name__ == "__main__":
    main()
