from pathlib import Path

import pytest
import torch
from allennlp.commands.train import train_model
from allennlp.common import Params
from allennlp.common.checks import ConfigurationError
from allennlp.data import Vocabulary
from allennlp.models import load_archive

from ner_plugins.modules.embedders.character_embedders import ComponentEmbedder, GlyphEmbedder

COMPONENTS = Path(__file__).parents[2] / "fixtures" / "vectors" / "components.txt"


def vocabulary(namespace):
    return Vocabulary(tokens_to_add={namespace: ["河", "A"]})


def embed(embedder, vocab, namespace, text):
    return embedder(torch.tensor([[vocab.get_token_index(c, namespace) for c in text]]))[0]


@pytest.fixture
def glyph_file(tmp_path):
    path = tmp_path / "glyphs.txt"
    path.write_text("2 3\n河 3 0 2\n湖 1 2 0\n", encoding="utf-8")
    return path


def test_a_character_is_the_mean_of_its_components():
    vocab = vocabulary("components")
    embedder = ComponentEmbedder(vocab, 4, str(COMPONENTS))
    ids = vocab.get_token_to_index_vocabulary("components_parts")
    vocab.add_token_to_namespace("沙", "components")
    vectors = embed(embedder, vocab, "components", "河湖A沙漠")
    for vector, parts in zip(vectors, ["氵可", "氵古月"], strict=False):
        torch.testing.assert_close(vector, embedder.parts.weight[[ids[p] for p in parts]].mean(0))
    assert not vectors[2:].any()


def test_glyph_features_are_standardised_projected_and_frozen(glyph_file):
    vocab = vocabulary("glyphs")
    embedder = GlyphEmbedder(vocab, 4, str(glyph_file), feature_dim=3)
    expected = embedder.projection(torch.tensor([[1.0, -1, 1], [-1, 1, -1], [0, 0, 0]]))
    torch.testing.assert_close(embed(embedder, vocab, "glyphs", "河湖A"), expected)
    assert list(dict(embedder.named_parameters())) == ["projection.weight", "projection.bias"]


def test_mistakes_in_a_config_are_named(glyph_file):
    with pytest.raises(ConfigurationError, match="no token indexer fills the namespace 'glyphs'"):
        GlyphEmbedder(vocabulary("tokens"), 4, str(glyph_file))
    with pytest.raises(ConfigurationError, match="has 3 features a character, not 512"):
        GlyphEmbedder(vocabulary("glyphs"), 4, str(glyph_file))
    with pytest.raises(ConfigurationError, match="needs a pretrained_file"):
        GlyphEmbedder(vocabulary("glyphs"), 4)(torch.tensor([[2]]))


def test_an_archive_loads_without_the_files(tmp_path, glyph_file):
    table, data = tmp_path / "table.txt", tmp_path / "train.txt"
    table.write_bytes(COMPONENTS.read_bytes())
    data.write_text("河###B 水###O\n树###O\n", encoding="utf-8")
    embedders = {
        "glyphs": {"type": "glyph", "pretrained_file": str(glyph_file), "feature_dim": 3},
        "components": {"type": "components", "pretrained_file": str(table)},
    }
    config = {
        "dataset_reader": {
            "type": "sequence_tagging",
            "token_indexers": {key: {"type": "single_id", "namespace": key} for key in embedders},
        },
        "train_data_path": str(data),
        "model": {
            "type": "simple_tagger",
            "text_field_embedder": {
                "token_embedders": {k: {**e, "embedding_dim": 4} for k, e in embedders.items()}
            },
            "encoder": {"type": "pass_through", "input_dim": 8},
        },
        "data_loader": {"batch_size": 2},
        "trainer": {"optimizer": "adam", "num_epochs": 1, "cuda_device": -1},
    }
    trained = train_model(Params(config), tmp_path / "run")
    table.unlink()
    glyph_file.unlink()
    loaded = load_archive(tmp_path / "run" / "model.tar.gz").model
    for key in embedders:
        before, after = (
            embed(getattr(m.text_field_embedder, f"token_embedder_{key}"), m.vocab, key, "河湖漠")
            for m in (trained, loaded)
        )
        torch.testing.assert_close(after, before)
        unseen_in_training, unknown = after[1:]
        assert not torch.allclose(unseen_in_training, unknown)
