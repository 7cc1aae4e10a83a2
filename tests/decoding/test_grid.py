from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding import grid
from ner_plugins.decoding.grid import CHANNELS, ENVELOPE, FRAGMENT, GAP, Cell, MentionCounts

LENGTH = 6
EVERY_MENTION = [
    TokenMention(label, positions)
    for label in "AB"
    for size in range(1, LENGTH + 1)
    for positions in combinations(range(LENGTH), size)
]


def a(*positions, label="A"):
    return TokenMention(label, positions)


def test_the_cells_of_a_discontinuous_mention():
    assert {cell[1:] for cell in grid.cells_of(a(0, 1, 3, 5))} == {
        (ENVELOPE, 0, 5),
        *((FRAGMENT, *run) for run in [(0, 1), (3, 3), (5, 5)]),
        *((GAP, *gap) for gap in [(1, 3), (3, 5)]),
    }


@given(st.sets(st.sampled_from(EVERY_MENTION), max_size=8), st.randoms(use_true_random=False))
def test_decoding_equals_trying_every_set_of_tokens(gold, random):
    cells = {cell for mention in gold for cell in grid.cells_of(mention)}
    cells |= {Cell("A", random.choice(CHANNELS), i, j) for i in range(LENGTH) for j in range(i, 6)}
    scores = {cell: random.random() for cell in sorted(cells)}
    expected = [
        (mention, min(scores[cell] for cell in grid.cells_of(mention)))
        for mention in EVERY_MENTION
        if cells.issuperset(grid.cells_of(mention))
    ]
    assert sorted(grid.mentions_of(scores.items())) == sorted(expected)
    assert gold <= {mention for mention, _ in expected}


def test_a_full_grid_is_decoded_within_a_bound():
    spans = [(i, j) for i in range(40) for j in range(i, 40)]
    cells = [Cell("A", kind, *span) for kind in (FRAGMENT, GAP) for span in spans]
    finds = grid.mentions_of((cell, 1.0) for cell in [*cells, Cell("A", ENVELOPE, 0, 39)])
    assert 0 < len(finds) <= grid.MAX_CHAINS


def test_finds_overlap_only_as_training_mentions_do():
    flat, nested, two_types = [a(0, 1), a(3)], [a(0, 1), a(1, label="B")], [a(0), a(0, label="B")]
    sentences = [flat] * 50 + [nested] * 10 + [two_types]
    shapes = MentionCounts()
    for gold in sentences:
        shapes.add(gold)
    assert (shapes.widest, shapes.discontinuous) == (2, 0)
    best, inner, sure = (a(0, 1), 0.99), (a(1, label="B"), 0.5), (a(0, 1, label="B"), 0.9)
    assert shapes.plausible([(a(1, 2), 0.98), inner, best]) == [best, inner]
    assert shapes.plausible([(sure[0], 0.6), best]) == [best]
    assert shapes.plausible([sure, best]) == [best, sure]
