from random import Random

import numpy as np
import pytest

from ner_plugins import Document, Mention
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.cells import CellLayout
from ner_plugins.decoding.grid import MentionCounts, is_unbroken
from ner_plugins.decoding.grid_decoder import GridDecoder
from ner_plugins.decoding.repeats import pooled
from ner_plugins.evaluation.repetition import Repetition

PLACES = [(0,), (1,), (2,), (0, 1), (1, 2), (0, 2)]


@pytest.mark.parametrize("seed", range(20))
def test_a_score_moves_toward_those_of_its_phrase_and_label_in_its_document(seed):
    random = Random(seed)
    sentences = [random.choices("aAb", k=3) for _ in range(8)]
    documents = random.choices([7, 9], k=8)
    candidates = [
        [
            (TokenMention(random.choice("XY"), at), random.random() ** 3)
            for at in random.sample(PLACES, 3)
        ]
        for _ in sentences
    ]
    rows = [
        ((document, m.label, [words[p].lower() for p in m.positions]), is_unbroken(m), score)
        for words, own, document in zip(sentences, candidates, documents, strict=True)
        for m, score in own
    ]
    counted = [(key, score) for key, unbroken, score in rows if unbroken and score >= 0.01]
    expected = [
        0.2 * score + 0.8 * np.mean([each for other, each in counted if other == key])
        if unbroken and score >= 0.01
        else score
        for key, unbroken, score in rows
    ]
    found = pooled(sentences, candidates, documents)
    assert [score for own in found for _, score in own] == pytest.approx(expected)
    assert [[m for m, _ in own] for own in found] == [[m for m, _ in own] for own in candidates]


def decoded(scores, documents, pool_repeats=True):
    """Each sentence is "Pten null", with scores for "Pten" and for both words."""
    decoder = GridDecoder(["Gene"], MentionCounts(total=9), 2, 0.4, 0.4, pool_repeats)
    sentences, layout = [["Pten", "null"]] * len(scores), CellLayout([2] * len(scores), 2)
    logits = np.full((layout.cell_counts.sum(), 1), -20, np.float32)
    for cell, chances in zip(layout.first_cell[::2], np.array(scores), strict=True):
        logits[cell : cell + 2, 0] = np.log(chances / (1 - chances))
    found = decoder.in_documents(sentences, decoder(logits, sentences), documents)
    return [[len(mention.positions) for mention, _ in own] for own in found]


def test_sure_places_carry_a_doubtful_one_but_not_one_that_is_ruled_out_or_in_another_document():
    scores = [(chance, 1e-6) for chance in (0.9, 0.9, 0.1, 0.001, 0.1)]
    assert decoded(scores, [1, 1, 1, 1, 2]) == [[1], [1], [1], [], []]
    assert decoded(scores, [1, 1, 1, 1, 2], pool_repeats=False) == [[1], [1], [], [], []]


def test_overlaps_are_settled_by_the_pooled_scores():
    scores = [(0.95, 0.3), (0.95, 0.3), (0.6, 0.7)]
    assert decoded(scores, [1, 1, 1]) == [[1], [1], [1]]
    assert decoded(scores, [1, 1, 1], pool_repeats=False) == [[1], [1], [2]]


def test_repetition_counts_unmarked_places_outside_longer_mentions_in_each_document():
    text = "cell, Cell, cell, stem cell, cell, cell"
    spans = {(0, 4): "A", (6, 10): "A", (12, 16): "A", (18, 27): "A", (29, 33): "B"}
    marked = Document(text, [Mention(label, (span,)) for span, label in spans.items()])
    repetition = Repetition()
    for document in (marked, Document("cell", [])):
        repetition.add(Segmenter()(document))
    # A is lacking at the last two places, and B at four.
    assert repetition == Repetition(mentions=5, repeated=2, unmarked=6)
    assert (repetition.repeated_share, repetition.agreement) == (0.4, 0.25)
