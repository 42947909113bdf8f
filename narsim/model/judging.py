"""Whether a judge is asked, and whether a checkpoint's vote weights apply to it."""

from narsim.judge.settings import CascadeSettings, JudgeSettings, margin_names
from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import Ranker
from narsim.progress import log
from narsim.validation import changed, warn_unused


def switch_cascade(cascade: CascadeSettings | None, judge: JudgeSettings | None) -> CascadeSettings:
    """Naming a judge turns the cascade on, unless `cascade.enabled` was given."""
    cascade = cascade or CascadeSettings()
    cascade = cascade.with_defaults(enabled=True) if judge else cascade
    if not cascade.enabled:
        unused = changed("cascade", cascade) + changed("judge", judge or JudgeSettings())
        warn_unused(unused, "without cascade.enabled=true")
    return cascade


def vote_weights(checkpoint: Checkpoint, judge: JudgeSettings) -> Ranker | None:
    fusion = checkpoint.fusion
    if not fusion:
        return None
    if margin_names(fusion.mode) != margin_names(judge.mode):
        log.warning(
            "The vote weights are for judge.mode=%s, so the judge's verdict stands alone.", fusion.mode
        )
        return None
    if (fusion.judge, fusion.mode) != (judge.model, judge.mode):
        log.warning(
            "The vote weights were fitted for judge.model=%s judge.mode=%s.", fusion.judge, fusion.mode
        )
    return fusion.ranker
