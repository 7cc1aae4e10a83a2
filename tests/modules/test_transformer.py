import shutil

import numpy as np
import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from transformers import AutoModel, AutoTokenizer, T5Config, XLNetConfig

from ner_plugins.core.errors import InputError
from ner_plugins.dataset_readers.indexers import WordPieceIndexer
from ner_plugins.features.token_batch import TokenBatch
from ner_plugins.modules.embedders.transformer import Transformer
from tests.support import assert_same_predictions, load, recipe, write_transformer


@pytest.fixture(scope="module", params=["bert", "roberta"])
def folder(request, tmp_path_factory):
    return write_transformer(tmp_path_factory.mktemp(request.param), request.param)


def embed(folder, batch, **options):
    vocab = Vocabulary()
    embedder = Transformer(vocab, folder, **{"precision": "float32"} | options).eval()
    mask = np.arange(max(map(len, batch))) < np.array([[len(words)] for words in batch])
    tensors = WordPieceIndexer().index_batch(TokenBatch(batch), mask, vocab)
    return embedder(**tensors), tensors


def test_a_token_is_the_mean_of_the_librarys_own_pieces(folder):
    batch = [["sore", "knees", "unheardof"], *[["pain"]] * 6, ["a", "mild", "headache", "."] * 3]
    model = AutoModel.from_pretrained(folder)
    tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    for words, embedded in zip(batch, embed(folder, batch)[0], strict=True):
        encoding = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        pieces = model(encoding["input_ids"])[0][0]
        means = [pieces[slice(*encoding.word_to_tokens(i))].mean(0) for i in range(len(words))]
        torch.testing.assert_close(embedded[: len(words)], torch.stack(means))


def test_a_long_text_is_read_in_windows_that_own_each_piece_once(folder):
    embedded, tensors = embed(folder, [["unheardof", "pain"] * 300, ["pain"]])
    assert tensors["lengths"].max() == 64 and len(tensors["lengths"]) > 10
    owned = tensors["owners"][tensors["owners"] >= 0].bincount(minlength=1200)
    assert owned.tolist() == tensors["sizes"].flatten().tolist()
    assert embedded[0].abs().sum(1).min() > 0


def test_odd_tokens_get_a_vector_and_typed_marks_stay_text(folder):
    words = ["\u200b", "\ufffd", "\ud83d", "x" * 90, "[SEP]", "</s>"]
    embedded, tensors = embed(folder, [words])
    assert embedded[0].abs().sum(1).min() > 0
    [pieces] = tensors["pieces"].tolist()
    assert pieces.count(pieces[-1]) == 1


def test_bfloat16_is_close(folder):
    exact, rough = (embed(folder, [["sore"]], precision=p)[0] for p in ("float32", "bfloat16"))
    assert 0 < (exact - rough).abs().max() < 0.05


def test_a_model_with_no_length_limit_works_and_one_with_a_decoder_is_refused(tmp_path):
    folder = write_transformer(tmp_path / "model", "bert")
    AutoTokenizer.from_pretrained(folder, model_max_length=10**30).save_pretrained(folder)
    config = XLNetConfig(vocab_size=1500, d_model=8, n_layer=1, n_head=2, d_inner=8)
    AutoModel.from_config(config).save_pretrained(folder)
    embedded, tensors = embed(folder, [["pain"] * 600])
    assert (embedded.shape, tensors["lengths"].max()) == ((1, 600, 8), 512)
    T5Config().save_pretrained(folder)
    with pytest.raises(ConfigurationError, match="has a decoder"):
        Transformer(Vocabulary(), folder)


def test_frozen_layers(folder):
    embedder = Transformer(Vocabulary(), folder, frozen_layers=1)
    trained = [name for name, weight in embedder.named_parameters() if weight.requires_grad]
    assert trained and all(".layer.1." in name for name in trained)


@pytest.mark.parametrize("frozen", [1, 2])
def test_training_reads_a_sentence_once_with_the_frozen_layers(folder, frozen):
    config = {"frozen_layers": frozen, "precision": "float32"}
    expected, tensors = embed(folder, [["sore", "knees"], ["a", "mild", "headache"]], **config)
    embedder, calls = Transformer(Vocabulary(), folder, **config).train(), []
    embedder.transformer.encoder.layer[0].register_forward_hook(lambda *_: calls.append(None))
    for _ in range(2):
        assert embedder(**tensors).requires_grad == (frozen == 1)
    torch.testing.assert_close(embedder.eval()(**tensors), expected)
    assert len(calls) == 1
    assert embedder.state_dict().keys() == Transformer(Vocabulary(), folder).state_dict().keys()


def test_the_upper_layers_can_be_left_out(folder):
    embedded, tensors = embed(folder, [["pain"]], layers=1)
    outputs = AutoModel.from_pretrained(folder)(tensors["pieces"], output_hidden_states=True)
    torch.testing.assert_close(embedded[0, 0], outputs.hidden_states[1][0, 1:-1].mean(0))
    with pytest.raises(ConfigurationError, match="layers is 3, of 2"):
        Transformer(Vocabulary(), folder, layers=3)


def test_a_folder_with_no_model(tmp_path):
    with pytest.raises(InputError, match="could not be loaded"):
        Transformer(Vocabulary(), str(tmp_path))


@pytest.mark.parametrize("name", ["transition", "wc_lstm", "span_grid"])
def test_every_model_takes_one_and_its_archive_needs_no_files(tmp_path, name):
    source = write_transformer(tmp_path / "model", "bert")
    overrides = {
        "dataset_reader.token_indexers": {"pieces": "word_pieces"},
        "dataset_reader.max_instances": 200,
        "model.text_field_embedder.token_embedders": {
            "pieces": {"type": "transformer", "pretrained_file": source, "frozen_layers": 2}
            | {"precision": "float32"}
        },
        "model.dropout": 0,
        "trainer.num_epochs": 8,
        "trainer.patience": None,
        "trainer.learning_rate_scheduler": None,
    }
    if name != "wc_lstm":
        overrides["model.encoder.input_size"] = 32
    trained = train_model(recipe(f"demo/{name}", **overrides), tmp_path / "run")
    shutil.rmtree(source)
    predictor = load(tmp_path / "run/model.tar.gz")
    texts = ["我住在苏州", "I had nausea and a headache.", "Simvastatin gave me muscle pain."]
    inputs = [{"text": text} for text in texts]
    outputs = predictor.predict_batch_json(inputs)
    assert any(output["mentions"] for output in outputs)
    before = type(predictor)(trained, predictor._dataset_reader)
    assert_same_predictions(outputs, [before.predict_json(one) for one in inputs])
