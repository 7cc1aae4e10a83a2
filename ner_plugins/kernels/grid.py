"""The span grid's cell network and its gradient for the CPU, compiled, so that no cell's hidden
layer is ever stored. `span_cells.py` has the equation and the layout."""

import numpy as np
from numba import njit

from ner_plugins.kernels.compiling import compiled

_compiled = compiled(nogil=True, fastmath={"reassoc", "contract"}, error_model="numpy")


@njit(inline="always")
def _hidden(maps: np.ndarray, widths: np.ndarray, i: int, w: int, hidden: np.ndarray) -> None:
    j = i + w
    for d in range(len(hidden)):
        value = maps[i, 0, d] + maps[j, 1, d] + maps[i, 2, d] * maps[j, 3, d] + widths[w, d]
        # Written this way round, NaN is passed on.
        hidden[d] = np.float32(0) if value < 0 else value


@_compiled
def forward(
    maps: np.ndarray, widths: np.ndarray, output: np.ndarray, cell_counts: np.ndarray
) -> np.ndarray:
    scores = np.empty((cell_counts.sum(), len(output)), np.float32)
    hidden, cell = np.empty(output.shape[1], np.float32), 0
    for i in range(len(cell_counts)):
        for w in range(cell_counts[i]):
            _hidden(maps, widths, i, w, hidden)
            for channel in range(len(output)):
                total = np.float32(0)
                for d in range(len(hidden)):
                    total += output[channel, d] * hidden[d]
                scores[cell, channel] = total
            cell += 1
    return scores


@_compiled
def backward(
    d_scores: np.ndarray,
    maps: np.ndarray,
    widths: np.ndarray,
    output: np.ndarray,
    cell_counts: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    d_maps, d_widths, d_output = np.zeros_like(maps), np.zeros_like(widths), np.zeros_like(output)
    size, cell = output.shape[1], 0
    hidden, d_hidden = np.empty(size, np.float32), np.empty(size, np.float32)
    for i in range(len(cell_counts)):
        for w in range(cell_counts[i]):
            _hidden(maps, widths, i, w, hidden)
            d_hidden[:] = 0
            for channel in range(len(output)):
                outer = d_scores[cell, channel]
                # Most cells are far from any mention, and their products would be subnormal.
                if not abs(outer) < 1e-9:
                    for d in range(size):
                        d_hidden[d] += outer * output[channel, d]
                        d_output[channel, d] += outer * hidden[d]
            j = i + w
            for d in range(size):
                d_hidden[d] = d_hidden[d] if hidden[d] > 0 else np.float32(0)
                d_widths[w, d] += d_hidden[d]
            # One loop for each row that is written lets the compiler vectorise them.
            for d in range(size):
                d_maps[i, 0, d] += d_hidden[d]
            for d in range(size):
                d_maps[j, 1, d] += d_hidden[d]
            for d in range(size):
                d_maps[i, 2, d] += d_hidden[d] * maps[j, 3, d]
            for d in range(size):
                d_maps[j, 3, d] += d_hidden[d] * maps[i, 2, d]
            cell += 1
    return d_maps, d_widths, d_output
