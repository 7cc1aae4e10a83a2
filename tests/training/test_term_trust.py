import pytest

from ner_plugins import Document, Mention
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.core.tokens import TokenMention
from ner_plugins.features.term_table import TermTable
from ner_plugins.resources.terms import Term
from ner_plugins.runtime.rescorer import with_match
from ner_plugins.training.term_trust import TermLearner

DRUGS = [f"drug{letter}" for letter in "abcdefghij"]


def post(drug):
    text = f"Today {drug} gave me a rash."
    spans = {"Drug": (6, 6 + len(drug)), "ADR": (len(text) - 5, len(text) - 1)}
    return Document(text, [Mention(label, (span,)) for label, span in spans.items()])


GOLD = list(map(post, DRUGS))


def learner(names, label="Drug"):
    return TermLearner([Term(name, label) for name in names], GOLD, Segmenter())


@pytest.mark.parametrize("label", ["Drug", "medicine", None])
def test_right_matches_earn_trust_and_name_the_label(label):
    trust = learner(DRUGS[:6], label).trust(GOLD)
    assert trust.labels[label or ""] == "Drug" and trust.chances[label or ""] >= 0.75


def test_wrong_matches_cost_trust_and_are_never_taught():
    terms = learner([*DRUGS[:6], "today", "new name"])
    trust = terms.trust(GOLD)
    assert len(trust.refuted) == 1
    assert trust.chances["Drug"] < learner(DRUGS[:6]).trust(GOLD).chances["Drug"]
    made_up = terms.made_up_sentences(GOLD)
    marked = {(m.label, m.text_in(each.text)) for each in made_up for m in each.mentions}
    assert marked == {("ADR", "rash"), *(("Drug", name) for name in [*DRUGS[:6], "new name"])}


def test_a_list_copied_from_the_gold_earns_nothing_and_helps_no_held_out_score():
    terms = learner(DRUGS)
    trust = terms.trust(GOLD)
    assert trust.chances["Drug"] == 0.5 and not terms.made_up_sentences(GOLD)
    assert not TermTable(**trust.table).match([DRUGS])
    assert len(TermTable(**terms.with_every_name(trust).table).match([DRUGS])) == len(DRUGS)


def test_only_the_matches_that_the_network_misses_revise_the_trust():
    terms = learner([*DRUGS[:6], "other"])
    trust = terms.trust(GOLD)

    def revised(pairs):
        return terms.revised(trust, pairs).chances["Drug"]

    assert revised([(each, each.mentions) for each in GOLD]) == trust.chances["Drug"]
    assert revised([(each, []) for each in GOLD]) > trust.chances["Drug"]
    assert revised([(Document("The other day.", []), [])]) < trust.chances["Drug"]


@pytest.mark.parametrize(
    ("positions", "score", "nests", "labels"),
    [
        ((0,), 0.9, False, "AT"),
        ((1,), 0.9, False, "T"),
        ((1,), 0.9, True, "AT"),
        ((1, 2), 0.9, False, "A"),
        ((1, 2), 0.5, True, "T"),
        ((2, 3), 0.5, False, "A"),
        ((0, 1, 2), 0.5, True, "A"),
    ],
)
def test_a_match_beside_a_prediction(positions, score, nests, labels):
    found = with_match(
        [(TokenMention("A", positions), score)], TokenMention("T", (1, 2)), 0.7, nests
    )
    assert "".join(mention.label for mention, _ in found) == labels
