import logging
from pathlib import Path

import numpy as np
import pytest
import torch
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from ner_plugins.vectors.corpus import open_corpus

FIXTURES = Path(__file__).parents[2] / "fixtures" / "vectors"


@pytest.fixture(autouse=True)
def keep_global_settings():
    threads = torch.get_num_threads()
    yield
    torch.set_num_threads(threads)
    logging.getLogger("ner_plugins.vectors").setLevel(logging.NOTSET)


@pytest.fixture(scope="session")
def fixtures():
    return FIXTURES


@pytest.fixture(scope="session")
def corpus():
    """Lines about water alternate with lines about trees."""
    with open_corpus(FIXTURES / "corpus.txt", segmented=True) as opened:
        yield opened


@pytest.fixture(scope="session")
def topic_gap():
    """How much nearer words of one topic of the corpus are than words of different topics.
    The vectors are centred: with so few words, they share one large component."""

    def gap(vectors):
        words = ["河水", "海洋", "渔夫", "船工", "松树", "森林", "樵夫", "树枝"]
        table = vectors.table[[vectors.words.index(word) for word in words]]
        table = table - table.mean(axis=0)
        units = table / np.linalg.norm(table, axis=1, keepdims=True)
        cosines = units @ units.T
        within = (cosines[:4, :4].sum() + cosines[4:, 4:].sum() - 8) / 24
        return within - cosines[:4, 4:].mean()

    return gap


@pytest.fixture(scope="session")
def features(corpus):
    """Stand-ins for glyph features, for all Han characters of the corpus but 流."""
    characters = sorted({c for word in corpus.words for c in word if not c.isascii()} - {"流"})
    table = np.random.default_rng(0).random((len(characters), 12), dtype=np.float32) / 4
    return dict(zip(characters, table, strict=True))


def _outline(rectangles):
    pen = TTGlyphPen(None)
    for left, bottom, right, top in rectangles:
        pen.moveTo((left, bottom))
        for point in (left, top), (right, top), (right, bottom):
            pen.lineTo(point)
        pen.closePath()
    return pen.glyph()


@pytest.fixture(scope="session")
def font(tmp_path_factory, features):
    """A font of bars for the characters of `features` and for 沙. It lacks 流, and it has an empty
    outline for 空 and a copy of its box for 框."""
    random = np.random.default_rng(0)
    box = [(100, 0, 900, 700)]
    shapes = {"空": [], "框": box}
    for character in [*features, "沙", "A"]:
        across, down = random.integers(0, 700, (2, 2)).tolist()
        shapes[character] = [(100, y, 900, y + 80) for y in across]
        shapes[character] += [(100 + x, 0, 180 + x, 780) for x in down]
    names = {ord(character): f"uni{ord(character):04X}" for character in shapes}
    outlines = {".notdef": _outline(box)}
    outlines |= {names[ord(character)]: _outline(shape) for character, shape in shapes.items()}
    builder = FontBuilder(1000, isTTF=True)
    builder.setupGlyphOrder(list(outlines))
    builder.setupCharacterMap(names)
    builder.setupGlyf(outlines)
    builder.setupHorizontalMetrics(dict.fromkeys(outlines, (1000, 100)))
    builder.setupHorizontalHeader(ascent=880, descent=-120)
    builder.setupNameTable({"familyName": "Bars", "styleName": "Regular"})
    builder.setupOS2()
    builder.setupPost()
    path = tmp_path_factory.mktemp("font") / "bars.ttf"
    builder.save(path)
    return path
