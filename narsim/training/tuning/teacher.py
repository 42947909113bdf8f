"""A larger model's story vectors, as targets for a small encoder."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import normalize

from narsim.encoders.encoders import Encoders
from narsim.encoders.settings import ModelSpec
from narsim.model.checkpoint import Checkpoint
from narsim.model.embedding import embed
from narsim.progress import in_steps
from narsim.training.tuning.data import Example
from narsim.training.tuning.targets import centre, read_vectors


def teacher_vectors(
    teacher: Checkpoint, examples: Sequence[Example], spec: ModelSpec, encoders: Encoders
) -> torch.Tensor:
    """One row for each example, turned into the student's space so that they lie near its own vectors."""
    stories = in_steps([one.story for one in examples], encoders.batch_size, "Asking the teacher", "story")
    taught = centre(torch.from_numpy(np.concatenate([embed(some, teacher, encoders) for some in stories])))
    own = centre(read_vectors([one.text for one in examples], spec, encoders, "the stories"))
    left, _, right = torch.linalg.svd(taught.T @ own, full_matrices=False)
    return normalize(taught @ left @ right)
