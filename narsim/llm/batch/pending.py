"""Gather what a whole run lacks, and write it as files of requests once, at the end."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file
from narsim.llm.batch.ids import Topic
from narsim.llm.batch.results import Results
from narsim.llm.faults import AnswersPending
from narsim.progress import log

FILE_REQUESTS, FILE_BYTES = 50_000, 200_000_000  # OpenAI's limits for one file
REMARKS, PLACES = 10, 5  # how many are shown


class Exchange:
    """One run's dealings with one batch folder."""

    def __init__(self, folder: Path, max_calls: int | None) -> None:
        self.folder, self.max_calls = folder, max_calls
        self.results: list[Results] = []
        self.topics: set[Topic] = set()  # of everything that was asked for, stored or not
        self.requests: dict[str, tuple[str, bytes]] = {}  # by key: the model and the line
        self.retried: dict[str, list[str]] = defaultdict(list)  # why, and the places of the failed results

    def report(self) -> None:
        """Say which results were of no use, and why."""
        remarks, models = dict(self.retried), {topic.model for topic in self.topics}
        for results in self.results:
            remarks |= results.remarks
        topics = {topic: places for results in self.results for topic, places in results.topics.items()}
        for topic in sorted(topics.keys() - self.topics):
            other = "prompt or mode" if topic.model in models else "model"
            remark = f"the result is for another {other}. It is kept, but this run does not use it"
            remarks[remark] = remarks.get(remark, []) + topics[topic]
        for remark, places in list(remarks.items())[:REMARKS]:
            more = f" and {len(places) - PLACES:,} more" * (len(places) > PLACES)
            log.warning(f"{'; '.join(places[:PLACES])}{more}: {remark}.")
        if len(remarks) > REMARKS:
            log.warning(f"Faults of {len(remarks) - REMARKS:,} more kinds are not shown.")

    def write(self) -> list[Path]:
        """The new files of requests, which replace those of earlier runs."""
        stale = {p for p in self.folder.glob("requests*") if re.fullmatch(r"requests(-\d+)?\.jsonl", p.name)}
        for path in stale:
            with path.open("rb") as file:
                if (first := file.readline()) and b'"custom_id"' not in first:
                    raise NarSimError(f"{path} is no file of batch requests. Name another judge.batch_dir.")
        written = []
        for number, lines in enumerate(_split(list(self.requests.values())[: self.max_calls]), 1):
            written.append(self.folder / ("requests.jsonl" if number == 1 else f"requests-{number}.jsonl"))
            with atomic_file(written[-1]) as output:
                output.writelines(lines)
        for path in stale.difference(written):
            path.unlink()
        return written

    def advice(self, files: list[Path]) -> str:
        missing = len(self.requests)
        capped = self.max_calls is not None and self.max_calls < missing
        which = f"judge.max_calls={self.max_calls} of their requests" if capped else "Their requests"
        return (
            f"{missing:,} answers are missing. {which} are in {', '.join(map(str, files))}.\n"
            "Have a batch service or `vllm run-batch` answer them, save its output and error files as "
            f"{self.folder / 'results*.jsonl'}, and run the same command again."
        )


Pending = dict[Path, Exchange]
_open: ContextVar[Pending | None] = ContextVar("pending", default=None)


@contextmanager
def collecting() -> Iterator[Pending]:
    """Within this block an item whose answers await a batch gives None, and the run goes on.

    The end of the outermost block writes all the requests and raises AnswersPending. So put the asking
    inside the block, and the use of its results after it.
    """
    if (outer := _open.get()) is not None:
        yield outer
        return
    pending: Pending = {}
    token = _open.set(pending)
    try:
        yield pending
    finally:
        _open.reset(token)
        for exchange in pending.values():
            exchange.report()
    if written := {exchange: exchange.write() for exchange in pending.values() if exchange.requests}:
        advice = "\n".join(exchange.advice(files) for exchange, files in written.items())
        raise AnswersPending(advice, (file for files in written.values() for file in files))


def _split(requests: list[tuple[str, bytes]]) -> Iterator[list[bytes]]:
    """Into files within the limits, each for one model."""
    for model in dict.fromkeys(model for model, _ in requests):
        lines: list[bytes] = []
        size = 0
        for line in (line for owner, line in requests if owner == model):
            if lines and (len(lines) == FILE_REQUESTS or size + len(line) > FILE_BYTES):
                yield lines
                lines, size = [], 0
            lines.append(line)
            size += len(line)
        yield lines
