"""The deep encoders against their equations, one sentence, direction and step at a time."""

import pytest
import torch

from ner_plugins.core.errors import InputError
from ner_plugins.tagging.deep_lstm import ShortcutLstm, SkipLstm

SIZE, LAYERS = 3, 5
LENGTHS = [2, 4, 0, 1, 4]


def skip_step(layer, way, x, h, c, z, skip_to="output", gated=True):
    a = x @ layer.from_below[way] + h @ layer.from_previous[way][:, : 4 * SIZE]
    a_s, a_i, a_f, a_o = (a + layer.bias[way, 0, : 4 * SIZE]).chunk(4)
    if z is not None and gated and skip_to != "none":
        a_g = h @ layer.from_previous[way][:, 4 * SIZE :] + z @ layer.from_skip[way]
        z = (a_g + layer.bias[way, 0, 4 * SIZE :]).sigmoid() * z
    u, v, w = (z if z is not None and skip_to == to else 0 for to in ("gates", "state", "output"))
    c = (a_f + u).sigmoid() * c + (a_i + u).sigmoid() * (a_s + u).tanh() + v
    return (a_o + u).sigmoid() * c.tanh() + w, c


def shortcut_step(
    layer, way, x, h, c, z, inner_shortcut="gated", outer_shortcut="gated", **options
):
    below, previous = x @ layer.from_below[way], h @ layer.from_previous[way]
    a_s, a_i, a_o = (
        below[: 3 * SIZE] + previous[: 3 * SIZE] + layer.bias[way, 0, : 3 * SIZE]
    ).chunk(3)

    def shortcut(kind):
        if z is None or kind != "gated":
            return z if z is not None and kind == "plain" else 0
        a_g = layer.bias[way, 0, 3 * SIZE :]
        for name in options.get("gate_inputs", ["below", "previous"]):
            if name == "skip":
                a_g = a_g + z @ layer.from_skip[way]
            else:
                a_g = a_g + {"below": below, "previous": previous}[name][3 * SIZE :]
        return a_g.sigmoid() * z

    m = a_i.sigmoid() * a_s.tanh() + shortcut(inner_shortcut)
    return a_o.sigmoid() * m.tanh() + shortcut(outer_shortcut), c


def plainly(encoder, step, sentence, options):
    sources = {"from_first": {2: 1, 3: 1, 4: 1, 5: 1}, "skip_two": {4: 1, 5: 2}}.get(
        options.get("topology"), {3: 1, 4: 2, 5: 3}
    )
    times, hidden = range(len(sentence)), {}
    for depth, layer in enumerate(encoder.layers, 1):
        for way in (0, 1):
            h = c = sentence.new_zeros(SIZE)
            for t in reversed(times) if way else times:
                x = sentence[t]
                if depth > 1:
                    x = torch.cat([hidden[depth - 1, way, t], hidden[depth - 1, 1 - way, t]])
                z = hidden.get((sources.get(depth), way, t))
                h, c = step(layer, way, x, h, c, z, **options)
                hidden[depth, way, t] = h
    return torch.stack([torch.cat([hidden[LAYERS, 0, t], hidden[LAYERS, 1, t]]) for t in times])


CASES = [
    *(
        (SkipLstm, skip_step, {"skip_to": place, "gated": gated})
        for place in ("none", "gates", "state", "output")
        for gated in (False, True)
    ),
    *(
        (ShortcutLstm, shortcut_step, options)
        for options in [
            {},
            {"topology": "from_first"},
            {"topology": "skip_two"},
            {"inner_shortcut": "none"},
            {"outer_shortcut": "none"},
            {"inner_shortcut": "plain"},
            {"inner_shortcut": "plain", "outer_shortcut": "plain"},
            {"gate_inputs": ["below"]},
            {"gate_inputs": ["previous"]},
            {"gate_inputs": ["skip"], "outer_shortcut": "plain"},
            {"gate_inputs": ["below", "previous", "skip"]},
        ]
    ),
]


@pytest.mark.parametrize(("kind", "step", "options"), CASES)
def test_a_padded_batch_has_the_outputs_and_gradients_of_the_equations(kind, step, options):
    torch.manual_seed(0)
    encoder = kind(2, SIZE, LAYERS, **options).double()
    for layer in encoder.layers:
        torch.nn.init.normal_(layer.bias)
    inputs = torch.randn(len(LENGTHS), 5, 2, dtype=torch.double, requires_grad=True)
    mask = torch.arange(5) < torch.tensor(LENGTHS)[:, None]
    outputs = encoder(inputs, mask)
    expected = torch.cat(
        [plainly(encoder, step, inputs[row, :n], options) for row, n in enumerate(LENGTHS) if n]
    )
    torch.testing.assert_close(outputs[mask], expected)
    assert not outputs[~mask].any()
    leaves, outer = [inputs, *encoder.parameters()], torch.randn_like(expected)
    torch.testing.assert_close(
        torch.autograd.grad(outputs[mask], leaves, outer),
        torch.autograd.grad(expected, leaves, outer),
    )


@pytest.mark.parametrize("kind", [SkipLstm, ShortcutLstm])
def test_a_sentence_alone_gives_what_it_gives_in_a_batch(kind):
    torch.manual_seed(0)
    encoder, inputs = kind(2, SIZE, LAYERS, dropout=0.5).eval(), torch.randn(2, 4, 2)
    mask = torch.tensor([[True, False, False, False], [True] * 4])
    with torch.inference_mode():
        batched = encoder(inputs, mask)
        torch.testing.assert_close(encoder(inputs[:1, :1]), batched[:1, :1])
        torch.testing.assert_close(encoder(inputs[1:]), batched[1:])
        assert not encoder(inputs, torch.zeros_like(mask)).any()


@pytest.mark.parametrize("kind", [SkipLstm, ShortcutLstm])
def test_one_token_sentences_give_every_weight_a_gradient(kind):
    encoder = kind(2, SIZE, LAYERS, first_dropout=0.5)
    encoder(torch.randn(2, 1, 2)).sum().backward()
    assert all(weight.grad.isfinite().all() for weight in encoder.parameters())


def test_a_wrong_option_names_the_choices():
    with pytest.raises(InputError, match="choose from gates, state, output, none"):
        SkipLstm(2, SIZE, skip_to="cell")
    with pytest.raises(InputError, match="choose from below, previous, skip"):
        ShortcutLstm(2, SIZE, gate_inputs=[])
