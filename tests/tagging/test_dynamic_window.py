import pytest
import torch
from allennlp.common.checks import ConfigurationError
from allennlp.modules.seq2seq_encoders import RnnSeq2SeqEncoder

from ner_plugins.tagging.dynamic_window import GATINGS, DynamicWindow

SIZE, RADIUS, SLOTS = 3, 2, 5


def plainly(window, gating, sentence, t):
    """One token's output, and its gates."""
    near = range(t - RADIUS, t + RADIUS + 1)
    slots = torch.stack(
        [sentence[k] if 0 <= k < len(sentence) else torch.zeros(SIZE) for k in near]
    )
    x = slots.flatten()
    if gating == "fixed":
        return x, torch.ones(SLOTS)
    last = window.gate
    if gating == "two_layer":
        first, _, last = window.gate
        x = (first.weight @ x + first.bias).tanh()
    gates = (last.weight @ x + last.bias).sigmoid().view(SLOTS, -1)
    if gating == "average":
        return (gates * slots).sum(0) / gates.sum(), gates[:, 0] / gates.sum()
    return (gates * slots).flatten(), gates.mean(1)


@pytest.mark.parametrize("gating", GATINGS)
def test_a_padded_batch_follows_the_equations(gating):
    torch.manual_seed(0)
    window, lengths = DynamicWindow(SIZE, RADIUS, gating).eval(), [1, 6, 3]
    inputs, mask = torch.randn(3, 6, SIZE), torch.arange(6) < torch.tensor(lengths)[:, None]
    outputs, gates = window(inputs, mask), window.gates(inputs, mask)
    assert outputs.shape[2] == window.get_output_dim()
    assert not outputs[~mask].any()
    for row, t in mask.nonzero().tolist():
        expected = plainly(window, gating, inputs[row, : lengths[row]], t)
        torch.testing.assert_close((outputs[row, t], gates[row, t]), expected)


def test_dropout_removes_whole_tokens_and_scales_the_rest():
    torch.manual_seed(0)
    window, inputs = DynamicWindow(SIZE, RADIUS, gate_dropout=0.5), torch.rand(1, 204, SIZE) + 1
    ratios = (window(inputs) / window.eval()(inputs))[0, 2:-2].view(200, SLOTS, SIZE)
    assert set(ratios.flatten().tolist()) == {0, 2}
    assert (ratios == ratios[:, :, :1]).all()
    assert ratios.mean().item() == pytest.approx(1, abs=0.1)


def test_an_encoder_reads_the_windows_and_no_padding():
    rnn = RnnSeq2SeqEncoder(SLOTS * SIZE, 4, bidirectional=True)
    window, inputs = DynamicWindow(SIZE, RADIUS, encoder=rnn).eval(), torch.randn(2, 4, SIZE)
    batched = window(inputs, torch.tensor([[True, True, False, False], [True] * 4]))
    torch.testing.assert_close(batched[:1, :2], window(inputs[:1, :2]))
    assert (window.get_output_dim(), window.is_bidirectional()) == (8, True)
    with pytest.raises(ConfigurationError, match="the window's size"):
        DynamicWindow(SIZE, 1, encoder=rnn)
