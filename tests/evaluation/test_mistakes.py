from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.core.document import Mention
from ner_plugins.evaluation.mistakes import find_mistakes


def mention(label, *spans):
    return Mention(label, spans)


mentions = st.lists(
    st.builds(
        lambda label, start, length: mention(label, (start, start + length)),
        st.sampled_from("AB"),
        st.integers(0, 8),
        st.integers(1, 4),
    ),
    unique=True,
)


@given(mentions, mentions)
def test_each_unmatched_mention_is_in_exactly_one_mistake(gold, predicted):
    mistakes = find_mistakes(gold, predicted)
    for side, other, found in (
        (gold, predicted, [each.gold for each in mistakes if each.gold]),
        (predicted, gold, [each.predicted for each in mistakes if each.predicted]),
    ):
        assert len(found) == len(set(found))
        assert set(found) == set(side) - set(other)


def test_a_wrong_boundary_goes_to_the_mention_it_overlaps_most():
    short, long, found = mention("A", (0, 3)), mention("A", (4, 12)), mention("A", (2, 10))
    assert find_mistakes([short, long], [found]) == [
        ("wrong_boundary", long, found),
        ("missed", short, None),
    ]


def test_a_find_in_the_gap_of_a_discontinuous_mention_does_not_overlap_it():
    mistakes = find_mistakes([mention("A", (0, 4), (13, 17))], [mention("A", (5, 8))])
    assert [each.kind for each in mistakes] == ["missed", "spurious"]
