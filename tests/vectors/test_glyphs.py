import numpy as np
import pytest
import torch
from PIL import Image

from ner_plugins.commands import main
from ner_plugins.core.errors import InputError
from ner_plugins.resources.vector_files import read_glyph_features
from ner_plugins.vectors.autoencoder import GlyphAutoencoder, train_autoencoder
from ner_plugins.vectors.fonts import draw_glyphs
from ner_plugins.vectors.settings import Settings


def test_only_real_han_glyphs_are_drawn(font, features):
    glyphs = draw_glyphs(font)
    assert set(glyphs) == {*features, "沙"}
    bitmap = glyphs["河"]
    assert (bitmap.shape, bitmap[0, 0], bitmap.max()) == ((60, 60), 0, 255)


@pytest.mark.parametrize("content", [None, b"", b"not a font at all"])
def test_a_missing_or_broken_font_is_named(tmp_path, content):
    path = tmp_path / "font.ttf"
    if content is not None:
        path.write_bytes(content)
    with pytest.raises(InputError, match="font.ttf: cannot be read as a font"):
        draw_glyphs(path)


def test_each_depth_has_the_papers_shape_and_trains_alone():
    model, images = GlyphAutoencoder(), torch.rand(2, 1, 60, 60)
    shapes = [(16, 56), (64, 27), (64, 12), (128, 5), (512, 1)]
    for depth, (channels, side) in enumerate(shapes, 1):
        assert model.encode(images, depth).shape == (2, channels, side, side)
        model.zero_grad(set_to_none=True)
        model.open_depth(depth)
        model.loss(images, depth).backward()
        trained = [name for name, value in model.named_parameters() if value.grad is not None]
        assert trained == [
            f"{g}.{depth - 1}" for g in ("kernels", "encoder_biases", "decoder_biases")
        ]


def test_training_improves_reconstructions(font):
    bitmaps = np.array(list(draw_glyphs(font).values()))[:2]
    untrained, trained = (
        np.square(train_autoencoder(bitmaps, settings).reconstructions(bitmaps) - 1.0 * bitmaps)
        for settings in (Settings(glyph_epochs=0), Settings(glyph_epochs=15))
    )
    assert trained.sum() < 0.7 * untrained.sum()


def test_features_are_saved_and_serve_again(font, fixtures, tmp_path, caplog):
    corpus = str(fixtures / "corpus.txt")
    shared = ["--threads", "1", "--method", "gwe-context", "--segmented", "--sample", "0"]
    first, second, saved = tmp_path / "a.bin", tmp_path / "b.bin", tmp_path / "a.glyphs.bin"
    assert main(["vectors", "train", corpus, str(first), "--font", str(font), *shared]) == 0
    assert "nothing for 1 of the text's 19 characters, such as 流" in caplog.text
    assert read_glyph_features(saved)["沙"].shape == (512,)
    with Image.open(tmp_path / "a.glyphs.png") as picture:
        assert picture.size == (16 * 60, 4 * 60)
    assert main(["vectors", "train", corpus, str(second), "--glyphs", str(saved), *shared]) == 0
    assert first.read_bytes() == second.read_bytes()

    alone = tmp_path / "alone.bin"
    assert main(["vectors", "glyphs", str(font), str(alone), "--text", corpus, *shared[:2]]) == 0
    assert alone.read_bytes() == saved.read_bytes()
