import math
import random

import pytest
import torch

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.oracle import derive
from ner_plugins.decoding.transitions import COMPLETE, NEEDS, OUT, SHIFT, State, replay
from ner_plugins.modules.heads.stack_parser import ATTENTIONS, StackParser
from tests.modules import plain_parser

LENGTHS = [9, 7, 7, 4, 2, 1]


def random_parser(attention, seed=0):
    torch.manual_seed(seed)
    parser = StackParser(["ADR", "Drug"], 6, 5, 3, 4, 8, attention).double()
    for parameter in parser.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return parser, torch.randn(len(LENGTHS), max(LENGTHS), 6, dtype=torch.float64)


def random_actions(parser, length):
    state, actions = State(length), []
    while state.allowed():
        valid = [action for action in parser.actions if state.allowed() & NEEDS[action.move]]
        actions.append(random.choices(valid, [1 if a.move == COMPLETE else 3 for a in valid])[0])
        state = state.after(actions[-1].move)
    return actions


@pytest.mark.parametrize("attention", ATTENTIONS)
@pytest.mark.parametrize("seed", range(3))
def test_batched_loss_and_gradients_equal_the_plain_ones(attention, seed):
    random.seed(seed)
    parser, encoded = random_parser(attention, seed)
    gold = [random_actions(parser, length) for length in LENGTHS]
    gold[2:4] = [derive(frozenset(), length).actions for length in LENGTHS[2:4]]
    plain = -sum(
        score
        for tokens, length, actions in zip(encoded, LENGTHS, gold, strict=True)
        for _, score in plain_parser.parse(parser, tokens[:length], actions)
    )
    batched = parser.loss(encoded, LENGTHS, gold)
    torch.testing.assert_close(batched, plain)
    gradients = [torch.autograd.grad(loss, list(parser.parameters())) for loss in (batched, plain)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("attention", ATTENTIONS)
@torch.no_grad()
def test_batched_decoding_equals_the_plain_one(attention):
    moves = set()
    for seed in range(12):
        parser, encoded = random_parser(attention, seed)
        decoded = parser.decode(encoded, LENGTHS)
        for tokens, length, finds in zip(encoded, LENGTHS, decoded, strict=True):
            actions, scores = zip(*plain_parser.parse(parser, tokens[:length]), strict=True)
            assert {mention for mention, _ in finds} == replay(actions, length)
            reads = [step for step, (move, _) in enumerate(actions) if move in (OUT, SHIFT)]
            ends = [step for step, (move, _) in enumerate(actions) if move == COMPLETE]
            for (mention, score), end in zip(finds, ends, strict=True):
                along = scores[reads[mention.positions[0]] : end + 1]
                assert score == pytest.approx(math.exp(sum(along)))
            moves |= {move for move, _ in actions}
    assert len(moves) == 6


@pytest.mark.parametrize("scale", [1, 1e3, math.nan])
def test_decoding_200_tokens_with_any_weights_ends_within_4n_steps(scale):
    for seed in range(4):
        parser, _ = random_parser("buffer", seed)
        steps = []
        parser.output.register_forward_hook(lambda *_, steps=steps: steps.append(1))
        [finds] = parser.decode(scale * torch.randn(1, 200, 6, dtype=torch.float64), [200])
        assert 200 <= len(steps) <= 800
        for (_, positions), score in finds:
            assert 0 <= positions[0] <= positions[-1] < 200 and 0 <= score <= 1


@pytest.mark.parametrize("gold", [[], [TokenMention("ADR", (0,))]])
def test_every_weight_has_a_gradient_whatever_the_actions(gold):
    parser, encoded = random_parser("buffer")
    parser.loss(encoded[:1], [9], [derive(frozenset(gold), 9).actions]).backward()
    assert [name for name, weight in parser.named_parameters() if weight.grad is None] == []
