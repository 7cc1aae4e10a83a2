"""The order in which a recurrent network reads the tokens of several sentences."""

from collections.abc import Sequence

import numpy as np


def steps_of(lengths: Sequence[int]) -> list[np.ndarray]:
    """For the forward and then the backward direction: the token that each sentence gives at each
    step, as (steps, sentences), and each token's place in that rectangle, flattened.

    Tokens count through all sentences. One that has ended gives its last token again.
    """
    sizes = np.array(lengths)
    stops = sizes.cumsum()
    starts, sentences = stops - sizes, np.arange(len(sizes)).repeat(sizes)
    steps = np.minimum(np.arange(sizes.max())[:, None], sizes - 1)
    from_start = np.arange(len(sentences)) - starts[sentences]
    from_end = sizes[sentences] - 1 - from_start
    return [
        *(starts + steps, from_start * len(sizes) + sentences),
        *(stops - 1 - steps, from_end * len(sizes) + sentences),
    ]
