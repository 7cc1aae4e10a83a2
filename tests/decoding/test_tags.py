import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.core.errors import InputError
from ner_plugins.decoding.tags import SCHEMES, Run, decode_tags, detect_scheme, encode_tags


@st.composite
def flat_runs(draw):
    runs, reached = [], 0
    pieces = st.tuples(st.sampled_from([None, "A", "B-c.d"]), st.integers(1, 4))
    for label, length in draw(st.lists(pieces, max_size=8)):
        if label:
            runs.append(Run(label, reached, reached + length))
        reached += length
    return runs, reached


@pytest.mark.parametrize("scheme", SCHEMES)
@given(sentence=flat_runs())
def test_tags_round_trip_without_repairs_under_the_detected_scheme(scheme, sentence):
    runs, length = sentence
    tags = encode_tags(runs, length, scheme)
    assert decode_tags(tags, detect_scheme([tags])) == (runs, [])


@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("BIO", "B-X I-X I-X B-X O"),
        ("IOB1", "I-X I-X I-X B-X O"),
        ("BIOES", "B-X I-X E-X S-X O"),
        ("BMES", "B-X M-X E-X S-X O"),
        ("BILOU", "B-X I-X L-X U-X O"),
    ],
)
def test_each_scheme_has_its_own_prefixes(scheme, tags):
    assert encode_tags([Run("X", 0, 3), Run("X", 3, 4)], 5, scheme) == tags.split()


@pytest.mark.parametrize(
    ("scheme", "tags", "runs", "broken"),
    [
        ("BIO", "O I-X I-X", [("X", 1, 3)], [1]),
        ("BIO", "B-X I-Y", [("X", 0, 1), ("Y", 1, 2)], [1]),
        ("BMES", "B-X M-X O E-X", [("X", 0, 2), ("X", 3, 4)], [1, 3]),
        ("BMES", "M-X", [("X", 0, 1)], [0]),
        ("BIO", "b_X i-X o B I", [("X", 0, 2), ("Entity", 3, 5)], []),
    ],
)
def test_no_tagged_token_is_lost_and_no_run_crosses_an_o(scheme, tags, runs, broken):
    assert decode_tags(tags.split(), scheme) == (runs, broken)


@pytest.mark.parametrize("tag", ["0", "PER", "B-", "X-PER", "PER-B"])
def test_what_is_no_tag_is_refused(tag):
    with pytest.raises(InputError, match="is not a tag"):
        decode_tags([tag])
