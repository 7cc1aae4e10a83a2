import pytest
import torch

from ner_plugins.modules.lexicon_pooling import STRATEGIES, LexiconPooling

SPANS = [(0, 1), (0, 3), (2, 3), (0, 2), (1, 3), (5, 5), (6, 7)]


def plainly(pooling, strategy, members):
    if not members:
        return pooling.no_word
    words = torch.stack([word for _, word in sorted(members, key=lambda member: member[0])])
    if strategy == "attention":
        return pooling.attention(words)[:, 0].softmax(0) @ words
    return {"shortest": words[0], "longest": words[-1], "average": words.mean(0)}[strategy]


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_each_side_pools_the_words_that_end_or_start_there(strategy):
    torch.manual_seed(0)
    pooling, words = LexiconPooling(3, strategy), torch.randn(len(SPANS), 3)
    pooled = pooling(words, *torch.tensor(SPANS).T, torch.Size([2, 4]))
    for side, edge in zip(pooled, (1, 0), strict=True):
        for place, vector in enumerate(side.flatten(0, 1)):
            members = [
                (s[1] - s[0], w) for s, w in zip(SPANS, words, strict=True) if s[edge] == place
            ]
            torch.testing.assert_close(vector, plainly(pooling, strategy, members))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_batch_with_no_word(strategy):
    pooling, nothing = LexiconPooling(3, strategy), torch.zeros(0, dtype=torch.long)
    ending, _ = pooling(torch.zeros(0, 3), nothing, nothing, torch.Size([1, 2]))
    torch.testing.assert_close(ending, pooling.no_word.expand(1, 2, 3))
