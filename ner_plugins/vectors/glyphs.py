"""From a font to a file of glyph features, with a picture of how much they keep."""

import logging
from collections.abc import Collection
from pathlib import Path

import numpy as np

from ner_plugins.core.files import PathLike, atomic_output
from ner_plugins.resources.vector_files import named_rows
from ner_plugins.vectors.autoencoder import train_autoencoder
from ner_plugins.vectors.fonts import SIDE
from ner_plugins.vectors.output import picture_beside, write_word2vec
from ner_plugins.vectors.settings import Settings

logger = logging.getLogger(__name__)

_PICTURE_COLUMNS = 16
_PICTURED = 4 * _PICTURE_COLUMNS


def learn_glyph_features(
    glyphs: dict[str, np.ndarray],
    characters: Collection[str],
    path: PathLike,
    settings: Settings,
) -> None:
    """Train on the glyphs of `characters`, and save features for all glyphs, so that the file
    also serves other texts."""
    studied = np.array([bitmap for c, bitmap in glyphs.items() if c in characters])
    model = train_autoencoder(studied, settings)
    features = model.features(np.array(list(glyphs.values())))
    shown = studied[np.random.default_rng(settings.seed).permutation(len(studied))[:_PICTURED]]
    picture = picture_beside(path)
    with atomic_output(path) as features_file, atomic_output(picture) as picture_file:
        write_word2vec(named_rows(list(glyphs), features), features_file)
        _save_picture(shown, model.reconstructions(shown), picture_file)
    logger.info(
        f"wrote features of {len(glyphs):,} glyphs, learnt from {len(studied):,}, to {path}, and "
        f"reconstructions to {picture}"
    )


def _save_picture(originals: np.ndarray, reconstructions: np.ndarray, path: Path) -> None:
    """Rows of glyphs, each above its reconstruction."""
    from PIL import Image

    rows = -(-len(originals) // _PICTURE_COLUMNS)
    picture = Image.new("L", (_PICTURE_COLUMNS * SIDE, rows * 2 * SIDE))
    for index, pair in enumerate(zip(originals, reconstructions, strict=True)):
        row, column = divmod(index, _PICTURE_COLUMNS)
        picture.paste(Image.fromarray(np.vstack(pair)), (column * SIDE, row * 2 * SIDE))
    picture.save(path)
