"""Score pairs of stories with a cross-encoder."""

from collections.abc import Iterator, Sequence

import numpy as np
from tokenizers import Encoding

from narsim.encoders.cache import Arrays
from narsim.encoders.network import Network, Tokens

Pair = tuple[str, str]  # an anchor and a candidate


def score(network: Network, pairs: Sequence[Pair]) -> Iterator[tuple[Pair, Arrays]]:
    """Each pair with its logit, and whether it had to be shortened to fit the window."""
    tokenizer = network.tokenizer
    room = network.layout.window - tokenizer.num_special_tokens_to_add(is_pair=True)
    sequences, shortened = [], []
    for pair in pairs:
        first, second = (tokenizer.encode(story, add_special_tokens=False) for story in pair)
        shortened.append(len(first) + len(second) > room)
        shares = [max(room // 2, room - len(other)) for other in (second, first)]
        joined = tokenizer.post_process(_without_middle(first, shares[0]), _without_middle(second, shares[1]))
        sequences.append(Tokens(joined.ids, joined.type_ids))
    for position, (logits,) in network.run(sequences):
        yield pairs[position], {"score": logits.copy(), "shortened": np.array([shortened[position]])}


def _without_middle(story: Encoding, share: int) -> Encoding:
    """Keep the opening and the ending: cutting from the end, as libraries do, loses the outcome."""
    if len(story) <= share:
        return story
    ending = Encoding.merge([story])
    ending.truncate(share - share // 2, direction="left")
    story.truncate(share // 2)
    return Encoding.merge([story, ending])
