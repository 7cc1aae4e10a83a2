"""Words and their vectors, from a word list, a dictionary, a vector file or a spaCy package."""

import csv
import importlib.util
import re
from collections import Counter
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

import numpy as np
import regex

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, numbered_lines
from ner_plugins.core.normalisation import plain_text
from ner_plugins.resources.vector_files import NUMBER, WordVectors, holds_vectors, read_word2vec

SPACY_PREFIX = "spacy:"

_HAN = regex.compile(r"\p{Han}")
# A short or upper-case tag, so that "type 2 diabetes" is no word with a count and a tag.
_COUNTED = re.compile(rf"(.*?[^ ]) +({NUMBER.pattern})(?: +([A-Za-z]{{1,4}}|[A-Z_-]+))?")
_TAGGED = re.compile(rf"([^ ]+)(?: +({NUMBER.pattern}))? +([a-z]+|[A-Z][A-Za-z_-]+)")
_COUNT_AFTER_COMMA = re.compile(rf"[,，] *{NUMBER.pattern} *(?:[,，]|$)")
# Neither "1,2-diol" nor "Washington, D.C." has a second column.
_COLUMN_COMMA = re.compile(r"(?<!\d),(?! )")

_LENGTH_CLASSES = 5
_COUNT_CLASSES = 8
# A column of codes would otherwise give each word a dimension of its own.
_MOST_TAGS = 100


class _Entry(NamedTuple):
    word: str
    frequency: str = ""
    tag: str = ""


def read_lexicon(source: PathLike, encoding: str = "utf-8") -> WordVectors:
    """Any of the four kinds. The vector of a word that has none marks what the file tells of it:
    its length and, in a dictionary, its tag and how common it is."""
    if str(source).startswith(SPACY_PREFIX):
        return _read_spacy(str(source).removeprefix(SPACY_PREFIX))
    if holds_vectors(source, encoding):
        return read_word2vec(source, encoding)
    rows = [row for _, line in numbered_lines(source, encoding) if (row := line.strip(" \t"))]
    try:
        entries = [entry for entry in _entries(rows) if entry.word]
    except csv.Error as error:
        raise InputError(f"has a row that is no CSV ({error}); mend it", source) from None
    if not entries:
        raise InputError("holds no words; give a file with one word a line", source)
    return _described(entries)


def read_plain_lexicon(source: PathLike, encoding: str = "utf-8") -> WordVectors:
    """The file's words, and the plain forms that it lacks, since those are what a model reads."""
    words, rows, table = read_lexicon(source, encoding)
    row_of = dict(zip(words, rows.tolist(), strict=True))
    for word in filterfalse(str.isascii, words):
        if plain := plain_text(word).text:
            row_of.setdefault(plain, row_of[word])
    return WordVectors(list(row_of), np.array(list(row_of.values())), table)


def _entries(rows: list[str]) -> Iterator[_Entry]:
    """A row is a word or phrase, and perhaps a count and a tag. "windows 7" could be either, so
    such a row is read as most rows of its file are."""
    counted = list(map(_COUNTED.fullmatch, rows))
    most_have_counts = sum(map(bool, counted)) > len(rows) / 2
    most_have_commas = sum(bool(_COLUMN_COMMA.search(r)) for r in rows if "," in r) > len(rows) / 2
    for row, with_count in zip(rows, counted, strict=True):
        if "\t" in row:
            yield _from_columns(row.split("\t"))
        elif most_have_commas or _COUNT_AFTER_COMMA.search(row):
            yield _from_columns(next(csv.reader([row.replace("，", ",")])))
        elif with_count and (most_have_counts or _HAN.search(row)):
            yield _Entry(*with_count.groups(""))
        elif (with_tag := _TAGGED.fullmatch(row)) and _HAN.search(row):
            yield _Entry(*with_tag.groups(""))
        else:
            yield _Entry(row)


def _from_columns(columns: list[str]) -> _Entry:
    word, *rest = (column.strip(" ") for column in columns)
    frequency = next((column for column in rest if NUMBER.fullmatch(column)), "")
    tag = next((column for column in rest if not NUMBER.fullmatch(column)), "")
    return _Entry(word, frequency, tag)


def _described(entries: list[_Entry]) -> WordVectors:
    common_tags = dict(Counter(entry.tag for entry in entries).most_common(_MOST_TAGS))
    count_classes = {each: _count_class(each) for each in {entry.frequency for entry in entries}}
    kinds: dict[tuple[int, int, str], int] = {}
    rows: dict[str, int] = {}
    for word, frequency, tag in entries:
        length_class = min(len(word), _LENGTH_CLASSES) - 1
        kind = (length_class, count_classes[frequency], tag if tag in common_tags else "")
        rows.setdefault(word, kinds.setdefault(kind, len(kinds)))
    tags = sorted({tag for _, _, tag in kinds})
    first_tag = _LENGTH_CLASSES + _COUNT_CLASSES
    table = np.zeros((len(kinds), first_tag + len(tags)), dtype=np.float32)
    for (length_class, count_class, tag), row in kinds.items():
        table[row, [length_class, _LENGTH_CLASSES + count_class, first_tag + tags.index(tag)]] = 1
    return WordVectors(list(rows), np.array(list(rows.values())), table)


def _count_class(frequency: str) -> int:
    """Each class holds counts four times as large as the one before."""
    count = min(abs(float(frequency or 0)), 4 ** (_COUNT_CLASSES - 1))
    return int(count).bit_length() // 2


def _read_spacy(name: str) -> WordVectors:
    """Only the vocabulary is loaded, so the package's own tokenizer need not be installed."""
    from spacy.vocab import Vocab

    package = importlib.util.find_spec(name) if name.isidentifier() else None
    folder = Path(package.origin).parent if package and package.origin else Path(name)
    found = sorted([*folder.glob("vocab/key2row"), *folder.glob("*/vocab/key2row")])
    if not found:
        raise InputError(
            f"no spaCy package or folder {name!r} with vectors was found; install it with "
            f"`python -m spacy download {name}`"
        )
    vocab = Vocab().from_disk(found[0].parent, exclude=["lookups"])
    rows = {vocab.strings[key]: row for key, row in vocab.vectors.key2row.items()}
    if not rows:
        raise InputError(f"spaCy's {name!r} has no word vectors; take its md or lg size")
    table = np.asarray(vocab.vectors.data, dtype=np.float32)
    return WordVectors(list(rows), np.array(list(rows.values())), table)
