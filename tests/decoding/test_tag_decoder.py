from itertools import pairwise, product

import numpy as np
import pytest

from ner_plugins.decoding import flat
from ner_plugins.decoding.tag_decoder import TagDecoder
from ner_plugins.decoding.tags import decode_tags

LABELS = ["PER", "LOC"]


def random_transitions(rng, labels=LABELS, scale=1):
    tags = range(flat.tag_count(len(labels)))
    legal = [[*(flat.may_follow(a, b) for b in tags), flat.closes(a)] for a in tags]
    legal.append([*map(flat.opens, tags), True])
    return np.where(legal, scale * rng.normal(size=np.shape(legal)), -np.inf)


def runs_of(path, labels=LABELS):
    names = flat.tag_names(labels)
    runs, broken = decode_tags([names[tag] for tag in path], "BMES")
    assert not broken
    return runs


def enumerated(emissions, transitions):
    paths = np.array(list(product(range(emissions.shape[1]), repeat=len(emissions))))
    framed = np.pad(paths, [(0, 0), (1, 1)], constant_values=-1)
    scores = transitions[framed[:, :-1], framed[:, 1:]].sum(1)
    scores += emissions[range(len(emissions)), paths].sum(1)
    probabilities, best = np.exp(scores - np.logaddexp.reduce(scores)), paths[scores.argmax()]
    return [
        ((label, tuple(range(a, b))), probabilities[(paths == best)[:, a:b].all(1)].sum())
        for label, a, b in runs_of(best)
    ]


def plainly(emissions, transitions, labels=LABELS):
    """The textbook recurrences, in logs."""
    inner, total = transitions[:-1, :-1], np.logaddexp.reduce
    best, beta = [transitions[-1, :-1] + emissions[0]], [transitions[:-1, -1]]
    alpha = best.copy()
    for ahead, behind in zip(emissions[1:], emissions[:0:-1], strict=True):
        best.append((best[-1][:, None] + inner).max(0) + ahead)
        alpha.append(total(alpha[-1][:, None] + inner, 0) + ahead)
        beta.insert(0, total(inner + behind + beta[0], 1))
    path = [-1]
    for scores in reversed(best):
        path.insert(0, (scores + transitions[:-1, path[0]]).argmax())
    found = []
    for label, a, b in runs_of(path[:-1], labels):
        along = [
            inner[i, j] + emissions[t, j] for t, (i, j) in enumerate(pairwise(path[a:b]), a + 1)
        ]
        score = alpha[a][path[a]] + sum(along) + beta[b - 1][path[b - 1]]
        found.append(((label, tuple(range(a, b))), np.exp(score - total(alpha[0] + beta[0]))))
    return found


def assert_same(found, expected):
    assert [mention for mention, _ in found] == [mention for mention, _ in expected]
    assert [score for _, score in found] == pytest.approx([s for _, s in expected], abs=1e-5)


@pytest.mark.parametrize("scale", [0.1, 3, 15, 1e3])
@pytest.mark.parametrize("seed", range(5))
def test_against_enumeration(seed, scale):
    rng, lengths = np.random.default_rng(seed), [3, 1, 0, 4, 2, 4]
    transitions = random_transitions(rng)
    sentences = [scale * rng.normal(size=(length, 9)) for length in lengths]
    decoder = TagDecoder(LABELS, transitions)
    for sentence, found in zip(sentences, decoder(np.concatenate(sentences), lengths), strict=True):
        expected = enumerated(sentence, transitions) if len(sentence) else []
        assert_same(found, expected)
        assert_same(decoder(sentence, [len(sentence)])[0], expected)


@pytest.mark.parametrize(
    ("scale", "transition_scale"), [(0, 0), (1, 1), (6, 1), (14, 1), (300, 1), (1e6, 1), (1, 1e3)]
)
def test_long_windows_with_scores_of_any_size(scale, transition_scale):
    rng, lengths = np.random.default_rng(0), [40, 512, 7]
    transitions = random_transitions(rng, scale=transition_scale)
    sentences = [scale * rng.normal(size=(length, 9)) for length in lengths]
    decoded = TagDecoder(LABELS, transitions)(np.concatenate(sentences), lengths)
    for sentence, found in zip(sentences, decoded, strict=True):
        assert_same(found, plainly(sentence, transitions))


@pytest.mark.parametrize("cost", [60, 2000])
def test_a_mention_with_very_unlikely_ends_is_not_lost_to_underflow(cost):
    emissions = np.full((512, 9), -float(cost))
    emissions[:, flat.OUTSIDE], emissions[:, flat.tag_of(0, flat.MIDDLE)] = 0, 20
    transitions = random_transitions(np.random.default_rng(0), scale=0)
    [found] = TagDecoder(LABELS, transitions)(emissions, [512])
    assert_same(found, [(("PER", tuple(range(512))), 1)])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_a_broken_score_harms_no_other_sentence(value):
    rng = np.random.default_rng(0)
    transitions, emissions = random_transitions(rng), 3 * rng.normal(size=(40, 9))
    emissions[5, 2] = emissions[9] = value
    broken, sound = TagDecoder(LABELS, transitions)(emissions, [20, 20])
    assert_same(sound, plainly(emissions[20:], transitions))
    assert broken and all(0 <= score <= 1 for _, score in broken)
    if np.isnan(value):
        assert not any({5, 9} & set(mention.positions) for mention, _ in broken)


def test_weights_that_are_all_nan_find_nothing():
    transitions = random_transitions(np.random.default_rng(0), scale=np.nan)
    assert TagDecoder(LABELS, transitions)(np.full((6, 9), np.nan), [4, 2]) == [[], []]


def test_many_labels():
    rng, labels = np.random.default_rng(0), [f"L{number}" for number in range(120)]
    transitions, emissions = random_transitions(rng, labels), rng.normal(size=(3, 481))
    expected = plainly(emissions, transitions, labels)
    for found in TagDecoder(labels, transitions)(np.tile(emissions, (25, 1)), [3] * 25):
        assert_same(found, expected)
