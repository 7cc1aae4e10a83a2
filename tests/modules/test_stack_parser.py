import math
import random

import pytest
import torch

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.oracle import derive
from ner_plugins.decoding.parser_decoder import ParserDecoder, at_random
from ner_plugins.decoding.parses import ATTENTIONS
from ner_plugins.decoding.transitions import COMPLETE, NEEDS, OUT, SHIFT, State, replay
from ner_plugins.modules.heads.stack_parser import StackParser
from tests.modules import plain_parser

LABELS = ["ADR", "Drug"]
LENGTHS = [7, 9, 7, 4, 1, 2]


def random_parser(attention, seed=0):
    torch.manual_seed(seed)
    parser = StackParser(LABELS, 6, 5, 3, 4, 8, attention).double()
    for parameter in parser.parameters():
        torch.nn.init.normal_(parameter, std=0.7)
    return parser, torch.randn(sum(LENGTHS), 6, dtype=torch.float64)


def network_of(parser, calls=None):
    @torch.no_grad()
    def network(name, *arrays):
        if calls is not None:
            calls.append((name, arrays))
        return [output.numpy() for output in getattr(parser, name)(*map(torch.from_numpy, arrays))]

    return network


def decode(parser, encoded, lengths, network=None):
    network = network or network_of(parser)
    decoder = ParserDecoder(LABELS, parser.attention, parser.history.hidden_size)
    return decoder(network, network("read", encoded.numpy()), lengths)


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
        for tokens, actions in zip(encoded.split(LENGTHS), gold, strict=True)
        for _, score in plain_parser.parse(parser, tokens, actions)
    )
    batched = parser.loss(encoded, LENGTHS, gold)
    torch.testing.assert_close(batched, plain)
    gradients = [torch.autograd.grad(loss, list(parser.parameters())) for loss in (batched, plain)]
    torch.testing.assert_close(*gradients)


@torch.no_grad()
def assert_parses_plainly(parser, encoded, lengths):
    """Returns the moves that were made."""
    moves = set()
    for tokens, found in zip(encoded.split(lengths), decode(parser, encoded, lengths), strict=True):
        actions, scores = zip(*plain_parser.parse(parser, tokens), strict=True)
        assert {mention for mention, _ in found} == replay(actions, len(tokens))
        reads = [step for step, (move, _) in enumerate(actions) if move in (OUT, SHIFT)]
        ends = [step for step, (move, _) in enumerate(actions) if move == COMPLETE]
        for (mention, score), end in zip(found, ends, strict=True):
            along = scores[reads[mention.positions[0]] : end + 1]
            assert score == pytest.approx(math.exp(sum(along)))
        moves |= {move for move, _ in actions}
    return moves


@pytest.mark.parametrize("attention", ATTENTIONS)
def test_batched_decoding_equals_the_plain_one(attention):
    moves = set()
    for seed in range(12):
        moves |= assert_parses_plainly(*random_parser(attention, seed), LENGTHS)
    assert len(moves) == 6


@pytest.mark.parametrize("attention", ATTENTIONS)
def test_long_runs_of_out_between_mentions(attention):
    lengths = [150, 33, 32, 31, 64, 65, 1, 2, 40]
    parser, _ = random_parser(attention)
    encoded = torch.randn(sum(lengths), 6, dtype=torch.float64)
    # The first hidden unit makes the parser SHIFT the marked tokens, which it then COMPLETEs.
    encoded[:, 0] = 0
    encoded[[3, 70, 71, 149, 182, 214, 245, 246, 280, 341, 378, 400], 0] = 3
    with torch.no_grad():
        parser.end_of_buffer[0], parser.from_token.weight[0, 0] = 0, 30
        parser.output.weight *= 0.05
        parser.output.weight[SHIFT, 0] = 0.1
        parser.output.bias[[OUT, SHIFT, COMPLETE]] = torch.tensor([2.0, -1, 4]).double()
    assert {OUT, SHIFT, COMPLETE} <= assert_parses_plainly(parser, encoded, lengths)
    calls = []
    assert sum(map(len, decode(parser, encoded, lengths, network_of(parser, calls)))) >= 12
    assert len(calls) < max(lengths) / 2


def test_a_sentence_with_no_tokens_has_no_mentions():
    parser, encoded = random_parser("buffer")
    assert decode(parser, encoded[:9], [0, 9, 0]) == [[], *decode(parser, encoded[:9], [9]), []]


@pytest.mark.parametrize("scale", [1, 1e3, math.nan])
def test_decoding_200_tokens_with_any_weights_ends_within_4n_steps(scale):
    for seed in range(4):
        parser, calls = random_parser("buffer", seed)[0], []
        encoded = scale * torch.randn(200, 6, dtype=torch.float64)
        [found] = decode(parser, encoded, [200], network_of(parser, calls))
        assert 0 < [name for name, _ in calls].count("score") <= 800
        for (_, positions), score in found:
            assert 0 <= positions[0] <= positions[-1] < 200 and 0 <= score <= 1


def test_parsing_at_random_makes_every_kind_of_call_even_if_the_weights_only_skip():
    (parser, encoded), calls = random_parser("buffer"), []
    parser.output.bias.data[OUT] = 1e3
    assert not any(decode(parser, encoded, LENGTHS))
    decode(parser, encoded, LENGTHS, at_random(network_of(parser, calls)))
    for name, varying in {"score": 2, "remember": 2, "push": 1}.items():
        shapes = [arrays[0].shape for called, arrays in calls if called == name]
        assert all(len({shape[axis] for shape in shapes}) > 1 for axis in range(varying))


def test_the_actions_have_names_in_row_order():
    names = "OUT SHIFT REDUCE LEFT_REDUCE RIGHT_REDUCE COMPLETE-ADR COMPLETE-Drug"
    assert " ".join(random_parser("none")[0].action_names) == names


@pytest.mark.parametrize("gold", [[], [TokenMention("ADR", (0,))]])
def test_every_weight_has_a_gradient_whatever_the_actions(gold):
    parser, encoded = random_parser("buffer")
    parser.loss(encoded[:9], [9], [derive(frozenset(gold), 9).actions]).backward()
    assert [name for name, weight in parser.named_parameters() if weight.grad is None] == []
