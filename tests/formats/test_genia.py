import shutil
import tarfile

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents, write_documents
from ner_plugins.formats.findings import LEFT_OUT, Findings
from ner_plugins.formats.genia import COORDINATIONS, OTHER_CLASSES, UNSPELT
from tests.formats.samples import FIXTURES, document, quoted, run, save

SAMPLE = FIXTURES / "genia.xml"
TERMS = [("protein", "ZX-1"), ("DNA", "ZX-1 gene")]


def corpus(*sentences):
    marked = "\n".join(f"<sentence>{sentence}</sentence>" for sentence in sentences)
    return f"<set><article>\n{marked}</article></set>"


def test_an_article_is_a_document_and_what_is_passed_over_is_counted():
    findings = Findings()
    [article] = read_documents(SAMPLE, findings=findings)
    assert article.text == "ZX-1 gene silencing is slow.\nIt takes <9 days in young B and T cells."
    assert (article.id, article.sentences) == ("SAMPLE:1", [(0, 28), (29, 69)])
    assert quoted([article]) == TERMS
    assert findings == {OTHER_CLASSES: 1, COORDINATIONS: 1}


def test_options_add_coordinations_and_classes(tmp_path):
    assert run("convert", SAMPLE, tmp_path / "a.jsonl", "--coordinations", "--all-classes") == 0
    assert quoted(read_documents(tmp_path / "a.jsonl")) == [
        ("protein_molecule", "ZX-1"),
        ("DNA_domain_or_region", "ZX-1 gene"),
        ("other_name", "ZX-1 gene silencing"),
        ("cell_type", "young", "T cells"),
        ("cell_type", "young B", "cells"),
    ]


def test_a_coordination_within_another_lends_its_parts(tmp_path):
    inner = (
        '<cons lex="(AND Q_alpha* Q_beta*)" sem="(AND G#DNA_N/A G#DNA_N/A)">'
        '<cons lex="Q*">Q</cons> <cons lex="*alpha*">alpha</cons> and '
        '<cons lex="*beta*">beta</cons></cons>'
    )
    outer = (
        '<cons lex="(BUT_NOT R_(a)_gene (OR Q_alpha_gene Q_beta_gene S_gene))" sem="(OR G#DNA)">'
        f'<cons lex="R_(a)*">R (a)</cons>, not {inner} <cons lex="*gene">genes</cons></cons>'
    )
    findings = Findings()
    path = save(tmp_path / "a.xml", corpus(outer))
    assert quoted(read_documents(path, coordinations=True, findings=findings)) == [
        ("DNA", "R (a)", "genes"),
        ("DNA", "Q", "beta genes"),
        ("DNA", "Q alpha", "genes"),
    ]
    assert findings == {UNSPELT: 1}


def test_the_split_takes_sentences_in_order_also_in_training(tmp_path):
    from ner_plugins.dataset_readers.mentions import MentionsReader

    path = save(tmp_path / "a.xml", corpus(*range(100)))
    for split, numbers in {
        "train": range(81),
        "dev": range(81, 90),
        "test": range(90, 100),
    }.items():
        [article] = read_documents(path, split=split)
        assert article.text.split() == list(map(str, numbers))
        reader = MentionsReader(format_options={"split": split})
        assert len(list(reader.read(str(path)))) == len(numbers)
    with pytest.raises(InputError, match="choose from train, dev, test"):
        list(read_documents(path, split="validation"))


def test_the_corpus_is_read_packed_or_unpacked(tmp_path):
    folder = save(tmp_path / "term" / "gpml.css", "cons {}").parent
    shutil.copy(SAMPLE, folder)
    with tarfile.open(tmp_path / "GENIAcorpus.tgz", "w:gz") as archive:
        archive.add(folder, "term")
    assert quoted(read_documents(tmp_path / "GENIAcorpus.tgz")) == TERMS
    assert quoted(read_documents(folder, "genia")) == TERMS
    cut = save(tmp_path / "GENIA.tgz", (tmp_path / "GENIAcorpus.tgz").read_bytes()[:200])
    with pytest.raises(InputError, match="GENIA.tgz: cannot be"):
        list(read_documents(cut))


def test_the_encoding_is_the_declared_or_the_named_one(tmp_path):
    declared = '<?xml version="1.0" encoding="ISO-8859-1"?>' + corpus("5 µg")
    [article] = read_documents(save(tmp_path / "a.xml", declared.encode("latin-1")))
    [named] = read_documents(save(tmp_path / "b.xml", corpus("苏州").encode("gbk")), None, "gbk")
    assert (article.text, named.text) == ("5 µg", "苏州")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (corpus("a", "b <cons>c"), "line 3: is not well-formed"),
        ("<html/>", "line 1: has <html> at the top"),
        (corpus('<cons sem="G#DNA"/>'), "line 2: a G#DNA term holds no text"),
        ("<set>\n<sentence>a</sentence></set>", "line 2: has a <sentence> out of place"),
        ('<!DOCTYPE set SYSTEM "own.dtd">' + corpus("&a;"), "line 2: has the entity &a;"),
        ('<!DOCTYPE set [<!ENTITY a SYSTEM "own.dtd">]>' + corpus("&a;"), "never expanded"),
        ('<!DOCTYPE set [<!ENTITY a "X">]>' + corpus('<cons sem="&a;">b</cons>'), "never expanded"),
    ],
)
def test_faults_are_named_and_no_entity_is_expanded(tmp_path, monkeypatch, content, message):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "own.dtd", '<!ENTITY a "b">')
    with pytest.raises(InputError, match=message):
        list(read_documents(save(tmp_path / "a.xml", content)))


def test_nested_mentions_are_written_and_crossing_ones_reported(tmp_path):
    kept = [("DNA", "a<b"), ("side effect", "a<b & c"), ("地名", "& c"), ("protein", "Next")]
    lost = [("X", "c d"), ("X", "a", "d")]
    documents = [document("a<b & c d.\nNext one.", *kept, *lost, id="p1"), document("")]
    assert write_documents(documents, tmp_path / "a.xml") == {LEFT_OUT: 2}
    again = list(read_documents(tmp_path / "a.xml"))
    assert [(each.id, each.text) for each in again] == [(each.id, each.text) for each in documents]
    assert quoted(again) == kept


def test_a_character_that_xml_bars_stops_the_writing(tmp_path):
    with pytest.raises(InputError, match="XML bars"):
        write_documents([document("a\x01b")], tmp_path / "a.xml")
    assert not any(tmp_path.iterdir())
