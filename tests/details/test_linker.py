from random import Random

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from ner_plugins import Document, Mention
from ner_plugins.core.document import Concept
from ner_plugins.details.code_classifier import Wording
from ner_plugins.details.learning_codes import learn_linker
from ner_plugins.details.linker import Linker
from ner_plugins.details.name_index import NameIndex
from ner_plugins.details.ragged import best_of_each
from ner_plugins.resources.terms import Term


def coded(text, label, *codes):
    return Document(text, [Mention(label, ((0, len(text)),), concepts=list(map(Concept, codes)))])


def codes(linker, label, text, encoder=None):
    [concepts] = linker([Wording(label, text)], encoder).values()
    return [concept.id for concept in concepts]


def made_up_names(random, count):
    words = ["".join(random.choices("aeioubcdklmnprt", k=random.randint(3, 9))) for _ in range(300)]
    return list({" ".join(random.sample(words, random.randint(1, 4))): 0 for _ in range(count)})


def test_the_search_finds_what_comparing_every_name_finds():
    random = Random(0)
    names = made_up_names(random, 3000)
    texts = [" ".join(reversed(name[:-1].split())) for name in random.sample(names, 100)]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), binary=True).fit(names)
    cosines = (vectorizer.transform(texts) @ vectorizer.transform(names).T).toarray()
    suits = np.arange(len(names)) % 3 > 0
    matches = NameIndex.of(names).search(texts, suits)
    best = matches.names[best_of_each(matches.owners, matches.cosines, 1)]
    assert suits[matches.names].all()
    assert (
        np.isclose(cosines[np.arange(100), best], (cosines * suits).max(1), atol=1e-4).mean() > 0.95
    )


def test_the_best_of_each_owner_are_those_that_sorting_gives():
    random = np.random.default_rng(0)
    owners, scores = np.sort(random.integers(0, 30, 200)), random.integers(0, 9, 200) / 8
    ranked = [
        sorted(np.flatnonzero(owners == o), key=lambda at: -scores[at])[:3] for o in range(30)
    ]
    assert best_of_each(owners, scores, 3).tolist() == [at for own in ranked for at in own]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[("NECK PAIN", ["1"]), ("pain neck", ["1"]), ("neck pains", ["1"]), ("剧烈头痛", ["3"])],
        *[("CD4-", ["5"]), ("CD4+", ["4"]), ("boredom", []), ("?", []), ("", [])],
    ],
)
def test_a_list_alone_links_what_is_like_a_name(text, expected):
    names = ["Neck pain", "hip pain", "头痛", "CD4+", "CD4-", "腹泻", "nausea"]
    terms = [Term(name, code=str(number)) for number, name in enumerate(names, 1)]
    assert codes(Linker(["ADR"]).with_terms(terms), "ADR", text) == expected


def test_a_code_must_suit_the_label():
    labelled = [Term("cold", "disease", "T:1"), Term("cold", "Weather", "T:2")]
    linker = Linker(["Disease", "Weather", "Drug"]).with_terms(labelled)
    assert [codes(linker, label, "cold") for label in linker.labels] == [["T:1"], ["T:2"], []]

    terms = [Term("growth", None, "GO:1", "process"), Term("binding", None, "GO:2", "process")]
    terms += [Term("folding", None, "GO:3", "function"), Term("binding", None, "GO:4", "function")]
    terms += [Term("binding", None, "IMPORTED:1")]
    gold = [coded("growth", "Process", "GO:1"), coded("folding", "Function", "GO:3")]
    linker = learn_linker(gold, ["Process", "Function"], terms)
    assert [codes(linker, label, "binding") for label in linker.labels] == [["GO:2"], ["GO:4"]]
    assert codes(linker, "Function", "growth") == []


def test_each_terminology_gives_a_code_and_an_uncoded_wording_gets_none():
    def note(number):
        mentions = [Mention("ADR", ((0, 5),), concepts=[Concept("A:1"), Concept("B:7")])]
        return Document("tired, awful", [*mentions, Mention("ADR", ((7, 12),))], number)

    not_yet_coded = [coded("tired", "ADR")] * 50
    linker = learn_linker([*map(note, range(8)), *not_yet_coded], ["ADR"])
    assert codes(linker, "ADR", "tired") == ["A:1", "B:7"]
    assert codes(linker, "ADR", "awful") == []


def test_one_coded_mention_is_enough():
    assert codes(learn_linker([coded("rash", "ADR", "7")], ["ADR"]), "ADR", "rash") == ["7"]


def test_scores_are_calibrated_and_the_same_in_any_company():
    random = Random(1)
    names = made_up_names(random, 40)

    def example():
        number = random.randrange(len(names))
        is_noise = number % 2 and random.random() < 0.4
        return coded(names[number], "X", f"C:{random.randrange(9) + 90 if is_noise else number}")

    linker = learn_linker([example() for _ in range(1200)], ["X"])
    wordings = [Wording("X", name) for name in names]
    together = linker(wordings)
    scores = [together[wording][0].score for wording in wordings]
    assert np.mean(scores[::2]) > 0.9 and np.mean(scores[1::2]) == pytest.approx(0.6, abs=0.08)
    assert [linker([wording])[wording][0].score for wording in wordings] == scores


def test_an_encoder_links_what_shares_no_letter():
    topics = {"tired": 0, "weary": 0, "fatigue": 0, "rash": 1, "spots": 1, "cough": 2, "fever": 3}

    def encoder(excerpts):
        return [np.eye(8, dtype=np.float32)[[topics[w] for w in each.words]] for each in excerpts]

    terms = [Term(name, code=name) for name in ("fatigue", "rash", "cough", "fever")]
    assert codes(Linker(["X"]).with_terms(terms), "X", "weary") == []
    assert codes(Linker(["X"]).with_terms(terms, encoder), "X", "weary", encoder) == ["fatigue"]
    gold = [coded("tired", "X", "1"), coded("fatigue", "X", "1"), coded("rash", "X", "2")]
    assert codes(learn_linker(gold, ["X"], (), encoder), "X", "spots", encoder) == ["2"]
