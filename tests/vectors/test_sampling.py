import numpy as np
import pytest

from ner_plugins.vectors.corpus import LINE_END
from ner_plugins.vectors.sampling import draw_examples, keep_probabilities, noise_table, subsample

COUNTS = np.array([9000, 800, 150, 45, 5])


def draw(lines, window, skipgram=False):
    words = np.zeros(len(lines), dtype=np.uint32)
    random = np.random.default_rng(0)
    return draw_examples(words, np.array(lines), noise_table(COUNTS), window, 10, skipgram, random)


def spans(examples):
    return list(zip(examples.centres, examples.firsts, examples.stops, strict=True))


def test_negatives_follow_counts_to_the_power_three_quarters():
    negatives = draw([0] * 20_000, 1).candidates[:, 1:]
    expected = COUNTS**0.75 / (COUNTS**0.75).sum()
    assert np.bincount(negatives.ravel()) / negatives.size == pytest.approx(expected, abs=0.003)


def test_windows_stay_in_their_line():
    assert spans(draw([0, 0, 1, 2, 2, 2], 1)) == [
        (0, 0, 2),
        (1, 0, 2),
        (3, 3, 5),
        (4, 3, 6),
        (5, 4, 6),
    ]


def test_skipgram_pairs_a_word_with_each_neighbour():
    assert spans(draw([0, 0, 0, 1], 1, True)) == [(0, 1, 2), (1, 0, 1), (1, 2, 3), (2, 1, 2)]


def test_the_radius_is_even_from_one_to_the_window():
    examples = draw([0] * 20_000, 4)
    shares = np.bincount(examples.centres - examples.firsts) / 20_000
    assert shares == pytest.approx([0, 0.25, 0.25, 0.25, 0.25], abs=0.01)


def test_common_words_are_thinned_out_and_lines_are_kept():
    keep = keep_probabilities(COUNTS, 0.009)
    assert keep[[0, 4]] == pytest.approx([0.1 + 0.01, 1])
    words, lines = subsample(np.tile([0, 4, LINE_END], 20_000), keep, np.random.default_rng(0))
    assert (words == 0).sum() / 20_000 == pytest.approx(0.11, abs=0.01)
    assert lines[words == 4].tolist() == list(range(20_000))
