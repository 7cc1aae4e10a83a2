import itertools
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import ner_plugins
from ner_plugins import Document, Mention
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents
from ner_plugins.formats.jsonl import document_to_json
from tests.support import DEMO, assert_same_predictions, load

TEXTS = [document.text for document in read_documents(DEMO / "english/test.jsonl")]


@pytest.fixture(scope="module")
def annotator(demo_archive):
    return ner_plugins.load(demo_archive("transition"))


def as_json(documents):
    return [document_to_json(document) for document in documents]


def test_a_text_gives_a_document(demo_archive):
    annotator = ner_plugins.load(str(demo_archive("wc_lstm")))
    assert annotator("我住在苏州") == Document("我住在苏州", [Mention("LOC", ((3, 5),))])
    assert "LOC" in annotator.labels


def test_a_document_keeps_its_id_and_tokens_and_is_left_as_it_was(annotator):
    given = Document("I had nausea", [Mention("Old", ((0, 1),))], 7, [(0, 1), (2, 5), (6, 12)])
    assert annotator(given) == Document(given.text, [Mention("ADR", ((6, 12),))], 7, given.tokens)
    assert given.mentions == [Mention("Old", ((0, 1),))]


@pytest.mark.parametrize("batch_characters", [1, 300, 10**6])
def test_pipe_gives_what_the_predictor_does(annotator, demo_archive, batch_characters):
    texts = ["", *TEXTS[:10], "  ", "\ufeff", *TEXTS[10:20]]
    expected = load(demo_archive("transition")).predict_batch_json([{"text": t} for t in texts])
    found = as_json(annotator.pipe(texts, batch_characters))
    assert [record["text"] for record in found] == texts
    assert_same_predictions(found, expected)


@pytest.mark.parametrize("text", ["", "I had nausea."])
def test_pipe_reads_only_a_little_ahead(annotator, text):
    counter = itertools.count()
    next(annotator.pipe((text for _ in counter), batch_characters=1000))
    assert 1 < next(counter) <= 50


def test_threads_share_one_annotator(annotator):
    with ThreadPoolExecutor(4) as threads:
        found = as_json(threads.map(annotator, TEXTS))
    assert_same_predictions(found, as_json(annotator.pipe(TEXTS)))


def test_mistakes_in_calling(annotator):
    with pytest.raises(TypeError, match="several texts"):
        annotator.pipe("one text")
    with pytest.raises(TypeError, match="not bytes"):
        annotator(b"text")


def test_mistakes_in_loading(demo_archive, tmp_path, monkeypatch):
    with pytest.raises(InputError, match="absent.tar.gz: cannot be read"):
        ner_plugins.load(tmp_path / "absent.tar.gz")
    with pytest.raises(InputError, match="cannot be loaded as a model: .*config.json"):
        ner_plugins.load(tmp_path)
    archive = demo_archive("transition")
    with pytest.raises(InputError, match="no GPU 99"):
        ner_plugins.load(archive, cuda_device=99)
    monkeypatch.setitem(sys.modules, "allennlp", None)
    with pytest.raises(InputError, match=r"pip install --no-deps allennlp==2\.10\.1"):
        ner_plugins.load(archive)
