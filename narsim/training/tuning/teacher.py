"""What a larger model makes of stories and of their words, as targets for a small encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import normalize

from narsim.encoders.bi import Sentences
from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.features.alignment import Alignment
from narsim.model.checkpoint import Checkpoint
from narsim.model.embedding import embed
from narsim.progress import in_steps
from narsim.training.tuning.data import Example
from narsim.training.tuning.encoder import EncodedBatch
from narsim.training.tuning.targets import centre, read_vectors


class Teacher:
    """Its vectors are turned into the student's space, so that they start near the student's own."""

    def __init__(
        self, checkpoint: Checkpoint, examples: Sequence[Example], student: ModelSpec, encoders: Encoders
    ) -> None:
        texts = [one.text for one in examples]
        steps = in_steps([one.story for one in examples], encoders.batch_size, "Asking the teacher", "story")
        taught = centre(torch.from_numpy(np.vstack([embed(some, checkpoint, encoders) for some in steps])))
        own = centre(read_vectors(texts, student, encoders, "the stories"))
        self.vectors = normalize(taught @ _rotation(taught.T @ own))
        aligning = next((one for one in checkpoint.features.values() if isinstance(one, Alignment)), None)
        self.words = aligning and TaughtWords(aligning.encoder, texts, student, encoders)

    def losses(self, batch: Sequence[Example], encoded: EncodedBatch) -> dict[str, torch.Tensor]:
        taught = self.vectors[[one.row for one in batch]]
        losses = {"teacher": _distance(centre(encoded.vectors), centre(taught))}
        if self.words:
            losses["teacher_words"] = self.words.loss([one.text for one in batch], encoded)
        return losses


class TaughtWords:
    """The token states that the teacher aligns. They stay in the cache until a batch asks."""

    def __init__(
        self, teacher: ModelSpec, texts: Sequence[Sentences], student: ModelSpec, encoders: Encoders
    ) -> None:
        self.teacher, self.student, self.encoders = teacher, student, encoders
        products = torch.zeros(())
        for some in in_steps(texts, encoders.batch_size, "Matching the teacher's words", "story"):
            read = list(map(encoders.read(student, some).__getitem__, some))
            states = torch.from_numpy(np.vstack([one.token_states for one in read]))
            own, taught = self._paired(some, [one.tokens.tolist() for one in read], states)
            products = products + taught.T @ own
        self.rotation = _rotation(products)

    def loss(self, texts: Sequence[Sentences], encoded: EncodedBatch) -> torch.Tensor:
        own, taught = self._paired(texts, encoded.tokens, encoded.token_states)
        return _distance(own, normalize(taught @ self.rotation))

    def _paired(
        self, texts: Sequence[Sentences], tokens: list[list[int]], states: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The student's and the teacher's centred states, for the tokens that end at the same character."""
        read = self.encoders.read(self.teacher, texts)
        ends, own_ends = (self.encoders.token_ends(spec, texts) for spec in (self.teacher, self.student))
        found = []
        for text, own in zip(texts, tokens, strict=True):
            by_token = zip(read[text].tokens.tolist(), read[text].token_states, strict=True)
            by_end = {ends[text][token]: state for token, state in by_token if token in ends[text]}
            found += [by_end.get(own_ends[text].get(token, -1)) for token in own]
        shared = [row for row, state in enumerate(found) if state is not None]
        taught = torch.from_numpy(np.array([found[row] for row in shared]))
        return centre(normalize(states[shared].float())), centre(normalize(taught.float()))


def _rotation(products: torch.Tensor) -> torch.Tensor:
    """The rotation that takes rows `a` nearest to rows `b`, given `a.T @ b`."""
    left, _, right = torch.linalg.svd(products, full_matrices=False)
    return left @ right


def _distance(own: torch.Tensor, taught: torch.Tensor) -> torch.Tensor:
    return 1 - (own * taught).sum(dim=1).mean()
