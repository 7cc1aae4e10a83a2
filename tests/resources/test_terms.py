import gzip

import pytest
from openpyxl import Workbook

from ner_plugins.core.errors import InputError
from ner_plugins.resources import terms
from ner_plugins.resources.terms import Term, read_terms

FULL = [
    Term("neck pain", "ADR", "C:10"),
    Term("pain, hip", "ADR", "C:11"),
    Term("头痛", "ADR", "C:12"),
]
CODED = [term._replace(label=None) for term in FULL]
LABELLED = [term._replace(code=None) for term in FULL]
NAMES = [Term(term.name) for term in FULL]

OBO = r"""format-version: 1.2
default-namespace: aches

[Term]
id: A:1 ! the first
name: neck pain {source="x"} ! a comment
synonym: "a \"stiff\" neck" EXACT []
synonym: "pain" BROAD []
exact_synonym: "cervicalgia" []

[Term]
id: A:2
name: old pain
is_obsolete: true

[Typedef]
id: part_of
name: part of

[Term]
id: A:3
namespace: drugs
name: 2-{[amino]methyl}phenol
"""


def read(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    return read_terms(tmp_path / name)


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.txt", "\ufeffneck  pain \r\n\r\npain, hip\r\n头痛\r\nneck pain", NAMES),
        ("a.txt", "Name\nneck pain\npain, hip\n头痛\n", NAMES),
        ("a.csv", "neck pain\npain, hip\n头痛\n", NAMES),
        ("a.csv", 'term\nneck pain\n"pain, hip"\n头痛\n', NAMES),
        ("a.txt", "neck pain\tADR\npain, hip\tADR\n头痛\tADR\n", LABELLED),
        ("a.txt", 'neck pain,ADR,C:10\n"pain, hip",ADR,C:11\n头痛,ADR,C:12\n', FULL),
        ("a.tsv", "C:10\tneck pain\nC:11\tpain, hip\nC:12\t头痛\n", CODED),
        ("a.csv", "Kode;Begriff\nC:10;neck pain\nC:11;pain, hip\nC:12;头痛\n", CODED),
        ("a.csv", 'id,label\nC:10,neck pain\nC:11,"pain, hip"\nC:12,头痛\n', CODED),
        ("a.csv", 'llt_code, llt_name\nC:10, neck pain\nC:11, "pain, hip"\nC:12, 头痛\n', CODED),
        (
            "a.csv",
            "Our terms;;\n;;\nCode;Type;Name\nC:10;ADR;neck pain\nC:11;ADR;pain, hip\n;;\n"
            "Code;Type;Name\nC:12;ADR;头痛\n",
            FULL,
        ),
        ("a.csv", "p53,GENE\nIL-2,GENE\n", [Term("p53", "GENE"), Term("IL-2", "GENE")]),
        ("a.csv", "a,250.0\nb,10028836.0\n", [Term("a", code="250.0"), Term("b", code="10028836")]),
        ("a.txt", "1,2-diol\n2,4-D\n", [Term("1,2-diol"), Term("2,4-D")]),
        ("a.txt", "long term\nname\n", [Term("long term"), Term("name")]),
        ("a.tsv", "ache\nrash\tADR\nitch\n", [Term("ache"), Term("rash", "ADR"), Term("itch")]),
        (
            "a.csv",
            "name,code,synonyms\nrash,007,spots | hives\n",
            [Term(name, None, "007") for name in ("rash", "spots", "hives")],
        ),
    ],
)
def test_lists_and_tables_as_people_save_them(tmp_path, name, content, expected):
    assert read(tmp_path, name, content) == expected


def test_a_late_quotation_mark_in_a_script_s_tsv_is_a_character(tmp_path):
    rows = "".join(f"name {number}\tC:{number}\n" for number in range(600))
    assert read(tmp_path, "a.tsv", rows + '"odd" one\tC:0\n')[-1] == Term('"odd" one', code="C:0")


def test_a_workbook_gives_codes_as_it_shows_them(tmp_path):
    workbook = Workbook()
    for row in (["Reactions"], [], [None, "Term", "Code"], [None, "rash", 7], [None, "ache", 1e7]):
        workbook.active.append(row)
    workbook.active["C4"].number_format = "000"
    workbook.save(tmp_path / "a.xlsx")
    expected = [Term("rash", code="007"), Term("ache", code="10000000")]
    assert read_terms(tmp_path / "a.xlsx") == expected


def test_an_ontology_gives_names_and_synonyms_and_counts_the_obsolete(tmp_path, caplog):
    expected = [
        *(
            Term(name, None, "A:1", "aches")
            for name in ("neck pain", 'a "stiff" neck', "cervicalgia")
        ),
        Term("2-{[amino]methyl}phenol", None, "A:3", "drugs"),
    ]
    assert read(tmp_path, "saved.txt", OBO.replace("\n", "\r\n")) == expected
    assert "obsolete terms, 1 in all" in caplog.text
    (tmp_path / "b.obo.gz").write_bytes(gzip.compress(OBO.replace("A:", "B:").encode()))
    assert [term.code for term in read_terms(tmp_path)][::4] == ["B:1", "A:1"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "\n \n", "holds no terms"),
        ("a.csv", "name,code\npain, hip,C:1\n", "line 2: this row has 3 cells"),
        ("a.csv", "llt_name,pt_name,code\na,b,1\n", "which of .'llt_name', 'pt_name'"),
        ("a.csv", "a,b,c,1\nd,e,f,2\n", "add a first row"),
        ("a.csv", "name,code\nrash,9.0E+14\n", "line 2: the code 9.0E.14 has lost digits"),
        ("a.obo", "[Term]\nname: rash\n", "line 1: this .Term. has no id"),
        ("a.owl", "<rdf/>", "save it as CSV, XLSX or OBO"),
        ("a.txt", "a\nb\nc\nd\n", "over 3 terms, which is the limit"),
    ],
)
def test_a_file_that_is_unclear_or_too_large_is_refused(
    tmp_path, monkeypatch, name, content, message
):
    monkeypatch.setattr(terms, "MAX_TERMS", 3)
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_what_is_left_out_is_reported(tmp_path, caplog):
    content = f"name,code,note\nrash,1,x\n,2,\n{'a' * 1001},3,\n"
    assert read(tmp_path, "a.csv", content) == [Term("rash", code="1")]
    for message in ("'note' was not read", "line 3: this row has no name", "over 1,000 characters"):
        assert message in caplog.text
