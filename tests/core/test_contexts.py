import textwrap
from random import Random

import pytest

from ner_plugins import Document, Mention
from ner_plugins.core.contexts import EXCERPT_TOKENS, in_context, sample_of
from ner_plugins.core.segmenter import Segmenter


def reading(text, pieces):
    """For each token that the pieces hold, its excerpt and its position there."""
    found = {}
    for piece, placed in zip(pieces, in_context(text, pieces), strict=True):
        assert placed.tokens.words == list(piece.tokens.words)
        spots = [(e, at) for e, a, b in placed.tokens.words.places for at in range(a, b)]
        for token, spot in enumerate(spots, piece.first):
            assert found.setdefault(token, spot) == spot
    return found


def as_read(raw):
    text = Segmenter()(Document(raw))
    [excerpt] = {excerpt for excerpt, _ in reading(text, text.windows(512)).values()}
    return "".join(" " * is_spaced + word for word, is_spaced in zip(*excerpt, strict=True))


@pytest.mark.parametrize("length", [1, 255, 256, 257, 448, 449, 1000])
def test_a_token_is_read_with_both_margins_however_its_text_is_cut(length):
    random = Random(length)
    raw = " ".join(random.choice([str(number)] * 20 + ["。"]) for number in range(length))
    plain = Segmenter()(Document(raw))
    expected, words = reading(plain, plain.windows(512)), plain.tokens.words
    assert sorted(expected) == list(range(length))
    for token, (excerpt, at) in expected.items():
        assert list(excerpt.words) == words[token - at : token - at + EXCERPT_TOKENS]
        assert at >= min(token, 32) and len(excerpt.words) - at > min(length - 1 - token, 32)
    gold = [Mention("X", (plain.tokens.spans(range(length // 3, length // 2 + 1))))]
    marked = Segmenter()(Document(raw, gold))
    passages = list(marked.passages())
    assert reading(marked, marked.windows(16)) == expected
    assert reading(marked, [each for p in passages for each in p.windows(16)]) == expected
    assert reading(marked, [each for p in passages for each in p.training_pieces(16)]) == expected
    sample = list(sample_of([plain], 10**6))
    assert {each for each, _, _ in sample} == {excerpt for excerpt, _ in expected.values()}
    assert all(each.words[0] == words[first] for each, _, first in sample)


@pytest.mark.parametrize(
    "plain",
    [
        "I took 20mg of well-known B12 (twice) - it didn't help. Next day, no.",
        "我住在苏州,用iPhone。",
    ],
)
def test_the_text_is_read_as_written_whatever_its_wrapping_and_hidden_characters(plain):
    forms = [plain, "\xad".join(plain), plain.replace(" ", " \xa0"), plain.replace("B", "Ｂ")]
    if plain.isascii():
        forms += [textwrap.fill(plain, width) for width in range(10, 40)]
    else:
        forms += [plain.replace("苏", "苏\r\n").replace("用", "用\n"), plain.replace("苏", "蘇")]
    assert set(map(as_read, forms)) == {plain}
