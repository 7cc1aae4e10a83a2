"""Words and their vectors, from a word list, a jieba dictionary, a word2vec or GloVe text file,
or a spaCy package."""

import importlib.util
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import MAX_DIGITS, PathLike, numbered_lines

SPACY_PREFIX = "spacy:"

# Only ASCII white space parts fields: real vector files have entries such as U+3000.
_SEPARATOR = re.compile("[ \t]+")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_COUNT = re.compile(f"[0-9]{{1,{MAX_DIGITS}}}")
_DICTIONARY_ENTRY = re.compile(rf"(.+?)(?:[ \t]+({_COUNT.pattern}))?(?:[ \t]+([a-z]+))?")
_LENGTH_CLASSES = 5
_COUNT_CLASSES = 8

_Lines = Iterator[tuple[int, str]]


class WordVectors(NamedTuple):
    """`words[i]` has the vector `table[rows[i]]`. Words may share a row."""

    words: list[str]
    rows: np.ndarray
    table: np.ndarray


def read_lexicon(source: PathLike, encoding: str = "utf-8") -> WordVectors:
    """Any of the four kinds. The vector of a word that has none marks what the file tells of it:
    its length and, in a jieba dictionary, its part of speech and how common it is."""
    if str(source).startswith(SPACY_PREFIX):
        return _read_spacy(str(source).removeprefix(SPACY_PREFIX))
    _, first = next(_filled_lines(source, encoding))
    fields = _SEPARATOR.split(first)
    if _is_header(fields) or _trailing_numbers(fields) > 1:
        return read_vectors(source, encoding)
    return _read_dictionary(source, encoding)


def read_vectors(path: PathLike, encoding: str = "utf-8") -> WordVectors:
    """A text file of vectors, with or without word2vec's header. A word's first entry holds."""
    lines = _filled_lines(path, encoding)
    first = next(lines)
    fields = _SEPARATOR.split(first[1])
    if _is_header(fields):
        promised, size = map(int, fields)
    else:
        promised, size, lines = 0, _trailing_numbers(fields), chain([first], lines)
    vectors: dict[str, np.ndarray] = {}
    rows = 0
    for number, line in lines:
        entry = _vector_entry(line, size)
        if entry is None:
            raise InputError(
                f"expected a word and {size or 'some'} finite numbers, as the first line sets, "
                f"but found {line[:60]!r}; mend or remove the row",
                path,
                number,
            )
        vectors.setdefault(*entry)
        rows += 1
    if rows < max(promised, 1):
        raise InputError(
            f"has {rows} vectors where its header promises {promised}; if it was cut on "
            "purpose, correct or remove the header",
            path,
        )
    return WordVectors(list(vectors), np.arange(len(vectors)), np.stack(list(vectors.values())))


def _filled_lines(path: PathLike, encoding: str) -> _Lines:
    is_empty = True
    for number, line in numbered_lines(path, encoding):
        if line := line.strip(" \t"):
            is_empty = False
            yield number, line
    if is_empty:
        raise InputError("holds no words; give a file with one word a line", path)


def _is_header(fields: list[str]) -> bool:
    return len(fields) == 2 and all(map(_COUNT.fullmatch, fields))


def _trailing_numbers(fields: list[str]) -> int:
    count = 0
    while count < len(fields) - 1 and _NUMBER.fullmatch(fields[-1 - count]):
        count += 1
    return count


def _vector_entry(line: str, size: int) -> tuple[str, np.ndarray] | None:
    fields = [field for field in line.replace("\t", " ").split(" ") if field]
    name, values = fields[:-size], fields[-size:]
    # "windows 7" is a phrase, but "cat 0.25" is a row with one number too many.
    if not name or (len(name) > 1 and "." in name[-1] and _NUMBER.fullmatch(name[-1])):
        return None
    try:
        vector = np.array(values, dtype=np.float32)
    except ValueError:
        return None
    return (" ".join(name), vector) if np.isfinite(vector).all() else None


def _read_dictionary(path: PathLike, encoding: str) -> WordVectors:
    kinds: dict[tuple[int, int, str], int] = {}
    rows: dict[str, int] = {}
    for _, line in _filled_lines(path, encoding):
        word, count, part_of_speech = _DICTIONARY_ENTRY.fullmatch(line).groups("")  # type: ignore[union-attr]
        kind = (
            min(len(word), _LENGTH_CLASSES) - 1,
            min(int(count or 0).bit_length() // 2, _COUNT_CLASSES - 1),
            part_of_speech,
        )
        rows.setdefault(word, kinds.setdefault(kind, len(kinds)))
    parts = sorted({part_of_speech for _, _, part_of_speech in kinds})
    first_part = _LENGTH_CLASSES + _COUNT_CLASSES
    table = np.zeros((len(kinds), first_part + len(parts)), dtype=np.float32)
    for (length, count_class, part), row in kinds.items():
        table[row, [length, _LENGTH_CLASSES + count_class, first_part + parts.index(part)]] = 1
    return WordVectors(list(rows), np.array(list(rows.values())), table)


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
