import re
import shutil

import pytest

from ner_plugins.core.document import Argument, Concept, Document, Mention, Relation
from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents, write_documents
from tests.formats.samples import FIXTURES, document, quoted, save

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
        ("ADR 0 4\nADR 1 4\n", "post.7.ann, line 1: .* not a brat annotation.* nor is any"),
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
    save(tmp_path / "c.txt", "well")
    save(tmp_path / "c.ann", "")
    found = [(len(each.mentions), each.labelled) for each in read_documents(tmp_path)]
    assert found == [(1, True), (0, False), (0, True)]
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


@pytest.mark.parametrize("stray", ["T2\tADR 4\trash", "ADR 0 4", " left over", "A1\tNegated T9"])
def test_a_stray_line_is_reported_and_passed_over(tmp_path, caplog, stray):
    assert quoted(read(tmp_path, "rash", f"{RASH}{stray}\n")) == [("ADR", "rash")]
    assert f"post.7.ann, line 2: {stray.strip()!r} is not a brat annotation" in caplog.text


def test_every_line_comes_back_through_jsonl(tmp_path):
    assert not write_documents(read_documents(FIXTURES / "brat-events"), tmp_path / "a.jsonl")
    assert not write_documents(read_documents(tmp_path / "a.jsonl"), tmp_path / "out")
    lines = [
        (each / "report.ann").read_text("utf-8")
        for each in (FIXTURES / "brat-events", tmp_path / "out")
    ]
    assert sorted(lines[0].splitlines()) == sorted(lines[1].splitlines())
    configuration = (tmp_path / "out/annotation.conf").read_text()
    assert "[events]\nCause\tAgent*:<ANY>, Theme*:<ANY>\nReport\tTheme*:<ANY>\n" in configuration
    assert "Severity\tArg:<ANY>, Value:Mild\n" in configuration


def test_the_lines_become_details_relations_and_events():
    [report] = read_documents(FIXTURES / "brat-events")
    rash = next(each for each in report.mentions if each.id == "T4")
    assert (rash.attributes, rash.notes) == ({"Severity": "Mild"}, ("look again",))
    assert rash.concepts == (Concept("Terms:31", "Skin rash"),)
    assert report.relations == (
        Relation("Treats", (Argument("Drug", "T1"), Argument("Sign", "T5")), "R7"),
        Relation("Same", (Argument("", "T1"), Argument("", "T2"))),
    )
    assert [(each.label, each.targets) for each in report.events] == [
        ("Cause", ["T3", "T1", "T4", "T5"]),
        ("Report", ["T6", "E1"]),
    ]


def test_what_another_format_cannot_hold_is_counted_by_kind(tmp_path):
    losses = write_documents(read_documents(FIXTURES / "brat-events"), tmp_path / "a.conll")
    counts = {"relations": 2, "events": 2, "attributes": 2, "concepts": 1, "notes": 2}
    assert losses == {f"{kind} left out": n for kind, n in (counts | {"mention ids": 6}).items()}
    in_a_table = write_documents(read_documents(FIXTURES / "brat-events"), tmp_path / "a.csv")
    assert [in_a_table[f"{kind} left out"] for kind in counts] == [2, 2, 1, 0, 1]


def test_names_get_a_spelling_that_brat_takes_and_that_reads_back(tmp_path):
    labels = ["地名", "GPE.NAM", "side effect", "a_x0041_", "_x0041.", "😖"]
    mentions = [Mention(label, ((0, 4),), id=n) for n, label in enumerate(labels)]
    mentions[0] = Mention("地名", ((0, 4),), None, 0, {"程度": "very bad"}, [Concept("D01")])
    relation = Relation("位于", (Argument("起", 0), Argument("止", 1)))
    written = Document("rash", mentions, "p", relations=[relation])
    write_documents([written], tmp_path / "out")
    names = re.findall(r"^[^[<\t\n]+", (tmp_path / "out/annotation.conf").read_text(), re.M)
    assert len(names) == 8 and all(re.fullmatch(r"[a-zA-Z0-9_-]+", name) for name in names)
    assert "_x5730__x540D_ | 地名\n" in (tmp_path / "out/visual.conf").read_text("utf-8")
    [again] = read_documents(tmp_path / "out")
    assert again.mentions == written.mentions
    place = next(each for each in again.mentions if each.label == "地名")
    assert (place.attributes, place.concepts) == ({"程度": "very bad"}, (Concept("D01"),))
    assert again.relations[0].label == "位于"
    assert again.relations[0].arguments[0] == ("起", place.id)


def test_folders_of_codes_give_concepts(tmp_path):
    save(tmp_path / "text/p.txt", "bad rash")
    save(tmp_path / "original/p.ann", "T1\tADR 0 8\tbad rash\nT2\tADR 4 8\trash\n")
    save(
        tmp_path / "meddra/p.ann",
        "TT1\t10000001 + 10000002 0 8\tbad rash\nTT2\tCONCEPT_LESS 4 8\trash\n",
    )
    save(tmp_path / "sct/p.ann", b"TT5\t2000001 | Rash \xf6 | 4 8\trash\n")
    [post] = read_documents(tmp_path)
    assert [each.concepts for each in post.mentions] == [
        (Concept("MedDRA:10000001"), Concept("MedDRA:10000002")),
        (Concept("SNOMEDCT:2000001", "Rash \ufffd"),),
    ]
