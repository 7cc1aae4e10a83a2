"""The LSTM's recurrence and its gradient for the CPU, compiled, with no work spent on padding.

    i, f, g, o = σ, σ, tanh, σ of (inputs[t] + U h[t-1])
    c[t] = f c[t-1] + i g,  h[t] = o tanh c[t]

`inputs` already holds W x + b, for all sentences one after another. A sentence's rows are
`firsts + t * stride`, so a stride of -1 reads backwards. Sentences come longest first, and those
that have not ended step together.
"""

import numpy as np
from numba import njit

from ner_plugins.kernels.compiling import compiled
from ner_plugins.kernels.simd import LANES, add_product, filled, load, store

# No flag that would assume away infinities or NaN.
_compiled = compiled(nogil=True, fastmath={"contract", "arcp"}, error_model="numpy")
_inlined = njit(inline="always")

# Sentences whose states share the registers, and the cache.
_BLOCK, _CHUNK = 4, 32
_f = np.float32


@_inlined
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, cut at eleven terms: within 1e-6, and it vectorises."""
    x = _f(7.6) if x > _f(7.6) else x
    x = _f(-7.6) if x < _f(-7.6) else x
    s = x * x
    above = (((s + _f(2145)) * s + _f(675675)) * s + _f(64324260)) * s + _f(1964187225)
    below = (((_f(66) * s + _f(45045)) * s + _f(7567560)) * s + _f(413513100)) * s + _f(6547290750)
    return x * (above * s + _f(13749310575)) / (below * s + _f(13749310575))


@_compiled
def _panels(matrix: np.ndarray) -> np.ndarray:
    """The matrix cut into strips one line wide, stacked, so that each is read in order."""
    depth, width = matrix.shape
    panels = np.zeros((-(-width // LANES) * depth, LANES), np.float32)
    for column in range(width):
        for k in range(depth):
            panels[column // LANES * depth + k, column % LANES] = matrix[k, column]
    return panels


@_compiled
def _multiply(left: np.ndarray, rows: int, panels: np.ndarray, product: np.ndarray) -> None:
    depth = left.shape[1]
    for line in range(len(panels) // depth):
        for row in range(0, rows, _BLOCK):
            a = b = c = d = filled(_f(0))
            r = np.uintp(row)
            for k in range(depth):
                weights = load(panels, line * depth + k, 0)
                a = add_product(a, filled(left[r, k]), weights)
                b = add_product(b, filled(left[r + np.uintp(1), k]), weights)
                c = add_product(c, filled(left[r + np.uintp(2), k]), weights)
                d = add_product(d, filled(left[r + np.uintp(3), k]), weights)
            store(product, row, line, a)
            store(product, row + 1, line, b)
            store(product, row + 2, line, c)
            store(product, row + 3, line, d)


@_compiled
def forward(
    gates: np.ndarray, recurrent: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """h and c. `gates` comes in as the inputs and is left holding i, f, g and o."""
    size = recurrent.shape[1]
    by_gate, panels = gates.reshape(len(gates), 4, size), _panels(recurrent.T)
    outputs, cells = np.empty((len(gates), size), _f), np.empty((len(gates), size), _f)
    product = np.empty((_CHUNK, len(panels) // size * LANES), _f)
    # σ(x) = tanh(x/2)/2 + 1/2, so one loop serves all four gates.
    scale = np.full(4 * size, 0.5, _f)
    scale[2 * size : 3 * size] = 1
    for chunk in range(0, len(lengths), _CHUNK):
        h, c = np.zeros((_CHUNK, size), _f), np.zeros((_CHUNK, size), _f)
        for t in range(lengths[chunk]):
            active = int(np.count_nonzero(lengths[chunk : chunk + _CHUNK] > t))
            _multiply(h, active, panels, product)
            for b in range(active):
                row = firsts[chunk + b] + t * stride
                for j in range(4 * size):
                    squashed = _tanh(scale[j] * (gates[row, j] + product[b, j]))
                    gates[row, j] = scale[j] * squashed + (_f(1) - scale[j])
                for j in range(size):
                    c[b, j] = by_gate[row, 1, j] * c[b, j] + by_gate[row, 0, j] * by_gate[row, 2, j]
                    cells[row, j] = c[b, j]
                for j in range(size):
                    h[b, j] = outputs[row, j] = by_gate[row, 3, j] * _tanh(c[b, j])
    return outputs, cells


@_compiled
def backward(
    d_outputs: np.ndarray,
    gates: np.ndarray,
    cells: np.ndarray,
    recurrent: np.ndarray,
    firsts: np.ndarray,
    lengths: np.ndarray,
    stride: int,
) -> np.ndarray:
    """The gradient of the inputs."""
    size = recurrent.shape[1]
    by_gate, panels = gates.reshape(len(gates), 4, size), _panels(recurrent)
    d_inputs, d_gates = np.empty_like(gates), np.zeros((_CHUNK, 4 * size), _f)
    d_by_gate = d_gates.reshape(_CHUNK, 4, size)
    for chunk in range(0, len(lengths), _CHUNK):
        d_h = np.zeros((_CHUNK, -(-size // LANES) * LANES), _f)
        d_c, d_gates[:] = np.zeros((_CHUNK, size), _f), 0
        for t in range(lengths[chunk] - 1, -1, -1):
            active = int(np.count_nonzero(lengths[chunk : chunk + _CHUNK] > t))
            for b in range(active):
                row = firsts[chunk + b] + t * stride
                earlier, has_earlier = (row - stride, _f(1)) if t else (row, _f(0))
                for j in range(size):
                    o, squashed = by_gate[row, 3, j], _tanh(cells[row, j])
                    through_o = (d_h[b, j] + d_outputs[row, j]) * o
                    d_by_gate[b, 3, j] = through_o * squashed * (_f(1) - o)
                    d_c[b, j] += through_o * (_f(1) - squashed * squashed)
                for j in range(size):
                    i, g = by_gate[row, 0, j], by_gate[row, 2, j]
                    through_i = d_c[b, j] * i
                    d_by_gate[b, 0, j] = through_i * g * (_f(1) - i)
                    d_by_gate[b, 2, j] = through_i * (_f(1) - g * g)
                for j in range(size):
                    f = by_gate[row, 1, j]
                    d_c[b, j] *= f
                    d_by_gate[b, 1, j] = d_c[b, j] * has_earlier * cells[earlier, j] * (_f(1) - f)
                for j in range(4 * size):
                    d_inputs[row, j] = d_gates[b, j]
            _multiply(d_gates, active, panels, d_h)
    return d_inputs
