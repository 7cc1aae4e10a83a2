"""CSV, TSV and XLSX, in and out."""

import csv
import datetime
import zipfile

import openpyxl
import pytest

from ner_plugins.core.document import Concept, Document, Mention
from ner_plugins.core.errors import InputError
from ner_plugins.formats import mention_rows, read_documents, write_documents, xlsx
from tests.formats.samples import document, quoted, run, save

POSTS = [
    Document("Slept; no\nfever, then", id="007", fields={"Ward": "NA"}),
    Document('=Bo said "no"', id="008", fields={"Ward": ""}),
]
ROWS = 'ID,Text,Ward\n007,"Slept; no\nfever, then",NA\n008,"=Bo said ""no""",\n'
NECK = Mention(
    "ADR",
    ((10, 14), (23, 27)),
    0.5,
    None,
    {"Negated": True},
    [Concept("T:1", "Neck (pain)")],
    ["sure"],
)
FOUND = [
    Document("Slept. No neck and hip pain. Good.", [NECK], "007", fields={"label": "=1+1"}),
    Document("-5 _x0041_ degrees\r\n\x0b", [], fields={"ward": "#N/A"}),
    Document("'=unread"),
]


@pytest.fixture
def read(tmp_path):
    def documents(content, name="a.csv", **options):
        return list(read_documents(save(tmp_path / name, content), **options))

    return documents


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize(
    "content",
    [
        ROWS,
        "\ufeff" + ROWS.rstrip(),
        "sep=,\n" + ROWS,
        "Notes\nSaved on Monday,,\n,,\n" + ROWS + ",,\n\n",
        ROWS.replace("ID,Text,Ward", " ID , Text ,Ward,,").replace("NA\n", "NA,,\n"),
        ROWS.replace("NA\n", "NA\nID,Text,Ward\n"),
        ROWS.removesuffix(",\n"),
        ROWS.replace("NA\n", "NA\n   \n"),
        ROWS.replace(",", ", ").replace(",  then", ", then"),
    ],
    ids=[
        "plain",
        "marked",
        "declared",
        "titled",
        "padded",
        "joined",
        "short",
        "blank line",
        "spaced",
    ],
)
def test_a_text_a_row_as_spreadsheets_save_it(read, content, separator):
    assert read(content.replace(",", separator).replace(f"{separator} then", ", then")) == POSTS


@pytest.mark.parametrize(
    ("name", "content", "options", "texts"),
    [
        ("a.csv", "text\nSlept, well\nSo; so\n", {}, ["Slept, well", "So; so"]),
        ("a.csv", "before,after\nbad,good\n", {"text_column": "After"}, ["good"]),
        ("a.csv", "before,after\nbad,good\n", {"text_column": "1"}, ["bad"]),
        (
            "a.csv",
            "who,story\nAda Lund,She slept badly for a week and more\n",
            {},
            ["She slept badly for a week and more"],
        ),
        (
            "a.csv",
            "text,blood\nSlept well,O\nSo so,O\nFine,B\n",
            {},
            ["Slept well", "So so", "Fine"],
        ),
        ("a.csv", "text,channel\nThanks,E-mail\n", {}, ["Thanks"]),
        (
            "a.tsv",
            "text\tchannel\nIt came too late\tE-mail\nIt never came\tE-mail\n",
            {},
            ["It came too late", "It never came"],
        ),
        ("a.tsv", 'id\ttext\n1\t"No," he said\n2\t"Yes\n', {}, ['"No," he said', '"Yes']),
        ("a.csv", "text\n" + "long " * 40000, {}, ["long " * 40000]),
    ],
    ids=range(9),
)
def test_the_column_of_texts(read, name, content, options, texts):
    assert [each.text for each in read(content, name, **options)] == texts


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'Sentence #,Word,POS,Tag\nS1,Oslo,NNP,B-LOC\n,"""",X,O\nS2,NA,UH,O\n,",",X,O\n'),
        ("a.csv", 'sent_id;token;label\r\r\n1;Oslo;LOC\r\r\n1;"""";O\r\r\n2;NA;O\r\r\n2;,;O\r\r\n'),
        ("a.csv", 'tag,word,sentence\nB-LOC,Oslo,1\nO,"""",1\nO,NA,2\nO,",",2\n'),
        ("a.csv", 'Oslo,B-LOC\n"""",O\n,\nNA,O\n",",O\n'),
        ("a.tsv", 'sentence\tword\ttag\n1\tOslo\tB-LOC\n1\t"\tO\n2\tNA\tO\n2\t,\tO\n'),
    ],
)
def test_a_token_a_row(read, name, content):
    documents = read(content, name)
    assert [each.text for each in documents] == ['Oslo "', "NA ,"]
    assert quoted(documents) == [("LOC", "Oslo")]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (
            "before,after\nSlept badly,Slept well\n",
            {},
            r"--text-column one of \['before', 'after'\]",
        ),
        ("Notes\nbefore,after\nbad,good\n", {}, r"one of \['before', 'after'\]"),
        ("Slept badly\nSlept well\n", {}, "add a first row"),
        (ROWS, {"text_column": "body"}, "has no column 'body'"),
        (ROWS, {"id_column": "7"}, "has no column 7"),
        ("id,text\n1,fine\n2,Slept, well\n", {}, "line 3: this row has 3 cells"),
        ('id,text\n1,"Slept\n2,well\n', {}, "line 2: .* close each quoted cell"),
        ("text,label,start,end\nrash,ADR,0,x\n", {}, "line 2: .* is not an offset"),
        ("document,text,label,start,end\n1,,ADR,0,4\n", {}, "line 2: no row .* has its text"),
        ("text\n苏州".encode("gbk"), {}, "line 2: .* name its encoding"),
    ],
    ids=range(10),
)
def test_faults_name_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize("cell", ['"[[0, 4, ""ADR""]]"', "B-ADR O O", "\"[(0, 4, 'ADR')]\""])
def test_annotation_inside_a_cell_is_reported(read, caplog, cell):
    assert not read(f"text,marks\nrash came back,{cell}\n")[0].labelled
    assert "'marks' looks like annotation" in caplog.text


def test_the_rows_in_python():
    rows = list(mention_rows(FOUND))
    assert rows[0] == {
        **{"document": 1, "id": "007", "input_label": "=1+1", "text": FOUND[0].text, "mentions": 1},
        **{"mention": "neck pain", "label": "ADR", "start": 10, "end": 27, "score": 0.5},
        **{"fragments": "10 14; 23 27", "sentence": "No neck and hip pain.", "notes": "sure"},
        **{"attributes": '{"Negated": true}', "concepts": "T:1 (Neck (pain))"},
        "concept_scores": None,
    }
    assert [(row["mentions"], row["label"]) for row in rows[1:]] == [(0, None), (None, None)]


def test_a_long_text_is_not_repeated_in_every_row():
    mentions = [Mention("X", ((start, start + 1),)) for start in range(0, 9000, 2)]
    rows = list(mention_rows([Document("a " * 4500, mentions)]))
    assert [row["text"] is not None for row in rows] == [True] + [False] * 4499
    assert max(len(row["sentence"]) for row in rows) <= 601


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx", "a.csv.gz"])
def test_a_written_table_reads_back(tmp_path, name):
    assert not write_documents(FOUND, tmp_path / name)
    again = list(read_documents(tmp_path / name))
    assert again == FOUND
    assert list(mention_rows(again)) == list(mention_rows(FOUND))


def test_sorted_rows_still_make_their_documents(read):
    documents = read("document,text,label,start,end\n1,a b,X,0,1\n2,c,X,0,1\n1,,Y,2,3\n")
    assert documents == [document("a b", ("X", "a"), ("Y", "b")), document("c", ("X", "c"))]


def test_a_document_number_may_be_typed_another_way(read):
    [found] = read("document,text,label,start,end\n1,a b,X,0,1\n1.0,a b,Y,0,1\n１ ,a b,Y,2,3\n")
    assert quoted([found]) == [("X", "a"), ("Y", "a"), ("Y", "b")]


def test_a_text_changed_in_one_row_does_not_split_its_document_unreported(read, caplog):
    assert len(read("id,text,label,start,end\n7,a b,X,0,1\n7,a B,Y,2,3\n")) == 2
    assert "line 3: this row has the id of line 2 but another text" in caplog.text


def test_a_corrected_end_is_not_overruled_by_the_fragments(read):
    with pytest.raises(InputError, match="line 2: the end is 1, but that of the fragments is 5"):
        read("text,label,start,end,fragments\na b c,X,0,1,0 1; 4 5\n")


def test_text_never_becomes_a_formula(tmp_path):
    write_documents(FOUND, tmp_path / "a.csv")
    with open(tmp_path / "a.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert (rows[0]["id"], rows[0]["input_label"], rows[1]["text"][:3]) == ("007", "'=1+1", "'-5")
    write_documents(FOUND, tmp_path / "a.xlsx")
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "a.xlsx").active for cell in row]
    kinds = {cell.value: cell.data_type for cell in cells}
    assert [kinds[value] for value in ("007", "=1+1", "#N/A", 0.5)] == ["s", "s", "s", "n"]


def test_cells_of_a_workbook_are_read_as_they_are_shown(tmp_path, caplog):
    rows = [
        ["Export"],
        [],
        ["no", "story", "seen", "ok"],
        [7, 1.5, datetime.datetime(2020, 1, 5), True],
    ]
    book = openpyxl.load_workbook(
        workbook(
            tmp_path / "a.xlsx", about=[["Saved on Monday"]], posts=rows, more=[["text"], ["b"]]
        )
    )
    book["posts"]["A4"].number_format = "000"
    book.save(tmp_path / "a.xlsx")
    options = ["--text-column", "story", "--id-column", "no"]
    assert run("convert", tmp_path / "a.xlsx", tmp_path / "a.jsonl", *options) == 0
    expected = Document("1.5", id="007", fields={"seen": "2020-01-05", "ok": "TRUE"})
    assert list(read_documents(tmp_path / "a.jsonl")) == [expected]
    assert "read the sheet 'posts' but not 'more'" in caplog.text
    assert list(read_documents(tmp_path / "a.xlsx", sheet="more")) == [Document("b")]


def test_the_limits_of_a_workbook(tmp_path, monkeypatch):
    assert write_documents([Document("a" * 40000)], tmp_path / "a.xlsx") == {"cells cut short": 1}
    monkeypatch.setattr(xlsx, "MAX_MEGABYTES", 0.03)
    with pytest.raises(InputError, match="MB unpacked, which is the limit"):
        list(read_documents(tmp_path / "a.xlsx"))
    monkeypatch.setattr(xlsx, "MAX_ROWS", 3)
    with pytest.raises(InputError, match="over 3 rows"):
        write_documents(FOUND, tmp_path / "b.xlsx")
    assert not (tmp_path / "b.xlsx").exists()


def test_a_workbook_with_entities_is_refused(tmp_path):
    with zipfile.ZipFile(path := workbook(tmp_path / "a.xlsx", posts=[["text"]]), "a") as archive:
        archive.writestr("xl/more.xml", '<?xml version="1.0"?><!DOCTYPE a [<!ENTITY e "x">]><a/>')
    with pytest.raises(InputError, match="has declarations"):
        list(read_documents(path))
