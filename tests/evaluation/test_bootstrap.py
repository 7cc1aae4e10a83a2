import random
from itertools import product

import numpy as np
import pytest

from ner_plugins.core.document import Document, Mention
from ner_plugins.evaluation import bootstrap
from ner_plugins.evaluation.bootstrap import f1_difference, f1_interval

GOLD = [Mention("A", ((start, start + 1),)) for start in range(4)]


def test_the_interval_agrees_with_drawing_documents_one_by_one():
    chance = random.Random(0)
    sizes = [(chance.randint(0, 4), chance.randint(0, 4)) for _ in range(60)]
    scores = []
    for _ in range(2000):
        drawn = chance.choices(sizes, k=len(sizes))
        scores.append(2 * sum(map(min, drawn)) / sum(map(sum, drawn)))
    pairs = [(Document("abcd", GOLD[:gold]), GOLD[:found]) for gold, found in sizes]
    interval = f1_interval(pairs)
    assert interval[:2] == pytest.approx(np.quantile(scores, [0.025, 0.975]), abs=0.012)
    assert interval[2:] == ("documents", 60)
    assert interval == f1_interval(pairs)


def test_sentences_are_drawn_where_documents_are_few():
    assert f1_interval([(Document("ab\nc\nd", GOLD[:2]), GOLD[:1])])[2:] == ("sentences", 3)
    assert f1_interval([(Document("abcd", GOLD), GOLD)]) is None


def test_the_paired_bootstrap_agrees_with_every_possible_draw(monkeypatch):
    monkeypatch.setattr(bootstrap, "RESAMPLES", 40_000)
    # For each sentence, how many mentions gold and the two systems have.
    sizes = [(4, 4, 2), (3, 2, 1), (2, 4, 2), (1, 1, 3), (4, 3, 3), (4, 3, 3)]

    def f1(drawn, system):
        correct = sum(min(each[0], each[system]) for each in drawn)
        return 2 * correct / sum(each[0] + each[system] for each in drawn)

    differences = np.array([f1(drawn, 1) - f1(drawn, 2) for drawn in product(sizes, repeat=6)])
    one, other = (
        [(Document("abcd", GOLD[: each[0]]), GOLD[: each[system]]) for each in sizes]
        for system in (1, 2)
    )
    interval, p_value = f1_difference(one, other)
    assert interval[:2] == pytest.approx(np.quantile(differences, [0.025, 0.975]), abs=0.01)
    assert p_value == pytest.approx(2 * (differences <= 0).mean(), abs=0.01)
    swapped, same_p_value = f1_difference(other, one)
    assert (-swapped.high, -swapped.low, same_p_value) == pytest.approx((*interval[:2], p_value))
    assert f1_difference(one, one) == ((0, 0, "sentences", 6), 1)
