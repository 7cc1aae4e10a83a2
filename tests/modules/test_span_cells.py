import numpy as np
import pytest
import torch

from ner_plugins.modules.span_cells import CellLayout, SpanCells

LENGTHS = [7, 3, 1]


@pytest.mark.parametrize("width", [1, 4, 9])
def test_the_layout_lists_each_span_within_a_sentence_once(width):
    layout = CellLayout(LENGTHS, width)
    sentence = [0] * 7 + [1] * 3 + [2]
    spans = [(i, j) for i in range(11) for j in range(i, 11) if sentence[i] == sentence[j]]
    listed = zip(*layout.spans(np.arange(layout.reach.sum())), strict=True)
    assert list(listed) == [(i, j) for i, j in spans if j - i < width]


@pytest.mark.parametrize("dim", [3, 40])
def test_the_kernels_equal_the_equation_under_autograd(dim):
    torch.manual_seed(0)
    cells, layout = SpanCells(5, dim, 4, 6), CellLayout(LENGTHS, 4)
    torch.nn.init.normal_(cells.widths)
    tokens, outer = torch.randn(11, 5, requires_grad=True), torch.randn(layout.reach.sum(), 6)
    results = [
        [scores, *torch.autograd.grad(scores, [tokens, *cells.parameters()], outer)]
        for scores in (cells(tokens, layout), cells.with_torch(tokens, layout))
    ]
    torch.testing.assert_close(*results)
