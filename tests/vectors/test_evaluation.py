import numpy as np
import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.resources.vector_files import named_rows
from ner_plugins.vectors.evaluation import Evaluator
from ner_plugins.vectors.evaluation_sets import Pair, read_evaluation_set
from tests.support import real_data


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "set.txt").write_bytes(text.encode())
        return read_evaluation_set(tmp_path / "set.txt", **options)

    return read


@pytest.fixture
def random_vectors():
    """And words to ask about: one unknown, and two that differ only in case. The tests expect
    what gensim 4.4 gave for the same vectors and sets."""
    words = [*"河水江湖海洋松柏", "opec", "OPEC"]
    table = np.random.default_rng(0).normal(size=(len(words), 5)).astype(np.float32)
    return Evaluator(named_rows(words, table)), [*words[:-2], "OPEC", "沙"]


def test_similarity_agrees_with_gensim(random_vectors, read):
    ours, words = random_vectors
    random = np.random.default_rng(1)
    rows = [f"{a}\t{b}\t{random.integers(10)}" for i, a in enumerate(words) for b in words[:i]]
    (score,) = ours.scores(read("\n".join(rows)))
    assert score.value == pytest.approx(-0.108752, abs=1e-6)
    assert (score.covered, score.total) == (36, 45)


def test_analogies_agree_with_gensim(random_vectors, read):
    ours, words = random_vectors
    random = np.random.default_rng(1)
    rows = [" ".join(random.choice(words, 4, replace=False)) for _ in range(600)]
    scores = ours.scores(read("\n".join([": one", *rows[:200], ": two", *rows[200:]])))
    assert [score.covered for score in scores] == [118, 255, 373]
    assert [score.value for score in scores] == pytest.approx([14 / 118, 41 / 255, 55 / 373])
    assert [(s.section, s.total) for s in scores] == [("one", 200), ("two", 400), ("all", 600)]


def test_any_listed_place_is_right(read):
    vectors = {
        "师": [1, 0, 0],
        "校": [1, 0, 1],
        "医": [0, 1, 0],
        "所": [0, 1, 1],
        "院": [0, -1, -1],
    }
    evaluator = Evaluator(named_rows(list(vectors), np.array(list(vectors.values()), float)))
    items = read("师 校\n医 院 所 房")
    assert [question[1:4] for question in items.questions] == [
        ("师", "校", "医"),
        *[("医", place, "师") for place in "院所房"],
    ]
    assert evaluator.scores(items._replace(questions=items.questions[:1]))[0][2:] == (1, 1, 1)
    assert evaluator.scores(items)[0][3:] == (3, 4)


def test_nothing_covered_is_not_a_score_of_zero(random_vectors, read):
    for text in "沙 漠 1\n漠 河 2", ": a\n沙 漠 河 水":
        assert {score[2:4] for score in random_vectors[0].scores(read(text))} == {(None, 0)}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff医生\t责任\t８．５\r\n李白\t诗\t9",
        "# scores\n醫生  責任 8.5 \n\n李白\u3000詩 9\n",
        'word 1,word 2,score\n"医生","责任",8.5\n李白,诗,9\n,,\n',
    ],
)
def test_saved_forms_read_alike(read, text):
    assert read(text, simplify=True).pairs == [Pair("医生", "责任", 8.5), Pair("李白", "诗", 9)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n", "is empty"),
        ("河 水 1\n河 海\n江 湖 2", "line 2: expected two words and a score"),
        ("河 水 1,5\n江 湖 2", "line 1: expected two words and a score"),
        ("河 水 NaN\n江 湖 2", "line 1: expected two words and a score"),
        ("河 水 n/a\n江 湖 2", "line 1: expected two words and a score"),
        (": a\n河 水 江", "line 2: expected four words"),
        ("河 水 江 湖", "give --kind"),
        ("师 校\n医", "line 2: expected a job and its places"),
    ],
)
def test_mistakes_are_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    ("name", "kind", "size"),
    [
        ("simplified/240.txt", "similarity", 240),
        ("traditional/297_trad.txt", "similarity", 297),
        ("traditional/SimLex-999_translated.txt", "similarity", 999),
        ("simplified/analogy.txt", "analogy", 1124),
        ("traditional/job_place_analogy_multi.txt", "job-place", 1658),
    ],
)
def test_published_sets_are_read_whole(name, kind, size):
    items = read_evaluation_set(real_data("zh-eval") / name)
    assert (items.kind, len(items.pairs) + len(items.questions)) == (kind, size)
