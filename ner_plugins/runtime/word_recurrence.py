"""The first LSTM layer over a large batch whose inputs depend on the word alone.

Its input map is most of its arithmetic, and ONNX's own LSTM would apply it to every token. Here
`*_gates` applies it once to each distinct word, and `*_step` takes one step of all sentences.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from ner_plugins.decoding.parser_decoder import Network
from ner_plugins.decoding.tag_sums import Packing

_GATES_A_UNIT = 4


def first_layer(
    network: Network, table: np.ndarray, word_of: np.ndarray, lengths: Sequence[int], each: Callable
) -> np.ndarray:
    """The outputs of both directions for each token. `each` maps, perhaps on several threads."""
    packing = Packing(np.array(lengths))

    def read(direction: str) -> np.ndarray:
        [gates] = network(f"{direction}_gates", table)
        order, words = getattr(packing, direction), np.empty_like(word_of)
        words[order] = word_of
        outputs = np.empty((len(words), gates.shape[1] // _GATES_A_UNIT), np.float32)
        output = cell = np.zeros_like(outputs[: len(lengths)])
        for start, stop in pairwise(packing.step_starts):
            going = stop - start
            step = gates, words[start:stop], output[:going], cell[:going]
            output, cell = network(f"{direction}_step", *step)
            outputs[start:stop] = output
        return outputs[order]

    return np.concatenate(list(each(read, ("forward", "backward"))), axis=1)
