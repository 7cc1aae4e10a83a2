import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ner_plugins.features.lexicon import Lexicon


def matches(words, sentences, single_characters=False):
    found = Lexicon.of(words, single_characters).match(sentences)
    columns = (column.tolist() for column in found)
    return sorted((words[w], first, last) for w, first, last in zip(*columns, strict=True))


def test_digits_are_alike_and_no_word_crosses_sentences():
    words = ["第12中学", "中学", "学他", "第99中学", "中学"]
    assert matches(words, ["第3７中学", "他"]) == [("中学", 3, 4), ("第12中学", 0, 4)]


units = st.text("甲乙丙", min_size=1, max_size=3)
sentences = st.text("甲乙丙", min_size=1, max_size=8) | st.lists(units, min_size=1, max_size=5)


@given(st.sets(units, max_size=8), st.lists(sentences, min_size=1, max_size=3), st.booleans())
def test_against_trying_every_span(words, batch, single_characters):
    spans, offset = [], 0
    for sentence in batch:
        for last in range(len(sentence)):
            for first in range(last + 1):
                if (word := "".join(sentence[first : last + 1])) in words:
                    spans.append((word, offset + first, offset + last))
        offset += len(sentence)
    expected = [span for span in spans if len(span[0]) > 1]
    covered = {position for _, first, last in expected for position in range(first, last + 1)}
    if single_characters:
        expected += [span for span in spans if len(span[0]) == 1 and span[1] not in covered]
    assert matches(list(words), batch, single_characters) == sorted(expected)


def test_outermost_matches_lie_within_no_other():
    words = ["南京", "南京市", "市长", "长江", "长江大桥", "大桥"]
    outermost = Lexicon.of(words).match(["南京市长江大桥", "大桥"]).outermost()
    assert [words[word] for word in outermost] == ["南京市", "市长", "长江大桥", "大桥"]


def test_white_space_in_an_entry_or_a_token_is_ignored():
    words = ["", " ", "a ", "loss of appetite", "NewYork"]
    sentences = [["a", "loss", "of", "appetite"], ["New York", " ", "a"]]
    assert matches(words, sentences) == [("NewYork", 4, 4), ("loss of appetite", 1, 3)]


def test_any_character_and_any_length_match():
    words = ["a\0", "a\0\0", "\ud83d😀", "长" * 40]
    expected = [("a\0", 0, 1), ("长" * 40, 5, 44), ("长" * 40, 6, 45), ("\ud83d😀", 2, 3)]
    assert matches(words, ["a\0\ud83d😀a", "长" * 41]) == expected


@pytest.mark.parametrize(("words", "batch"), [([], ["甲乙"]), (["甲乙"], []), (["甲乙"], ["", []])])
def test_no_words_or_no_tokens_give_no_matches(words, batch):
    assert matches(words, batch) == []


def test_a_sentence_has_the_same_matches_in_the_same_order_in_a_large_batch():
    lexicon, sentence = Lexicon.of(["甲乙", "乙丙", "甲乙丙丁", "戊"], True), "甲乙丙丁戊"
    alone = [[0, 1, 2, 3], [0, 1, 0, 4], [1, 2, 3, 4]]
    assert np.array(lexicon.match([sentence])).tolist() == alone
    assert np.array(lexicon.match([sentence] * 200))[:, :4].tolist() == alone


def test_it_opens_from_read_only_memory_maps(tmp_path):
    arrays = Lexicon.of(["长江", "大", "江"], single_characters=True).arrays()
    for name, array in arrays.items():
        np.save(tmp_path / name, array)
    opened = Lexicon(**{name: np.load(tmp_path / f"{name}.npy", mmap_mode="r") for name in arrays})
    assert np.array(opened.match(["长江大"])).tolist() == [[0, 1], [0, 2], [1, 2]]


def test_the_hash_of_stored_lexicons_stays():
    base = 0x9E3779B97F4A7C15
    prefix = (ord("a") + 1) * base % 2**64
    word = (prefix + (ord("b") + 1) * base**2) % 2**64
    assert Lexicon.of(["ab"]).arrays()["hashes"].tolist() == sorted([prefix, word])
