"""The judges that the experiments need, and which of them may be asked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from narsim.data.triple import Triple
from narsim.judge.judge import Estimate, Judge, Usage
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.progress import log

CASCADE, NAIVE, ROUTING = "the CICL26 cascade", "the CICL26 position-bias ablation", "routing to the judge"


@dataclass(frozen=True)
class Judges:
    """They share one count of calls, so that `judge.max_calls` bounds the whole run."""

    by_part: dict[str, Judge] = field(default_factory=dict)  # CASCADE, NAIVE or ROUTING
    notes: Sequence[str] = ()  # on the parts that are skipped

    def estimate(self, triples: Sequence[Triple]) -> Estimate:
        distinct = {one.settings: one for one in reversed(self.by_part.values())}  # routing can reuse votes
        return sum((judge.estimate(triples) for judge in distinct.values()), Estimate())


def find_judges(
    experiments: Collection[str],
    triples: Sequence[Triple],
    judge: JudgeSettings,
    cascade: CascadeSettings,
    cache_dir: Path,
    naive_model: str | None = None,
) -> Judges:
    """No call is allowed unless the cascade is enabled. Offline, a part needs its votes to be stored."""
    wanted = {}
    if "cicl26" in experiments:
        paper, every_vote = replace(judge, mode="votes", prompt="cicl26"), replace(cascade, early_stop=False)
        naive = replace(paper, prompt="naive", model=naive_model or judge.model)
        wanted[CASCADE] = Judge(paper, every_vote, cache_dir)
        wanted[NAIVE] = Judge(naive, replace(every_vote, votes=1, extra_votes=0), cache_dir)
    if "ours" in experiments:
        wanted[ROUTING] = Judge(judge, cascade, cache_dir)
    usage = Usage()
    for one in wanted.values():
        one.usage = usage

    if judge.offline:
        estimates = {part: one.estimate(triples) for part, one in wanted.items()}
        skipped = [
            part for part, e in estimates.items() if e.min_calls and not (cascade.fallback and e.stored)
        ]
        reason = "some votes are not stored for this judge's URL, model and settings."
    else:
        skipped = [] if cascade.enabled else list(wanted)
        reason = "there is no judge. Set cascade.enabled=true, or judge.offline=true for imported votes."
    notes = [f"Skipped {', '.join(skipped)}: {reason}"] if skipped else []
    for note in notes:
        log.warning("%s", note)
    return Judges({part: one for part, one in wanted.items() if part not in skipped}, notes)
