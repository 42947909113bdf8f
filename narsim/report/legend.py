"""What each bar of the page means: a checkpoint's features, and the judge's margins."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import name_of


@dataclass(frozen=True)
class Entry:
    meaning: str
    advantage: str  # it completes "Story A is closer because"
    narrative: bool = True
    reads_cards: bool = False


Legend = dict[str, Entry]
_PREFERRED = "the judge prefers it"
JUDGE: Legend = {
    "vote_forward": Entry("The LLM judge's votes when it is shown A first.", _PREFERRED),
    "vote_swapped": Entry("The LLM judge's votes when it is shown B first.", _PREFERRED),
    "judge_log_odds": Entry("How sure the LLM judge says it is of its choice.", _PREFERRED),
} | {
    f"judge_{name}": Entry(
        f"Which story the LLM judge finds closer in {aspect}.", f"the judge prefers its {aspect}"
    )
    for name, aspect in {"theme": "theme", "course": "course of action", "outcome": "outcome"}.items()
}


def legend_of(checkpoint: Checkpoint | None, names: Iterable[str] = ()) -> Legend:
    """By the names in a verdict's contributions. `names` that the checkpoint lacks get a plain entry."""
    checkpoint = checkpoint or Checkpoint()
    legend = {name: Entry("", _higher_on(name)) for name in set(names)} | JUDGE
    for key, feature in checkpoint.features.items():
        advantage = feature.advantage or _higher_on(name_of(key))
        legend[name_of(key)] = Entry(feature.meaning, advantage, feature.narrative, feature.reads_cards)
    terms = [*checkpoint.ranker.items(), *(checkpoint.fusion.ranker if checkpoint.fusion else {}).items()]
    for name in {name_of(key) for key, term in terms if term.weight < 0}:
        legend[name] = _reversed(name, legend[name])
    return dict(sorted(legend.items()))


def _higher_on(name: str) -> str:
    return f"it scores higher on “{name}”"


def _reversed(name: str, entry: Entry) -> Entry:
    meaning = f"{entry.meaning} Where its weight is negative, the lower score wins."
    return replace(entry, meaning=meaning, advantage=f"“{name}” counts for it")
