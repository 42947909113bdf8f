"""`narsim predict`"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from narsim.cli.parts import GivesVerdicts, load_model, reporting_usage
from narsim.data.named import find_triples
from narsim.data.sources import read_triples
from narsim.data.submission import submission
from narsim.errors import NarSimError
from narsim.files.atomic import check_writable
from narsim.files.outputs import is_page, is_table, row_file
from narsim.llm.batch.pending import collecting
from narsim.progress import log, show
from narsim.validation import listed

_STAGES = {"ranker": "ranker", "cascade": "judge", "tiebreak": "tie-break"}


@dataclass(frozen=True)
class Settings(GivesVerdicts):
    input: str
    output: str
    details: str | None
    report: str | None
    track_b: str | None


def run(settings: Settings) -> None:
    outputs = [settings.output, settings.details, settings.report]
    if outputs.count("-") > 1:
        raise NarSimError("Only one output can go to standard output. Set output=FILE.")
    check_writable(outputs, [find_triples(settings.input), settings.track_b, *listed(settings.cards.file)])
    triples, model = read_triples(settings.input, columns=settings.columns), load_model(settings)
    if settings.dry_run:
        show(model.estimate(triples))
        return

    pages = [path for path in (settings.output, settings.details) if path and is_page(path)]
    pages += listed(settings.report)
    for_a, stages, kept = 0, Counter[str](), []
    with reporting_usage(model.usage), ExitStack() as stack:
        write = stack.enter_context(_answers(settings.output, settings.track_b))
        details = None
        if settings.details and not is_page(settings.details):
            details = stack.enter_context(row_file(settings.details))
        with collecting():
            for triple, verdict in model.stream(triples):
                named = {} if triple.id is None else {"id": triple.id}
                write(named | {"text_a_is_closer": verdict.text_a_is_closer})
                if details:
                    details(named | verdict.details())
                if pages:
                    kept.append((triple, verdict))
                for_a += verdict.text_a_is_closer
                stages[verdict.decided_by] += 1
        for page in pages:
            from narsim.report.page import write_browser

            write_browser(page, model, kept)
    where = "standard output" if settings.output == "-" else settings.output
    log.info("Wrote %d verdicts to %s; A is closer in %d.", len(triples), where, for_a)
    log.info("Decided by %s.", ", ".join(f"the {name}: {stages[stage]}" for stage, name in _STAGES.items()))


@contextmanager
def _answers(path: str, track_b: str | None) -> Iterator[Callable[[dict[str, Any]], None]]:
    """A table has the ids too. Track A has the answers alone, and a page is written once all are known."""
    if track_b or not is_table(path):
        with submission(path, Path(track_b) if track_b else None) as write:
            yield lambda row: write(row["text_a_is_closer"])
    elif is_page(path):
        yield lambda row: None
    else:
        with row_file(path) as write_row:
            yield write_row
