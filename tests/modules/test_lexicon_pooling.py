import pytest
import torch

from ner_plugins.modules.embedders.lexicon_pooling import STRATEGIES, LexiconPooling

SPANS = [(0, 1), (0, 3), (2, 3), (0, 2), (1, 3), (5, 5), (6, 7)]


def plainly(pooling, strategy, members):
    if not members:
        return pooling.no_word
    words = torch.stack([word for _, word in sorted(members, key=lambda member: member[0])])
    if strategy == "attention":
        return pooling.attention(words)[:, 0].softmax(0) @ words
    return {"shortest": words[0], "longest": words[-1], "average": words.mean(0)}[strategy]


@pytest.mark.parametrize("strategy", ["shortest", "longest", "average", "attention"])
def test_each_side_pools_the_words_that_end_or_start_there(strategy):
    torch.manual_seed(0)
    pooling, words = LexiconPooling(3, strategy), torch.randn(len(SPANS), 3)
    pooled = pooling(words, torch.ones(len(SPANS)), *torch.tensor(SPANS).T, 8)
    for side, edge in zip(pooled, (1, 0), strict=True):
        for place, vector in enumerate(side):
            members = [
                (s[1] - s[0], w) for s, w in zip(SPANS, words, strict=True) if s[edge] == place
            ]
            torch.testing.assert_close(vector, plainly(pooling, strategy, members))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_batch_with_no_word(strategy):
    pooling, nothing = LexiconPooling(3, strategy), torch.zeros(0, dtype=torch.long)
    for side in pooling(torch.zeros(0, 3), nothing.float(), nothing, nothing, 2):
        torch.testing.assert_close(side, pooling.no_word.repeat(2, pooling.side_dim // 3))


def test_soft_lexicon_weighs_four_sets_by_their_counts():
    torch.manual_seed(0)
    pooling, words = LexiconPooling(3, "soft"), torch.randn(len(SPANS), 3)
    counts = torch.arange(1.0, len(SPANS) + 1)
    [pooled] = pooling(words, counts, *torch.tensor(SPANS).T, 8)
    for place, vector in enumerate(pooled):
        sets = [[], [], [], []]
        for (a, b), count, word in zip(SPANS, counts, words, strict=True):
            roles = [a == place < b, a < place < b, a < place == b, a == place == b]
            if any(roles):
                sets[roles.index(True)].append((count, word))
        sets = [members or [(1, pooling.no_word)] for members in sets]
        total = sum(count for members in sets for count, _ in members)
        expected = [4 / total * sum(count * word for count, word in members) for members in sets]
        torch.testing.assert_close(vector, torch.cat(expected))
