import numpy as np
import pytest
import torch

from ner_plugins.decoding.cells import CellLayout
from ner_plugins.modules.encoders.bilstm import Steps
from ner_plugins.modules.heads.span_cells import _SUM_SCALE, SpanCells

LENGTHS = [7, 3, 1]


@pytest.mark.parametrize("width", [1, 4, 9])
def test_the_layout_lists_each_span_within_a_sentence_once(width):
    layout = CellLayout(LENGTHS, width)
    sentence = [0] * 7 + [1] * 3 + [2]
    spans = [(i, j) for i in range(11) for j in range(i, 11) if sentence[i] == sentence[j]]
    listed = zip(*layout.spans(np.arange(layout.cell_counts.sum())), strict=True)
    assert list(listed) == [(i, j) for i, j in spans if j - i < width]


def random_cells(dim, sums):
    torch.manual_seed(0)
    cells = SpanCells(5, dim, 4, 6, sums)
    for weight in [cells.widths] + [cells.sums] * sums:
        torch.nn.init.normal_(weight)
    return cells


def test_running_sums_equal_summing_each_span():
    cells, layout, tokens = random_cells(8, True), CellLayout(LENGTHS, 4), torch.randn(11, 5)
    a, b, u, v = cells.maps(tokens).view(11, 4, 8).unbind(1)
    widths, terms = cells._width_vectors(), _SUM_SCALE * tokens @ cells.sums
    hidden = [
        a[i] + b[j] + u[i] * v[j] + widths[j - i] + terms[i : j + 1].sum(0)
        for i, j in zip(*layout.spans(np.arange(layout.cell_counts.sum())), strict=True)
    ]
    torch.testing.assert_close(cells(tokens, layout), cells.output(torch.stack(hidden).relu()))


@pytest.mark.parametrize(("dim", "sums"), [(3, False), (40, False), (8, True)])
def test_the_kernels_equal_the_equation_under_autograd(dim, sums):
    cells, layout = random_cells(dim, sums), CellLayout(LENGTHS, 4)
    tokens, outer = torch.randn(11, 5, requires_grad=True), torch.randn(layout.cell_counts.sum(), 6)
    results = [
        [scores, *torch.autograd.grad(scores, [tokens, *cells.parameters()], outer)]
        for scores in (
            cells(tokens, layout),
            cells.with_torch(
                tokens, Steps.of(LENGTHS, "cpu"), *map(torch.tensor, layout.all_spans())
            ),
        )
    ]
    torch.testing.assert_close(*results)
