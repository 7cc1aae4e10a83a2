from hypothesis import given
from hypothesis import strategies as st

from ner_plugins import Document, Mention
from ner_plugins.evaluation.scoring import Scorer, overlapping

NECK, HIP = Mention("ADR", ((0, 4), (13, 17))), Mention("ADR", ((9, 17),))


def test_a_missed_discontinuous_mention():
    scorer = Scorer()
    scorer.add_document(Document("neck and hip pain", [NECK, HIP]), [HIP])
    assert scorer.metrics() == {
        "precision": 1,
        "recall": 1 / 2,
        "f1": 2 / 3,
        "f1_discontinuous": 0,
        "f1_discontinuous_sentences": 2 / 3,
        "f1_nested": 0,
    }


def test_other_sentences_stay_out_of_the_discontinuous_sentences():
    rash = Mention("Symptom", ((19, 23),))
    scorer = Scorer()
    scorer.add_document(Document("neck and hip pain. Rash", [NECK, HIP, rash]), [NECK, HIP])
    metrics = scorer.metrics(per_label=True)
    assert metrics["f1"] == 0.8
    assert metrics["f1_discontinuous_sentences"] == metrics["f1_nested"] == metrics["f1-ADR"] == 1
    assert metrics["recall-Symptom"] == 0


edges = st.sets(st.integers(0, 14), min_size=2, max_size=4).map(sorted)
mentions = st.builds(
    Mention, st.sampled_from("AB"), edges.map(lambda e: tuple(zip(e[::2], e[1::2], strict=False)))
)


@given(st.sets(mentions, max_size=5))
def test_overlap_against_comparing_every_pair(mentions):
    covered = {m: {c for start, end in m.spans for c in range(start, end)} for m in mentions}
    expected = {a for a in mentions for b in mentions if a != b and covered[a] & covered[b]}
    assert overlapping(mentions) == expected
