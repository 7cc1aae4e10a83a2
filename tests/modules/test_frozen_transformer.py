import re
import shutil
from random import Random

import numpy as np
import pytest
import torch
from allennlp.commands.train import TrainModel
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from transformers import AutoModel, AutoTokenizer

import ner_plugins
from ner_plugins import Document
from ner_plugins.core.contexts import in_context
from ner_plugins.core.segmenter import Segmenter
from ner_plugins.features.text_pieces import excerpts_of
from ner_plugins.formats import read_documents
from ner_plugins.formats.jsonl import document_to_json
from ner_plugins.models.restyling import restyled
from ner_plugins.modules.embedders import eight_bit_reading, transformer
from ner_plugins.modules.embedders.frozen_transformer import (
    FrozenTransformer,
    frozen_transformer_in,
)
from ner_plugins.workflows.exporting import export
from tests.support import DEMO, assert_same_predictions, load, recipe, train, write_transformer

TEXT = "Simvastatin (20mg) didn't help. My knees hurt!"


@pytest.fixture(scope="module", params=["bert", "roberta"])
def folder(request, tmp_path_factory):
    return write_transformer(tmp_path_factory.mktemp(request.param), request.param, layers=3)


def pieces_of(text, tokenizer="words"):
    segmented = Segmenter(tokenizer)(Document(text))
    return in_context(segmented, segmented.windows(512))


def words_of(pieces):
    return [piece.tokens.words for piece in pieces]


def standardised(folder, precision="float32"):
    embedder = FrozenTransformer(Vocabulary(), [1, 2], folder, precision).eval()
    embedder.standardise(torch.tensor([[0.5], [-1.0]]), torch.tensor([[4.0], [0.25]]))
    return embedder


def vectors(embedder, pieces):
    runs = embedder.with_vectors(words_of(pieces))
    return np.concatenate([words.vectors for run in runs for words in run])


@pytest.mark.parametrize("tokenizer", ["words", "characters"])
def test_a_token_is_the_mix_of_the_pieces_that_it_overlaps_in_the_whole_text(folder, tokenizer):
    encoding = AutoTokenizer.from_pretrained(folder)(TEXT, return_offsets_mapping=True)
    with torch.no_grad():
        ids = torch.tensor([encoding["input_ids"]])
        layers = AutoModel.from_pretrained(folder)(ids, output_hidden_states=True).hidden_states
    mixed = (((layers[1] - 0.5) / 2 + (layers[2] + 1) * 2) / 2)[0].numpy()
    pieces = pieces_of(TEXT, tokenizer)
    expected = [
        mixed[[a < end and start < b for a, b in encoding["offset_mapping"]]].mean(0)
        for piece in pieces
        for start, end in zip(piece.tokens.starts, piece.tokens.ends, strict=True)
    ]
    embedder = standardised(folder)
    assert len(pieces) == 2 and len(embedder.transformer.encoder.layer) == 2
    np.testing.assert_allclose(vectors(embedder, pieces), expected, atol=1e-5)


def test_vectors_owe_nothing_to_the_batch_or_the_runs(folder, monkeypatch):
    texts = [TEXT * 40, "\ufffd", "x" * 900 + " \ud83d [SEP] </s>", TEXT]
    embedder = standardised(folder)
    alone = np.concatenate([vectors(embedder, pieces_of(text)) for text in texts])
    monkeypatch.setattr("ner_plugins.features.text_pieces._RUN_TOKENS", 300)
    together = vectors(embedder, [piece for text in texts for piece in pieces_of(text)])
    np.testing.assert_allclose(together, alone, atol=1e-5, equal_nan=False)


def test_training_reads_each_style_of_an_excerpt_once_and_without_dropout(folder):
    embedder, pieces, calls = standardised(folder), pieces_of(TEXT), []
    expected = vectors(embedder, pieces)
    embedder.transformer.register_forward_hook(lambda _, inputs, __: calls.extend(inputs[0]))
    np.testing.assert_allclose(vectors(embedder.train(), pieces), expected, 2e-3, 1e-4)
    forms = set()
    for seed in range(60):
        copies = restyled(pieces, 0.9, 512, Random(seed))
        plain = [
            p._replace(tokens=Segmenter()(Document(" ".join(p.tokens.words))).tokens)
            for p in pieces
        ]
        assert words_of(copies) == words_of(restyled(plain, 0.9, 512, Random(seed)))
        assert len(vectors(embedder, copies)) == sum(map(len, words_of(copies)))
        forms.update(excerpts_of(words_of(copies)))
    assert len(forms) == 5
    assert len(calls) == (2 if embedder.transformer.config.model_type == "bert" else 5)


@pytest.mark.parametrize(
    ("precision", "least_cosine", "is_rounded"),
    [("auto", 0.97, True), ("auto", 1.1, False), ("float32", 0.97, False)],
)
def test_only_much_training_text_is_read_in_eight_bits_and_only_if_they_keep_its_vectors(
    folder, monkeypatch, precision, least_cosine, is_rounded
):
    for module in (eight_bit_reading, transformer):
        monkeypatch.setattr(module, "get_host_cpu_features", lambda: {"avx2": True})
    monkeypatch.setattr(eight_bit_reading, "EXACT_PIECES", 100)
    monkeypatch.setattr(eight_bit_reading, "_LEAST_COSINE", least_cosine)
    exact, embedder = standardised(folder), standardised(folder, precision).train()

    def error(*texts):
        """Past the cache, whose 16 bits would hide it."""
        excerpts = excerpts_of([words for text in texts for words in words_of(pieces_of(text))])
        pairs = zip(embedder._vectors(excerpts), exact._vectors(excerpts), strict=True)
        return max(np.abs(ours - expected).max() for ours, expected in pairs)

    assert error(TEXT) == 0 and error(TEXT * 10) < 0.05
    padded_batch = error(TEXT * 3, TEXT * 3 + " Ow.", "Ow")
    assert (padded_batch > 0) == is_rounded and padded_batch < 0.05
    assert embedder.training
    embedder.eval()
    assert error(TEXT * 4) == 0


@pytest.mark.parametrize("kind", ["span_grid", "transition"])
def test_every_weight_gets_its_gradient_though_the_frozen_columns_get_none(folder, tmp_path, kind):
    changes = {"dataset_reader.token_indexers.pieces": "text_pieces"}
    changes["model.text_field_embedder.token_embedders.pieces"] = {
        "type": "frozen_transformer",
        "pretrained_file": folder,
        "layers": [1],
    }
    params = recipe(f"demo/{kind}", **changes, **{"dataset_reader.max_instances": 12})
    params["model"]["encoder"]["input_size"] += 32
    for library in ("random", "numpy", "pytorch"):
        params.pop(f"{library}_seed")
    run = TrainModel.from_params(params, serialization_dir=str(tmp_path), local_rank=0)
    model, batch = run.model.train(), next(iter(run.trainer.data_loader))
    frozen_transformer_in(model).standardise(torch.zeros(1, 1), torch.ones(1, 1))
    layer, gradients = model.encoder.layers[0], []
    assert layer.frozen_columns.stop - layer.frozen_columns.start == 32
    for columns in (layer.frozen_columns, slice(0, 0)):
        layer.frozen_columns = columns
        torch.manual_seed(0)
        model.zero_grad()
        model(**batch)["loss"].backward()
        gradients.append([weight.grad for weight in model.text_field_embedder.parameters()])
    torch.testing.assert_close(*gradients)


def test_it_says_what_a_config_lacks(folder):
    with pytest.raises(ConfigurationError, match="standardise_transformer"):
        vectors(FrozenTransformer(Vocabulary(), [1], folder), pieces_of(TEXT))
    with pytest.raises(ConfigurationError, match="counted from 1"):
        FrozenTransformer(Vocabulary(), [0, 2], folder)


def test_the_archive_and_the_model_file_read_alike_and_need_no_files(tmp_path, capsys):
    source = write_transformer(tmp_path / "model", "roberta")
    embedder = {"type": "frozen_transformer", "pretrained_file": source, "layers": [1, 2]}
    overrides = {
        "dataset_reader.token_indexers": {"pieces": "text_pieces"},
        "dataset_reader.max_instances": 160,
        "model.text_field_embedder.token_embedders": {
            "pieces": embedder | {"precision": "float32"}
        },
        "model.encoder.input_size": 32,
        "model.dropout": 0,
        "trainer.callbacks": [
            {"type": "standardise_transformer"},
            {"type": "saving_interval", "epochs": 3},
        ],
        "trainer.num_epochs": 8,
        "trainer.optimizer.lr": 0.01,
        "trainer.learning_rate_scheduler": None,
    }
    archive = train("demo/span_grid", tmp_path / "run", **overrides)
    assert re.findall(r"epoch (\d)/8 .* f1 ", capsys.readouterr().err) == ["3", "6", "8"]
    shutil.rmtree(source)
    export(archive, tmp_path / "model.ner")
    texts = [document.text for document in read_documents(DEMO / "english/test.jsonl")]
    texts += [" ".join(texts), "", " ", "好" * 600]
    predictor, model = load(archive), ner_plugins.load(tmp_path / "model.ner")
    expected = predictor.predict_batch_json([{"text": text} for text in texts])
    assert len(expected[-4]["mentions"]) > 5
    for found in (model.pipe(texts), map(model, texts)):
        assert_same_predictions(list(map(document_to_json, found)), expected)
    passages = list(Segmenter()(Document(texts[-4])).passages())
    evaluated, _ = predictor._model.read_passages(
        passages, predictor._dataset_reader.token_indexers
    )
    assert {m for each in evaluated for m in each} == set(model(texts[-4]).mentions)
    frozen = frozen_transformer_in(predictor._model)
    trained = list(read_documents(DEMO / "english/train.jsonl"))[:60]
    excerpts = excerpts_of([words for each in trained for words in words_of(pieces_of(each.text))])
    layers = torch.from_numpy(np.concatenate(frozen.layer_vectors(excerpts)))
    scaled = (layers - frozen.means) * frozen.scales
    assert scaled.mean(0).abs().max() < 0.2 and (scaled.std(0) - 1).abs().max() < 0.2
