import random

import numpy as np
import pytest

from ner_plugins.core.document import Document, Mention
from ner_plugins.evaluation.bootstrap import f1_interval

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
