import pickle
import shutil
import subprocess
import sys
from importlib.metadata import entry_points

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example

import ner_plugins
from ner_plugins import Mention
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents
from tests.support import DEMO, ROOT

TEXTS = ["", *(document.text for document in read_documents(DEMO / "english/test.jsonl"))]


def pipeline(archive, language="en", **config):
    nlp = spacy.blank(language)
    nlp.add_pipe("ner_plugins", config={"archive": str(archive), **config})
    return nlp


@pytest.fixture(scope="module")
def nlp(demo_archive):
    return pipeline(demo_archive("transition"))


@pytest.fixture(scope="module")
def expected(demo_archive):
    return [found.mentions for found in ner_plugins.load(demo_archive("transition")).pipe(TEXTS)]


def as_mention(spans):
    return Mention(spans[0].label_, tuple((span.start_char, span.end_char) for span in spans))


def test_spacy_finds_the_component_by_its_entry_point():
    assert "ner_plugins" in entry_points(group="spacy_factories").names


def test_the_extension_and_the_span_groups_keep_every_mention_whole(nlp, expected):
    assert any(mention.is_discontinuous for mentions in expected for mention in mentions)
    saved = DocBin(docs=nlp.pipe(TEXTS, batch_size=7), store_user_data=True).to_bytes()
    docs = DocBin(store_user_data=True).from_bytes(saved).get_docs(nlp.vocab)
    for doc, mentions in zip(docs, expected, strict=True):
        assert doc._.mentions == mentions
        continuous = [mention for mention in mentions if not mention.is_discontinuous]
        assert [as_mention([span]) for span in doc.spans["sc"]] == continuous
        scores = [mention.score for mention in continuous]
        assert doc.spans["sc"].attrs["scores"] == pytest.approx(scores, abs=1e-3)
        groups = [as_mention(group) for key, group in doc.spans.items() if key != "sc"]
        assert groups == [mention for mention in mentions if mention.is_discontinuous]
        assert {as_mention([entity]) for entity in doc.ents} <= set(continuous)


def test_entities_that_were_there_stay(nlp, demo_archive):
    assert [entity.text for entity in nlp("I had nausea.").ents] == ["nausea"]
    doc = nlp.make_doc("I had nausea.")
    doc.ents = [Span(doc, 1, 3, "EARLIER")]
    assert [entity.label_ for entity in nlp(doc).ents] == ["EARLIER"]
    doc = pipeline(demo_archive("transition"), set_ents=False, spans_key="own")("I had nausea.")
    assert not doc.ents and [span.text for span in doc.spans["own"]] == ["nausea"]


def test_a_mention_inside_a_token_is_exact_in_the_extension(demo_archive):
    nlp = pipeline(demo_archive("wc_lstm"), "xx")
    doc = nlp(Doc(nlp.vocab, ["我", "住", "在苏州"], [False] * 3))
    assert doc._.mentions == [Mention("LOC", ((3, 5),))]
    assert [span.text for span in doc.spans["sc"]] == ["在苏州"]


def test_a_saved_pipeline_needs_the_archive_no_more(demo_archive, expected, tmp_path):
    archive = shutil.copy(demo_archive("transition"), tmp_path / "model.tar.gz")
    nlp = pipeline(archive)
    nlp("loaded")
    archive.unlink()
    nlp.to_disk(tmp_path / "pipeline")
    from_bytes = pipeline(archive).from_bytes(nlp.to_bytes())
    for copy in (spacy.load(tmp_path / "pipeline"), from_bytes, pickle.loads(pickle.dumps(nlp))):
        assert [doc._.mentions for doc in copy.pipe(TEXTS)] == expected


def test_spacy_alone_leaves_allennlp_as_it_was_and_then_takes_a_pickled_pipeline(
    nlp, expected, tmp_path
):
    program = """
import pickle, sys
import allennlp, spacy
assert spacy.blank("en").has_factory("ner_plugins")
assert "ner_plugins" not in sys.modules
nlp, texts, expected = pickle.load(sys.stdin.buffer)
assert [doc._.mentions for doc in nlp.pipe(texts)] == expected
nlp.to_disk("pipeline")
"""
    content = pickle.dumps((nlp, TEXTS, expected))
    subprocess.run([sys.executable, "-c", program], input=content, cwd=tmp_path, check=True)


def test_a_pipeline_is_scored(nlp):
    gold = nlp.make_doc("I had nausea. Nothing else.")
    gold.ents = gold.spans["sc"] = [Span(gold, 2, 3, "ADR"), Span(gold, 4, 5, "ADR")]
    scores = nlp.evaluate([Example(nlp.make_doc(gold.text), gold)])
    assert [scores[f"{kind}_{each}"] for kind in ("ents", "spans_sc") for each in "pr"] == [
        1,
        0.5,
    ] * 2


def quoted(doc):
    return [(mention.label, mention.text_in(doc.text)) for mention in doc._.mentions]


def test_mentions_move_with_their_text(nlp):
    docs = list(nlp.pipe(TEXTS[1:]))
    joined = Doc.from_docs(docs)
    assert quoted(joined) == [each for doc in docs for each in quoted(doc)]
    start = 0
    for doc in docs:
        assert (
            joined[start : start + len(doc)].as_doc(copy_user_data=True)._.mentions
            == doc._.mentions
        )
        start += len(doc)


def test_a_mention_that_is_cut_is_left_out(nlp):
    doc = nlp("Simvastatin gave me neck and hip pain.")
    assert ("ADR", "neck pain") in quoted(doc)
    assert quoted(doc[4:].as_doc(copy_user_data=True)) == [("ADR", "hip pain")]
    assert quoted(doc[1:5].as_doc(copy_user_data=True)) == []
    assert quoted(nlp(doc)) == quoted(nlp(doc.text))


def test_a_model_file_serves_and_is_saved_as_an_archive_is(tmp_path):
    model = ROOT / "fixtures/models/1/span_grid.ner"
    pipeline(model).to_disk(tmp_path)
    stored = list(read_documents(model.with_suffix(".jsonl")))
    docs = spacy.load(tmp_path).pipe(document.text for document in stored)
    assert [doc._.mentions for doc in docs] == [document.mentions for document in stored]


def test_a_faulty_archive_is_named(tmp_path):
    with pytest.raises(InputError, match="own.tar.gz: cannot be read"):
        pipeline(tmp_path / "own.tar.gz")("text")
    (tmp_path / "own.tar.gz").write_text("no archive")
    with pytest.raises(InputError, match="own.tar.gz: is cut short"):
        pipeline(tmp_path / "own.tar.gz")("text")
