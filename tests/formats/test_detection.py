"""A file shows its own format."""

import gzip
import re
import shutil

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.formats import format_of, output_format, read_documents
from tests.formats.samples import FIXTURES, SAMPLES, quoted, run, sample, save

ALONE = [name for name in SAMPLES if "/" not in name]
COLUMNS = "Ada B-PER\nsaw O\n"


@pytest.mark.parametrize("name", SAMPLES)
def test_each_sample_needs_no_format(name):
    assert (format_of(FIXTURES / name), quoted(read_documents(FIXTURES / name))) == SAMPLES[name]


@pytest.mark.parametrize("name", ALONE)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_nor_under_any_name_with_any_line_ends_and_a_named_encoding(tmp_path, name, encoding):
    content = ("\ufeff" * (encoding == "utf-8") + sample(name).replace("\n", "\r\n")).encode(
        encoding
    )
    path = save(tmp_path / "train.txt.gz", gzip.compress(content))
    found = format_of(path, encoding=encoding), quoted(read_documents(path, encoding=encoding))
    assert found == SAMPLES[name]


@pytest.mark.parametrize(
    ("name", "content", "format"),
    [
        ("notes.txt", "Slept well.\nNo fever today.\n", "text"),
        ("notes.txt", "[Monday] Slept well.\n", "text"),
        ("notes.txt", '{"unfinished thought\n', "text"),
        ("notes.txt", "<b>Slept</b> well, text me.\n", "text"),
        ("notes.txt", "Comments\n\nSlept well, mostly.\nBlood group O\n", "text"),
        ("notes.txt", "Ele viu o carro\nEla viu um gato\n", "text"),
        ("notes.txt", "Blood group O\n", "text"),
        ("notes.txt", "Send an E-mail\nor call us at the clinic\n", "text"),
        ("notes.txt", "They came\n1,000 people\n", "text"),
        ("names.txt", "Ada Lund\nBo Berg\n", "text"),
        ("empty.txt", "", "text"),
        ("esp.testa", COLUMNS, "conll"),
        ("a.txt", "Ada PER\nsaw O\n", "conll"),
        ("a.txt", "all fine\n\n\nneck pain\n0,1 ADR\n\n", "inline"),
        ("a.tsv", "word\ttag\nAda\tB-PER\n", "conll"),
        ("a.tsv", "sentence_id\tword\ttag\n1\tAda\tB-PER\n", "tsv"),
        ("a.tsv", "id\ttext\n1\tSlept\n", "tsv"),
        ("a.txt", "id\ttext\n1\tSlept well\n", "tsv"),
        ("a.json", '{"text": "a"}', "jsonl"),
        ("a.jsonl", '{"text": "a", "answer": "reject", "label": "good"}', "jsonl"),
        ("a.jsonl", '{"text": "a", "label": []}\n{"text": "a", "label": [[0, 1, "X"]]}', "doccano"),
        ("a.jsonl", '{"text": "a"}\n{"text": "a", "spans": [{"start": 0}]}', "prodigy"),
    ],
)
def test_content_that_could_mislead(tmp_path, name, content, format):
    assert format_of(save(tmp_path / name, content)) == format


def test_an_ambiguous_file_names_only_the_formats_that_would_read_it(tmp_path):
    with pytest.raises(InputError, match="could be read as tsv or text; choose with --from$"):
        format_of(save(tmp_path / "a.txt", "1\tSlept well\n2\tNo fever\n"))


def test_an_option_of_one_format_settles_it(tmp_path):
    path = save(tmp_path / "a.txt", "no\tstory\n1\tSlept well\n")
    assert [each.text for each in read_documents(path, text_column="story")] == ["Slept well"]
    assert len(list(read_documents(path, each_line=True))) == 2


@pytest.mark.parametrize(
    ("files", "format"),
    [
        ({"a.txt": "Slept well.", "b.txt": "No fever."}, "text"),
        ({"train.txt": COLUMNS, "dev.txt": COLUMNS, "README.md": "A corpus."}, "conll"),
        ({"a.xml": sample("i2b2.xml"), "b.xml": sample("i2b2.xml")}, "i2b2"),
        ({"a.xmi": sample("inception.xmi"), "TypeSystem.xml": "<typeSystemDescription/>"}, "xmi"),
    ],
)
def test_a_folder_or_zip_has_the_format_of_its_files(tmp_path, files, format):
    for name, content in files.items():
        save(tmp_path / "corpus" / name, content)
    for path in (
        tmp_path / "corpus",
        shutil.make_archive(tmp_path / "a", "zip", tmp_path / "corpus"),
    ):
        assert format_of(path) == format
        assert list(read_documents(path))


def test_a_folder_of_several_formats_says_which(tmp_path):
    save(tmp_path / "a.txt", COLUMNS)
    save(tmp_path / "b.jsonl", sample("post.jsonl"))
    with pytest.raises(InputError, match="a.txt is conll, b.jsonl is jsonl"):
        format_of(tmp_path)


def test_the_command_says_which_format_it_took(tmp_path, capsys):
    assert run("convert", FIXTURES / "gliner.json", tmp_path / "a.bioc.json") == 0
    first, second = capsys.readouterr().out.splitlines()
    assert first.endswith("(gliner)") and second.endswith("(bioc)")
    assert run("score", tmp_path / "a.bioc.json", FIXTURES / "spert.json") == 0
    assert re.findall(r"^reading .* as (\w+)$", capsys.readouterr().err, re.M) == ["spert"]


def test_a_table_is_answered_with_a_table():
    assert [output_format("a.tsv", each) for each in ("xlsx", "jsonl")] == ["tsv", "conll"]


@pytest.mark.parametrize(
    ("files", "format"),
    [
        ({"annotation/a/me.txt": "Hi", "curation/a/CURATION_USER.tsv": "webanno.tsv"}, "webanno"),
        ({"annotation/train/a.tsv": "post.conll"}, "conll"),
        ({"annotation/train/a.xml": "bioc.xml"}, "bioc"),
    ],
)
def test_a_folder_called_annotation_goes_by_its_files(tmp_path, files, format):
    for name, content in files.items():
        save(tmp_path / name, sample(content) if content in SAMPLES else content)
    assert format_of(tmp_path) == format
    assert quoted(read_documents(tmp_path))


@pytest.mark.parametrize(
    ("name", "content", "given"),
    [("annotation_ser/a.txt/me.ser", b"\xac\xed\0\5", ""), ("a.json", {"%TYPES": {}}, "a.json")],
)
def test_inceptions_other_exports_are_told_what_to_choose(tmp_path, name, content, given):
    save(tmp_path / name, content)
    with pytest.raises(InputError, match="export it again as WebAnno TSV 3 or UIMA CAS XMI"):
        format_of(tmp_path / given)


def test_a_fault_at_the_top_of_biocs_json_is_not_blamed_on_xml(tmp_path):
    with pytest.raises(InputError, match="line 1: expected a JSON object"):
        list(read_documents(save(tmp_path / "a.bioc.json", "// exported\n{}"), "bioc"))
