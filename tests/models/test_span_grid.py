"""What the span grid does beyond what test_training.py asks of every model."""

import json
from itertools import batched

import numpy as np
import pytest
import torch
from allennlp.commands.evaluate import evaluate_from_archive
from allennlp.models import load_archive
from allennlp.predictors import Predictor

import ner_plugins
from ner_plugins import Document
from ner_plugins.core.tokens import TokenMention
from ner_plugins.decoding.cells import CellLayout
from ner_plugins.decoding.grid import (
    ENVELOPE,
    FRAGMENT,
    MAX_CHAINS,
    WHOLE,
    Cell,
    MentionCounts,
    cells_of,
    mentions_of,
)
from ner_plugins.decoding.grid_decoder import MAX_CELLS_A_TOKEN, GridDecoder
from ner_plugins.formats import read_documents
from ner_plugins.formats.jsonl import document_from_json, document_to_json
from ner_plugins.workflows.exporting import export
from tests.support import (
    DEMO,
    ROOT,
    assert_same_predictions,
    found,
    load,
    record,
    train,
    write_jsonl,
)

BY_HEART = {"trainer.learning_rate_scheduler": None, "trainer.patience": None, "model.dropout": 0}
# Its labels each have their own fragments and gaps.
WITH_OWN_PARTS = ROOT / "fixtures/archives/1/span_grid.tar.gz"


def test_every_shape_of_mention_is_learnt(tmp_path):
    shapes = [
        record("left and right arm and leg", *(
            ("Part", side, limb) for side in ([0, 4], [9, 14]) for limb in ([15, 18], [23, 26])
        )),
        record("the IL 2 gene", ("Protein", [4, 8]), ("DNA", [4, 8]), ("DNA", [4, 13])),
        record("a b c d e", ("Three", [0, 1], [4, 5], [8, 9])),
    ]  # fmt: skip
    path = write_jsonl(tmp_path / "shapes.jsonl", shapes * 80)
    paths = {"train_data_path": path, "validation_data_path": path, "trainer.num_epochs": 14}
    archive = train("demo/span_grid", tmp_path / "run", **BY_HEART, **paths)
    metrics = json.loads((archive.parent / "metrics.json").read_text())
    assert (metrics["best_validation_f1"], metrics["training_width_limit"]) == (1, 6)


def test_gold_beyond_the_width_limit_is_reported_and_still_counts(tmp_path):
    rows = [record("one two three", ("N", [0, 3]), ("Wide", [0, 13]))]
    path = write_jsonl(tmp_path / "wide.jsonl", rows * 160)
    paths = {"train_data_path": path, "validation_data_path": path, "trainer.num_epochs": 3}
    archive = train("demo/span_grid", tmp_path / "run", **BY_HEART | paths | {"model.max_width": 2})
    metrics = json.loads((archive.parent / "metrics.json").read_text())
    assert (metrics["training_width_limit"], metrics["training_mentions_left_out"]) == (2, 160)
    assert evaluate_from_archive(archive, path)["recall"] == 0.5


def test_pooled_repeats_are_the_same_by_every_way_in_and_at_any_batch_size(tmp_path):
    sentences = list(read_documents(DEMO / "english/test.jsonl"))
    texts = ["\n\n".join(each.text for each in sentences[first::2]) for first in (0, 1)]
    changes = {"model.pool_repeats": True, "trainer.num_epochs": 3}
    archive = train("demo/span_grid", tmp_path / "run", **changes)
    predictor, records = load(archive), [{"text": text} for text in texts]
    expected = predictor.predict_batch_json(records)
    plain = Predictor.from_archive(load_archive(archive, overrides={"model.pool_repeats": False}))
    assert list(map(found, expected)) != list(map(found, plain.predict_batch_json(records)))
    assert_same_predictions(list(map(predictor.predict_json, records)), expected)
    export(archive, tmp_path / "model.ner")
    exported = ner_plugins.load(tmp_path / "model.ner").pipe(texts)
    assert_same_predictions(list(map(document_to_json, exported)), expected)
    reader = predictor._dataset_reader
    passages = [p for text in texts for p in reader.segmenter(Document(text)).passages()]
    losses = []
    for size in (1, 7, len(passages)):
        predictor._model.get_metrics(reset=True)
        with torch.inference_mode():
            batches = batched(passages, size, strict=False)
            read = [predictor._model.read_passages(b, reader.token_indexers) for b in batches]
        mentions = [mention for found_in, _ in read for own in found_in for mention in own]
        wanted = [m for each in expected for m in document_from_json(each).mentions]
        assert {m: m.score for m in mentions} == pytest.approx(
            {m: m.score for m in wanted}, abs=1e-3
        )
        assert len(mentions) == len(wanted)
        losses.append(float(sum(loss for _, loss in read)))
    assert losses == pytest.approx([losses[0]] * 3, rel=1e-3)


def test_decoding_is_bounded_when_every_cell_is_marked(demo_archive):
    predictor = load(demo_archive("span_grid"))
    torch.nn.init.constant_(predictor._model.cells.output.bias, 20)
    mentions = found(predictor.predict_json({"text": "pain " * 200}))
    assert 0 < len(mentions) <= 200 * MAX_CELLS_A_TOKEN * MAX_CHAINS


@pytest.mark.parametrize(
    ("part_threshold", "part_score", "envelope_score", "is_found"),
    [(None, 0.3, 0.9, False), (0.2, 0.3, 0.9, True), (0.2, 0.9, 0.3, False)],
)
def test_fragments_and_gaps_have_a_threshold_of_their_own(
    part_threshold, part_score, envelope_score, is_found
):
    overrides = {"model.part_threshold": part_threshold}
    model = load_archive(WITH_OWN_PARTS, overrides=overrides).model
    mention, layout = (
        TokenMention(model.description.mentions.discontinuous_labels[0], (0, 2)),
        CellLayout([3], model.width),
    )
    scores = torch.zeros(layout.cell_counts.sum(), len(model.decoder.channels))
    for label, kind, first, last in cells_of(mention):
        place = layout.first_cell[first] + last - first, model.decoder.channel_ids[label, kind]
        scores[place] = envelope_score if kind == ENVELOPE else part_score
    assert model.decode(scores.logit(), ["abc"]) == [[(mention, pytest.approx(0.3))] * is_found]


def test_a_fragment_is_learnt_only_within_an_envelope_of_its_label():
    model = load_archive(WITH_OWN_PARTS).model
    label, layout = (
        model.description.mentions.discontinuous_labels[0],
        CellLayout([2, 6], model.width),
    )
    logits = torch.zeros(layout.cell_counts.sum(), len(model.decoder.channels), requires_grad=True)
    gold = [frozenset(), frozenset({TokenMention(label, (1, 3)), TokenMention(label, (5,))})]
    model.loss(logits, [2, 6], gold)[0].backward()
    spans = list(zip(*layout.spans(np.arange(len(logits))), strict=True))
    for (name, kind), gradient in zip(model.decoder.channels, logits.grad.T, strict=True):
        expected = [kind != FRAGMENT or (name == label and i >= 3 and j <= 5) for i, j in spans]
        assert (gradient != 0).tolist() == expected


def test_passing_over_stray_parts_loses_no_mention(monkeypatch):
    model = load_archive(WITH_OWN_PARTS).model
    monkeypatch.setattr(MentionCounts, "plausible", staticmethod(sorted))
    monkeypatch.setattr("ner_plugins.decoding.grid_decoder.MAX_CELLS_A_TOKEN", 1000)
    layout, discontinuous = CellLayout([5], model.width), 0
    spans = list(zip(*layout.spans(np.arange(layout.cell_counts.sum())), strict=True))
    torch.manual_seed(0)
    for _ in range(200):
        logits = torch.randn(len(spans), len(model.decoder.channels)) - 0.5
        cells = [
            (
                Cell(*model.decoder.channels[channel], *spans[cell]),
                logits[cell, channel].sigmoid().item(),
            )
            for cell, channel in (logits > torch.tensor(model.decoder.least_logits))
            .nonzero()
            .tolist()
        ]
        expected = dict(mentions_of(cells))
        assert dict(model.decode(logits, ["abcde"])[0]) == pytest.approx(expected)
        discontinuous += sum(len(cells_of(mention)) > 1 for mention in expected)
    assert discontinuous > 20


def test_token_dropout_blanks_whole_tokens_and_only_in_training(demo_archive):
    overrides = {"model.token_dropout": 0.5, "model.dropout": 0}
    archive, blank = load_archive(demo_archive("span_grid"), overrides=overrides), []
    model, predictor = archive.model, Predictor.from_archive(archive)
    model.encoder.register_forward_pre_hook(lambda _, given: blank.append(~given[0].any(2)))
    for training in (True, False):
        model.train(training)
        predictor.predict_json({"text": "pain " * 400})
    assert 0.4 < blank[0].float().mean() < 0.6 and not blank[-1].any()


def test_stray_fragments_do_not_crowd_out_a_mention(monkeypatch):
    monkeypatch.setattr("ner_plugins.decoding.grid_decoder.MAX_CELLS_A_TOKEN", 2)
    decoder = GridDecoder("AB", MentionCounts(discontinuous_labels=["A", "B"]), 3, 0.4, 0.4)
    logits, channel = np.full((6, len(decoder.channels)), -9.0), decoder.channel_ids
    logits[:, channel["B", FRAGMENT]] = 9
    logits[0, channel["A", WHOLE]] = logits[2, channel["A", ENVELOPE]] = 0
    assert decoder(logits, ["abc"]) == [[(TokenMention("A", (0,)), 0.5)]]


@pytest.mark.parametrize("strategy", ["longest", "soft"])
def test_lexicon_features_for_chinese(tmp_path, strategy):
    lexicon = str(DEMO / "chinese/lexicon.txt")
    words = {"embedding_dim": 8, "pretrained_file": lexicon}
    overrides = {
        "dataset_reader": {"type": "chinese_lexicon", "lexicon": lexicon},
        "model.text_field_embedder.token_embedders": {
            "tokens": {"type": "word_embedding", "embedding_dim": 32},
            "lexicon": {"type": "lexicon", "word_embedding": words, "strategy": strategy},
        },
        "model.encoder.input_size": 32 + 8 * (4 if strategy == "soft" else 2),
        "train_data_path": str(DEMO / "chinese/train.char.bmes"),
        "validation_data_path": str(DEMO / "chinese/dev.char.bmes"),
        "trainer.num_epochs": 6,
    }
    predictor = load(train("demo/span_grid", tmp_path, **BY_HEART | overrides))
    assert found(predictor.predict_json({"text": "我住在苏州"})) == [("LOC", [[3, 5]])]
    counts = predictor._model.text_field_embedder.token_embedder_lexicon.counts
    assert counts.min() == 1 and counts.max() > 2
