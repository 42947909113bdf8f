"""Real processes, stopped by real signals."""

import signal
import subprocess
import sys
import threading

import pytest

from narsim.data.triple import Triple
from narsim.llm.store import count_answers

SCRIPT = """
import signal, sys
from pathlib import Path
from narsim.data.triple import Triple
from narsim.llm import background
from narsim.judge.judge import Judge
from narsim.judge.settings import CascadeSettings, JudgeSettings

signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background job inherits "ignore"
background.GRACE = 600
settings = JudgeSettings(base_url=sys.argv[1], concurrency=4)
judge = Judge(settings, CascadeSettings(early_stop=False), Path(sys.argv[2]))
print([j.votes for j in judge.judge([Triple(f"Tale {n}.", "close", "far") for n in range(5)])])
"""
TRIPLES = [Triple(f"Tale {n}.", "close", "far") for n in range(5)]


@pytest.fixture
def start(server, tmp_path):
    processes = []

    def launch():
        command = [sys.executable, "-c", SCRIPT, server.url, tmp_path]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return processes[-1]

    yield launch
    for process in processes:
        process.kill()
        process.communicate()


@pytest.mark.parametrize(("how", "kept"), [("kill -9", 10), ("ctrl-c", 14), ("ctrl-c twice", 10)])
def test_a_rerun_asks_only_for_the_rest(start, server, make_judge, tmp_path, how, kept):
    all_waiting, release, fair = threading.Event(), threading.Event(), server.answer

    def hold_after_ten(call):
        if call.number == 13:
            all_waiting.set()
        if call.number >= 10:
            release.wait(120)
        return fair(call)

    server.answer = hold_after_ten
    process = start()
    assert all_waiting.wait(120)
    process.send_signal(signal.SIGKILL if how == "kill -9" else signal.SIGINT)
    if how != "kill -9":
        assert any("Stopping" in line for line in process.stderr)
        release.set() if how == "ctrl-c" else process.send_signal(signal.SIGINT)
    assert process.wait(60) != 0
    release.set()
    assert (len(server.requests), count_answers(tmp_path)) == (14, kept)

    assert all(judgement.text_a_is_closer for judgement in make_judge().judge(TRIPLES))
    assert len(server.requests) - 14 == 30 - kept


def test_two_processes_share_a_store_and_agree(start, server, tmp_path):
    both_started = threading.Event()

    def erratic(call):
        if call.number == 7:
            both_started.set()
        both_started.wait(120)
        return call.number % 3 == 0

    server.answer = erratic
    first, second = (process.communicate(timeout=180)[0] for process in [start(), start()])
    assert first == second != ""
    assert count_answers(tmp_path) == first.count("True") + first.count("False")
