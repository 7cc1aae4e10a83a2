import shutil

import pytest

from ner_plugins.core.document import Document
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents, write_documents
from tests.formats.samples import document, quoted, save

LEG = [("ADR", "leg pain")]
RASH = "T1\tADR 0 4\trash\n"


def read(folder, text, annotations):
    save(folder / "post.7.txt", text)
    save(folder / "post.7.ann", annotations)
    return list(read_documents(folder))


@pytest.mark.parametrize(
    "annotations",
    [
        "T1\tADR 4 8;0 3\tpain leg\n",
        "\ufeffT1\tADR 0 8\tleg pain \r\n\r\n",
        "T1 ADR 0 8 leg pain",
        "T1\tADR\t0 8\tleg pain\t\n",
        "T1\tADR 0 3; 4 8\n",
        "T1\tADR 0 8\tleg pain\nT2\tADR 0 8\tleg pain\n",
        "T1\tADR 0 8\tleg pain\n#1\tAnnotatorNotes T1\tsure?\nA1\tNegated T1\n*\tEquiv T1 T1\n"
        "R1\tSame Arg1:T1 Arg2:T1\nN1\tReference T1 Db:1\tPain\nE1\tADR:T1\n",
    ],
)
def test_annotations_as_people_save_them(tmp_path, caplog, annotations):
    assert quoted(read(tmp_path, "leg pain", annotations)) == LEG
    assert "quotes" not in caplog.text


@pytest.mark.parametrize(
    ("text", "start", "counting"),
    [
        ("ok\r\nleg pain", 4, None),
        ("ok\r\nok\r\nleg pain", 6, "each line end as 1"),
        ("ok\nok\nleg pain", 8, "each line end as 2"),
        ("\ufeffmy leg pain", 3, None),
        ("\ufeffmy leg pain", 4, "with a byte-order mark"),
        ("😖 leg pain !", 2, None),
        ("😖 leg pain", 3, "UTF-16"),
        ("😖😖\r\nleg pain", 5, "UTF-16 units, each line end as 1"),
        ("苏州 leg pain", 7, "UTF-8 bytes"),
        ("cafe\u0301 leg pain", 5, "accents within"),
    ],
)
def test_the_quotation_proves_how_offsets_count(tmp_path, caplog, text, start, counting):
    documents = read(tmp_path, text, f"T1\tADR {start} {start + 8}\tleg pain\n")
    assert quoted(documents) == LEG
    assert documents[0].text == text.removeprefix("\ufeff")
    assert counting in caplog.text if counting else not caplog.text


def test_a_lone_disagreement_keeps_its_offsets_though_another_counting_would_mend_it(
    tmp_path, caplog
):
    documents = read(tmp_path, "😖 leg pain, rash!", "T1\tADR 2 10\tleg pain\nT2\tADR 13 17\trash")
    assert quoted(documents) == [*LEG, ("ADR", "ash!")]
    assert "post.7.ann, line 2: a 'ADR' mention quotes 'rash'" in caplog.text


def test_a_quotation_may_run_over_a_line_break(tmp_path, caplog):
    documents = read(tmp_path, "back\npain", "T1\tADR 0 9\tback\npain\n")
    assert (quoted(documents), caplog.text) == ([("ADR", "back\npain")], "")


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        (RASH + "T2\tADR 40 48\tleg pain\n", r"post.7.ann, line 2: .*\[40, 48\)"),
        (RASH + "T2\tADR 4\trash\n", "post.7.ann, line 2: .* not a brat annotation"),
        (RASH + "ADR 0 4\n", "post.7.ann, line 2: .* not a brat annotation"),
        ("T1\tA 0 1\tx\nT2\tA 1 2\ty\nT3\tA 2 3\tz\n", "line 1: .* restore the text"),
    ],
)
def test_faults_name_file_and_line(tmp_path, annotations, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, "rash", annotations)


def test_a_missing_text_is_an_error_and_missing_annotations_a_warning(tmp_path, caplog):
    save(tmp_path / "a.ann", RASH)
    with pytest.raises(InputError, match="has no a.txt"):
        list(read_documents(tmp_path))
    save(tmp_path / "a.txt", "rash")
    save(tmp_path / "b.txt", "fine")
    assert [len(each.mentions) for each in read_documents(tmp_path)] == [1, 0]
    assert "b.txt: has no .ann file" in caplog.text
    assert [each.id for each in read_documents(tmp_path / "a.ann")] == ["a"]


@pytest.mark.parametrize(
    ("texts", "annotations", "ids"),
    [
        (["p.10", "p.2", "more/p.2"], ["p.10", "p.2", "more/p.2"], ["more/p.2", "p.2", "p.10"]),
        (["c/text/p.1", "c/README"], ["c/original/p.1", "c/meddra/p.1"], ["p.1"]),
        (["a/text/p", "b/text/p"], ["a/original/p", "b/original/p"], ["a/p", "b/p"]),
    ],
)
def test_a_folder_and_its_zip_give_the_same_documents(tmp_path, texts, annotations, ids):
    for name in texts:
        save(tmp_path / "corpus" / f"{name}.txt", "rash")
    for name in annotations:
        save(tmp_path / "corpus" / f"{name}.ann", "TT1\t100 0 4" if "meddra" in name else RASH)
    save(tmp_path / "corpus" / "__MACOSX" / "._p.ann", b"\0\5\xff")
    packed = shutil.make_archive(tmp_path / "packed", "zip", tmp_path, "corpus")
    expected = [document("rash", ("ADR", "rash"), id=id) for id in ids]
    assert list(read_documents(tmp_path / "corpus")) == list(read_documents(packed)) == expected


def test_ids_neither_leave_the_folder_nor_overwrite_each_other(tmp_path):
    ids = ["../up", str(tmp_path / "root"), "a", "a", "a-4", ".hidden", "", "x:y", "长" * 200, None]
    write_documents([Document(str(n), id=id) for n, id in enumerate(ids)], tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert sorted(each.text for each in read_documents(tmp_path / "out")) == list("0123456789")


def test_the_written_files_are_as_brat_expects(tmp_path):
    write_documents([document("back\npain", ("ADR", "back\npain"), id="p")], tmp_path / "out")
    assert (tmp_path / "out/p.ann").read_text() == "T1\tADR 0 4;5 9\tback pain\n"
    assert "[entities]\nADR\n" in (tmp_path / "out/annotation.conf").read_text()
