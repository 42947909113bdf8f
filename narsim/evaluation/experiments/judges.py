"""The judges that the experiments need, and which of them may be asked."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from narsim.data.triple import Triple
from narsim.encoders.settings import Compute
from narsim.judge.judge import Estimate, Judge, Usage
from narsim.judge.settings import CascadeSettings, JudgeSettings
from narsim.progress import log
from narsim.validation import changed, warn_unused

CASCADE, NAIVE, ROUTING = "the CICL26 cascade", "the CICL26 position-bias ablation", "routing to the judge"
GRADED, ONE_ORDER = "the graded judge", "the graded judge in one order"
_ANY_PART = ("cascade.enabled", "cascade.fallback")


@dataclass(frozen=True)
class Judges:
    """They share one count of calls, so that `judge.max_calls` bounds the whole run."""

    by_part: dict[str, Judge] = field(default_factory=dict)  # by the names above
    notes: Sequence[str] = ()  # on the parts that are skipped
    usage: Usage = field(default_factory=Usage)

    def estimate(self, triples: Sequence[Triple], training: Sequence[Triple] = ()) -> Estimate:
        distinct = {one.settings: one for one in reversed(self.by_part.values())}  # routing can reuse votes
        fitting = self.by_part[GRADED].estimate(training) if GRADED in self.by_part else Estimate()
        return sum((judge.estimate(triples) for judge in distinct.values()), fitting)


def find_judges(
    experiments: Collection[str],
    triples: Sequence[Triple],
    judge: JudgeSettings,
    cascade: CascadeSettings,
    cache_dir: Path,
    naive_model: str | None = None,
    compute: Compute | None = None,
) -> Judges:
    """No call is allowed unless the cascade is enabled. Offline, a part needs its votes to be stored."""
    _warn_of_unused(experiments, judge, cascade, naive_model)
    wanted, usage = {}, Usage()
    make = partial(Judge, cache_dir=cache_dir, compute=compute, usage=usage)
    if "cicl26" in experiments:
        paper = replace(judge, mode="votes", prompt="cicl26", prompt_text=None)
        every_vote = replace(cascade, early_stop=False, orders=2)
        naive = replace(paper, prompt="naive", model=naive_model or judge.model)
        wanted[CASCADE] = make(paper, every_vote)
        wanted[NAIVE] = make(naive, replace(every_vote, votes=1, extra_votes=0))
    if "ours" in experiments:
        wanted[ROUTING] = make(judge, cascade)
    if "graded" in experiments:
        for part, orders in {GRADED: 2, ONE_ORDER: 1}.items():
            wanted[part] = make(
                replace(judge, mode="graded"), CascadeSettings(fallback=cascade.fallback, orders=orders)
            )

    if judge.offline:
        skipped = [part for part, one in wanted.items() if _lacks_votes(one.estimate(triples), cascade)]
        reason = "some votes are not stored for this judge's URL, model and settings."
    else:
        skipped = [] if cascade.enabled else list(wanted)
        reason = "there is no judge. Set cascade.enabled=true, or judge.offline=true for imported votes."
    notes = [f"Skipped {', '.join(skipped)}: {reason}"] if skipped else []
    for note in notes:
        log.warning("%s", note)
    return Judges({part: one for part, one in wanted.items() if part not in skipped}, notes, usage)


def _lacks_votes(estimate: Estimate, cascade: CascadeSettings) -> bool:
    return bool(estimate.min_calls) and not (cascade.fallback and estimate.stored)


def _warn_of_unused(
    experiments: Collection[str], judge: JudgeSettings, cascade: CascadeSettings, naive_model: str | None
) -> None:
    given = (
        changed("cascade", cascade, "below") + changed("judge", judge) + ["naive_model"] * bool(naive_model)
    )
    if cascade.below is not None:
        warn_unused(["cascade.below"], "in reproduce, which has every triple judged")
    if set(experiments) == {"duluth"}:
        warn_unused(given, "in duluth, which asks no judge")
    elif not (cascade.enabled or judge.offline):
        warn_unused(given, "without cascade.enabled=true or judge.offline=true")
    elif "cicl26" not in experiments:
        fixed = [name for name in given if name.startswith("cascade.") or name == "judge.mode"]
        if "ours" not in experiments:
            warn_unused([name for name in fixed if name not in _ANY_PART], "in graded, which has its own")
        warn_unused(["naive_model"] * bool(naive_model), "without the experiment cicl26")
    elif "ours" not in experiments:
        fixed = [name for name in given if name in ("judge.mode", "judge.prompt")]
        warn_unused(fixed, "in cicl26, which asks for votes as the paper did")
