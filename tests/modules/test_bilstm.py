import pytest
import torch
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder

from ner_plugins.modules.dropout import Dropout
from ner_plugins.modules.encoders.bilstm import BidirectionalLayer, CompiledBiLstm, Steps


@pytest.mark.parametrize("size, rows, scale", [(4, 3, 1), (19, 70, 1), (32, 5, 30)])
@pytest.mark.parametrize("path", ["compiled", "other devices"])
def test_values_and_gradients_equal_the_packed_lstms(monkeypatch, path, size, rows, scale):
    if path == "other devices":

        def with_torch(layer, forward, backward, sentences):
            steps = Steps.of(sentences.mask.sum(1).tolist(), "cpu")
            return layer.with_torch(forward, backward, steps)

        monkeypatch.setattr(BidirectionalLayer, "forward", with_torch)
    torch.manual_seed(0)
    ours, packed = CompiledBiLstm(5, size, 2), LstmSeq2SeqEncoder(5, size, 2, bidirectional=True)
    weights = {
        f"{name[:-1]}{depth}{suffix}": weight
        for depth, layer in enumerate(ours.layers)
        for lstm, suffix in ((layer.forwards, ""), (layer.backwards, "_reverse"))
        for name, weight in lstm.named_parameters()
    }
    packed._module.load_state_dict(weights)
    inputs = (scale * torch.randn(rows, 12, 5)).requires_grad_()
    mask = torch.arange(12) < torch.randint(1, 13, (rows, 1))
    mask[1] = False
    outer = torch.randn(rows, 12, 2 * size)
    sides = (ours, weights.values()), (packed, [getattr(packed._module, name) for name in weights])
    results = []
    for encoder, parameters in sides:
        outputs = encoder(inputs, mask)
        results.append([outputs, *torch.autograd.grad(outputs, [inputs, *parameters], outer)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


def test_nan_is_passed_on():
    outputs = CompiledBiLstm(2, 3)(torch.full((1, 2, 2), torch.nan), torch.ones(1, 2, dtype=bool))
    assert outputs.isnan().all()


def test_dropout_keeps_the_mean_and_follows_the_seed():
    dropout, ones = Dropout(0.25), torch.ones(301, 333)
    torch.manual_seed(0)
    first, second = dropout(ones), dropout(ones)
    assert (first == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert first.mean().item() == pytest.approx(1, abs=0.01)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones), first) and not torch.equal(first, second)
    assert torch.equal(dropout.eval()(ones), ones)
