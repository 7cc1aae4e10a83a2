from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.flat import gold_tags, largest_flat_subset, tag_names


def disjoint(mentions):
    positions = [position for mention in mentions for position in mention.positions]
    return len(positions) == len(set(positions))


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(1, 4)), max_size=6))
def test_no_larger_flat_subset_exists(spans):
    unbroken = [TokenMention("X", tuple(range(start, start + size))) for start, size in spans]
    chosen = largest_flat_subset([*unbroken, TokenMention("X", (20, 22))])
    assert disjoint(chosen) and set(chosen) <= set(unbroken)
    assert not any(map(disjoint, combinations(unbroken, len(chosen) + 1)))


def test_gold_tags_are_rows_of_the_tag_names():
    labels = ["PER", "LOC"]
    gold = [
        [TokenMention("LOC", (1, 2, 3)), TokenMention("PER", (0, 2))],
        [TokenMention("PER", (0,))],
    ]
    assert gold_tags(labels, [4, 2], gold) == ([0, 5, 6, 7, 4, 0], 2)
    assert tag_names(labels)[:6] == ["O", "B-PER", "M-PER", "E-PER", "S-PER", "B-LOC"]
