import shutil

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.dataset_readers.cadec import TYPES, CadecReader
from ner_plugins.decoding.oracle import derive
from ner_plugins.resources.sources import with_download_advice
from tests.support import real_data, write_cadec


def passages(reader, path):
    return [instance["batch"].passage for instance in reader.read(str(path))]


@pytest.mark.parametrize("form", ["zip", "folder"])
def test_a_split_list_selects_posts_whose_lines_are_sentences(tmp_path, form):
    corpus, split = write_cadec(tmp_path)
    if form == "folder":
        shutil.unpack_archive(corpus, corpus := tmp_path / "unpacked")
    read = passages(CadecReader(str(corpus)), split)
    assert [(p.document.id, " ".join(p.tokens.words)) for p in read] == [
        ("TONIC.1", "Took 20 mg Zorvex . Neck and hip pain"),
        ("TONIC.1", "bad headachetoday"),
    ]
    assert [[m.spans for m in p.gold] for p in read] == [
        [((18, 22), (31, 35)), ((27, 35),)],
        [((41, 54),)],
    ]


def test_other_types_and_the_whole_corpus(tmp_path):
    corpus, _ = write_cadec(tmp_path)
    read = passages(CadecReader(types=["Drug"]), corpus)
    assert [m.text_in(p.document.text) for p in read for m in p.gold] == ["Zorvex"]
    assert {p.document.id for p in read} == {"TONIC.1", "TONIC.2"}


def test_mistakes_are_named(tmp_path):
    corpus, split = write_cadec(tmp_path)
    with pytest.raises(InputError) as missing:
        passages(CadecReader(str(tmp_path / "data/cadec/CADEC.v2.zip")), split)
    assert "download cadec" in str(with_download_advice(missing.value))
    with pytest.raises(InputError, match="'adr' is not a CADEC type"):
        CadecReader(types=["adr"])
    split.write_text("TONIC.1\nTONIC.9\n")
    with pytest.raises(InputError, match="line 2: .* no post 'TONIC.9'"):
        passages(CadecReader(str(corpus)), split)


@pytest.mark.parametrize(
    ("split", "counts"),
    [
        ("train", (5340, 86726, 4430, 491)),
        ("dev", (1097, 17706, 898, 94)),
        ("test", (1160, 18506, 990, 94)),
    ],
)
def test_the_published_counts(split, counts):
    reader = CadecReader(str(real_data("cadec/CADEC.v2.zip")))
    read = passages(reader, real_data(f"cadec-split/{split}.id"))
    gold = [mention for passage in read for mention in passage.gold]
    tokens = sum(len(passage.tokens) for passage in read)
    assert (len(read), tokens, len(gold), sum(m.is_discontinuous for m in gold)) == counts
    expressed = sum(len(derive(frozenset(p.token_gold()), len(p.tokens)).expressed) for p in read)
    assert expressed / len(gold) > 0.988


def test_all_five_types():
    posts = list(CadecReader(types=list(TYPES)).documents(str(real_data("cadec/CADEC.v2.zip"))))
    assert (len(posts), sum(len(post.mentions) for post in posts)) == (1250, 9111)
