"""Choosing a format, compression, and reading every format for training."""

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.dataset_readers.mentions import MentionsReader
from ner_plugins.formats import format_of, read_documents, write_documents
from tests.formats.samples import FIXTURES, document, quoted, save


@pytest.mark.parametrize(
    "name", ["post.jsonl", "brat", "post.conll", "doccano.jsonl", "mentions.csv"]
)
def test_the_reader_for_training_tells_formats_apart(name):
    assert len(list(MentionsReader().read(str(FIXTURES / name)))) == 2


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("A.JSONL.GZ", "jsonl"),
        ("train.char.bmes", "conll"),
        ("weiboNER_2nd_conll.dev", "conll"),
        ("CADEC.v2.zip", "brat"),
        ("a.bio.zip", "conll"),
    ],
)
def test_the_name_settles_the_format(name, format):
    assert format_of(name) == format


@pytest.mark.parametrize(
    "name", ["a.jsonl.gz", "a.conll.bz2", "a.inline.xz", "a.spacy.gz", "a.jsonl.zip", "a.zip"]
)
def test_compressed_files_are_written_and_read(tmp_path, name):
    write_documents([document("leg pain", ("ADR", "pain"))], tmp_path / name)
    assert (tmp_path / name).read_bytes()[:2] in (b"\x1f\x8b", b"BZ", b"\xfd7", b"PK")
    assert quoted(read_documents(tmp_path / name)) == [("ADR", "pain")]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.xls", {}, "save it as .xlsx"),
        ("a.jsonl.gz", {}, "cannot be read"),
        ("a.zip", {}, "cannot be unzipped"),
        ("a.tar.gz", {}, "unpack it"),
        ("a.jsonl", {"encoding": "utf-9"}, "'utf-9' is no encoding"),
        ("a.jsonl", {"format": "xml"}, "xml"),
        ("a.jsonl", {"tag_columns": [2]}, "does not apply to jsonl"),
    ],
)
def test_what_cannot_be_read_says_why(tmp_path, name, options, message):
    with pytest.raises(InputError, match=message):
        list(read_documents(save(tmp_path / name, '{"text": "a"}'), **options))
