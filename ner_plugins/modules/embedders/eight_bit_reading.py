"""Reading much training text through a frozen transformer sooner, in the 8 bits of `model.ner`."""

import logging
from collections.abc import Callable

import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features

from ner_plugins.features.token_batch import mask_of
from ner_plugins.features.word_pieces import Read
from ner_plugins.modules.onnx_export import stored_function, traced_graph
from ner_plugins.modules.quantisation import in_eight_bits
from ner_plugins.runtime.onnx_network import TRANSFORMER, OnnxNetwork

logger = logging.getLogger(__name__)

# Making the graph takes as long as 8 bits save on about this many pieces.
EXACT_PIECES = 8000
# Between a piece's two vectors, on average. MPNet has 0.99.
_LEAST_COSINE = 0.97
# Two padded batches show the tracer which axes vary.
_TRACED_LENGTHS = ([3, 2], [4, 3, 2])


def cpu_gains_from_eight_bits() -> bool:
    """Such a CPU has no quicker way. Others have bfloat16, or matrix units for 32 bits."""
    features = get_host_cpu_features()
    return bool(features.get("avx2")) and not features.get("avx512bf16")


class EightBitReading:
    """A `Read` that is exact at first, and stays so if rounding would change the vectors much."""

    def __init__(
        self, owner: torch.nn.Module, function: Callable[..., torch.Tensor], exact: Read
    ) -> None:
        self._owner, self._function, self._exact = owner, function, exact
        self._chosen: Read | None = None
        self._pieces_read = 0

    def __call__(self, pieces: np.ndarray, mask: np.ndarray) -> np.ndarray:
        if self._chosen:
            return self._chosen(pieces, mask)
        vectors = self._exact(pieces, mask)
        self._pieces_read += mask.sum()
        if self._pieces_read >= EXACT_PIECES:
            rounded, is_real = self._rounded(pieces.flat[0]), mask.astype(bool)
            cosine = _mean_cosine(vectors[is_real], rounded(pieces, mask)[is_real])
            logger.info(f"the transformer's vectors in 8 and 32 bits have a cosine of {cosine:.3f}")
            self._chosen = rounded if cosine >= _LEAST_COSINE else self._exact
        return vectors

    def _rounded(self, piece: int) -> Read:
        masks = [mask_of(lengths).astype(np.int64) for lengths in _TRACED_LENGTHS]
        calls = [(np.full_like(mask, piece), mask) for mask in masks]
        graph = traced_graph(self._owner, self._function, calls)
        network = OnnxNetwork({TRANSFORMER: stored_function(in_eight_bits(graph))})
        return lambda pieces, mask: network(TRANSFORMER, pieces, mask)[0]


def _mean_cosine(ones: np.ndarray, others: np.ndarray) -> float:
    return torch.cosine_similarity(torch.from_numpy(ones), torch.from_numpy(others)).mean().item()
