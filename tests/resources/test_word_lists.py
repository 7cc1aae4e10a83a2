import gzip

import numpy as np
import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.resources.word_lists import read_lexicon


def read(tmp_path, text, name="words.txt"):
    content = text if isinstance(text, bytes) else text.encode()
    (tmp_path / name).write_bytes(content)
    words, rows, table = read_lexicon(tmp_path / name)
    return dict(zip(words, table[rows].tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "new york 1 2\n7 0.5 -4e0\n",
        "2 2\nnew york 1 2 \n7 0.5 -4 \n",
        "\ufeffnew york\t1\t2\r\n\r\n7\t0.5\t-4",
        "new york 1 2\n7 0.5 -4\nnew york 9 9\n",
    ],
)
def test_vector_files(tmp_path, text):
    assert read(tmp_path, text) == {"new york": [1, 2], "7": [0.5, -4]}


def test_compressed_vectors_and_an_ideographic_space_for_a_word(tmp_path):
    assert read(tmp_path, gzip.compress("\u3000 1 2\n".encode()), "v.gz") == {"\u3000": [1, 2]}


@pytest.mark.parametrize("row", ["b 1", "new york 1", "b 0.5 1 2", "b 1 nan", "b 1,5 2"])
def test_a_bad_row_names_its_file_and_line(tmp_path, row):
    with pytest.raises(InputError, match=r"words\.txt, line 3: expected a word and 2"):
        read(tmp_path, f"2 2\na 1 2\n{row}\n")


@pytest.mark.parametrize(
    ("content", "cause"),
    [("\n", "no words"), ("3 2\na 1 2\n", "promises 3"), ("苏州".encode("gbk"), "encoding")],
)
def test_empty_cut_and_misencoded_files(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, content)


def test_dictionary_words_are_described_by_length_count_and_part_of_speech(tmp_path):
    vectors = read(tmp_path, "苏州 900 ns\n洛阳\t800\tns\n上班 900 v\n扬州 3 ns\n大学 n\n云计算\n")
    assert list(vectors) == ["苏州", "洛阳", "上班", "扬州", "大学", "云计算"]
    assert vectors["苏州"] == vectors["洛阳"]
    assert len({tuple(vector) for vector in vectors.values()}) == 5


def test_spacy_vectors(tmp_path):
    import spacy

    nlp = spacy.blank("xx")
    nlp.vocab.set_vector("苏州", np.array([1, 2], dtype=np.float32))
    nlp.vocab.vectors.add(nlp.vocab.strings.add("洛阳"), row=0)
    nlp.to_disk(tmp_path / "pipeline")
    words, rows, table = read_lexicon(f"spacy:{tmp_path / 'pipeline'}")
    assert words == ["苏州", "洛阳"]
    assert table[rows].tolist() == [[1, 2], [1, 2]]
    with pytest.raises(InputError, match="spacy download no_such_package"):
        read_lexicon("spacy:no_such_package")


@pytest.mark.parametrize(
    "row", ["{},{},{}", '"{}", {}, {}', "{}，{}，{}", "{} {} {}", "{}\t{}\t{}", "{0}\t{2}\t{1}"]
)
def test_a_dictionary_reads_alike_whatever_parts_its_columns(tmp_path, row):
    entries = [("苏州", 100, "NR"), ("loss of appetite", 3, "n"), ("windows 7", 0.53, "nz")]
    vectors = read(tmp_path, "\n".join(row.format(*entry) for entry in entries))
    assert list(vectors) == ["苏州", "loss of appetite", "windows 7"]
    # Five classes of length, eight of count, and the tags in order.
    marked = [np.flatnonzero(vector).tolist() for vector in vectors.values()]
    assert marked == [[1, 8, 13], [4, 6, 14], [4, 5, 15]]


@pytest.mark.parametrize(
    "row",
    [
        "苏州,100,ns",
        "苏州 100 NR",
        "苏州\t0.53",
        "苏州 0.53",
        "苏州,地名",
        "苏州 LOC",
        "苏州 9 place",
    ],
)
def test_the_word_is_the_first_column(tmp_path, row):
    assert list(read(tmp_path, row)) == ["苏州"]


def test_phrases_stay_whole(tmp_path):
    phrases = [
        "loss of appetite",
        "type 2 diabetes",
        "windows 7",
        "1,2-diol",
        "Lund, Ada",
        "维生素 C",
    ]
    assert list(read(tmp_path, "\n".join(phrases))) == phrases


def test_a_column_of_codes_does_not_widen_the_vectors_without_end(tmp_path):
    vectors = read(tmp_path, "".join(f"term{number}\tC{number}\n" for number in range(500)))
    assert len(vectors) == 500 and len(vectors["term7"]) < 120


@pytest.mark.parametrize("odd_word", [b" ", "州".encode()[:2], b"\xed\xa0\xbd"])
@pytest.mark.parametrize("place", [0, 1])
@pytest.mark.parametrize("form", ["glove", "text", "binary"])
def test_a_row_with_no_usable_word_is_left_out_and_counted(tmp_path, caplog, odd_word, place, form):
    words = ["苏州".encode(), b"hip"]
    words.insert(place, odd_word)
    vector = np.array([0.5, 2], "<f4").tobytes() if form == "binary" else b"0.5 2"
    rows = b"".join(word + b" " + vector + b"\n" for word in words)
    content = rows if form == "glove" else b"3 2\n" + rows
    vectors = read(tmp_path, content, "v.bin" if form == "binary" else "v.txt")
    assert vectors == {"苏州": [0.5, 2], "hip": [0.5, 2]}
    assert "left out 1 of 3 rows" in caplog.text


def test_vectors_in_another_encoding_or_binary_under_another_name_are_refused(tmp_path):
    with pytest.raises(InputError, match="name its encoding"):
        read(tmp_path, "a 1 2\nb 1 2\n苏州 1 2\n上班 3 4\n".encode("gbk"))
    with pytest.raises(InputError, match=r"end its name in \.bin"):
        read(tmp_path, b"1 2\nhip " + np.array([0.5, -2], "<f4").tobytes())
