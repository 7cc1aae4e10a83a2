from itertools import pairwise, product

import numpy as np
import pytest
import torch

from ner_plugins.decoding import flat
from ner_plugins.modules.heads import crf_batched
from ner_plugins.modules.heads.crf import Crf

TAGS = range(flat.tag_count(2))
LENGTHS = [3, 1, 4, 2]


def legal_paths(length):
    return [
        path
        for path in product(TAGS, repeat=length)
        if flat.opens(path[0])
        and flat.closes(path[-1])
        and all(flat.may_follow(*pair) for pair in pairwise(path))
    ]


def random_case(seed):
    torch.manual_seed(seed)
    crf = Crf(
        np.array([flat.opens(tag) for tag in TAGS]),
        np.array([[flat.may_follow(a, b) for b in TAGS] for a in TAGS]),
        np.array([flat.closes(tag) for tag in TAGS]),
    )
    torch.nn.init.normal_(crf.transitions)
    return crf, (3 * torch.randn(sum(LENGTHS), len(TAGS))).requires_grad_()


def enumerated(crf, emissions):
    """For each sentence, its legal paths and their log probabilities."""
    for sentence in emissions.split(LENGTHS):
        paths = legal_paths(len(sentence))
        scores = [
            sentence[range(len(path)), path].sum() + crf.transitions[(-1, *path), (*path, -1)].sum()
            for path in paths
        ]
        yield paths, torch.stack(scores).log_softmax(0)


def test_legal_paths_are_the_ways_to_place_flat_mentions():
    # With two labels: 3 ways for one token, then 3·3 + 2, then 3·11 + 2·3 + 2.
    assert [len(legal_paths(length)) for length in (1, 2, 3)] == [3, 11, 41]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("path", ["compiled", "batched"])
def test_loss_and_gradients_against_enumeration(path, seed):
    crf, emissions = random_case(seed)
    gold, expected = [], 0
    for paths, log_probabilities in enumerated(crf, emissions):
        choice = int(torch.randint(len(paths), ()))
        gold += paths[choice]
        expected = expected - log_probabilities[choice]
    if path == "compiled":
        loss = crf.loss(emissions, LENGTHS, np.array(gold))
    else:
        loss = crf_batched.loss(emissions, crf.constrained(), LENGTHS, np.array(gold))
    torch.testing.assert_close(loss, expected)
    gradients = [torch.autograd.grad(2 * x, [emissions, crf.transitions]) for x in (loss, expected)]
    torch.testing.assert_close(*gradients)


def test_a_long_sentence_does_not_underflow_and_nan_is_not_hidden():
    crf, _ = random_case(0)
    emissions, gold = 30 * torch.randn(3000, len(TAGS)), np.zeros(3000, dtype=np.int64)
    expected = crf_batched.loss(emissions, crf.constrained(), [3000], gold)
    torch.testing.assert_close(crf.loss(emissions, [3000], gold), expected)
    emissions[5, 2] = torch.nan
    assert crf.loss(emissions, [3000], gold).isnan()
