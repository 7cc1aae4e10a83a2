"""Whatever is done to a file, its reader gives a result or one message, and never a traceback."""

import random
import re
from contextlib import suppress
from functools import partial
from itertools import cycle
from zipfile import ZipFile

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.formats import format_of, read_documents, write_documents
from ner_plugins.formats.source import Source
from ner_plugins.resources.character_tables import read_character_table
from ner_plugins.resources.vector_files import read_word2vec
from ner_plugins.resources.word_lists import read_lexicon
from ner_plugins.tagging.tagged_files import read_columns, read_conllu
from ner_plugins.vectors.evaluation_sets import read_evaluation_set
from tests.formats.samples import SAMPLES
from tests.support import ROOT
from tests.tagger_support import DEV, as_rows

ROUNDS = 150
_PART = re.compile(r"\w+|.", re.DOTALL)
INTRUDERS = [
    *"\n\r\t \"'\\{}[]<>,:;|#-/*&\0\ufeff\u2028\xa0²٣😀",
    *("", "\n\n", "0", "-1", "1.5", "1e999", "NaN", "9" * 30, "9" * 5000, "null", "true", "[]"),
    *("{}", '""', "[" * 5000, "\\ud83d", "B-", "I-X", "O", "T1", "U+", "U+FFFFFFF", "<cons>"),
]


def sample(name):
    return (ROOT / "fixtures" / name).read_text(encoding="utf-8")


def documents(format, path):
    if format == "brat":
        folder = "brat-events/report" if path.stem == "report" else "brat/post"
        path.with_suffix(".txt").write_text(sample(f"formats/{folder}.txt"), encoding="utf-8")
    path.with_name("visit.txt").write_text(sample("formats/knowtator/visit.txt"), encoding="utf-8")
    if format == "xlsx":
        path = with_sheet(path)
    with suppress(InputError):
        format_of(path)
    read = list(read_documents(path, format))
    for document in read:
        assert all(0 <= m.start < m.end <= len(document.text) for m in document.mentions)
    write_documents(read, path.with_name("written"), next(WRITERS))


def with_sheet(path):
    """A workbook around this XML of a sheet."""
    if not (whole := path.with_name("whole.xlsx")).exists():
        write_documents([], whole)
    with ZipFile(whole) as parts, ZipFile(path.with_suffix(".xlsx"), "w") as workbook:
        for name in parts.namelist():
            workbook.writestr(name, path.read_bytes() if "sheet1" in name else parts.read(name))
    return path.with_suffix(".xlsx")


WRITERS = cycle(["jsonl", "label-studio", "bioc", "csv", "pubtator", "huggingface", "doccano"])
SHEET = (
    '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>'
    '<row r="1"><c r="A1" t="inlineStr"><is><t>text</t></is></c><c r="B1" t="b"><v>1</v></c></row>'
    '<row r="2"><c r="A2" s="0"><v>7</v></c><c r="B2"><v>1.5</v></c></row></sheetData></worksheet>'
)
FORMATS = {name: format for name, (format, _) in SAMPLES.items()}
FORMATS |= {"genia.xml": "genia", "brat-events/report.ann": "brat"}

READERS = {
    **{
        name: (partial(documents, format), sample(f"formats/{name}"))
        for name, format in FORMATS.items()
    },
    "sheet.xml": (partial(documents, "xlsx"), SHEET),
    "dictionary.txt": (read_lexicon, "苏州 120 ns\n上班 3\n中学\n"),
    "vectors.txt": (read_lexicon, "2 3\n苏州 0.5 -1 2e-1\nhip 1 2 3\n"),
    "vectors.bin": (read_word2vec, "2 1\nhip aaaa\nknee bbbb\n"),
    "components.txt": (read_character_table, sample("vectors/components.txt")),
    "hanzi.txt": (read_character_table, '{"character": "好", "decomposition": "⿰女子"}\n'),
    "unihan.txt": (partial(read_character_table, radicals=True), "U+597D\tkRSUnicode\t38.3\n"),
    **{
        name: (read_evaluation_set, sample(f"vectors/{name}"))
        for name in ("similarity.txt", "analogy.txt", "job_place.txt")
    },
    "tags.conllu": (
        lambda path: list(read_conllu(Source(path), ["form", "upos"])),
        as_rows(DEV, "{0}\t{1}\t_\t{2}\t{2}\t_\t_\t_\t_\t_"),
    ),
    "tags.txt": (lambda path: list(read_columns(Source(path), [1, None])), as_rows(DEV, "{1} {2}")),
}


def damaged(text, seed):
    chance, parts = random.Random(seed), _PART.findall(text)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(parts))
        stop = start + chance.choice([0, 1, 1, 1, 2, 3, 7])
        parts[start:stop] = [chance.choice(chance.choice([INTRUDERS, parts]))]
    return "".join(parts)


def try_reading(name, content, folder):
    path = folder / name.rpartition("/")[2]
    path.write_bytes(content.encode())
    try:
        READERS[name][0](path)
    except InputError as error:
        assert error.path is not None and len(str(error)) < 1000
        return False
    return True


@pytest.mark.parametrize("name", READERS)
def test_damage_at_random(name, tmp_path):
    whole = READERS[name][1]
    assert try_reading(name, whole, tmp_path)
    assert sum(try_reading(name, damaged(whole, seed), tmp_path) for seed in range(ROUNDS)) > 0


ENDLESS, DEEP = "9" * 5000, "[" * 5000


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("post.jsonl", '{"text": ' + DEEP),
        ("post.jsonl", '{"text": "a", "id": ' + ENDLESS + "}"),
        ("post.jsonl", '{"text": "a", "sentences": [[0, "' + ENDLESS + '"]]}'),
        ("brat/post.ann", f"T1\tADR 0 {ENDLESS}\tneck\n" * 2),
        ("post.conll", f"a B-X\nb O{DEEP}\n"),
        ("post.inline", f"a b\n0,{ENDLESS} ADR\n"),
        ("vectors.txt", f"2 {'9' * 18}\nhip 1 2\n"),
        ("vectors.bin", f"1 {'9' * 30}\nhip aaaa"),
        ("hanzi.txt", '{"character": ' + DEEP),
    ],
    ids=lambda value: value[:16],
)
def test_what_once_gave_a_traceback_or_pages_of_quotation(name, content, tmp_path):
    assert not try_reading(name, content, tmp_path)
