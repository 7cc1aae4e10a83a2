import numpy as np
import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.resources.vector_files import named_rows, read_word2vec
from ner_plugins.resources.word_lists import read_lexicon
from ner_plugins.vectors.output import beside, write_word2vec

WORDS = ["河水", "H2O", "𠮷"]
TABLE = np.array([[0, -0.5, 1e-9], [123456.5, -9.9999999, 0.000012], [10, 0.1, -3.25]], np.float32)


@pytest.mark.parametrize("name", ["v.txt", "v", "v.vec.gz", "v.bin", "v.1.bin.bz2"])
def test_what_was_written_is_read(tmp_path, name):
    write_word2vec(named_rows(WORDS, TABLE), tmp_path / name)
    ours = read_word2vec(tmp_path / name)
    assert ours.words == WORDS
    np.testing.assert_allclose(ours.table, TABLE, atol=6e-7, rtol=0)


def test_gensims_binary_is_read_and_a_cut_one_is_refused(fixtures, tmp_path):
    path = (fixtures / "by_gensim.bin").copy_into(tmp_path)  # gensim 4.4 saved WORDS and TABLE.
    assert np.array_equal(read_word2vec(path).table, TABLE)
    path.write_bytes(path.read_bytes()[:-5])
    with pytest.raises(InputError, match="not a whole binary word2vec file"):
        read_word2vec(path)


def test_further_outputs_keep_the_format():
    names = [beside(name, "characters").name for name in ("a.b.txt.gz", "a.bin", "a")]
    assert names == ["a.b.characters.txt.gz", "a.characters.bin", "a.characters"]


@pytest.mark.parametrize("suffix", ["txt", "bin"])
@pytest.mark.parametrize(
    ("name", "count", "last_word", "last_vector"),
    [
        ("words", 18, "江水", [5.822202, 0.049187, 1.734397, 3.087368]),
        ("words.characters", 19, "洋", [2.660064, 0.122157, 0.933307, 1.321105]),
    ],
)
def test_vectors_of_the_first_release_open_whole_and_are_written_as_they_were(
    fixtures, tmp_path, name, suffix, count, last_word, last_vector
):
    stored = fixtures / "1" / f"{name}.{suffix}"
    for vectors in read_word2vec(stored), read_lexicon(stored):
        assert (len(vectors.words), vectors.words[-1]) == (count, last_word)
        assert vectors.table[-1] == pytest.approx(last_vector, abs=1e-6)
    write_word2vec(vectors, tmp_path / stored.name)
    assert (tmp_path / stored.name).read_bytes() == stored.read_bytes()
