import numpy as np
import pytest
import torch

from ner_plugins.modules.onnx_export import stored_function, traced_graph
from ner_plugins.modules.quantisation import in_eight_bits
from ner_plugins.runtime.onnx_network import OnnxNetwork


def eight_bit_function(layer):
    calls = [[np.ones((rows, rows, layer.in_features), np.float32)] for rows in (2, 3)]
    graph = in_eight_bits(traced_graph(layer, lambda rows: layer(rows) + layer(rows), calls))
    network = OnnxNetwork({"twice": stored_function(graph)})
    return lambda rows: network("twice", rows)[0] / 2


@pytest.fixture
def layer():
    torch.manual_seed(0)
    return torch.nn.Linear(256, 64, bias=False).requires_grad_(False)


def test_small_tokens_and_columns_keep_their_precision_beside_large_ones(layer):
    layer.weight[:8] *= 1000
    rows = torch.randn(2, 5, 256) * torch.logspace(-3, 3, 5)[:, None]
    scales = rows.norm(dim=2, keepdim=True) * layer.weight.norm(dim=1) / 16
    errors = (torch.from_numpy(eight_bit_function(layer)(rows.numpy())) - layer(rows)) / scales
    assert 0 < errors.abs().max() < 0.06


def test_a_token_has_the_same_result_in_any_batch(layer):
    function, rows = eight_bit_function(layer), torch.randn(3, 4, 256).numpy()
    np.testing.assert_array_equal(function(rows)[1:2, 2:3], function(rows[1:2, 2:3]))


def test_the_largest_products_do_not_overflow_and_zeros_stay_zeros(layer):
    layer.weight.fill_(1)[0] = 0
    rows = torch.tensor([1.0, -1.0, 0.0])[None, :, None].repeat(1, 1, 256)
    np.testing.assert_allclose(eight_bit_function(layer)(rows.numpy()), layer(rows), rtol=1e-5)
