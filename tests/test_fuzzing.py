"""Whatever is done to a file, its reader gives a result or one message, and never a traceback."""

import random
import re
from functools import partial

import pytest

from ner_plugins.core.errors import InputError
from ner_plugins.formats import read_documents, write_documents
from ner_plugins.formats.source import Source
from ner_plugins.resources.character_tables import read_character_table
from ner_plugins.resources.vector_files import read_word2vec
from ner_plugins.resources.word_lists import read_lexicon
from ner_plugins.tagging.tagged_files import read_columns, read_conllu
from ner_plugins.vectors.evaluation_sets import read_evaluation_set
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
        path.with_suffix(".txt").write_text(sample("formats/brat/post.txt"), encoding="utf-8")
    read = list(read_documents(path, format))
    for document in read:
        assert all(0 <= m.start < m.end <= len(document.text) for m in document.mentions)
    write_documents(read, path.with_name("written.jsonl"))


READERS = {
    **{
        name: (partial(documents, format), sample(f"formats/{name}"))
        for format, name in {
            **{"jsonl": "post.jsonl", "brat": "brat/post.ann", "conll": "post.conll"},
            **{"inline": "post.inline", "w2ner": "w2ner.json", "doccano": "doccano.jsonl"},
            **{"label-studio": "label-studio.json", "genia": "genia.xml"},
        }.items()
    },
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
        ("brat/post.ann", f"T1\tADR 0 {ENDLESS}\tneck"),
        ("post.conll", f"a O\nb O{DEEP}\n"),
        ("post.inline", f"a b\n0,{ENDLESS} ADR\n"),
        ("vectors.txt", f"2 {'9' * 18}\nhip 1 2\n"),
        ("vectors.bin", f"1 {'9' * 30}\nhip aaaa"),
        ("hanzi.txt", '{"character": ' + DEEP),
    ],
    ids=lambda value: value[:16],
)
def test_what_once_gave_a_traceback_or_pages_of_quotation(name, content, tmp_path):
    assert not try_reading(name, content, tmp_path)
