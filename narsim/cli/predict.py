"""`narsim predict`"""

from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from narsim.cli.parts import GivesVerdicts, load_model, reporting_usage
from narsim.data.named import find_triples
from narsim.data.sources import read_triples
from narsim.data.submission import submission
from narsim.errors import NarSimError
from narsim.files.atomic import atomic_file, check_writable
from narsim.files.outputs import write_jsonl
from narsim.llm.batch.pending import collecting
from narsim.progress import log, progress_bar, show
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

    for_a, stages, kept = 0, Counter[str](), []
    with reporting_usage(model.usage), ExitStack() as stack:
        track_b = Path(settings.track_b) if settings.track_b else None
        write = stack.enter_context(submission(settings.output, track_b))
        details = stack.enter_context(atomic_file(settings.details)) if settings.details else None
        bar = stack.enter_context(progress_bar(len(triples), "Predicting", "triple"))
        with collecting():
            for triple, verdict in model.stream(triples):
                write(verdict.text_a_is_closer)
                if details:
                    write_jsonl(details, ({} if triple.id is None else {"id": triple.id}) | verdict.details())
                if settings.report:
                    kept.append((triple, verdict))
                for_a += verdict.text_a_is_closer
                stages[verdict.decided_by] += 1
                bar.update()
        if settings.report:
            from narsim.report.page import write_browser

            write_browser(settings.report, model, kept)
    where = "standard output" if settings.output == "-" else settings.output
    log.info("Wrote %d verdicts to %s; A is closer in %d.", len(triples), where, for_a)
    log.info("Decided by %s.", ", ".join(f"the {name}: {stages[stage]}" for stage, name in _STAGES.items()))
