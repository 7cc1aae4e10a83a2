from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.flat import largest_flat_subset


def disjoint(mentions):
    positions = [position for mention in mentions for position in mention.positions]
    return len(positions) == len(set(positions))


@given(st.sets(st.tuples(st.integers(0, 7), st.integers(1, 4)), max_size=6))
def test_no_larger_flat_subset_exists(spans):
    unbroken = [TokenMention("X", tuple(range(start, start + size))) for start, size in spans]
    chosen = largest_flat_subset([*unbroken, TokenMention("X", (20, 22))])
    assert disjoint(chosen) and set(chosen) <= set(unbroken)
    assert not any(map(disjoint, combinations(unbroken, len(chosen) + 1)))
