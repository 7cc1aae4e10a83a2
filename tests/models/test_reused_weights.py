"""Weights meet their own labels, channels, tags, actions and words, whenever they are reused."""

import json
import shutil

import pytest
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.models import load_archive

from ner_plugins.archives.contents import summary_of
from ner_plugins.decoding import grid
from ner_plugins.formats import read_documents
from tests.support import DEMO, ROOT, found, load, recipe, record, train, write_jsonl

NEW_LABEL = record("a b c 苏州", ("Aaa", [0, 1]))
DISCONTINUOUS = record("Zorvex x tablets", ("Drug", [0, 6], [9, 16]))


def continued(archive, folder, rows, **changes):
    """Fine-tuning that changes no weight."""
    config = summary_of(archive).config
    config["model"]["pretrained_file"] = str(archive)
    config["trainer"] = {"num_epochs": 1, "optimizer": {"type": "sgd", "lr": 0}}
    config["trainer"]["run_confidence_checks"] = False
    config["train_data_path"] = write_jsonl(folder / "more.jsonl", rows)
    train_model(Params(config | changes), folder / "more")
    return folder / "more/model.tar.gz"


@pytest.mark.parametrize("name", ["span_grid", "transition", "wc_lstm", "released wc_lstm"])
def test_new_labels_and_channels_change_no_mention(demo_archive, tmp_path, name):
    released = ROOT / "fixtures/archives/1/wc_lstm.tar.gz"
    archive = released if name.startswith("released") else demo_archive(name)
    file = "chinese/test.char.bmes" if "wc_lstm" in name else "english/test.jsonl"
    texts = [{"text": document.text} for document in read_documents(DEMO / file)]
    after = load(continued(archive, tmp_path, [NEW_LABEL, DISCONTINUOUS]))
    assert "Aaa" in after._model.labels
    before, after = load(archive).predict_batch_json(texts), after.predict_batch_json(texts)
    assert list(map(found, after)) == list(map(found, before))
    scores = [[m["score"] for each in side for m in each["mentions"]] for side in (before, after)]
    assert len(scores[0]) > 30
    assert scores[1] == pytest.approx(scores[0], abs=0.01)


def test_only_a_label_with_discontinuous_mentions_has_channels_for_parts(demo_archive):
    channels = load_archive(demo_archive("span_grid")).model.decoder.channels
    labelled = sorted(channel for channel in channels if channel[0])
    assert labelled == [("ADR", grid.WHOLE), ("ADR", grid.ENVELOPE), ("Drug", grid.WHOLE)]


def test_weights_are_not_laid_on_another_vocabulary(demo_archive, tmp_path):
    with pytest.raises(ConfigurationError, match="type: 'extend'"):
        continued(
            demo_archive("span_grid"), tmp_path, [NEW_LABEL], vocabulary={"type": "from_instances"}
        )


def test_recovery_keeps_its_vocabulary_when_the_data_has_changed(tmp_path):
    data = shutil.copy(DEMO / "english/train.jsonl", tmp_path)
    overrides = {"train_data_path": data, "trainer.num_epochs": 2}
    archive = train("demo/span_grid", tmp_path / "run", **overrides)
    before = load(archive)._model.vocab
    lines = (tmp_path / "train.jsonl").read_text().splitlines()[::-1]
    (tmp_path / "train.jsonl").write_text("\n".join([*lines[:200], json.dumps(NEW_LABEL)]))
    archive.unlink()
    train_model(recipe("demo/span_grid", **overrides), tmp_path / "run", recover=True)
    assert load(archive)._model.vocab == before
