from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import softplus

from ner_plugins.vectors import rnn
from ner_plugins.vectors.cooccurrence import count_pairs
from ner_plugins.vectors.corpus import LINE_END
from ner_plugins.vectors.settings import Settings

SMALL = Settings(dimension=8, sample=0, window=3)


@pytest.fixture(autouse=True)
def small_networks(monkeypatch):
    monkeypatch.setattr(rnn, "_GRU_SIZE", 16)
    monkeypatch.setattr(rnn, "_HEAD_SIZE", 16)
    monkeypatch.setattr(rnn, "_WORDS_A_STEP", 6)
    torch.manual_seed(0)


@pytest.fixture
def drawn(corpus, features):
    return [index for index, word in enumerate(corpus.words) if set(word) <= set(features)]


def plain_pairs(corpus, weights):
    ids = corpus.block(0, corpus.length)
    pairs = np.zeros((len(corpus.words),) * 2)
    for line in np.split(ids, np.flatnonzero(ids == LINE_END)):
        words = line[line != LINE_END]
        for i, word in enumerate(words):
            for j, other in enumerate(words):
                if 0 < abs(i - j) <= len(weights):
                    pairs[word, other] += weights[abs(i - j) - 1]
    return pairs


def mean_loss(objective):
    with torch.no_grad():
        return np.mean([objective().item() for _ in range(400)])


def test_pairs_equal_plain_counting(corpus):
    pairs = count_pairs(corpus, np.ones(len(corpus.words)), [1, 0.5], np.random.default_rng(0))
    np.testing.assert_allclose(pairs.toarray(), plain_pairs(corpus, [1, 0.5]))


def test_skipgram_batches_average_to_the_whole_loss(corpus, features, drawn):
    objective = rnn.build_objective(corpus, drawn, features, replace(SMALL, method="rnn-skipgram"))
    objective.outputs.data.normal_(0, 3)
    vectors = objective.vectors([corpus.words[index] for index in drawn])
    scores = torch.tensor(np.array(list(vectors.values()))) @ objective.outputs.data.T
    pairs = plain_pairs(corpus, [1, 2 / 3, 1 / 3])[drawn]
    noise = corpus.counts**0.75 / (corpus.counts**0.75).sum()
    losses = softplus(-scores).numpy() + 10 * (softplus(scores).numpy() @ noise)[:, None]
    assert mean_loss(objective) == pytest.approx((pairs * losses).sum() / pairs.sum(), rel=0.005)


@pytest.mark.parametrize("separate", [False, True])
def test_glove_batches_average_to_the_whole_loss(corpus, features, drawn, separate):
    settings = replace(SMALL, method="rnn-glove", separate_grus=separate)
    objective = rnn.build_objective(corpus, drawn, features, settings)
    words = [corpus.words[index] for index in drawn]
    contexts = (objective.context_reader if separate else objective.reader)(words)
    scores = objective.word_head(objective.reader(words)) @ objective.context_head(contexts).T
    pairs = plain_pairs(corpus, [1, 1 / 2, 1 / 3])[drawn][:, drawn]
    counts, scores = pairs[pairs > 0], scores.detach().numpy()[pairs > 0]
    expected = np.average(
        (scores - np.log(counts)) ** 2, weights=np.minimum(counts / 100, 1) ** 0.75
    )
    assert mean_loss(objective) == pytest.approx(expected, rel=0.04)


def test_a_word_reads_the_same_alone_and_in_a_batch(features):
    reader, words = rnn.GlyphReader(features), ["水", "江河湖海", "松树"]
    torch.testing.assert_close(reader(words), torch.cat([reader([word]) for word in words]))


def test_skipgram_separates_the_topics(corpus, features, topic_gap):
    settings = replace(SMALL, method="rnn-skipgram", rate=0.02, epochs=25)
    assert topic_gap(rnn.train(corpus, settings, features).words) > 1


def test_glove_lowers_its_loss(corpus, features, drawn):
    settings = replace(SMALL, method="rnn-glove", rate=0.02, epochs=25)
    objective = rnn.build_objective(corpus, drawn, features, settings)
    before = objective().item()
    rnn._optimise(objective, settings)
    assert objective().item() < before / 5


@pytest.mark.parametrize("method", ["rnn-skipgram", "rnn-glove"])
def test_runs_repeat_and_compose_words_with_glyphs(method, corpus, features, caplog):
    settings = replace(SMALL, method=method, epochs=1)
    first, again = (rnn.train(corpus, settings, features, ["海水", "沙漠"]) for _ in range(2))
    assert np.array_equal(first.words.table, again.words.table)
    assert set(first.words.words) == set(corpus.words) - {"河流", "H2O"} | {"海水"}
    assert set(first.characters.words) == set(features)
    assert "2 words have a character without a glyph" in caplog.text
