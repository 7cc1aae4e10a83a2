"""`ner-plugins vectors`: train Chinese word vectors, learn glyph features, and score vectors."""

import argparse
import dataclasses
import logging
import math
import os
from collections.abc import Callable
from pathlib import Path

from ner_plugins.commands.tables import print_json, print_table
from ner_plugins.core.errors import InputError
from ner_plugins.core.files import STANDARD_STREAM, guard_outputs
from ner_plugins.resources.vector_files import read_word2vec
from ner_plugins.vectors import settings as choices
from ner_plugins.vectors.evaluation import Evaluator
from ner_plugins.vectors.evaluation_sets import KINDS, read_evaluation_set
from ner_plugins.vectors.settings import Files, Settings

_MOST_DEFAULT_THREADS = 8

# Options that only some methods read. Given to another, they would be ignored without a word.
_METHODS_OF_OPTION = {
    "components": ("jwe",),
    "radicals": ("jwe", "mge"),
    "subcharacters_from": ("jwe",),
    "no_positions": choices.CWE_METHODS,
    "non_compositional": choices.CWE_METHODS,
    "font": choices.GLYPH_METHODS,
    "glyphs": choices.GLYPH_METHODS,
    "separate_grus": ("rnn-glove",),
    "compose": choices.CHARACTER_METHODS,
    "character_output": choices.CHARACTER_METHODS,
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, summary, add, act in (
        ("train", "train word and character vectors on a text", _add_train, _train),
        ("glyphs", "learn glyph features from a font", _add_glyphs, _glyphs),
        ("evaluate", "score vectors on similarity and analogy sets", _add_evaluate, _evaluate),
    ):
        action = actions.add_parser(name, help=summary, description=summary)
        add(action)
        action.add_argument("--encoding", default="utf-8", help="of the input text (utf-8)")
        action.set_defaults(act=act)


def run(options: argparse.Namespace) -> None:
    logging.getLogger("ner_plugins.vectors").setLevel(logging.INFO)
    options.act(options)


def _at_least(least: float, kind: Callable[[str], float] = int) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least}, not {text}")
        return kind(text)

    return number


def _add_train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("corpus", type=Path, help="a sentence or a paragraph a line; may be .gz, .bz2 or .xz")
    add("output", help="word2vec text or, if it ends in .bin, binary")
    add("--method", required=True, choices=choices.METHODS)
    add("--segmented", action="store_true", help="spaces part the words; else jieba cuts them")
    add("--simplify", action="store_true", help="turn traditional script into simplified")
    add("--character-output", metavar="FILE", help="(NAME.characters.txt for NAME.txt)")
    add("--compose", type=Path, metavar="WORDS", help="also compose vectors for these words")
    for name, meaning in (
        ("dimension", "numbers in a vector"),
        ("window", "the most words of context on each side"),
        ("negatives", "negative words for each target"),
        ("min-count", "rarer words are left out"),
        ("epochs", "passes over the corpus"),
    ):
        default = getattr(Settings, name.replace("-", "_"))
        add(f"--{name}", type=_at_least(1), metavar="N", help=f"{meaning} ({default})")
    add("--sample", type=_at_least(0, float), help=f"thins out common words ({Settings.sample})")
    rates = f"{choices.SGD_RATE}; for the RNNs {choices.ADAM_RATE}"
    add("--rate", type=_at_least(1e-9, float), help=f"the initial learning rate ({rates})")
    table = parser.add_mutually_exclusive_group().add_argument
    table("--components", type=Path, metavar="TABLE", help="Make Me a Hanzi's or in JWE's format")
    table("--radicals", type=Path, metavar="TABLE", help="those, or Unihan_IRGSources.txt")
    add(
        "--subcharacters-from",
        choices=choices.SUBCHARACTER_SOURCES,
        help="jwe's +p1, +p2, +p3 or -n (target)",
    )
    add("--no-positions", action="store_true", help="one vector a character, not CWE's four")
    add("--non-compositional", type=Path, metavar="WORDS", help="words without character vectors")
    source = parser.add_mutually_exclusive_group().add_argument
    source("--font", type=Path, help="learn glyph features from it, and save them beside OUTPUT")
    source("--glyphs", type=Path, metavar="FEATURES", help="glyph features saved before")
    add("--separate-grus", action="store_true", help="rnn-glove: a second GRU for contexts")
    _add_shared(parser, "--glyph-")


def _add_glyphs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("font", type=Path, help="a .ttf, .otf or .ttc file")
    parser.add_argument("output", help="word2vec text or, if it ends in .bin, binary")
    parser.add_argument("--text", type=Path, help="train on its characters, not the whole font")
    _add_shared(parser, "--")


def _add_shared(parser: argparse.ArgumentParser, glyph_prefix: str) -> None:
    add = parser.add_argument
    add("--font-index", type=_at_least(0), metavar="N", help="the font of a .ttc collection (0)")
    add(
        f"{glyph_prefix}epochs",
        dest="glyph_epochs",
        type=_at_least(1),
        metavar="N",
        help=f"passes for each layer of the autoencoder ({Settings.glyph_epochs})",
    )
    add(
        f"{glyph_prefix}optimizer",
        dest="glyph_optimizer",
        choices=choices.GLYPH_OPTIMIZERS,
        help=f"of the autoencoder ({Settings.glyph_optimizer})",
    )
    threads = min(os.cpu_count() or 1, _MOST_DEFAULT_THREADS)
    add("--threads", type=_at_least(1), default=threads, help=f"1 repeats exactly ({threads})")
    add("--seed", type=_at_least(0), help=f"({Settings.seed})")


def _add_evaluate(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("vectors", type=Path, help="word2vec text or, if it ends in .bin, binary; always UTF-8")
    add("files", type=Path, nargs="+", metavar="FILE", help="similarity, analogy or Job&Place")
    add("--kind", choices=KINDS, help="what the files hold (told from their rows)")
    add("--simplify", action="store_true", help="turn the files' words into simplified script")
    add("--json", action="store_true", help="print the scores as JSON")


def _given(options: argparse.Namespace, kind: type) -> dict:
    """The options that were given and are fields of a dataclass."""
    values = {field.name: getattr(options, field.name, None) for field in dataclasses.fields(kind)}
    return {name: value for name, value in values.items() if value is not None}


def _train(options: argparse.Namespace) -> None:
    for option, methods in _METHODS_OF_OPTION.items():
        if getattr(options, option) and options.method not in methods:
            raise InputError(
                f"--method {options.method} has no use for --{option.replace('_', '-')}; leave it "
                f"out, or choose one of {', '.join(methods)}"
            )
    from ner_plugins.vectors.training import train_to_files

    train_to_files(Files(**_given(options, Files)), Settings(**_given(options, Settings)))


def _glyphs(options: argparse.Namespace) -> None:
    from ner_plugins.vectors.training import glyphs_to_file

    settings = Settings(**_given(options, Settings))
    glyphs_to_file(options.font, options.output, options.text, settings, options.encoding)


def _evaluate(options: argparse.Namespace) -> None:
    guard_outputs([STANDARD_STREAM], [options.vectors, *options.files])
    sets = [
        (path, read_evaluation_set(path, options.kind, options.simplify, options.encoding))
        for path in options.files
    ]
    evaluator = Evaluator(read_word2vec(options.vectors))
    scores = [
        (path, items.kind, score) for path, items in sets for score in evaluator.scores(items)
    ]
    if options.json:
        print_json([{"file": str(path), "kind": kind, **s._asdict()} for path, kind, s in scores])
        return
    print_table(
        [
            [
                f"{path.name} ({kind}): {score.section}",
                score.metric,
                None if score.value is None else f"{score.value:.4f}",
                f"{score.covered} of {score.total} covered",
            ]
            for path, kind, score in scores
        ]
    )
