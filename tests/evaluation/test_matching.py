"""Overlap matching and the curve, against plain enumeration."""

import random
from itertools import permutations

import pytest

from ner_plugins.core.document import Document, Mention
from ner_plugins.evaluation.curve import THRESHOLDS, counts_by_threshold
from ner_plugins.evaluation.matching import exact, overlap
from ner_plugins.evaluation.scoring import Counts

TEXT = "x" * 9


def random_mentions(chance):
    mentions = []
    for _ in range(chance.randint(0, 5)):
        edges = sorted(chance.sample(range(len(TEXT) + 1), chance.choice([2, 2, 4])))
        spans = tuple(zip(edges[::2], edges[1::2], strict=True))
        mentions.append(Mention(chance.choice("AAAB"), spans, chance.randint(8, 40) / 40))
    return Document(TEXT, mentions).mentions


def touch(one, other):
    characters = [{at for span in each.spans for at in range(*span)} for each in (one, other)]
    return one.label == other.label and bool(characters[0] & characters[1])


def equal_ones(gold, predicted):
    return len(set(gold) & set(predicted))


def most_overlaps(gold, predicted):
    fewer, more = sorted([set(gold) - set(predicted), set(predicted) - set(gold)], key=len)
    pairings = (
        sum(map(touch, fewer, chosen, strict=False)) for chosen in permutations(more, len(fewer))
    )
    return equal_ones(gold, predicted) + max(pairings)


def test_overlap_pairs_up_as_many_as_any_pairing_does():
    chance = random.Random(0)
    for _ in range(1500):
        gold, predicted = random_mentions(chance), random_mentions(chance)
        matched = overlap(gold, predicted)
        assert len(set(matched)) == len(predicted)
        assert equal_ones(gold, matched) == most_overlaps(gold, predicted)
        for before, after in zip(predicted, matched, strict=True):
            assert after == before or (before not in gold and touch(before, after))


def test_a_long_chain_of_overlaps_is_paired_whole():
    gold = [Mention("A", ((4 * n, 4 * n + 4),)) for n in range(2000)]
    # Each likes the next gold mention best, and the last has only the one that was taken.
    predicted = [Mention("A", ((4 * n + 3, 4 * n + 7),)) for n in range(2000)]
    assert overlap(gold, predicted) == gold


@pytest.mark.parametrize(("match", "correct"), [(exact, equal_ones), (overlap, most_overlaps)])
def test_the_curve_is_the_score_of_what_each_threshold_keeps(match, correct):
    chance = random.Random(1)
    pairs = [(Document(TEXT, random_mentions(chance)), random_mentions(chance)) for _ in range(150)]
    curve = counts_by_threshold(pairs, match)
    assert list(curve) == [threshold for threshold in THRESHOLDS if threshold >= 0.2]
    for threshold, counts in curve.items():
        expected = Counts()
        for gold, predicted in pairs:
            kept = [mention for mention in predicted if mention.score >= threshold]
            expected += Counts(correct(gold.mentions, kept), len(kept), len(gold.mentions))
        assert counts == expected
