import pickle
from pathlib import Path

import pytest

import ner_plugins
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents
from tests.formats.samples import run

FIXTURES = Path(__file__).parents[2] / "fixtures"
GRID = FIXTURES / "models/1/span_grid.ner"
ENGLISH, CHINESE = FIXTURES / "demo/english/test.jsonl", FIXTURES / "demo/chinese/test.char.bmes"


def scores(annotator, source=ENGLISH):
    documents = annotator.pipe(document.text for document in read_documents(source))
    return {(n, m): m.score for n, document in enumerate(documents) for m in document.mentions}


@pytest.mark.parametrize("place", ["models/1/{}.ner", "archives/1/{}.tar.gz"])
@pytest.mark.parametrize("name", ["span_grid", "transition", "wc_lstm"])
def test_a_threshold_keeps_what_a_lower_one_scores_above_it(place, name):
    model, source = FIXTURES / place.format(name), CHINESE if name == "wc_lstm" else ENGLISH
    usual = scores(ner_plugins.load(model), source)
    low = scores(ner_plugins.load(model, threshold=0.001), source)
    assert usual.keys() < low.keys() if name == "span_grid" else usual == low
    middle = sorted(usual.values())[len(usual) // 2] - 1e-4
    high = scores(pickle.loads(pickle.dumps(ner_plugins.load(model, threshold=middle))), source)
    assert high.keys() == {key for key, score in low.items() if score >= middle}
    assert 0 < len(high) < len(usual)


@pytest.mark.parametrize("threshold", [0, 1, 50, float("nan")])
def test_a_threshold_that_is_no_probability_is_refused(threshold):
    with pytest.raises(InputError, match="not between 0 and 1"):
        ner_plugins.load(GRID, threshold=threshold)


def test_the_command_and_the_spacy_component_take_it(tmp_path):
    import spacy

    expected = scores(ner_plugins.load(GRID, threshold=0.1)).keys()
    assert expected > scores(ner_plugins.load(GRID)).keys()
    assert run("annotate", GRID, ENGLISH, tmp_path / "found.jsonl", "--threshold", 0.1) == 0
    found = list(read_documents(tmp_path / "found.jsonl"))
    assert {(n, m) for n, each in enumerate(found) for m in each.mentions} == expected
    nlp = spacy.blank("en")
    nlp.add_pipe("ner_plugins", config={"archive": str(GRID), "threshold": 0.1})
    nlp.to_disk(tmp_path / "pipeline")
    docs = spacy.load(tmp_path / "pipeline").pipe(each.text for each in found)
    assert {(n, m) for n, doc in enumerate(docs) for m in doc._.mentions} == expected
