import pickle
from dataclasses import astuple, replace

import pytest

from ner_plugins import Document, Mention
from ner_plugins.core.document import Argument, Concept, Relation
from ner_plugins.core.errors import InputError


def test_fragments_are_sorted_and_merged_and_mentions_made_distinct():
    mentions = [
        Mention("ADR", ((13, 17), (9, 12))),
        Mention("ADR", ((9, 17),), 0.5),
        Mention("ADR", ((13, 17), (0, 4))),
    ]
    document = Document("neck and hip pain", mentions)
    assert [m.spans for m in document.mentions] == [((0, 4), (13, 17)), ((9, 17),)]
    assert [m.text_in(document.text) for m in document.mentions] == ["neck pain", "hip pain"]


@pytest.mark.parametrize("spans", [(), ((2, 2),), ((-1, 2),), ((0, 5),)])
def test_offsets_outside_the_text_are_refused(spans):
    with pytest.raises(InputError, match="'ADR' mention"):
        Document("rash", [Mention("ADR", spans)])


def test_a_document_knows_whether_anyone_labelled_it():
    unlabelled = Document("rash", id=7, fields={"ward": "7B"})
    assert (unlabelled.labelled, unlabelled.mentions) == (False, [])
    assert not replace(unlabelled, id=8).labelled
    assert Document("rash", []).labelled
    assert replace(unlabelled, mentions=[Mention("ADR", ((0, 4),))]).labelled
    assert unlabelled.with_mentions([]) == Document("rash", [], 7, fields={"ward": "7B"})


def test_a_mention_keeps_its_details_and_is_equal_without_them():
    mention = Mention("ADR", ((0, 4),), 0.5, "T1", {"Negated": True}, [Concept("C1")], ["sure"])
    assert mention == Mention("ADR", ((0, 4),))
    for copy in replace(mention, spans=((0, 3),)), pickle.loads(pickle.dumps(mention)):
        assert astuple(copy)[2:] == astuple(mention)[2:]
    with pytest.raises(TypeError, match="of your own"):
        Mention("ADR", ((0, 4),)).attributes["Negated"] = True


def linked():
    mentions = [
        Mention("Drug", ((0, 3),), id="T1", notes=["sure"]),
        Mention("Verb", ((4, 8),), id="T2"),
        Mention("ADR", ((9, 13),), id="T3", attributes={"Mild": True}),
    ]
    relations = [
        Relation("Subject", (Argument("Arg1", "T1"), Argument("Arg2", "T2")), "R1"),
        Relation("Causes", (Argument("Arg1", "T1"), Argument("Arg2", "T3")), "R2"),
    ]
    events = [
        Relation("Report", (Argument("Theme", "E2"),), "E1", "T2"),
        Relation("Effect", (Argument("Theme", "T3"),), "E2", "T2"),
    ]
    return Document("ASA gave rash", mentions, relations=relations, events=events)


def test_new_mentions_keep_what_still_holds_and_the_rest_is_counted():
    document = linked()
    found = [Mention("Drug", ((0, 3),), 0.9), Mention("Verb", ((4, 8),), 0.8)]
    copy = document.with_mentions([*found, Mention("ADR", ((9, 12),), 0.7)])
    assert [(m.id, m.score, m.notes) for m in copy.mentions] == [
        ("T1", 0.9, ("sure",)),
        ("T2", 0.8, ()),
        (None, 0.7, ()),
    ]
    assert (copy.relations, copy.events) == (document.relations[:1], ())
    assert copy.dropped == {"attributes": 1, "relations": 1, "events": 2}
    assert document == linked()


def test_links_follow_a_mention_that_was_given_twice():
    document = linked()
    twin = Mention("ADR", ((9, 13),), id="T9", notes=["again"])
    merged = replace(document, mentions=[twin, *document.mentions])
    kept = merged.mentions[2]
    assert (kept.id, kept.notes, kept.attributes) == ("T9", ("again",), {"Mild": True})
    assert merged.relations[1].targets == ["T1", "T9"]
    assert merged.events[1].targets == ["T2", "T9"]
