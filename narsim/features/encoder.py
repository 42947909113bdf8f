"""What the features that read stories with a bi-encoder share."""

from collections.abc import Sequence
from dataclasses import dataclass

from narsim.encoders.bi import EncodedText
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.features.base import Feature
from narsim.text.masking import Masked, mask, unmasked


@dataclass(frozen=True)
class EncoderFeature(Feature):
    encoder: ModelSpec
    masked: bool = True

    def text(self, story: str) -> Masked:
        return mask(story) if self.masked else unmasked(story)

    def encode(self, stories: Sequence[str], encoders: Encoders) -> list[EncodedText]:
        """The pass over each whole story, which all features with this encoder and masking share."""
        texts = [self.text(story).sentences for story in stories]
        found = encoders.read(self.encoder, texts)
        return [found[text] for text in texts]
