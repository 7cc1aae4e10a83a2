"""Codes and attributes under the other models, and with an encoder."""

import numpy as np
import pytest

import ner_plugins
from ner_plugins.features.text_pieces import TextPieces
from ner_plugins.formats import read_documents
from ner_plugins.training.config_data import without_gold
from ner_plugins.workflows.exporting import export
from tests.support import DEMO, train, write_transformer

NOTES = DEMO / "reactions/notes"
SETTINGS = {"codes": True, "attributes": True, "trainer.num_epochs": 1}
SETTINGS |= {"train_data_path": str(NOTES), "validation_data_path": str(NOTES / "note-01.ann")}


def details_from(model):
    gold = list(read_documents(NOTES))
    bare = [
        text.with_mentions(ner_plugins.Mention(m.label, m.spans) for m in document.mentions)
        for text, document in zip(without_gold(gold), gold, strict=True)
    ]
    found = list(ner_plugins.load(model, keep_mentions=True).pipe(bare))
    mentions = [[m for document in side for m in document.mentions] for side in (gold, found)]
    for wanted, mention in zip(*mentions, strict=True):
        assert (mention.concepts, mention.attributes) == (wanted.concepts, wanted.attributes)
    return [mention.concepts[0].score for mention in mentions[1]]


@pytest.mark.parametrize("name", ["transition", "wc_lstm"])
def test_the_other_models_learn_them(name, tmp_path):
    (tmp_path / "words.txt").write_text("pain\nrash\n")
    lexicon = {"dataset_reader.lexicon": str(tmp_path / "words.txt")} if name == "wc_lstm" else {}
    details_from(train(f"demo/{name}", tmp_path / "run", **SETTINGS | lexicon))


def test_an_encoder_serves_both_and_reads_a_text_once(tmp_path, monkeypatch):
    encoder = write_transformer(tmp_path / "bert", "bert")
    embedder = {"type": "frozen_transformer", "pretrained_file": encoder, "layers": [1]}
    overrides = {
        "dataset_reader.token_indexers": {"pieces": {"type": "text_pieces"}},
        "model.text_field_embedder": {"token_embedders": {"pieces": embedder}},
        "model.encoder.input_size": 32,
        "model.threshold": 0.001,
        "model.max_width": 2,
        "trainer.callbacks": [{"type": "standardise_transformer"}],
        "terms_data_path": str(DEMO / "reactions/terms.csv"),
    }
    archive = train("demo/span_grid", tmp_path / "run", **SETTINGS | overrides)
    export(archive, tmp_path / "model.ner")
    assert np.allclose(details_from(archive), details_from(tmp_path / "model.ner"), atol=0.02)

    read, vectors = [], TextPieces.vectors
    monkeypatch.setattr(
        TextPieces,
        "vectors",
        lambda self, texts, **how: read.extend(texts) or vectors(self, texts, **how),
    )
    assert ner_plugins.load(tmp_path / "model.ner")("No rash so far.").mentions
    texts = [" ".join(each.words) for each in read]
    assert texts.count("No rash so far .") == 1 and "rash" in texts
