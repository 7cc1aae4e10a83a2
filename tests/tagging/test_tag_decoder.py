"""Beam search against greedy search, a plain beam and enumeration."""

from itertools import product

import pytest
import torch

from ner_plugins.tagging.tag_decoder import TagDecoder

TAGS, LENGTHS = 3, [3, 1, 4, 2, 4, 4] * 3


class Case:
    def __init__(self, history):
        torch.manual_seed(1)
        self.decoder = TagDecoder(2, TAGS, 5, history, tag_dim=4).requires_grad_(False)
        for weight in self.decoder.parameters():
            weight.normal_(std=0.6)
        self.vectors, self.inputs = torch.randn(TAGS, 4), torch.randn(len(LENGTHS), 5, 2)
        self.mask = torch.arange(5) < torch.tensor(LENGTHS)[:, None]

    def next_tag(self, row, prefix):
        decoder = self.decoder
        before = [decoder.start[0]] * decoder.history + [self.vectors[tag] for tag in prefix]
        x = torch.cat([self.inputs[row, len(prefix)], *before[-decoder.history :]])
        first = torch.cat([decoder.from_input.weight, decoder.from_tags.flatten(0, 1).T], 1)
        return decoder.output((first @ x + decoder.from_input.bias).tanh()).log_softmax(0)

    def score(self, row, path):
        return sum(self.next_tag(row, path[:t])[tag].item() for t, tag in enumerate(path))

    def ranked(self, row, paths):
        return sorted(paths, key=lambda path: -self.score(row, path))

    def search(self, beam_size):
        context = self.decoder.context(self.inputs)
        found = self.decoder.search(context, self.mask, self.vectors, beam_size).tolist()
        return [tuple(path[:length]) for path, length in zip(found, LENGTHS, strict=True)]


@pytest.mark.parametrize("history", [1, 2, 3])
def test_a_beam_of_one_is_greedy_and_a_full_beam_is_enumeration(history):
    case, greedy, best = Case(history), [], []
    for row, length in enumerate(LENGTHS):
        path = ()
        for _ in range(length):
            path += (case.next_tag(row, path).argmax().item(),)
        greedy.append(path)
        best.append(case.ranked(row, product(range(TAGS), repeat=length))[0])
    assert greedy != best
    assert case.search(1) == greedy
    assert case.search(TAGS ** (max(LENGTHS) - 1)) == best


@pytest.mark.parametrize("beam_size", [2, 4])
def test_each_prefix_feeds_its_own_history(beam_size):
    case = Case(2)
    for row, found in enumerate(case.search(beam_size)):
        beam = [()]
        for _ in range(LENGTHS[row]):
            beam = case.ranked(row, [(*p, tag) for p in beam for tag in range(TAGS)])[:beam_size]
        assert found == beam[0]


def test_training_reads_the_tags_before_each_token():
    case = Case(2)
    tags = torch.randint(TAGS, case.mask.shape)
    logits = case.decoder(case.decoder.context(case.inputs), tags, case.vectors)
    for row, t in case.mask.nonzero().tolist():
        expected = case.next_tag(row, tags[row, :t].tolist())
        torch.testing.assert_close(logits[row, t].log_softmax(0), expected)
