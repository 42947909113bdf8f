"""Which LLM work a run does, and how a checkpoint's vote weights apply to its judge."""

from dataclasses import dataclass, replace
from typing import Self

from narsim.cards.supply import CardSettings, CardSupply
from narsim.encoders.encoders import Encoders
from narsim.errors import NarSimError
from narsim.judge.judge import Judge, Usage
from narsim.judge.remembered import recall_polling
from narsim.judge.settings import CascadeSettings, JudgeSettings, margin_names
from narsim.model.checkpoint import Checkpoint
from narsim.model.ranker import Ranker, Term
from narsim.progress import log
from narsim.validation import changed, warn_unused

_OF_JUDGING = ("mode", "prompt", "prompt_text")  # the other `judge.*` settings serve cards too
_GRADE_GAP = 0.2  # a usual margin of one aspect: about two grades of nine


@dataclass(frozen=True)
class LLMWork:
    """The settings for votes and for cards, which share one LLM and one budget."""

    judge: JudgeSettings
    cascade: CascadeSettings
    cards: CardSettings | None  # None where no feature reads cards
    usage: Usage

    @classmethod
    def of(
        cls,
        judge: JudgeSettings | None,
        cascade: CascadeSettings | None,
        cards: CardSettings | None,
        needs_cards: bool,
    ) -> Self:
        """Naming a judge turns the cascade on, unless `enabled` was given or it is there to write cards."""
        cascade, cards = cascade or CascadeSettings(), cards or CardSettings()
        writes_cards = needs_cards and cards.asks_llm
        if judge and (not needs_cards or cascade.below):
            cascade = cascade.with_defaults(enabled=True)
        judge = judge or JudgeSettings()
        if not cascade.enabled:
            unused = judge.changed(_OF_JUDGING) if writes_cards else changed("judge", judge)
            unused += changed("cascade", cascade, *["fallback"] * writes_cards)
            warn_unused(unused, "without cascade.enabled=true")
        warn_of_unused_cards(cards, needs_cards)
        cards = cards.with_defaults(fallback=cascade.fallback)
        return cls(judge, cascade, cards if needs_cards else None, Usage())

    @property
    def is_needed(self) -> bool:
        return self.cascade.enabled or bool(self.cards and self.cards.asks_llm)

    def open_judge(self, encoders: Encoders, every_vote: bool) -> Judge | None:
        """Stopping early changes the margins, so where they feed weights every vote is cast."""
        if not self.cascade.enabled:
            return None
        cascade = replace(self.cascade, early_stop=False) if every_vote else self.cascade
        return Judge(
            self.judge, cascade, encoders.cache.path.parent, compute=encoders.compute, usage=self.usage
        )

    def open_cards(self, encoders: Encoders) -> CardSupply | None:
        if not self.cards:
            return None
        return CardSupply(self.cards, self.judge, encoders.cache.path.parent, encoders.compute, self.usage)

    def fused_with(self, checkpoint: Checkpoint) -> tuple[Self, Ranker | None]:
        """The judge as the checkpoint remembers it, and the weights for its margins, if any apply."""
        fusion = checkpoint.fusion
        if not self.cascade.enabled or not (fusion or checkpoint.aspect):
            return self, None
        if not fusion:
            work = replace(self, judge=self.judge.with_defaults(mode="graded"))
            return work, _by_aspect(checkpoint, work.judge)
        judge, cascade, contradicted = recall_polling(fusion.polling, self.judge, self.cascade)
        work = replace(self, judge=judge, cascade=cascade)
        if checkpoint.aspect:
            return work, _by_aspect(checkpoint, judge)
        if margin_names(fusion.mode) != margin_names(judge.mode):
            log.warning(
                "The vote weights are for judge.mode=%s, so the judge's verdict stands alone.", fusion.mode
            )
            return work, None
        if contradicted:
            log.warning("The vote weights were fitted with %s.", " and ".join(contradicted))
        if fusion.judge != judge.model:
            log.info(
                "The vote weights were fitted for judge.model=%s. A weaker judge needs its own.", fusion.judge
            )
        return work, fusion.ranker


def _by_aspect(checkpoint: Checkpoint, judge: JudgeSettings) -> Ranker:
    """The judge's margin for that aspect leads, and the features settle its close calls."""
    margin = f"judge_{checkpoint.aspect}"
    if margin not in margin_names(judge.mode):
        raise NarSimError(
            f"judge.mode={judge.mode} tells no aspect apart. With aspect=, use judge.mode=graded."
        )
    lessened = {name: replace(term, weight=term.weight / 4) for name, term in checkpoint.ranker.items()}
    return lessened | {margin: Term(_GRADE_GAP, 1.0)}


def warn_of_unused_cards(cards: CardSettings, needs_cards: bool) -> None:
    of_writing = cards.changed(["fallback", "part_size"])
    if not needs_cards:
        given = ["cards.file"] * (cards.file is not None) + cards.changed(["write_missing"]) + of_writing
        warn_unused(given, "where no feature reads cards. Try experiment=cards")
    elif not cards.asks_llm:
        warn_unused(of_writing, "where every card comes from cards.file")
    elif cards.file is None:
        warn_unused(cards.changed(["write_missing"]), "without cards.file")
