"""A corpus as a vocabulary in memory and a stream of word ids on disk."""

import logging
import multiprocessing
import os
import signal
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import regex

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import (
    OPENERS,
    PathLike,
    decoded,
    is_stream,
    open_file,
    reading,
    writing,
)
from ner_plugins.vectors.segmentation import LINE_BREAK, split_words
from ner_plugins.vectors.workers import progress, stream_map

logger = logging.getLogger(__name__)

LINE_END = -1
_RARE = -2
_ID = np.dtype(np.int32)
_PIECE_CHARACTERS = 1 << 18
_COUNTING_BLOCK = 1 << 20
# A smaller file is segmented before a new process has loaded jieba.
_BYTES_WORTH_PROCESSES = 1 << 20
_LAST_SPACE = regex.compile(r"(?r)\s")
_LAST_SPACE_OR_STOP = regex.compile(r"(?r)[\s。！？，]")
_HAN_RUN = regex.compile(r"\p{Han}+")
_SPACE_BETWEEN_HAN = regex.compile(r"(?<=\p{Han})[^\S\n]+(?=\p{Han})")
# Chinese words average under two characters, and the runs between punctuation about ten.
_LONGEST_MEAN_WORD = 5


@dataclass(frozen=True)
class Corpus:
    """`words` are those that reach the minimum count, commonest first. The file numbers all words
    in order of appearance, since it is written before their counts are known."""

    words: list[str]
    counts: np.ndarray
    id_file: Path
    length: int
    renumbering: np.ndarray

    def block(self, start: int, size: int) -> np.ndarray:
        """Word ids and `LINE_END`s from a stretch of the file, without the rare words."""
        ids = self.renumbering[_read_ids(self.id_file, start, size)]
        return ids[ids != _RARE]


@contextmanager
def open_corpus(
    path: PathLike,
    *,
    segmented: bool,
    simplify: bool = False,
    min_count: int = 1,
    processes: int = 1,
    encoding: str = "utf-8",
) -> Iterator[Corpus]:
    """Read the text once. The ids stay in a temporary file until the block ends."""
    numbers: defaultdict[str, int] = defaultdict(count(1).__next__, {LINE_BREAK: 0})
    with tempfile.TemporaryDirectory(prefix="ner-plugins-") as folder:
        id_file = Path(folder) / "ids"
        with writing(id_file), id_file.open("wb") as file:
            for words in _word_stream(path, segmented, simplify, processes, encoding):
                file.write(np.fromiter(map(numbers.__getitem__, words), _ID, len(words)).tobytes())
        corpus = _counted(list(numbers), id_file, min_count, path)
        numbers.clear()
        yield corpus


def _read_ids(id_file: Path, start: int, size: int) -> np.ndarray:
    with id_file.open("rb") as file:
        file.seek(start * _ID.itemsize)
        return np.frombuffer(file.read(size * _ID.itemsize), _ID)


def _counted(seen: list[str], id_file: Path, min_count: int, path: PathLike) -> Corpus:
    length = id_file.stat().st_size // _ID.itemsize
    counts = np.zeros(len(seen), dtype=np.int64)
    for start in range(0, length, _COUNTING_BLOCK):
        counts += np.bincount(_read_ids(id_file, start, _COUNTING_BLOCK), minlength=len(seen))
    counts[0] = 0  # the line break
    if not counts.any():
        raise InputError("holds no words; give a text file with a sentence or more a line", path)
    kept = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    if len(kept) < 2:
        raise InputError(
            f"has fewer than two words that occur {min_count} times; give more text or a lower "
            "--min-count",
            path,
        )
    logger.info(
        f"{counts.sum():,} tokens; {len(kept):,} words occur at least {min_count} times, and "
        f"{len(seen) - 1 - len(kept):,} rarer ones ({counts.sum() - counts[kept].sum():,} tokens) "
        "are left out"
    )
    renumbering = np.full(len(seen), _RARE, dtype=_ID)
    renumbering[kept] = np.arange(len(kept))
    renumbering[0] = LINE_END
    return Corpus([seen[number] for number in kept], counts[kept], id_file, length, renumbering)


def _word_stream(
    path: PathLike, segmented: bool, simplify: bool, processes: int, encoding: str
) -> Iterator[list[str]]:
    split = partial(split_words, segmented=segmented, simplify=simplify)
    with reading(path):
        size = 0 if is_stream(path) else os.path.getsize(path)
    pieces = _pieces(path, size, segmented, encoding)
    if segmented or processes == 1 or 0 < size < _BYTES_WORTH_PROCESSES:
        yield from map(split, pieces)
        return
    # Ctrl-C reaches the workers too, and each would print a traceback. This process stops them.
    context, ignoring = multiprocessing.get_context("spawn"), (signal.SIGINT, signal.SIG_IGN)
    with ProcessPoolExecutor(processes, context, signal.signal, ignoring) as executor:
        yield from stream_map(executor, split, pieces, processes)


def _pieces(path: PathLike, size: int, segmented: bool, encoding: str) -> Iterator[str]:
    """The text in pieces of bounded size that end between words, however long its lines are."""
    last_boundary = _LAST_SPACE if segmented else _LAST_SPACE_OR_STOP
    is_compressed = Path(path).suffix.lower() in OPENERS
    rest, is_first = "", True
    with (
        reading(path),
        open_file(path, "rb") as raw,
        decoded(raw, path, encoding) as file,
        progress("reading", None if is_compressed else size or None, "bytes") as bar,
    ):
        while text := file.read(_PIECE_CHARACTERS):
            bar.update(len(text.encode(encoding)))
            # Joined files have a byte-order mark at each seam.
            text = rest + text.replace("\ufeff", "")
            if is_first:
                _check_segmentation(text, segmented, path)
                is_first = False
            boundary = last_boundary.search(text)
            cut = boundary.end() if boundary else 0
            rest = text[cut:]
            yield text[:cut]
    yield rest


def _check_segmentation(text: str, segmented: bool, path: PathLike) -> None:
    runs = _HAN_RUN.findall(text)
    characters = sum(map(len, runs))
    if segmented and characters > _LONGEST_MEAN_WORD * len(runs):
        raise InputError(
            f"does not look segmented: its words average {characters / len(runs):.0f} characters; "
            "leave out --segmented to have it cut into words",
            path,
        )
    if not segmented and _LONGEST_MEAN_WORD * len(_SPACE_BETWEEN_HAN.findall(text)) > characters:
        logger.warning(f"{path} looks segmented already; give --segmented to keep its own words")
