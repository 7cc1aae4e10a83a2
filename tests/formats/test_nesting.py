from hypothesis import given, settings
from hypothesis import strategies as st

from ner_plugins.core.document import Document, Mention
from ner_plugins.formats.nesting import nest, unnest
from tests.formats.samples import document, quoted


def crowded(labels):
    """Many mentions of few labels on a short text, so that parts are shared and interleave."""
    edges = st.sets(st.integers(0, 10), min_size=2, max_size=8).map(sorted)
    spans = edges.map(lambda edges: tuple(zip(edges[::2], edges[1::2], strict=False)))
    mentions = st.lists(st.builds(Mention, st.sampled_from(labels), spans), max_size=8)
    return st.builds(Document, st.just("abcdefg hi"), mentions)


def test_shared_parts_are_written_once():
    nested, lost = nest(
        document("neck, hip, arm pain", *[("A", x, "pain") for x in ("neck", "hip")])
    )
    assert quoted([nested]) == [
        ("A__first", "neck"),
        ("A__whole", "neck, hip, arm pain"),
        ("A__first", "hip"),
        ("A__whole", "hip, arm pain"),
        ("A__last", "pain"),
    ]
    assert not lost


def test_only_a_mention_that_would_be_confused_gets_a_number():
    nested, _ = nest(document("a, b or c, d", ("A", "a", "b", "d"), ("A", "a", "c", "d")))
    middles = [each for each in quoted([nested]) if "middle" in each[0]]
    assert middles == [("A__middle", "b"), ("A__middle2", "c")]


@settings(max_examples=300)
@given(crowded(["A", "A", "B_"]))
def test_every_mention_comes_back(original):
    nested, lost = nest(original)
    assert not any(mention.is_discontinuous for mention in nested.mentions)
    assert (unnest(nested), lost) == ((original, []), [])


@settings(max_examples=100)
@given(crowded(["A", "A__first", "A__middle", "A__whole", "A__last"]))
def test_with_reserved_labels_the_difference_is_reported(original):
    nested, lost = nest(original)
    restored, _ = unnest(nested)
    assert set(original.mentions) - set(restored.mentions) == set(lost)
    assert lost or restored == original


def test_predictions_keep_the_likelier_part_and_report_the_rest():
    marks = [("whole", 0, 9, 0.7), ("first", 0, 1, 0.9), ("first", 0, 3, 0.6), ("last", 8, 9, 0.8)]
    marks += [("whole", 2, 9, 0.5)]
    mentions = [Mention(f"A__{role}", ((start, end),), score) for role, start, end, score in marks]
    restored, strays = unnest(Document("a b and c", mentions))
    assert [(each.spans, each.score) for each in restored.mentions] == [(((0, 1), (8, 9)), 0.7)]
    assert strays == [mentions[2], mentions[4]]
