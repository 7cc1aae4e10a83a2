"""Drawing characters as grey bitmaps, light strokes on black."""

from typing import Any

import numpy as np

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike
from ner_plugins.vectors.segmentation import is_han

SIDE = 60
_FONT_SIZE = 56
# Fonts differ in their line metrics, but ideographs reach about a tenth below the baseline.
_BASELINE = 54


def draw_glyphs(path: PathLike, index: int = 0) -> dict[str, np.ndarray]:
    """A bitmap of bytes for every Han character that the font really has.

    Asked for any other, a font draws its box. Some also map characters to that box, or to nothing.
    """
    from fontTools.ttLib import TTFont, TTLibError
    from PIL import ImageFont

    try:
        with TTFont(path, fontNumber=index, lazy=True) as tables:
            codes = sorted(tables.getBestCmap() or ())
        font = ImageFont.truetype(path, _FONT_SIZE, index, layout_engine=ImageFont.Layout.BASIC)
    except (OSError, TTLibError, KeyError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot be read as a font ({cause}); give a .ttf, .otf or .ttc file with Chinese "
            "characters, such as ukai.ttc of Debian's fonts-arphic-ukai",
            path,
        ) from None
    box = _draw("\uffff", font)  # a noncharacter, which no font has
    bitmaps = ((chr(code), _draw(chr(code), font)) for code in codes if is_han(chr(code)))
    glyphs = {c: bitmap for c, bitmap in bitmaps if bitmap.any() and (bitmap != box).any()}
    if not glyphs:
        raise InputError("has no Chinese characters; give a Chinese font", path)
    return glyphs


def _draw(character: str, font: Any) -> np.ndarray:
    from PIL import Image, ImageDraw

    image = Image.new("L", (SIDE, SIDE))
    ImageDraw.Draw(image).text((SIDE / 2, _BASELINE), character, fill=255, font=font, anchor="ms")
    return np.asarray(image)
