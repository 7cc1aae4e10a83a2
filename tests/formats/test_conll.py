import random

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.decoding.tags import Run, encode_tags
from ner_plugins.formats import read_documents, write_documents
from tests.formats.samples import document, quoted, save

LEG = [("ADR", "leg pain")]
SUZHOU = "我 O\n在 O\n苏 B-ORG\n州 M-ORG\n大 M-ORG\n学 E-ORG\n"


@pytest.fixture
def read(tmp_path):
    def documents(content, **options):
        return list(read_documents(save(tmp_path / "a.conll", content), **options))

    return documents


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffmy\tO\r\nleg\tB-ADR\r\npain\tI-ADR",
        "my O\rleg B-ADR\rpain I-ADR\r\x1a",
        "\n\n my o\nleg  b-ADR \npain i-ADR\t\n \n\t\n",
        "Word\tTag\nmy\tO\nleg\tB-ADR\npain\tL-ADR\n",
        "# sent_id = B-1\n#\thttp://a.example [2009]\nmy O\n# see the notes\nleg B-ADR\npain I-ADR",
        "1\tmy\tO\tO\n2\tleg\tB-ADR\tO\n3\tpain\tI-ADR\tO\n",
        "-DOCSTART- -X- -X- O\n\nmy PRP I-NP O\nleg NN I-NP I-ADR\npain NN I-NP I-ADR\n",
        "my O\nleg ADR\npain ADR\n",
        "my O\nleg ADR-B\npain ADR-I\n",
        "my _\nleg B-ADR\npain I-ADR\n",
        "tag word\nO my\nB-ADR leg\nI-ADR pain\n",
        "my\tO\n\tO\nleg\tB-ADR\npain\tI-ADR\n",
        "my O O\nleg B-ADR knee\npain I-ADR O\n",
        "1\tmy\tO\t-\tx1\n2\tleg\tB-ADR\t-\tx1\n3\tpain\tI-ADR\t-\t-\n",
        "TOKEN\tNE-COARSE\tMISC\nmy\tO\t\nleg\tB-ADR\t\npain\tI-ADR\tEnd\n",
        '"word"\t"tag"\n"my"\t"O"\n"leg"\t"B-ADR"\n"pain"\t"I-ADR"\n',
        "-DOCSTART- -X- O\nmy -X- _ O\nleg -X- _ B-ADR\npain -X- _ I-ADR\n",
    ],
)
def test_files_as_people_save_them(read, content):
    fields = {"tokens": [(0, 2), (3, 6), (7, 11)], "sentences": [(0, 11)]}
    assert read(content) == [document("my leg pain", *LEG, **fields)]


@pytest.mark.parametrize(
    ("content", "text", "mentions"),
    [
        (SUZHOU, "我在苏州大学", [("ORG", "苏州大学")]),
        ("苏0\tB-LOC\n州1\tI-LOC\n80\tO\n\ufffd\ufffd0\tO", "苏州8\ufffd\ufffd", [("LOC", "苏州")]),
        ("10 O\n20 B-N\n", "10 20", [("N", "20")]),
        ("在 O\n  O\n\u3000 O\n苏 S-LOC\n", "在 \u3000苏", [("LOC", "苏")]),
        ("苏 B B-LOC\n州 E I-LOC\n", "苏州", [("LOC", "苏州")]),
        ("# B-TAG\nflu I-TAG\n", "# flu", [("TAG", "# flu")]),
        ("New York\tB-Big city\nwon\tO\n", "New York won", [("Big city", "New York")]),
        ('""""\tO\nhi\tO\n","\tO\n', '" hi ,', []),
        ("Ulm\tB-LOC,B-ORG\nwon\tO\n", "Ulm won", [("LOC", "Ulm"), ("ORG", "Ulm")]),
        ("Bo B-PER|B-ORG\nAG I-ORG\n", "Bo AG", [("PER", "Bo"), ("ORG", "Bo AG")]),
        ("Bo B-one|two\n", "Bo", [("one|two", "Bo")]),
        ("Hof\tB-ORG\tO\nUlm\tI-ORG\tB-LOC", "Hof Ulm", [("ORG", "Hof Ulm"), ("LOC", "Ulm")]),
    ],
)
def test_tokens_and_columns(read, content, text, mentions):
    documents = read(content)
    assert ([each.text for each in documents], quoted(documents)) == ([text], mentions)


def test_columns_by_option_and_a_warning_for_tags_passed_over(read, caplog):
    content = "x NN Ulm B-LOC B-ORG\n"
    assert quoted(read(content, token_column=3, tag_columns=[4])) == [("LOC", "Ulm")]
    assert not caplog.text
    assert quoted(read(content)) == [("ORG", "x")]
    assert "column 4 holds tags but was not read" in caplog.text


def test_markers_group_sentences_into_documents(read):
    documents = read("aa O\n\n# newdoc id = p 7\nbb O\n\ncc B-X\n\n-DOCSTART- O\n\ndd O\n")
    assert [(each.id, each.text) for each in documents] == [
        (None, "aa"),
        ("p 7", "bb\ncc"),
        (None, "dd"),
    ]
    assert documents[1].sentences == [(0, 2), (3, 5)]


def test_a_mention_cut_by_a_sentence_break_is_two_and_is_reported(read, caplog):
    documents = read("苏 B-ORG\n州 M-ORG\n\n大 M-ORG\n学 E-ORG\n")
    assert quoted(documents) == [("ORG", "苏州"), ("ORG", "大学")]
    assert "a.conll, line 2: M-ORG" in caplog.text
    assert "a.conll, line 4: M-ORG" in caplog.text


def test_a_hashtag_without_its_tag_does_not_vanish_unreported(read, caplog):
    assert read("#flu\nagain O\n")[0].text == "again"
    assert "line 1: '#flu' was taken for a comment" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my O\n" * 11 + "leg\npain O\n", "line 12: 'leg' has 1 column"),
        ("my O\n\n" * 1200 + "my O\n#\n", "line 2402: '#' has 1 column"),
        ("# a note here\nmy B-X\nleg ADR\n", "line 3: 'ADR' is not a tag"),
        ("my PRP\nleg NN\n", "line 1: 'PRP' is not a tag"),
        ("my O O\nleg B-X O\npain X O\n", "line 3: 'X' is not a tag"),
        ("my,O\nleg,B-ADR\n", "line 1: 'my,O' has no tag column"),
        (SUZHOU.encode("gbk"), "name its encoding"),
    ],
    ids=range(7),
)
def test_faults_name_file_and_line(read, content, message):
    with pytest.raises(InputError, match=f"a.conll.*{message}"):
        read(content)


def test_a_declared_encoding_is_used(read):
    assert read(SUZHOU.encode("gbk"), encoding="gbk") == read(SUZHOU)


def test_the_extension_gives_the_scheme(tmp_path):
    write_documents([document("我在苏州大学", ("ORG", "苏州大学"))], tmp_path / "a.bmes")
    assert (tmp_path / "a.bmes").read_bytes().decode() == SUZHOU.replace(" ", "\t") + "\n"


def test_every_row_gets_as_many_columns_as_the_deepest_nesting(tmp_path):
    documents = [document("Hi"), document("Hof Ulm", ("ORG", "Hof Ulm"), ("LOC", "Hof"))]
    write_documents(documents, tmp_path / "a.conll")
    assert (tmp_path / "a.conll").read_text() == "Hi\tO\tO\n\nHof\tB-ORG\tB-LOC\nUlm\tI-ORG\tO\n\n"


def test_documents_without_ids_keep_their_bounds(tmp_path):
    texts = ["One", "Two\nThree", "", "Four"]
    write_documents(map(document, texts), tmp_path / "a.conll")
    assert [each.text for each in read_documents(tmp_path / "a.conll")] == texts


@pytest.mark.parametrize("scheme", ["BIO", "BIOES"])
def test_any_nesting_comes_back_from_several_tags_in_a_cell(read, scheme):
    chance, length = random.Random(0), 7
    for _ in range(150):
        runs = set()
        for _ in range(chance.randint(1, 5)):
            first, stop = sorted(chance.sample(range(length + 1), 2))
            if not any(a < first < b < stop or first < a < stop < b for _, a, b in runs):
                runs.add(Run(chance.choice("XY"), first, stop))
        layers = [encode_tags([run], length, scheme) for run in sorted(runs)]
        chance.shuffle(layers)
        cells = [
            "|".join(tag for tag in tags if tag != "O") or "O" for tags in zip(*layers, strict=True)
        ]
        [sentence] = read("".join(f"x\t{cell}\n" for cell in cells))
        assert {(each.label, *each.spans[0]) for each in sentence.mentions} == runs


def test_another_word_for_outside_is_named_also_when_the_column_is_chosen(read, caplog):
    content, advice = "Ulm LOC\nis OTHER\nold OTHER\n", "if 'OTHER' stands for no mention"
    with pytest.raises(InputError, match=advice):
        read(content)
    assert quoted(read(content, tag_columns=[2])) == [("LOC", "Ulm"), ("OTHER", "is old")]
    assert advice in caplog.text
