import gzip
import tracemalloc

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.vectors import corpus as corpus_module
from ner_plugins.vectors.corpus import LINE_END, open_corpus


@pytest.fixture
def read(tmp_path):
    def read(content, name="corpus.txt", segmented=True, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with open_corpus(path, segmented=segmented, **options) as corpus:
            ids = corpus.block(0, corpus.length)
            return " ".join("/" if id == LINE_END else corpus.words[id] for id in ids)

    return read


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("河水 流\n河水\n", {}),
        ("\ufeff河水\u3000流 \r\n\ufeff河水\r\n", {}),
        (gzip.compress("河水\t流\n河水\n".encode(), mtime=0), {"name": "corpus.txt.gz"}),
        ("河水 流\n河水\n".encode("gb18030"), {"encoding": "gb18030"}),
    ],
)
def test_saved_forms_read_alike(read, content, options):
    assert read(content, **options) == "河水 流 / 河水 /"


def test_rare_words_leave_the_stream(read):
    assert read("水 河 树 水\n河", min_count=2) == "水 河 水 / 河"


def test_pieces_end_between_words(read, monkeypatch):
    monkeypatch.setattr(corpus_module, "_PIECE_CHARACTERS", 2)
    assert read("松树林 河水 江河湖海\n水 树") == "松树林 河水 江河湖海 / 水 树"


def test_raw_text_is_cut_alike_in_both_scripts(read):
    assert read("我们学习计算机科学。", segmented=False) == "我们 学习 计算机科学 。"
    assert read("我們學習計算機科學。", segmented=False) == "我們 學習 計算機科學 。"
    assert read("我們 学习", simplify=True) == "我们 学习"


def test_processes_keep_the_order_of_the_text(read, monkeypatch):
    monkeypatch.setattr(corpus_module, "_PIECE_CHARACTERS", 16)
    monkeypatch.setattr(corpus_module, "_BYTES_WORTH_PROCESSES", 0)
    text = "".join(f"第{number}条河流向大海，\n" for number in range(30))
    assert read(text, segmented=False, processes=2) == read(text, segmented=False)


def test_memory_does_not_grow_with_a_corpus_on_one_line(tmp_path, monkeypatch):
    monkeypatch.setattr(corpus_module, "_PIECE_CHARACTERS", 1000)
    monkeypatch.setattr(corpus_module, "_COUNTING_BLOCK", 1000)
    path = tmp_path / "line.txt"
    path.write_text("河水 松树 " * 200_000, encoding="utf-8")
    tracemalloc.start()
    with open_corpus(path, segmented=True) as corpus:
        _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert corpus.counts.tolist() == [200_000, 200_000]
    assert peak < path.stat().st_size / 4


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (" \n\n", {}, "holds no words"),
        ("河水 松树", {"min_count": 5}, "lower --min-count"),
        ("我们在这里学习计算机科学。\n", {}, "leave out --segmented"),
        ("河水 松树".encode("gb18030"), {}, "is not utf-8 text"),
        ("河水 松树", {"name": "corpus.gz"}, "cannot be read"),
    ],
)
def test_mistakes_are_named(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_segmented_text_given_as_raw_is_pointed_out(read, caplog):
    read("河水 松树 森林", segmented=False)
    assert "give --segmented" in caplog.text
