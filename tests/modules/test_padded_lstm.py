import pytest
import torch
from allennlp.modules.seq2seq_encoders import LstmSeq2SeqEncoder

from ner_plugins.modules.dropout import Dropout
from ner_plugins.modules.padded_lstm import PaddedBiLstm


def test_it_equals_the_packed_lstm():
    torch.manual_seed(0)
    ours, packed = PaddedBiLstm(5, 4, 2), LstmSeq2SeqEncoder(5, 4, 2, bidirectional=True)
    packed._module.load_state_dict(
        {
            f"{name[:-1]}{depth}{suffix}": weight
            for depth, layer in enumerate(ours.layers)
            for lstm, suffix in ((layer.forwards, ""), (layer.backwards, "_reverse"))
            for name, weight in lstm.state_dict().items()
        }
    )
    inputs, mask = torch.randn(3, 6, 5), torch.arange(6) < torch.tensor([[2], [6], [1]])
    torch.testing.assert_close(ours(inputs, mask), packed(inputs, mask))


def test_dropout_keeps_the_mean_and_follows_the_seed():
    dropout, ones = Dropout(0.25), torch.ones(301, 333)
    torch.manual_seed(0)
    first, second = dropout(ones), dropout(ones)
    assert (first == 0).float().mean().item() == pytest.approx(0.25, abs=0.01)
    assert first.mean().item() == pytest.approx(1, abs=0.01)
    torch.manual_seed(0)
    assert torch.equal(dropout(ones), first) and not torch.equal(first, second)
    assert torch.equal(dropout.eval()(ones), ones)
