from itertools import product

import pytest

from ner_plugins import Document, Mention
from ner_plugins.core.document import Concept
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.details.detailer import Detailer
from ner_plugins.details.learning_attributes import learn_attributes
from ner_plugins.evaluation.details import DetailScorer, learnable_values

SEGMENTER = Segmenter()


def marked(before, name, after=".", label="ADR", **attributes):
    span = len(before), len(before) + len(name)
    return Document(before + name + after, [Mention(label, (span,), attributes=attributes)])


@pytest.fixture(scope="module")
def attributes_of():
    gold = [marked("I took no ", "aspirin", label="Drug")]
    for name, grade in product(["rash", "cough", "nausea", "fever"], ["mild", "severe"]):
        gold.append(marked(f"I had {grade} ", name, Severity=grade, Negated=False))
        gold += [marked("I had no ", name, Negated=True), marked("I had ", name)]
        gold += [
            marked("", name, " was ruled out.", Negated=True),
            marked("没有", name, Negated=True),
        ]
    detailer = Detailer(classifier=learn_attributes(map(SEGMENTER, gold)))

    def attributes_of(*documents):
        found = detailer(list(map(SEGMENTER, documents)), [d.mentions for d in documents], None)
        return [dict(mention.attributes) for own in found for mention in own]

    return attributes_of


def test_binary_and_many_valued_attributes_come_from_the_mentions_sentence(attributes_of):
    cases = [
        (marked("I had no ", "itch"), {"Negated": True}),
        (marked("", "Itch", " was ruled out."), {"Negated": True}),
        (marked("没有", "头痛"), {"Negated": True}),
        (marked("I had severe ", "itch"), {"Severity": "severe"}),
        (marked("I said no no no. I had ", "itch"), {}),
        (marked("I had no ", "itch", label="Drug"), {}),
    ]
    documents, expected = zip(*cases, strict=True)
    assert attributes_of(*documents) == list(expected)
    assert [attributes_of(document)[0] for document in documents] == list(expected)


def test_mentions_without_tokens_and_texts_without_mentions_do_no_harm(attributes_of):
    inside_a_word = Document("I had no backache", [Mention("ADR", ((9, 11), (13, 17)))])
    documents = marked("", " ", ""), Document(""), marked("I had", " ", ""), inside_a_word
    of_a_blank_text, _, of_fragments = attributes_of(*documents)
    assert (of_a_blank_text, of_fragments) == ({}, {"Negated": True})


def test_free_text_is_not_learnt():
    mentions = [
        Mention("X", (), attributes={"said": f"{n}", "grade": min(n, 3) // 2, "ids": [n]})
        for n in range(6)
    ]
    learnable, left_out = learnable_values([*mentions, Mention("X", (), attributes={"grade": 9})])
    assert learnable == {"grade": [0, 1]}
    assert [line.split("'")[1] for line in left_out] == ["grade", "ids", "said"]


def test_accuracy_is_on_mentions_found_right_and_f1_from_end_to_end():
    def mention(start, *codes, label="ADR", **attributes):
        concepts = list(map(Concept, codes))
        return Mention(label, ((start, start + 1),), attributes=attributes, concepts=concepts)

    gold = [
        mention(0, "A:1", "A:2", Negated=True),
        mention(1, "A:3"),
        mention(2, "A:4", Negated=True),
    ]
    gold += [mention(3), mention(4, label="Drug")]
    found = [mention(0, "A:2", Negated=True), mention(1, Negated=False), mention(9, "A:4")]
    found += [mention(3, "A:5", Negated=True), mention(4, label="Drug")]
    scorer, other = DetailScorer(), DetailScorer()
    scorer.add(gold[:1], found[:1])
    other.add(gold[1:], found[1:])
    scorer.merge(other)
    assert scorer.metrics() == pytest.approx(
        {
            "accuracy_codes": 1 / 2,
            "f1_codes": 2 / 7,
            "accuracy_attributes": 2 / 3,
            "f1_attributes": 1 / 2,
        }
    )
