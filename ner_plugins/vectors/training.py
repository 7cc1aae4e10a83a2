"""A whole run, from the user's files to the user's files. Mistakes surface before the long part."""

import logging
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ner_plugins.core.errors import InputError
from ner_plugins.core.files import PathLike, atomic_output, guard_outputs, numbered_lines
from ner_plugins.resources.character_tables import CharacterTable, read_character_table
from ner_plugins.resources.vector_files import read_glyph_features
from ner_plugins.resources.word_lists import read_lexicon
from ner_plugins.vectors import negative_sampling
from ner_plugins.vectors.corpus import Corpus, open_corpus
from ner_plugins.vectors.fonts import draw_glyphs
from ner_plugins.vectors.output import beside, picture_beside, write_word2vec
from ner_plugins.vectors.recipes import Resources
from ner_plugins.vectors.segmentation import is_han, simplified
from ner_plugins.vectors.settings import GLYPH_METHODS, RNN_METHODS, WORD_METHODS, Files, Settings
from ner_plugins.vectors.trained import Trained

logger = logging.getLogger(__name__)

_EXAMPLES_SHOWN = 10


def train_to_files(files: Files, settings: Settings) -> None:
    guard_outputs([files.output])  # The other outputs take their names from it.
    outputs = [files.output]
    if settings.method not in WORD_METHODS:
        outputs.append(files.character_output or beside(files.output, "characters"))
    learnt_glyphs = beside(files.output, "glyphs") if files.font else None
    inputs = [files.corpus, files.compose, files.non_compositional, files.font, files.glyphs]
    picture = learnt_glyphs and picture_beside(learnt_glyphs)
    guard_outputs([*outputs, learnt_glyphs, picture], [*inputs, files.components, files.radicals])
    trained = _train(files, settings, learnt_glyphs)
    with ExitStack() as stack:
        for vectors, path in zip(trained, outputs, strict=False):
            write_word2vec(vectors, stack.enter_context(atomic_output(path)))
    for vectors, path in zip(trained, outputs, strict=False):
        logger.info(f"wrote {len(vectors.words):,} vectors to {path}")


def glyphs_to_file(
    font: Path, output: PathLike, text: Path | None, settings: Settings, encoding: str = "utf-8"
) -> None:
    guard_outputs([output, picture_beside(output)], [font, text])
    characters: set[str] = set()
    for _, line in numbered_lines(text, encoding) if text else ():
        characters.update(line)
    bitmaps = draw_glyphs(font, settings.font_index)
    if text:
        _check_coverage(sorted(filter(is_han, characters)), bitmaps, font)
    _learn_glyphs(bitmaps, characters if text else bitmaps, output, settings)


def _train(files: Files, settings: Settings, learnt_glyphs: Path | None) -> Trained:
    if settings.method in GLYPH_METHODS and not (files.font or files.glyphs):
        raise InputError(
            f"--method {settings.method} needs glyphs; give a Chinese font as --font, or features "
            "saved before as --glyphs"
        )
    parts = _read_parts(files, settings)
    unseen = _read_words(files.compose, files)
    non_compositional = set(_read_words(files.non_compositional, files))
    glyphs = read_glyph_features(files.glyphs) if files.glyphs else {}
    bitmaps = draw_glyphs(files.font, settings.font_index) if files.font else {}
    with open_corpus(
        files.corpus,
        segmented=files.segmented,
        simplify=files.simplify,
        min_count=settings.min_count,
        processes=settings.threads,
        encoding=files.encoding,
    ) as corpus:
        if settings.method not in WORD_METHODS:
            characters = _han_characters(corpus, files.corpus)
            if source := files.components or files.radicals or files.glyphs or files.font:
                _check_coverage(characters, parts or glyphs or bitmaps, source)
            if learnt_glyphs:
                _learn_glyphs(bitmaps, set(characters), learnt_glyphs, settings)
                glyphs = read_glyph_features(learnt_glyphs)
        if settings.method in RNN_METHODS:
            from ner_plugins.vectors import rnn  # loads torch

            trained = rnn.train(corpus, settings, glyphs, unseen)
        else:
            resources = Resources(parts, glyphs, non_compositional)
            trained = negative_sampling.train(corpus, settings, resources, unseen)
    if unseen:
        written = set(trained.words.words)
        _report(
            [w for w in unseen if w not in written], "words with unknown characters", files.compose
        )
    return trained


def _learn_glyphs(
    bitmaps: dict[str, np.ndarray], characters: Collection[str], path: PathLike, settings: Settings
) -> None:
    from ner_plugins.vectors.glyphs import learn_glyph_features  # loads torch

    learn_glyph_features(bitmaps, characters, path, settings)


def _read_parts(files: Files, settings: Settings) -> CharacterTable:
    table = files.components or files.radicals
    if settings.method == "mge" and not table:
        raise InputError("--method mge needs radicals; give Unihan_IRGSources.txt as --radicals")
    if settings.method == "jwe" and bool(table) == (settings.subcharacters_from == "none"):
        raise InputError(
            "--method jwe needs exactly one of --components TABLE, --radicals TABLE and "
            "--subcharacters-from none"
        )
    return read_character_table(table, bool(files.radicals), files.encoding) if table else {}


def _read_words(path: Path | None, files: Files) -> list[str]:
    words = read_lexicon(path, files.encoding).words if path else []
    return [simplified(word.strip()) if files.simplify else word.strip() for word in words]


def _han_characters(corpus: Corpus, path: Path) -> list[str]:
    characters = list(dict.fromkeys("".join(filter(is_han, corpus.words))))
    if not characters:
        raise InputError(
            "has no Chinese word that reaches the minimum count; check --encoding, or choose "
            "--method cbow or skipgram",
            path,
        )
    return characters


def _check_coverage(characters: list[str], known: Collection[str], source: Path) -> None:
    missing = [character for character in characters if character not in known]
    if len(missing) == len(characters):
        raise InputError(
            "has none of the text's Chinese characters; check both files and --encoding", source
        )
    _report(missing, f"of the text's {len(characters):,} characters", source)


def _report(missing: list[str], what: str, source: Path | None) -> None:
    if missing:
        examples = " ".join(missing[:_EXAMPLES_SHOWN])
        logger.warning(f"{source}: nothing for {len(missing):,} {what}, such as {examples}")
