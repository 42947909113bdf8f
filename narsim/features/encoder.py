"""What the features that read stories with a bi-encoder share."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from narsim.encoders.bi import EncodedText
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.features.base import Feature
from narsim.text.masking import Masked, mask, unmasked


@dataclass(frozen=True)
class EncoderFeature(Feature):
    encoder: ModelSpec
    masked: bool = True
    keep_quantities: bool = field(default=False, kw_only=True)  # False masks "1500 dollars" as a year

    def text(self, story: str) -> Masked:
        return mask(story, self.keep_quantities) if self.masked else unmasked(story)

    def encode(self, stories: Sequence[str], encoders: Encoders) -> list[EncodedText]:
        """The pass over each whole story, which all features with this encoder and masking share."""
        texts = [self.text(story).sentences for story in stories]
        found = encoders.read(self.encoder, texts)
        return [found[text] for text in texts]
